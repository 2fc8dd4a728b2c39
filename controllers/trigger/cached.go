package trigger

import (
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

var resource = v1alpha1.GroupVersion.WithResource("rollouttriggers")

// cachedTrigger is what the informer keeps of a RolloutTrigger.
type cachedTrigger struct {
	v1alpha1.RolloutTrigger
	// program is compiled once for each generation, by the first reconcile that needs it.
	program func() *trigger.Program
	// selection is apart from program, so that an event handler never waits for CEL to compile.
	selection trigger.Selection
}

// readTrigger returns nil for a trigger that is being deleted, since the garbage collector is deleting its objects.
func readTrigger(object *unstructured.Unstructured) *cachedTrigger {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	s := &cachedTrigger{}
	s.ObjectMeta = metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), Generation: object.GetGeneration(),
		ResourceVersion: object.GetResourceVersion(), CreationTimestamp: object.GetCreationTimestamp(),
	}
	spec := &v1alpha1.RolloutTriggerSpec{}
	unreadable := decodePart(object, "spec", spec)
	if decodePart(object, "status", &s.Status) != nil {
		// An empty status runs nothing twice, because the state in which a Rollout is first observed starts no run.
		s.Status = v1alpha1.RolloutTriggerStatus{}
	}
	s.Spec = *spec
	s.selection = trigger.NewSelection(spec)
	s.program = sync.OnceValue(func() *trigger.Program {
		if unreadable != nil {
			return &trigger.Program{Err: unreadable}
		}
		return trigger.Compile(spec)
	})
	return s
}

func decodePart[T any](object *unstructured.Unstructured, name string, into *T) error {
	part, _ := object.Object[name].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(part, into); err != nil {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return nil
}

func inheritProgram(before, after *cachedTrigger) {
	if before.UID == after.UID && before.Generation == after.Generation {
		after.Spec, after.program = before.Spec, before.program
	}
}
