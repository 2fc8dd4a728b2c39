package apply

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// verb is the next request that an object needs.
type verb string

const (
	none   verb = ""
	create verb = "create"
	update verb = "update"
	remove verb = "delete"
	// reclaim moves fields that others own into our entry in managedFields, so that the next apply prunes them.
	reclaim verb = "reclaim"
	// release hands an object that has gained a user's data over to that user.
	release verb = "release"
	// take marks another tool's object as ours, and keep only stops that tool from pruning it.
	take verb = "adopt"
	keep verb = "protect"
	// extend adds to a CRD the fields that it lacks.
	extend verb = "extend"
)

// decision is the next request for one object.
type decision struct {
	verb verb
	ref  plan.Ref
	// unwanted says that the plan has the object as Absent.
	unwanted bool
	// current is nil if the object is missing.
	current *observed.Object
	// body and digest are set for create and update.
	body   plan.Manifest
	digest fields.Digest
	// newOwner is set if an update gives an owner reference to an object that has none.
	newOwner *metav1.OwnerReference
}

// decide compares what is wanted with what the cache has.
func (a *Applier) decide(owner plan.Owner, want plan.Object) (decision, error) {
	// An unwanted object of a kind whose API is down is removed when its watch comes to life.
	if err := a.cache.CheckRef(want.Ref); err != nil && want.Policy != plan.Absent {
		return decision{}, notListed(want.Ref, err)
	}
	current := a.cache.Get(want.Ref)
	var next decision
	var err error
	if current != nil {
		next, err = a.decideExisting(owner, want, current, a.rewrites.of(current))
	} else if want.Body != nil {
		next, err = a.write(create, want.Body)
	}
	next.ref = want.Ref
	next.unwanted = want.Policy == plan.Absent
	next.current = current
	return next, err
}

// decideExisting takes the last request along, if the API server stored that otherwise than it was sent.
func (a *Applier) decideExisting(
	owner plan.Owner, want plan.Object, current *observed.Object, last rewrite,
) (decision, error) {
	taking := mayTake(owner, want, current)
	ours := current.IsOurs(owner.HomeCluster) || taking
	switch {
	case current.AwaitsHandover() && current.IsOurs(owner.HomeCluster):
		return decision{verb: release}, nil
	case mustKeep(owner, want, current) && !taking:
		return decision{verb: keep}, nil
	case current.CopiedFor != "" && want.Policy != plan.Merged && current.CopiedFor != owner.UID:
		// The tokens of an install that was orphaned count as the user's.
		return decision{}, nil
	case current.CopiedFor != "" && want.Policy != plan.Merged && (current.UserData || !ours):
		return a.decideWithdrawal(want.Ref, current, last)
	case want.Policy == plan.Absent:
		return a.decideAbsent(owner, want, current, last)
	case want.Kind == plan.CRD:
		return decideCRD(owner, want, current), nil
	case !ours && want.Policy == plan.Exclusive:
		return decision{}, &ConflictError{Ref: want.Ref, HomeCluster: current.HomeCluster}
	case current.Deleting && want.Policy != plan.Spared:
		return decision{}, &WaitingError{Ref: want.Ref, For: "deleted, so that it can be made anew"}
	case want.Body == nil, want.Policy == plan.Default && (!ours || current.UserData):
		return decision{}, nil
	case a.mustRecreate(want.Body, current, last):
		return decision{verb: remove}, nil
	case taking && !takenByApply(want.Kind):
		return decision{verb: take}, nil
	case current.Contested:
		return decision{verb: reclaim}, nil
	case current.Posted && current.Dependent && current.OwnerUID != owner.UID:
		// An apply would leave the owner reference from our POST beside its own, and an object has only one controller.
		return decision{verb: reclaim}, nil
	}

	body := adjusted(owner, want, current, ours)
	next, err := a.decideUpdate(body, current, last)
	references := body.GetOwnerReferences()
	if i := slices.IndexFunc(references, observed.RefersToManager); i >= 0 && !current.Dependent {
		next.newOwner = &references[i]
	}
	return next, err
}

// adjusted returns the planned object with the metadata that fits what has become of the live one.
func adjusted(owner plan.Owner, want plan.Object, current *observed.Object, ours bool) plan.Manifest {
	// A user's keys outlive the RolloutManager. So does what the guard holds, which would stall a foreground deletion.
	ownerless := current.UserData || isHeldForRelease(owner, current)
	adopted := mayTake(owner, want, current) || current.Adopted || (owner.Adopt && current.InRelease)
	if ours && !ownerless && !adopted {
		return want.Body
	}
	body := want.Body.DeepCopyObject().(plan.Manifest)
	if adopted {
		annotate(body, plan.KeepAnnotations)
	}
	if ownerless || !ours {
		body.SetOwnerReferences(nil)
		delete(body.GetAnnotations(), plan.AnnotationOwnerUID)
	}
	if current.Kind == plan.Secret && current.UserData {
		// With the label, it would be handed over again.
		delete(body.GetLabels(), plan.LabelManaged)
	}
	if !ours {
		// Only our keys go into a user's object, and for a Secret the record of whose they are.
		copiedFor := body.GetAnnotations()[plan.AnnotationCopiedFor]
		body.SetLabels(nil)
		body.SetAnnotations(nil)
		if copiedFor != "" {
			annotate(body, map[string]string{plan.AnnotationCopiedFor: copiedFor})
		}
	}
	return body
}

// decideUpdate applies the body unless the fields that we own are already as it says.
func (a *Applier) decideUpdate(body plan.Manifest, current *observed.Object, last rewrite) (decision, error) {
	next, err := a.write(update, body)
	switch {
	case err != nil, next.digest == current.Applied:
		return decision{}, err
	case next.digest != last.sent:
		return next, nil
	case last.verb == update && current.Posted:
		// The apply may have left fields that only our POST owns. Once they are the apply's, the next one removes them.
		return decision{verb: reclaim}, nil
	default:
		// A webhook changed this very request, and would do so again.
		return decision{}, nil
	}
}

// decideCRD never applies over a CRD that exists, because an apply replaces the whole schema.
func decideCRD(owner plan.Owner, want plan.Object, current *observed.Object) decision {
	switch {
	case current.Deleting:
		return decision{}
	case mayTake(owner, want, current):
		return decision{verb: take}
	case current.Extensible(owner.HomeCluster):
		return decision{verb: extend}
	default:
		return decision{}
	}
}

func (a *Applier) decideAbsent(
	owner plan.Owner, want plan.Object, current *observed.Object, last rewrite,
) (decision, error) {
	mustStay := current.UserData || isHeldForRelease(owner, current)
	mayDrop := current.OwnerUID == owner.UID || owner.Bound
	switch {
	case current.Deleting || !current.IsOurs(owner.HomeCluster):
		return decision{}, nil
	case mustStay && current.Kind == plan.ConfigMap:
		return a.decideWithdrawal(want.Ref, current, last)
	case mustStay:
		return decision{}, nil
	case current.Namespace == "" && (!mayDrop || current.HomeCluster != owner.HomeCluster):
		// Cluster-scoped names are common to all RolloutManagers: only one that has used them may drop them.
		return decision{}, nil
	default:
		return decision{verb: remove}, nil
	}
}

// decideWithdrawal applies nothing, which takes our keys and labels out of an object that holds a user's data.
func (a *Applier) decideWithdrawal(ref plan.Ref, current *observed.Object, last rewrite) (decision, error) {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(ref.Kind.GVK())
	empty.SetNamespace(ref.Namespace)
	empty.SetName(ref.Name)
	return a.decideUpdate(empty, current, last)
}

func (a *Applier) write(v verb, body plan.Manifest) (decision, error) {
	digest, err := a.digestOf(body)
	return decision{verb: v, body: body, digest: digest}, err
}

// mustRecreate covers the changes that cannot be undone in place: a roleRef and a selector are immutable, and updating
// an aggregated role takes the escalate verb.
func (a *Applier) mustRecreate(body plan.Manifest, current *observed.Object, last rewrite) bool {
	if current.Aggregated {
		return true
	}
	if !immutableDiffers(body, current) {
		return false
	}
	// If this very request made the object, a webhook has changed it, and would do so again.
	request, err := a.write(create, body)
	return err != nil || request.digest != last.sent
}

func immutableDiffers(body plan.Manifest, current *observed.Object) bool {
	switch typed := body.(type) {
	case *rbacv1.RoleBinding:
		return *current.RoleRef != typed.RoleRef
	case *rbacv1.ClusterRoleBinding:
		return *current.RoleRef != typed.RoleRef
	case *appsv1.Deployment:
		// The controller's is never recreated: its plan keeps the live selector, whatever that is.
		return current.Name != plan.AppName && !maps.Equal(current.Deployment.Selector, typed.Spec.Selector.MatchLabels)
	default:
		return false
	}
}
