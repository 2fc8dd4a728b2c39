package trigger

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

var resource = v1alpha1.GroupVersion.WithResource("rollouttriggers")

// stored is a trigger as the API server has it.
type stored struct {
	v1alpha1.RolloutTrigger
	// program is compiled once for each generation, by the first pass that needs it.
	program func() *trigger.Program
	// follows needs no compiling, and so can be asked while a watch waits.
	follows func(*trigger.View) bool
}

func (s *stored) key() types.NamespacedName {
	return types.NamespacedName{Namespace: s.Namespace, Name: s.Name}
}

// readTrigger returns nil for one that is being deleted, whose objects the garbage collector is taking.
func readTrigger(object *unstructured.Unstructured) *stored {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	s := &stored{}
	s.Namespace, s.Name, s.UID = object.GetNamespace(), object.GetName(), object.GetUID()
	s.ResourceVersion, s.Generation, s.CreationTimestamp = object.GetResourceVersion(), object.GetGeneration(), object.GetCreationTimestamp()
	spec := &v1alpha1.RolloutTriggerSpec{}
	unreadable := decodePart(object, "spec", spec)
	if decodePart(object, "status", &s.Status) != nil {
		// Starting afresh runs nothing twice, since the first look at a Rollout starts nothing.
		s.Status = v1alpha1.RolloutTriggerStatus{}
	}
	s.Spec, s.follows = *spec, trigger.NewSelection(spec).Matches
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

func inheritProgram(before, after *stored) {
	if before.UID == after.UID && before.Generation == after.Generation {
		after.Spec, after.program = before.Spec, before.program
	}
}
