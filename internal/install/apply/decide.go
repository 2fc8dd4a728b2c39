package apply

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// verb is the next request that an object needs.
type verb string

const (
	none    verb = ""
	create  verb = "create"
	update  verb = "update"
	reclaim verb = "reclaim"
	release verb = "release"
	remove  verb = "delete"
	take    verb = "adopt"
	keep    verb = "protect"
	extend  verb = "extend"
)

type decision struct {
	verb verb
	// content and digest are set for create and update.
	content map[string]any
	digest  fields.Digest
	// setsOwner says that the update gives an owner reference to an object that has none.
	setsOwner bool
}

// decide compares what is wanted with what is there, which is nil if the object is missing.
func decide(owner plan.Owner, want plan.Object, current *observed.Object) (decision, error) {
	switch {
	case current == nil && want.Body == nil:
		return decision{}, nil
	case current == nil:
		return write(create, want.Body, nil)
	case mustRelease(owner, current):
		return decision{verb: release}, nil
	case mustKeep(owner, want, current) && !mayTake(owner, want, current):
		return decision{verb: keep}, nil
	case want.Policy == plan.Absent:
		return decideAbsent(owner, want, current)
	case want.Kind == plan.CRD:
		return decideCRD(owner, want, current), nil
	}

	taking := mayTake(owner, want, current)
	ours := current.IsOurs(owner.HomeCluster) || taking
	switch {
	case !ours && want.Policy == plan.Exclusive:
		return decision{}, &ConflictError{Ref: want.Ref, HomeCluster: current.HomeCluster}
	case current.Deleting && want.Policy != plan.Spared:
		return decision{}, &WaitingError{Ref: want.Ref, For: "deleted, so that it can be made anew"}
	case want.Policy == plan.Default && (!ours || current.UserData):
		return decision{}, nil
	case mustRecreate(want.Body, current):
		return decision{verb: remove}, nil
	case taking && !takenByApply(want.Kind):
		return decision{verb: take}, nil
	case want.Body == nil:
		return decision{}, nil
	case current.Contested:
		return decision{verb: reclaim}, nil
	}

	// A user's keys outlive the RolloutManager. So does what the guard holds, which would stall a foreground deletion.
	ownerless := current.UserData || isHeldForRelease(owner, current)
	next, err := write(update, want.Body, func(content map[string]any) {
		if !ours {
			content["metadata"] = map[string]any{"name": want.Name, "namespace": want.Namespace}
			return
		}
		if ownerless {
			unstructured.RemoveNestedField(content, "metadata", "ownerReferences")
			unstructured.RemoveNestedField(content, "metadata", "annotations", plan.AnnotationOwnerUID)
		}
		if taking || current.Adopted || (owner.Adopt && current.InRelease) {
			annotateContentToKeep(content)
		}
	})
	if err != nil || next.digest == current.Applied || next.digest == current.Requested {
		return decision{}, err
	}
	next.setsOwner = ours && !current.Dependent && !ownerless && len(want.Body.GetOwnerReferences()) > 0
	return next, nil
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

func write(v verb, body plan.Manifest, adjust func(map[string]any)) (decision, error) {
	content, err := plan.Content(body)
	if err != nil {
		return decision{}, err
	}
	if adjust != nil {
		adjust(content)
	}
	digest, err := fields.DigestOf(content)
	return decision{verb: v, content: content, digest: digest}, err
}

func decideAbsent(owner plan.Owner, want plan.Object, current *observed.Object) (decision, error) {
	switch {
	case current.Deleting || !current.IsOurs(owner.HomeCluster):
		return decision{}, nil
	case current.Kind == plan.ConfigMap && (current.UserData || isHeldForRelease(owner, current)):
		return withdraw(want, current)
	case current.UserData, isHeldForRelease(owner, current):
		return decision{}, nil
	case current.Namespace == "" && (current.OwnerUID != owner.UID || current.HomeCluster != owner.HomeCluster):
		// Cluster-scoped names are common to all RolloutManagers: only the recorded one may drop them.
		return decision{}, nil
	default:
		return decision{verb: remove}, nil
	}
}

// withdraw takes our keys and labels out of a ConfigMap that must stay, by applying nothing.
func withdraw(want plan.Object, current *observed.Object) (decision, error) {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(want.Kind.GVK())
	empty.SetNamespace(want.Namespace)
	empty.SetName(want.Name)
	next, err := write(update, empty, nil)
	if next.digest == current.Applied {
		return decision{}, err
	}
	return next, err
}

// mustRelease reports whether an object of ours has come to hold a user's data, and is not yet free.
func mustRelease(owner plan.Owner, current *observed.Object) bool {
	return current.AwaitsHandover() && current.IsOurs(owner.HomeCluster)
}

// mustRecreate covers the changes that cannot be undone in place: a roleRef and a selector are
// immutable, and updating an aggregated role takes the escalate verb.
func mustRecreate(body plan.Manifest, current *observed.Object) bool {
	if current.Aggregated {
		return true
	}
	if !immutableDiffers(body, current) {
		return false
	}
	// If this very request made the object, a webhook has changed it, and would do so again.
	request, err := write(create, body, nil)
	return err != nil || request.digest != current.Requested
}

func immutableDiffers(body plan.Manifest, current *observed.Object) bool {
	switch typed := body.(type) {
	case *rbacv1.RoleBinding:
		return *current.RoleRef != typed.RoleRef
	case *rbacv1.ClusterRoleBinding:
		return *current.RoleRef != typed.RoleRef
	case *appsv1.Deployment:
		// Never the controller's: its plan keeps the live selector, whatever that is.
		return current.Name != plan.AppName && !maps.Equal(current.Deployment.Selector, typed.Spec.Selector.MatchLabels)
	default:
		return false
	}
}
