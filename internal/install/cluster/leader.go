package cluster

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// FreeLease takes the holder off a Lease, unless another has it by now. Argo Rollouts never does that itself, so a
// standby would wait until the Lease expires.
func (c *Cluster) FreeLease(ctx context.Context, held *observed.Object) error {
	var lease coordinationv1.Lease
	err := c.client.Get(ctx, client.ObjectKey{Namespace: held.Namespace, Name: held.Name}, &lease)
	if err == nil && ptr.Deref(lease.Spec.HolderIdentity, "") == held.Lease.Holder {
		lease.Spec.HolderIdentity = new("")
		err = c.client.Update(ctx, &lease, client.FieldOwner(plan.FieldManager))
		log.FromContext(ctx).Info("Freeing the Lease of a leader that has ended", "holder", held.Lease.Holder)
	}
	switch {
	case err == nil:
		c.Cache.Record(held.Ref, &lease)
	case !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
		return fmt.Errorf("freeing %s: %w", held.Ref, err)
	}
	return nil
}

// logTimeout is short because the request goes on to the pod's node, which may be the very thing that is broken.
const logTimeout = 5 * time.Second

// LastError returns the last error that a controller has logged within a minute, or "".
func (c *Cluster) LastError(ctx context.Context, pod plan.Ref) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	text, err := c.client.Core.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
		Container: plan.AppName, SinceSeconds: new(int64(60)), TailLines: new(int64(200)), LimitBytes: new(int64(256 << 10)),
	}).Do(ctx).Raw()
	if err != nil {
		return "", fmt.Errorf("reading the log of %s: %w", pod, err)
	}
	return observed.LastError(string(text)), nil
}
