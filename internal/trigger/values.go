package trigger

import (
	"context"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger/expression"
)

func eventValue(event v1alpha1.TriggerEvent) map[string]any {
	return map[string]any{
		"type": string(event.Type), "rollout": event.Rollout, "revision": event.Revision, "step": int64(event.Step),
		"images": append([]string{}, event.Images...), "podTemplateHash": event.PodTemplateHash, "message": event.Message,
	}
}

func eventValues(events map[string]v1alpha1.TriggerEvent) map[string]any {
	values := map[string]any{}
	for name, event := range events {
		values[name] = eventValue(event)
	}
	return values
}

// valuesFor reads from the cluster only the variables that are used.
func (m *Machine) valuesFor(
	ctx context.Context, run *v1alpha1.TriggerRun, uses func(variable string) bool,
) (expression.Values, error) {
	values := expression.Values{expression.Event: eventValue(*run.Event), expression.Events: eventValues(run.Events)}
	if uses(expression.Rollout) {
		if err := m.addRollout(ctx, values, run.Event); err != nil {
			return nil, err
		}
	}
	if uses(expression.Actions) {
		return values, m.addActions(ctx, values, run)
	}
	return values, nil
}

// addRollout gives null for a Rollout that is gone.
func (m *Machine) addRollout(ctx context.Context, values expression.Values, event *v1alpha1.TriggerEvent) error {
	object, err := m.Client.Rollout(ctx, event.Rollout)
	values[expression.Rollout] = nil
	if object != nil && object.GetUID() == event.RolloutUID {
		values[expression.Rollout] = object.Object
	}
	return err
}

// addActions gives only the identity of an object that is gone, or that the account may not read.
func (m *Machine) addActions(ctx context.Context, values expression.Values, run *v1alpha1.TriggerRun) error {
	objects := map[string]any{}
	for _, state := range run.Actions {
		ref := state.Object
		if ref == nil {
			continue
		}
		switch object, err := m.Client.Get(ctx, *ref); {
		case err != nil && !isTerminal(err):
			return err
		case object != nil:
			objects[state.Name] = object.Object
		default:
			objects[state.Name] = map[string]any{
				"apiVersion": ref.APIVersion, "kind": ref.Kind,
				"metadata": map[string]any{"namespace": m.Trigger.Namespace, "name": ref.Name, "uid": string(ref.UID)},
			}
		}
	}
	values[expression.Actions] = objects
	return nil
}
