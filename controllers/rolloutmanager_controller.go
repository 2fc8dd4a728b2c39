// Package controllers joins the renderer and the applier to a cluster: it watches, admits, and reports.
//
// +kubebuilder:skip
package controllers

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/moby/locker"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// RolloutManagerReconciler turns each RolloutManager into an install of Argo Rollouts.
type RolloutManagerReconciler struct {
	Settings settings.Settings

	// client reads RolloutManagers from the manager's cache; apiReader goes past it.
	client    client.Client
	apiReader client.Reader
	recorder  events.EventRecorder
	// Passes on other clusters have a queue and workers of their own, so that none can delay a local one.
	queue, remoteQueue queue
	home               *cluster
	remotes            *remote.Pool[*cluster]

	contests locker.Locker
	// patched holds each RolloutManager as our last patch left it, until the cache has it too.
	patched sync.Map
}

// Reconcile makes one pass: admit, render a plan, apply it, derive the status, report it.
func (r *RolloutManagerReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if request == sharedRequest {
		return r.settleShared(ctx)
	}
	return r.reconcileOn(ctx, r.queue, request)
}

// reconcileOn makes a pass on a worker of the given queue, or hands the request to the other queue.
func (r *RolloutManagerReconciler) reconcileOn(ctx context.Context, q queue, request reconcile.Request) (reconcile.Result, error) {
	stored, err := r.latest(ctx, request.NamespacedName)
	if apierrors.IsNotFound(err) {
		if q == r.queue && slices.Contains(r.Settings.RemoteNamespaces, request.Namespace) {
			// A remote pass may still be running, and connect once more. This comes after it.
			r.remoteQueue.Add(request)
		}
		r.disconnect(request.NamespacedName)
		forgetMetrics(request.NamespacedName)
		r.queue.Add(sharedRequest)
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if own := r.queueOf(stored); own != q {
		own.Add(request)
		return reconcile.Result{}, nil
	}

	p := &pass{
		RolloutManagerReconciler: r, Pass: status.Pass{Now: time.Now()},
		stored: stored, endTurn: func() {}, mountFailures: map[types.UID]string{},
	}
	defer func() { p.endTurn() }()
	limited, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	if err = p.run(limited); !errors.Is(err, errOvertaken) {
		p.Refusal = failureOf(p.Manager, err)
		p.protectRefusedHolder(ctx)
		p.safetyErr = errors.Join(p.safetyErr, p.rescue(ctx))
		p.noticeSilence()
		err = p.report(ctx)
	}
	if errors.Is(err, errPatchConflict) && p.safetyErr == nil {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	if errors.Is(err, errOvertaken) {
		return reconcile.Result{}, p.safetyErr
	}
	if err := errors.Join(p.safetyErr, err, retryable(p.Pass)); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.nextLook()}, nil
}

func (r *RolloutManagerReconciler) queueOf(manager *storedManager) queue {
	if manager.isRemote() {
		return r.remoteQueue
	}
	return r.queue
}
