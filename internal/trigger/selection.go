package trigger

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Selection says which Rollouts a trigger is about, with one target for each dependency.
type Selection []target

type target struct {
	name     string
	selector labels.Selector
	err      error
}

// NewSelection works for any spec. A selector that is invalid matches nothing.
func NewSelection(spec *v1alpha1.RolloutTriggerSpec) Selection {
	selection := make(Selection, len(spec.Dependencies))
	for i, d := range spec.Dependencies {
		selector, err := metav1.LabelSelectorAsSelector(d.Selector)
		if err != nil {
			selector, err = labels.Nothing(), fmt.Errorf("spec.dependencies[%d].selector: %w", i, err)
		}
		selection[i] = target{name: d.Rollout, selector: selector, err: err}
	}
	return selection
}

// Matches reports whether any dependency is about the Rollout, which may be nil.
func (s Selection) Matches(view *View) bool {
	return view != nil && slices.ContainsFunc(s, func(t target) bool { return t.matches(view) })
}

func (t target) matches(view *View) bool {
	return t.name == view.Name || t.selector.Matches(view.Labels)
}
