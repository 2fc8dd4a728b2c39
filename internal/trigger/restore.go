package trigger

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// cameWith reports whether an object was created with an annotation, as from a backup. Argo Rollouts and kubectl
// annotate are managers of their own, which neither apply nor own the spec as a whole.
func cameWith(object *unstructured.Unstructured, annotation string) bool {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "managedFields")
	entries, _ := found.([]any)
	return slices.ContainsFunc(entries, func(item any) bool {
		entry, _ := item.(map[string]any)
		owns := func(path ...string) bool {
			_, found, _ := unstructured.NestedFieldNoCopy(entry, append([]string{"fieldsV1"}, path...)...)
			return found
		}
		if !owns("f:metadata", "f:annotations", "f:"+annotation) {
			return false
		}
		// An entry that is older than its object is the original's, which Velero puts back.
		stamp, _ := entry["time"].(string)
		written, err := time.Parse(time.RFC3339, stamp)
		isOlder := err == nil && written.Before(object.GetCreationTimestamp().Time)
		return isOlder || owns("f:spec", ".") || entry["operation"] == string(metav1.ManagedFieldsOperationApply)
	})
}

// InheritView keeps a Rollout restored until its next release. The controller takes the revision's annotation over when
// it finds no ReplicaSets, and counts from 1 again.
func InheritView(before, after *View) {
	if before.UID == after.UID {
		after.Restored = before.Restored && after.Revision <= before.Revision
	}
}

// noteRestore knows a restored status by conditions that are older than the trigger. It makes them anew, so that only
// one reconcile finds that.
func (m *Machine) noteRestore() {
	m.restored = slices.ContainsFunc(m.status.Conditions, func(condition metav1.Condition) bool {
		return condition.LastTransitionTime.Before(&m.Trigger.CreationTimestamp)
	})
	if !m.restored {
		return
	}
	// Generations count from 1 again.
	memory := &m.status.Memory
	if memory.FailedGeneration == m.status.ObservedGeneration {
		memory.FailedGeneration = m.Trigger.Generation
	} else {
		memory.FailedGeneration = 0
	}
	m.status.Conditions, m.status.Met, m.status.Waiting, memory.Rollouts, memory.ArmedGeneration = nil, nil, nil, nil, 0
	// A run that went on would find its object gone, and then try again, or report a failure that there has not been.
	for i := range m.status.Runs {
		if run := &m.status.Runs[i]; isRunning(*run) {
			run.Message = "it was under way at the time of a backup"
			m.finish(run, v1alpha1.TriggerSuperseded)
		}
	}
}

// transitionTime is never before the trigger's creation, or a clock that is behind would look like a restore.
func (m *Machine) transitionTime() metav1.Time {
	if now := m.Now(); now.After(m.Trigger.CreationTimestamp.Time) {
		return metav1.NewTime(now)
	}
	return m.Trigger.CreationTimestamp
}
