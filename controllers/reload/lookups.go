package reload

import (
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

func (w *watches) config(namespace string, ref reload.Ref) *reload.Config {
	return w.configs[ref.Kind].Get(namespace, ref.Name)
}

// subjectsIn takes "" for all namespaces.
func (w *watches) subjectsIn(namespace string) []*reload.Subject {
	if namespace == "" {
		return w.rollouts.All()
	}
	return w.rollouts.In(namespace)
}

// workloadOf returns the object that has the Rollout's pod template, or nil while that is not known.
func (w *watches) workloadOf(subject *reload.Subject) *reload.Object {
	ref := subject.Workload
	if ref == nil {
		return &subject.Object
	}
	resource, ok := ref.Resource()
	if !ok {
		return reload.MissingWorkload
	}
	workloads := w.workloadsOf(ref.Kind, resource)
	isSynced := workloads.HasSynced()
	if workload := workloads.Get(subject.Namespace, ref.Name); workload != nil || !isSynced {
		return workload
	}
	return reload.MissingWorkload
}

// pinsOf returns what has the name of a pin, among the references of a Rollout and its ReplicaSets. Those of a
// workload are left to the ReplicaSet that Argo Rollouts makes from it, so that asking starts no informer.
func (w *watches) pinsOf(subject *reload.Subject) []reload.Ref {
	return pinsAmong(&subject.Template, w.replicaSets.InGroup(string(subject.UID)))
}

func pinsAmong(template *reload.Template, replicaSets []*reload.ReplicaSet) []reload.Ref {
	refs := slices.Clone(template.References())
	for _, rs := range replicaSets {
		refs = append(refs, rs.References()...)
	}
	return slices.DeleteFunc(reload.Distinct(refs), func(ref reload.Ref) bool {
		_, _, isPin := reload.ParsePinName(ref.Name)
		return !isPin
	})
}

// asPin reports whether a reference with the name of a pin is to one. config is nil if nothing has that name.
func (w *watches) asPin(namespace string, ref reload.Ref, config *reload.Config) (_ reload.Pin, isPin bool) {
	stem, digest, _ := reload.ParsePinName(ref.Name)
	source, isKnown := w.sourceOf(namespace, reload.Ref{Kind: ref.Kind, Name: stem})
	if config == nil {
		return reload.Pin{Source: source}, isKnown
	}
	return reload.Pin{Source: source, Digest: digest}, isKnown && config.Copy != nil
}

// sourceOf returns the config that the stem of a pin's name stands for. It is unknown for a long name that is gone.
func (w *watches) sourceOf(namespace string, stem reload.Ref) (source reload.Ref, isKnown bool) {
	if !reload.MayBeShortened(stem.Name) {
		return stem, true
	}
	for _, config := range w.configs[stem.Kind].In(namespace) {
		if reload.Stem(config.Name) == stem.Name {
			return reload.Ref{Kind: stem.Kind, Name: config.Name}, true
		}
	}
	return stem, false
}

// workloadKey is the same for the Rollouts that share a workload, and empty for one with a template of its own.
func workloadKey(subject *reload.Subject) string {
	if ref := subject.Workload; ref != nil {
		return subject.Namespace + "/" + ref.Kind + "/" + ref.Name
	}
	return ""
}

// abortedUser returns the name of a Rollout whose abort a reload of the subject would undo, or "".
func (w *watches) abortedUser(subject *reload.Subject, effect reload.Effect) string {
	if subject.Aborted {
		return subject.Name
	}
	if subject.Workload == nil || effect == reload.EffectRestart {
		return ""
	}
	for _, other := range w.rollouts.InGroup(workloadKey(subject)) {
		if other.Aborted {
			return other.Name
		}
	}
	return ""
}
