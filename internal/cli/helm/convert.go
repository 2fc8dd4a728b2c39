// Package helm reads releases of the argo-rollouts Helm chart, and turns its values into a RolloutManager. It is pure.
package helm

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// Options are what the values do not say.
type Options struct {
	Name string
	// Namespace is the release's.
	Namespace string
	Adopt     bool
	// AppVersion is that of the chart, if it is known.
	AppVersion string
}

// Result is a valid RolloutManager, and what it lacks.
type Result struct {
	Manager *v1alpha1.RolloutManager
	Notes   []Note
}

// Note is advice on a value that was not carried, or not exactly. It never quotes the value.
type Note struct {
	File, Path, Advice string
	Effect             Effect
}

// Effect says whether an install behaves differently for what a Note is about.
type Effect bool

// The effects of a Note.
const (
	Harmless Effect = false
	Changes  Effect = true
)

func (n Note) String() string {
	return n.File + ": " + n.Path + ": " + n.Advice
}

// A converter fills in a RolloutManager from values.
type converter struct {
	*values
	manager  *v1alpha1.RolloutManager
	spec     *v1alpha1.RolloutManagerSpec
	operator settings.Settings
	// appVersion is empty unless the values come from a stored release.
	appVersion string
}

// Convert merges files, of which later ones win, and converts them. An error names the file and the field.
func Convert(files []File, options Options) (Result, error) {
	given, err := newValues(files)
	if err != nil {
		return Result{}, err
	}
	operator, err := settings.FromEnvironment(func(string) string { return "" })
	if err != nil {
		return Result{}, err
	}
	manager := &v1alpha1.RolloutManager{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: plan.OwnerKind},
		ObjectMeta: metav1.ObjectMeta{
			Name: options.Name, Namespace: cmp.Or(read[string](given, "namespaceOverride"), options.Namespace),
		},
		Spec: v1alpha1.RolloutManagerSpec{Adopt: options.Adopt},
	}
	if len(validation.IsDNS1123Label(manager.Namespace)) > 0 {
		given.fail("namespaceOverride", "is not a namespace's name")
	}

	c := converter{given, manager, &manager.Spec, operator, options.AppVersion}
	c.controller()
	c.plugins()
	c.notifications()
	c.dashboard()
	c.noteRenames()
	c.omit("", controllerOmissions...)
	c.reportUnknown("", c.merged)
	c.checkSizes()
	if c.err != nil {
		return Result{}, c.err
	}
	if err := render.Validate(manager, operator); err != nil {
		return Result{}, c.inChartTerms(err)
	}
	slices.SortStableFunc(c.notes, func(a, b Note) int { return cmp.Compare(a.Path, b.Path) })
	return Result{manager, slices.Compact(c.notes)}, nil
}

// YAML returns the manifest, without a status or empty fields.
func (r Result) YAML() ([]byte, error) {
	data, err := yaml.Marshal(r.Manager)
	if err != nil {
		return nil, fmt.Errorf("printing the RolloutManager: %w", err)
	}
	var content tree
	if err := yaml.Unmarshal(data, &content); err != nil {
		return nil, fmt.Errorf("printing the RolloutManager: %w", err)
	}
	delete(content, "status")
	if spec, ok := content["spec"].(tree); ok && isEmpty(spec["plugins"]) {
		delete(spec, "plugins")
	}
	return yaml.Marshal(content)
}
