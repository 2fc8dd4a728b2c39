// Package apply is the only writer of installed objects. It decides from the cache, so an object
// that is as planned costs no request.
package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// maxRequests bounds the writes to one object in one pass. An adoption takes up to five, and each stale
// read one more.
const maxRequests = 10

// Applier writes to one cluster.
type Applier struct {
	client client.Client
	cache  *observed.Cache
	wrote  func(kind plan.Kind, verb string)
	frozen bool
	// confirmOwner is nil unless ConfirmingOwner has set it.
	confirmOwner func(context.Context) error
}

// New returns an applier. The client must not read from a cache. wrote is told of each write.
func New(c client.Client, cache *observed.Cache, wrote func(kind plan.Kind, verb string)) *Applier {
	return &Applier{client: client.WithFieldOwner(c, plan.FieldManager), cache: cache, wrote: wrote}
}

// Frozen returns an applier that reports a FrozenError in place of each write.
func (a *Applier) Frozen() *Applier {
	frozen := *a
	frozen.frozen = true
	return &frozen
}

// ConfirmingOwner returns an applier that calls confirm before it gives an owner reference to an object that
// has none. The garbage collector may just have removed that reference, for a deletion that orphans.
func (a *Applier) ConfirmingOwner(confirm func(context.Context) error) *Applier {
	confirming := *a
	confirming.confirmOwner = confirm
	return &confirming
}

// Step brings each object of a step to its planned state, and stops at the first that does not get there.
func (a *Applier) Step(ctx context.Context, owner plan.Owner, step plan.Step) error {
	for _, want := range step.Objects {
		if err := a.Object(ctx, owner, want); err != nil {
			return err
		}
	}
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
	// An unwanted object of a kind whose API is down is removed when its watch comes to life.
	if !a.cache.Knows(want.Ref) && want.Policy != plan.Absent {
		return notListed(want.Ref, a.cache.Refusal(want.Ref))
	}
	for range maxRequests {
		current := a.cache.Get(want.Ref)
		next, err := decide(owner, want, current)
		if err != nil || next.verb == none {
			return err
		}
		if a.frozen {
			return &FrozenError{Ref: want.Ref}
		}
		if next.setsOwner && a.confirmOwner != nil {
			if err := a.confirmOwner(ctx); err != nil {
				return fmt.Errorf("cannot %s %s: %w", next.verb, want.Ref, err)
			}
		}
		switch err := a.perform(ctx, owner, next, want.Ref, current); {
		case err == nil:
			a.count(ctx, want.Ref, next.verb)
			if next.verb == remove {
				want = successorOf(owner, want, current)
			}
		case isStale(err, current):
			if err := a.cache.Refresh(ctx, want.Ref); err != nil {
				return err
			}
		default:
			return fmt.Errorf("cannot %s %s: %w", next.verb, want.Ref, err)
		}
	}
	return fmt.Errorf("cannot write %s: %w", want.Ref, ErrUnsettled)
}

func (a *Applier) count(ctx context.Context, ref plan.Ref, done verb) {
	log.FromContext(ctx).Info("Wrote an object", "verb", done, "object", ref.String())
	a.wrote(ref.Kind, string(done))
}

// isStale reports whether a request failed because the object is no longer as it was cached.
func isStale(err error, current *observed.Object) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) ||
		(current != nil && (apierrors.IsNotFound(err) || rejectsUID(err)))
}

// Pending reports whether Object would write. It sends nothing.
func (a *Applier) Pending(owner plan.Owner, want plan.Object) bool {
	next, err := decide(owner, want, a.cache.Get(want.Ref))
	return err == nil && next.verb != none
}

// Conflict returns an error if an object of an essential step must be ours and is someone else's.
func (a *Applier) Conflict(wanted plan.Plan) error {
	for _, step := range wanted.Steps {
		for _, want := range step.Objects {
			current := a.cache.Get(want.Ref)
			if !step.Essential || want.Policy != plan.Exclusive || current == nil {
				continue
			}
			if !current.IsOurs(wanted.Owner.HomeCluster) && !mayTake(wanted.Owner, want, current) {
				return &ConflictError{Ref: want.Ref, HomeCluster: current.HomeCluster}
			}
		}
	}
	return nil
}

// DryRun asks the API server whether it would accept a pending create or update.
func (a *Applier) DryRun(ctx context.Context, owner plan.Owner, want plan.Object) error {
	current := a.cache.Get(want.Ref)
	next, err := decide(owner, want, current)
	if err != nil || next.content == nil {
		return err
	}
	if _, err := a.apply(ctx, next, want.Ref, current, client.DryRunAll); err != nil && !isStale(err, current) {
		return fmt.Errorf("cannot %s %s: %w", next.verb, want.Ref, err)
	}
	return nil
}
