package trigger

import (
	"context"
	"maps"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger/expression"
)

// handleOccurrence marks the dependencies that an occurrence meets, and queues a run if that satisfies spec.when. It
// returns false if it must be called again, which a later reconcile does if the Rollout is still in that state.
func (m *Machine) handleOccurrence(ctx context.Context, view *View, attempt int32, o occurrence) bool {
	unrelated := func(d dependency) bool { return d.Event != o.kind || !d.matches(view) }
	candidates := slices.DeleteFunc(slices.Clone(m.Program.dependencies), unrelated)
	if len(candidates) == 0 {
		return true
	}
	if m.isFull() || m.stalled[string(view.UID)] {
		return false
	}
	event, values, err := m.describeEvent(ctx, view, o, candidates)
	if err != nil {
		m.stall(string(view.UID), err)
		return false
	}
	event.Attempt = attempt

	matched := false
	for _, d := range candidates {
		if d.filter == nil || m.evaluate(ctx, d.filter, values) {
			if m.status.Met == nil {
				m.status.Met = map[string]v1alpha1.TriggerEvent{}
			}
			m.status.Met[d.Name] = event
			matched = true
		}
	}
	if matched && m.isSatisfied(ctx, event) {
		m.enqueue(v1alpha1.TriggerRun{
			ID: digest(m.Trigger.UID, view.UID, view.Revision, view.PodHash, attempt, o.key, view.pause().At,
				m.status.Memory.RunNowCount),
			Rollout: view.Name, Revision: view.Revision, Event: &event, Events: maps.Clone(m.status.Met),
		})
		m.status.Met = nil
	}
	return true
}

func eventOf(view *View, o occurrence) v1alpha1.TriggerEvent {
	event := v1alpha1.TriggerEvent{
		Type: o.kind, Rollout: view.Name, RolloutUID: view.UID, Revision: view.Revision, Step: o.step,
		PodTemplateHash: view.PodHash, Message: shorten(o.message), Images: boundImages(view.Images),
	}
	if view.PausedAt != nil {
		event.PausedAt = new(view.PausedAt.Unix())
	}
	return event
}

// describeEvent returns the event, and the variables for the filters.
func (m *Machine) describeEvent(
	ctx context.Context, view *View, o occurrence, filters []dependency,
) (v1alpha1.TriggerEvent, expression.Values, error) {
	event := eventOf(view, o)
	if view.Workload != nil {
		images, err := m.Client.Images(ctx, *view.Workload)
		if err != nil {
			return event, nil, err
		}
		event.Images = boundImages(images)
	}

	var err error
	values := expression.Values{expression.Event: eventValue(event)}
	if slices.ContainsFunc(filters, func(d dependency) bool { return d.filter.Uses(expression.Rollout) }) {
		err = m.addRollout(ctx, values, &event)
	}
	return event, values, err
}

func (m *Machine) isSatisfied(ctx context.Context, event v1alpha1.TriggerEvent) bool {
	if m.Program.when == nil {
		return len(m.status.Met) == len(m.Program.dependencies)
	}
	values := expression.Values{expression.Event: eventValue(event), expression.Events: eventValues(m.status.Met)}
	for _, d := range m.Program.dependencies {
		_, values[d.Name] = m.status.Met[d.Name]
	}
	return m.evaluate(ctx, m.Program.when, values)
}

// evaluate takes an expression that fails as false, and reports the error, since there is no run yet that could fail.
func (m *Machine) evaluate(ctx context.Context, condition *expression.Expression, values expression.Values) bool {
	verdict, err := condition.IsTrue(ctx, values)
	if err != nil {
		m.status.LastError = shorten(err.Error())
		m.warn("ExpressionFailed", "%s", err)
	}
	return verdict
}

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
