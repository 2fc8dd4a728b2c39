package trigger

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger/expression"
)

// prepareCreate records the name of the object to create. The object is created only once that is stored.
func (m *Machine) prepareCreate(ctx context.Context, s step) error {
	object, err := m.fill(ctx, s)
	if err == nil {
		m.notePlanned(s, object)
	}
	return err
}

func (m *Machine) create(ctx context.Context, s step) error {
	planned := *s.state.Planned
	object := m.filled[planned.Name]
	delete(m.filled, planned.Name)
	if object == nil {
		// An earlier reconcile may have created the object, from a template that has changed or gone since.
		existing, err := m.Client.Get(ctx, planned)
		if err != nil && !isTerminal(err) {
			return err
		}
		if existing != nil && metav1.IsControlledBy(existing, m.Trigger) {
			m.noteCreated(s, existing)
			return nil
		}
		object, err = m.fill(ctx, s)
		if err != nil {
			return err
		}
		if object.GroupVersionKind().GroupKind() != KindOf(planned).GroupKind() {
			m.notePlanned(s, object)
			return nil
		}
		object.SetName(planned.Name)
	}
	created, err := m.Client.Create(ctx, object)
	if err == nil {
		m.noteCreated(s, created)
	}
	return err
}

func (m *Machine) fill(ctx context.Context, s step) (*unstructured.Unstructured, error) {
	template, err := m.templateOf(ctx, s.action)
	if err != nil {
		return nil, err
	}
	values, err := m.valuesFor(ctx, s.run, template.Uses)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	object.Object, err = template.Fill(ctx, values)
	if err == nil {
		err = m.setMetadata(object, s)
	}
	if err != nil {
		return nil, TerminalError{err}
	}
	return object, nil
}

func (m *Machine) notePlanned(s step, object *unstructured.Unstructured) {
	s.state.Planned = referenceTo(object)
	m.filled[object.GetName()] = object
}

func (m *Machine) noteCreated(s step, object *unstructured.Unstructured) {
	s.state.Object, s.state.Planned = referenceTo(object), nil
	if s.action.Wait == nil {
		s.end(v1alpha1.TriggerSucceeded, "created "+describe(s.state.Object))
		return
	}
	// The timeout counts from here, however long the operator was down before.
	s.state.StartedAt = metav1.NewMicroTime(m.Now())
	s.state.TroubledSince = nil
	s.state.Message = "waiting for " + describe(s.state.Object)
}

func referenceTo(object *unstructured.Unstructured) *v1alpha1.CreatedObject {
	return &v1alpha1.CreatedObject{
		APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: object.GetName(), UID: object.GetUID(),
	}
}

func describe(object *v1alpha1.CreatedObject) string { return object.Kind + " " + object.Name }

func (m *Machine) templateOf(ctx context.Context, a *action) (*expression.Template, error) {
	if a.template != nil {
		return a.template, nil
	}
	ref := *a.Create.ConfigMapRef
	text, err := m.Client.ReadTemplate(ctx, ref)
	if err != nil {
		return nil, err
	}
	field := fmt.Sprintf("ConfigMap %s[%s]", ref.Name, ref.Key)
	document, err := readManifest(text)
	if err != nil {
		return nil, Terminalf("%s: %w", field, err)
	}
	template, err := a.compileTemplate(field, document)
	if err != nil {
		return nil, TerminalError{err}
	}
	return template, nil
}
