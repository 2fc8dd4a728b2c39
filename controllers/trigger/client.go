package trigger

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// machineClient is the trigger.Client of one reconcile. It writes the trigger's status and reads Rollouts with the
// operator's own rights. Every other request goes through account.
type machineClient struct {
	*account
	*Reconciler

	// key, resourceVersion and status are the trigger's, as the last write left them.
	key             types.NamespacedName
	resourceVersion string
	status          *v1alpha1.RolloutTriggerStatus
	created         []*unstructured.Unstructured
}

func (c *machineClient) Store(
	ctx context.Context, status *v1alpha1.RolloutTriggerStatus, notices []trigger.Notice,
) error {
	written, err := c.dynamic.ReplaceStatus(ctx, resource, c.key, c.resourceVersion, status)
	if err != nil {
		return capability.WriteError("writing the status", err)
	}
	c.resourceVersion = written.GetResourceVersion()
	c.status = status.DeepCopy()
	c.triggers.Record(written)
	c.recordEvents(notices)
	return nil
}

func (c *machineClient) recordEvents(notices []trigger.Notice) {
	regarding := &corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: trigger.Kind,
		Namespace: c.key.Namespace, Name: c.key.Name, UID: c.triggerUID, ResourceVersion: c.resourceVersion,
	}
	for i, notice := range notices {
		eventType := corev1.EventTypeNormal
		if notice.Warning {
			eventType = corev1.EventTypeWarning
		}
		if notice.Ended != "" {
			endedRuns.WithLabelValues(c.key.Namespace, c.key.Name, string(notice.Ended)).Inc()
		}
		// The recorder would fold Events of one version, reason and action into the first, and drop their messages.
		action := "Run"
		if i > 0 {
			action += strconv.Itoa(i + 1)
		}
		if on := notice.On; on != nil {
			c.recorder.Eventf(&corev1.ObjectReference{
				APIVersion: rollout.Kind.GroupVersion().String(), Kind: rollout.Kind.Kind,
				Namespace: c.key.Namespace, Name: on.Rollout, UID: on.RolloutUID,
			}, regarding, eventType, notice.Reason, action, "%s", notice.Message)
		} else {
			c.recorder.Eventf(regarding, nil, eventType, notice.Reason, action, "%s", notice.Message)
		}
	}
}

// Create remembers the object, so that Watch can start from its first version. Otherwise a Job could finish, and be
// deleted by its TTL, before the watch has seen it.
func (c *machineClient) Create(
	ctx context.Context, object *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	created, err := c.create(ctx, object)
	if err == nil && created.GetUID() != "" {
		c.created = append(c.created, created)
	}
	return created, err
}

func (c *machineClient) Watch(ref v1alpha1.CreatedObject) trigger.WatchState {
	var initial trigger.WatchState
	for _, created := range c.created {
		if created.GetUID() == ref.UID {
			initial.Object = created
		}
	}
	return *c.objectWatches.ensure(c.key, c.account, ref, initial).latest.Load()
}

func (c *machineClient) Rollout(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	return c.read(ctx, rollout.Resource, name)
}

func (c *machineClient) Images(ctx context.Context, workload rollout.Workload) ([]string, error) {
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

func (c *machineClient) read(
	ctx context.Context, resource schema.GroupVersionResource, name string,
) (*unstructured.Unstructured, error) {
	object, err := c.dynamic.Objects.Resource(resource).Namespace(c.key.Namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s %s: %w", resource.Resource, name, err)
	}
	object.SetManagedFields(nil)
	return object, nil
}
