package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger/expression"
)

const maxSpecBytes = 128 << 10

var (
	filterScope = expression.NewScope([]string{expression.Event, expression.Rollout})
	actionNames = []string{expression.Event, expression.Events, expression.Rollout, expression.Actions}
	actionScope = expression.NewScope(actionNames)
	waitScope   = expression.NewScope(slices.Concat(actionNames, []string{expression.Object}))
)

// Program is a compiled spec.
type Program struct {
	// Err says why the spec cannot run.
	Err error

	dependencies       []dependency
	when               *expression.Expression
	actions, onFailure []action
}

type dependency struct {
	v1alpha1.TriggerDependency
	target
	filter *expression.Expression
}

type action struct {
	v1alpha1.TriggerAction
	field                       string
	condition, success, failure *expression.Expression
	// template is nil if it comes from a ConfigMap.
	template *expression.Template
	// kind is empty unless that template spells it out.
	kind schema.GroupVersionKind
}

// Compile compiles a spec's expressions and templates, and checks what the CRD's schema cannot.
func Compile(spec *v1alpha1.RolloutTriggerSpec) *Program {
	p := &Program{}
	if encoded, err := json.Marshal(spec); err != nil || len(encoded) > maxSpecBytes {
		p.Err = fmt.Errorf("spec is larger than %d KiB; move templates into ConfigMaps", maxSpecBytes>>10)
	}
	var names []string
	for i, target := range NewSelection(spec) {
		source := spec.Dependencies[i]
		p.reject(target.err)
		filter := p.condition(filterScope, fmt.Sprintf("spec.dependencies[%d].filter", i), source.Filter)
		p.dependencies = append(p.dependencies, dependency{source, target, filter})
		names = append(names, source.Name)
	}
	whenScope := expression.NewScope([]string{expression.Event, expression.Events}, names...)
	p.when = p.condition(whenScope, "spec.when", spec.When)
	p.actions = p.compileActions("spec.actions", spec.Actions)
	p.onFailure = p.compileActions("spec.onFailure", spec.OnFailure)
	for _, late := range p.onFailure {
		if slices.ContainsFunc(p.actions, func(early action) bool { return early.Name == late.Name }) {
			p.reject(fmt.Errorf("%s.name: %q is also in spec.actions; give each action a name of its own",
				late.field, late.Name))
		}
	}
	return p
}

// reject keeps the first error.
func (p *Program) reject(err error) { p.Err = cmp.Or(p.Err, err) }

func (p *Program) condition(scope expression.Scope, field string, source v1alpha1.Expression) *expression.Expression {
	if p.Err != nil {
		return nil
	}
	compiled, err := scope.Condition(field, string(source))
	p.reject(err)
	return compiled
}

func (p *Program) compileActions(list string, sources []v1alpha1.TriggerAction) []action {
	actions := make([]action, len(sources))
	for i, source := range sources {
		a := action{TriggerAction: source, field: fmt.Sprintf("%s[%d]", list, i)}
		a.condition = p.condition(actionScope, a.field+".if", source.If)
		if source.Wait != nil {
			a.success = p.condition(waitScope, a.field+".wait.success", source.Wait.Success)
			a.failure = p.condition(waitScope, a.field+".wait.failure", source.Wait.Failure)
		}
		switch {
		case p.Err != nil, source.Rollout != "":
		case source.Create == nil || (source.Create.Resource == nil) == (source.Create.ConfigMapRef == nil):
			p.reject(errors.New(a.field + ".create: set either resource or configMapRef"))
		case source.Create.Resource != nil:
			var document any
			// What does not parse stays nil, which is refused as no object.
			_ = json.Unmarshal(source.Create.Resource.Raw, &document)
			template, err := a.compileTemplate(a.field+".create.resource", document)
			a.template, a.kind = template, fixedKind(document)
			p.reject(err)
		}
		actions[i] = a
	}
	return actions
}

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
			selector = labels.Nothing()
			err = fmt.Errorf("spec.dependencies[%d].selector: %w", i, err)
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
