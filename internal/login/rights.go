package login

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// A target is the Rollout that a path names, or with no name all of a namespace.
type target struct{ namespace, name string }

// targetOf accepts only names that Kubernetes could have stored, so none can mean something else to the dashboard.
func (s *server) targetOf(r *http.Request) (target, error) {
	t := target{namespace: r.PathValue("namespace"), name: r.PathValue("name")}
	switch {
	case len(validation.IsDNS1123Label(t.namespace)) > 0, t.name != "" && len(validation.IsDNS1123Subdomain(t.name)) > 0:
		return t, errUnknownPath
	case s.Namespace != "" && t.namespace != s.Namespace:
		// The dashboard would wait for ever for a list that it may not read.
		return t, refuse(http.StatusForbidden, "This dashboard serves only the namespace %s.", s.Namespace)
	}
	return t, nil
}

// A right is held by whoever has one of its verbs.
type right struct {
	target
	verbs       []string
	resource    schema.GroupResource
	subresource string
}

func (t target) toRollout(verbs ...string) right {
	return right{target: t, verbs: verbs, resource: rollout.Resource.GroupResource()}
}

func (t target) toPatchStatus() right {
	status := t.toRollout("patch")
	status.subresource = "status"
	return status
}

// toChange takes either verb, because kubectl can make any change to a spec with each of them.
func (t target) toChange(resource schema.GroupResource) right {
	return right{target: t, verbs: []string{"patch", "update"}, resource: resource}
}

func (t target) toRead() right {
	if t.name == "" {
		return t.toRollout("list")
	}
	return t.toRollout("get")
}

func (r right) attributes(verb string) *authorizationv1.ResourceAttributes {
	return &authorizationv1.ResourceAttributes{
		Verb: verb, Group: r.resource.Group, Resource: r.resource.Resource, Subresource: r.subresource,
		Namespace: r.namespace, Name: r.name,
	}
}

func (r right) String() string {
	what := path.Join(r.resource.Resource, r.subresource)
	if r.name != "" {
		what += " " + r.name
	}
	return fmt.Sprintf("%s %s in the namespace %s", strings.Join(r.verbs, " or "), what, r.namespace)
}

// A policy returns the rights that kubectl needs for a change.
type policy func(context.Context, *cluster, target) ([]right, error)

func changesStatus(_ context.Context, _ *cluster, t target) ([]right, error) {
	return []right{t.toPatchStatus()}, nil
}

func changesSpec(_ context.Context, _ *cluster, t target) ([]right, error) {
	return []right{t.toChange(rollout.Resource.GroupResource())}, nil
}

func changesStatusAndSpec(_ context.Context, _ *cluster, t target) ([]right, error) {
	return []right{t.toPatchStatus(), t.toRollout("patch")}, nil
}

// changesTemplate is for what the dashboard writes to the workload of a workloadRef, in place of the Rollout.
func changesTemplate(resourceOf func(rollout.Workload) (schema.GroupVersionResource, bool)) policy {
	return func(ctx context.Context, c *cluster, t target) ([]right, error) {
		workload, err := c.workloadOf(ctx, t)
		if err != nil {
			return nil, err
		}
		if workload == nil {
			return changesSpec(ctx, c, t)
		}
		resource, ok := resourceOf(*workload)
		if !ok {
			return nil, refuse(http.StatusBadRequest, "Argo Rollouts does not support a workloadRef to a %s.", workload.Kind)
		}
		return []right{target{t.namespace, workload.Name}.toChange(resource.GroupResource())}, nil
	}
}

// alwaysDeployment is for a new image, which the dashboard sets on the Deployment with the name in a workloadRef,
// whatever kind that names.
func alwaysDeployment(rollout.Workload) (schema.GroupVersionResource, bool) {
	return appsv1.SchemeGroupVersion.WithResource("deployments"), true
}
