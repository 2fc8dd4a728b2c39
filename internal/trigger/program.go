package trigger

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger/expression"
)

const maxSpecBytes = 128 << 10

var (
	filterScope = expression.NewScope([]string{expression.Event, expression.Rollout})
	actionScope = expression.NewScope([]string{expression.Event, expression.Events, expression.Rollout, expression.Actions})
	waitScope   = expression.NewScope([]string{expression.Event, expression.Events, expression.Rollout, expression.Actions, expression.Object})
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
}

// Compile checks what the CRD cannot.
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
	p.when = p.condition(expression.NewScope([]string{expression.Event, expression.Events}, names...), "spec.when", spec.When)
	p.actions, p.onFailure = p.compileActions("spec.actions", spec.Actions), p.compileActions("spec.onFailure", spec.OnFailure)
	for _, late := range p.onFailure {
		if slices.ContainsFunc(p.actions, func(early action) bool { return early.Name == late.Name }) {
			p.reject(fmt.Errorf("%s.name: %q is also in spec.actions; give each action a name of its own", late.field, late.Name))
		}
	}
	return p
}

// reject keeps the first error.
func (p *Program) reject(err error) {
	if p.Err == nil {
		p.Err = err
	}
}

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
			var err error
			a.template, err = a.compileTemplate(a.field+".create.resource", source.Create.Resource.Raw)
			p.reject(err)
		}
		actions[i] = a
	}
	return actions
}
