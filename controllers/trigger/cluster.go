package trigger

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// errOvertaken ends a pass on a trigger that has changed since it was read.
var errOvertaken = errors.New("the RolloutTrigger has changed")

// cluster serves one pass of the machine. This file has what is done with the operator's own rights:
// it stores the status, and reads the Rollouts that the trigger is about.
type cluster struct {
	*Reconciler
	*account
	trigger *stored
	// resourceVersion is the trigger's, as our last write left it.
	resourceVersion string
	status          *v1alpha1.RolloutTriggerStatus
	created         []*unstructured.Unstructured
}

var _ trigger.Client = (*cluster)(nil)

func (r *Reconciler) clusterFor(t *stored, w *watches) (*cluster, error) {
	account, err := r.accountFor(t, w)
	return &cluster{Reconciler: r, account: account, trigger: t, resourceVersion: t.ResourceVersion, status: &t.Status}, err
}

func (c *cluster) Store(ctx context.Context, status *v1alpha1.RolloutTriggerStatus, notices []trigger.Notice) error {
	written, err := c.Dynamic.ReplaceStatus(ctx, resource, c.trigger.key(), c.resourceVersion, status)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return errOvertaken
	case err != nil:
		return fmt.Errorf("writing the status: %w", err)
	}
	c.resourceVersion, c.status = written.GetResourceVersion(), status.DeepCopy()
	c.triggers.Record(written)
	c.announce(notices)
	return nil
}

func (c *cluster) Rollout(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	return c.read(ctx, rollout.Resource, name)
}

func (c *cluster) Images(ctx context.Context, workload rollout.Workload) ([]string, error) {
	resource, ok := workload.Resource()
	if !ok {
		return nil, nil
	}
	object, err := c.read(ctx, resource, workload.Name)
	if object == nil {
		return nil, err
	}
	return rollout.Images(object), nil
}

func (c *cluster) read(ctx context.Context, resource schema.GroupVersionResource, name string) (*unstructured.Unstructured, error) {
	object, err := c.Dynamic.Objects.Resource(resource).Namespace(c.trigger.Namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s %s: %w", resource.Resource, name, err)
	}
	object.SetManagedFields(nil)
	return object, nil
}
