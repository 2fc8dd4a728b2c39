package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

const (
	reasonRolloutsAbandoned = "RolloutsAbandoned"
	// maxNamedRollouts leaves an Event room for the advice.
	maxNamedRollouts = 8
	// rolloutsPerPage is small because the metadata of each may have a last-applied-configuration of 256 KiB.
	rolloutsPerPage = 100
)

// formerReach returns the template of the controller as it is before a plan is applied, or nil if there is none.
func formerReach(target *cluster.Cluster, manager *v1alpha1.RolloutManager, current install) *observed.Template {
	if current.controller.Deployment == nil {
		return nil
	}
	former := current.controller.Deployment.Template
	// A tenant can edit its Deployment to look cluster-wide, and must not learn other namespaces' names that way.
	former.Namespaced = former.Namespaced || !target.IsBound(manager.InstallNamespace())
	return &former
}

// abandonedEvents warns of the Rollouts that the controller served before its Deployment was written just now, and that
// no controller will serve from here on.
func abandonedEvents(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, former *observed.Template,
) []status.Event {
	after := target.Cache.Get(render.DeploymentRef(manager.InstallNamespace()))
	if former == nil || after == nil || former.Digest == after.Deployment.Digest ||
		(former.InstanceID == after.Deployment.InstanceID && (former.Namespaced || !after.Deployment.Namespaced)) {
		return nil
	}

	const change = "the change of scope or instance id"
	count, names, err := findAbandoned(ctx, target, manager.InstallNamespace(), *former)
	var message string
	switch {
	case err != nil:
		message = fmt.Sprintf("%s may leave Rollouts without a controller, and they cannot be listed: %v", change, err)
	case count == 0:
		return nil
	default:
		if count > len(names) {
			names = append(names, fmt.Sprintf("and %d more", count-len(names)))
		}
		counted := fmt.Sprintf("%d Rollouts", count)
		if count == 1 {
			counted = "1 Rollout"
		}
		message = fmt.Sprintf("%s leaves %s without a controller; undo it, or set the label %s to the id of one that "+
			"is in reach: %s", change, counted, rollout.LabelInstanceID, strings.Join(names, ", "))
	}
	event := status.Event{Type: corev1.EventTypeWarning, Reason: reasonRolloutsAbandoned, Message: status.Shorten(message)}
	return []status.Event{event}
}

// findAbandoned counts the Rollouts that a former controller served and that no Deployment in the cluster serves now,
// and names the first few.
func findAbandoned(
	ctx context.Context, target *cluster.Cluster, namespace string, former observed.Template,
) (count int, names []string, err error) {
	all := func(*observed.Object) bool { return true }
	controllers := slices.Concat(
		target.Cache.Named(plan.Deployment, render.Name, all), target.Cache.All(cluster.ForeignDeployments))
	options := client.ListOptions{Limit: rolloutsPerPage}
	if former.Namespaced {
		options.Namespace = namespace
	}
	for more := true; more; more = options.Continue != "" {
		var page metav1.PartialObjectMetadataList
		page.SetGroupVersionKind(plan.Rollout.GVK())
		if err := target.Reader.List(ctx, &page, &options); err != nil {
			return 0, nil, err
		}
		for i := range page.Items {
			item := &page.Items[i]
			serves := func(other *observed.Object) bool {
				return other.Deployment.Image != "" && other.Deployment.Wanted > 0 && other.Deployment.Serves(other.Namespace, item)
			}
			if !former.Serves(namespace, item) || slices.ContainsFunc(controllers, serves) {
				continue
			}
			if count++; count <= maxNamedRollouts {
				names = append(names, item.Namespace+"/"+item.Name)
			}
		}
		options.Continue = page.Continue
	}
	return count, names, nil
}
