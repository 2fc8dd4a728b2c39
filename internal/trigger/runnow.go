package trigger

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// RunNow is a trigger's annotation of that name.
type RunNow struct {
	// Digest is empty if there is none.
	Digest string
	// IsOriginal says that the trigger was created with it.
	IsOriginal bool
}

// ReadRunNow takes a trigger with its managed fields.
func ReadRunNow(object *unstructured.Unstructured) RunNow {
	value := object.GetAnnotations()[v1alpha1.AnnotationRunNow]
	if value == "" {
		return RunNow{}
	}
	return RunNow{Digest: digest(value), IsOriginal: cameWith(object, v1alpha1.AnnotationRunNow)}
}

// noteRunNow makes the states that hold count as unseen, so that they start runs as new ones do. A value that the
// trigger was created with starts nothing, or each restore would repeat it.
func (m *Machine) noteRunNow() {
	memory := &m.status.Memory
	if m.RunNow.Digest == memory.RunNow {
		return
	}
	memory.RunNow = m.RunNow.Digest
	if m.RunNow.Digest != "" && (!m.isFirstLook() || !m.RunNow.IsOriginal) {
		memory.RunNowCount++
		m.runsNow = true
	}
}

func forgetPresentStates(view *View, cursor *v1alpha1.RolloutCursor) {
	for _, o := range view.occurrences() {
		// The AnalysisRun of an earlier attempt is still there, but its key is not.
		if slices.Contains(cursor.Seen, o.key) {
			cursor.Seen = slices.DeleteFunc(cursor.Seen, func(key string) bool { return key == o.key || key == o.source })
		}
	}
}
