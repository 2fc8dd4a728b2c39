package controllers

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
)

// checkServing finds out whether the controller does its work. Package serving has the rules. It sends requests only
// while the leader changes or is not proven, and only for an install that the RolloutManager holds.
func checkServing(ctx context.Context, target *cluster.Cluster, mounts mountFailures, out outcome) outcome {
	manager := out.Manager
	observeState := func() serving.State {
		return serving.State{Controller: observeController(target, manager, mounts), Previous: &manager.Status, Now: out.Now}
	}
	holds := holdsController(target, manager)
	if holds {
		if err := watchOwnObjects(target, manager); err != nil {
			return out.stoppedBy(err)
		}
	}
	state := observeState()
	if state.Controller.Deployment == nil {
		return out
	}
	if !holds {
		out.Serving = new(state.Judge(serving.Probe{}, ""))
		return out
	}

	if lapsed := state.Lapsed(); lapsed != nil {
		// A watch that has silently fallen behind looks just like a leader that has stopped.
		if err := target.Cache.Refresh(ctx, lapsed.Ref); err != nil {
			out.retryErr = errors.Join(out.retryErr, err)
			return out.stoppedBy(errAwaitingEvent)
		}
		state = observeState()
		if lease := target.Cache.Get(lapsed.Ref); lease != nil {
			out.recheckAt = lease.Lease.ExpiresAt
		}
	}
	if !manager.Spec.Suspend {
		out.retryErr = errors.Join(out.retryErr, freeLeases(ctx, target, state.Controller.Leases))
	}

	var probe serving.Probe
	if leader := state.Unproven(); leader != nil {
		var err error
		probe, err = target.Probe(ctx, leader)
		out.retryErr = errors.Join(out.retryErr, err)
	}
	out.Serving = new(state.Judge(probe, readLastError(ctx, target, state.Suspect())))
	return out
}

// freeLeases frees each Lease whose holder is known to have ended, which may be a pod of an adopted controller.
func freeLeases(ctx context.Context, target *cluster.Cluster, leases []*observed.Object) error {
	var errs []error
	for _, lease := range leases {
		holder := plan.Ref{Kind: plan.Pod, Namespace: lease.Namespace, Name: lease.Lease.HolderName()}
		pods := append(target.Cache.List(cluster.ControllerPods, holder.Namespace), target.Cache.Departed(holder))
		if slices.ContainsFunc(pods, lease.Lease.EndedWith) {
			errs = append(errs, target.FreeLease(ctx, lease))
		}
	}
	return errors.Join(errs...)
}

// readLastError returns "" if it cannot read the log, as an account from an earlier config/remote may not. The verdict
// stands without it.
func readLastError(ctx context.Context, target *cluster.Cluster, pod *observed.Object) string {
	if pod == nil {
		return ""
	}
	line, err := target.LastError(ctx, pod.Ref)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot say why the controller does not serve")
	}
	return line
}
