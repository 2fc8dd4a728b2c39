// Package apply is the only writer of installed objects. It decides from the cache, so an object that is as planned
// costs no request.
package apply

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// maxRequests bounds the writes to one object in one reconcile. An adoption takes up to five, and each stale read one
// more.
const maxRequests = 10

// Applier writes to one cluster.
type Applier struct {
	// PlainCreate allows creating by POST, which RBAC cannot limit to names. See plainKinds.
	PlainCreate bool

	client   client.Client
	cache    *observed.Cache
	rewrites *rewrites
	repairs  *repairs
	// digests belongs to the applier, so that a cluster which is disconnected leaves none behind.
	digests *lru.Cache
}

// New returns an applier. The client must not read from a cache.
func New(c client.Client, cache *observed.Cache) *Applier {
	return &Applier{
		client:   client.WithFieldOwner(c, plan.FieldManager),
		cache:    cache,
		rewrites: newRewrites(),
		repairs:  newRepairs(),
		digests:  lru.New(maxDigests),
	}
}

// Step brings each object of a step to its planned state, and stops at the first that does not get there.
func (a *Applier) Step(ctx context.Context, owner plan.Owner, step plan.Step) error {
	for _, want := range step.Objects {
		if err := a.Object(ctx, owner, want); err != nil {
			return err
		}
	}
	return a.checkEstablished(step)
}

// Check is Step without the requests. It returns a PendingError in place of the first write.
func (a *Applier) Check(owner plan.Owner, step plan.Step) error {
	for _, want := range step.Objects {
		next, err := a.decide(owner, want)
		if err != nil {
			return err
		}
		if next.verb != none || (want.Policy == plan.Awaited && next.current == nil) {
			return &PendingError{Ref: want.Ref}
		}
	}
	return a.checkEstablished(step)
}

func (a *Applier) checkEstablished(step plan.Step) error {
	for _, want := range step.Objects {
		if want.Kind != plan.CRD {
			continue
		}
		if crd := a.cache.Get(want.Ref); crd == nil || crd.Deleting || !crd.CRD.Established {
			return &WaitingError{Ref: want.Ref, For: "established"}
		}
	}
	return nil
}

// Object brings one object to its planned state.
func (a *Applier) Object(ctx context.Context, owner plan.Owner, want plan.Object) error {
	for range maxRequests {
		next, err := a.decide(owner, want)
		if err != nil || next.verb == none {
			return err
		}
		if err := a.repairs.allow(owner, next); err != nil {
			return err
		}
		err = a.send(ctx, owner, next)
		if isStale(err, next.current) {
			if err := a.cache.Refresh(ctx, want.Ref); err != nil {
				return err
			}
			if want.Policy == plan.Merged && next.current == nil {
				// The plan was checked against a user's content that the cache did not have yet, and could erase it.
				return &WaitingError{Ref: want.Ref, For: "checked, as it has only just appeared"}
			}
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot %s %s: %w", next.verb, want.Ref, err)
		}
		countWrite(ctx, want.Ref, next.verb)
		a.repairs.count(owner, next)
		if next.verb == create {
			return nil
		}
		if next.verb == remove {
			want = successorOf(owner, want, next.current)
		}
	}
	return fmt.Errorf("cannot write %s: %w", want.Ref, errKeepsChanging)
}

// isStale reports whether a request failed because the object is no longer as it was cached.
func isStale(err error, current *observed.Object) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) ||
		(current != nil && (apierrors.IsNotFound(err) || rejectsUID(err)))
}

// Pending reports whether Object would write. It sends nothing.
func (a *Applier) Pending(owner plan.Owner, want plan.Object) bool {
	next, err := a.decide(owner, want)
	return err == nil && next.verb != none
}

// Conflict returns an error if an object of an essential step must be ours and is someone else's.
func (a *Applier) Conflict(wanted plan.Plan) error {
	for _, step := range wanted.Steps {
		for _, want := range step.Objects {
			if !step.Essential || want.Policy != plan.Exclusive {
				continue
			}
			current := a.cache.Get(want.Ref)
			if current != nil && !current.IsOurs(wanted.Owner.HomeCluster) && !mayTake(wanted.Owner, want, current) {
				return &ConflictError{Ref: want.Ref, HomeCluster: current.HomeCluster}
			}
		}
	}
	return nil
}

// DryRun asks the API server whether it would accept a pending create or update.
func (a *Applier) DryRun(ctx context.Context, owner plan.Owner, want plan.Object) error {
	next, err := a.decide(owner, want)
	if err != nil || next.body == nil {
		return err
	}
	if _, err := a.apply(ctx, next, client.DryRunAll); err != nil && !isStale(err, next.current) {
		return fmt.Errorf("cannot %s %s: %w", next.verb, want.Ref, err)
	}
	return nil
}

var objectWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "rolloutmanager_object_writes_total",
	Help: "Writes to installed objects. A rate that never falls to zero means that another writer is undoing them.",
}, []string{"kind", "verb"})

func countWrite(ctx context.Context, ref plan.Ref, done verb) {
	log.FromContext(ctx).Info("Wrote an object", "verb", done, "object", ref.String())
	objectWrites.WithLabelValues(string(ref.Kind), string(done)).Inc()
}
