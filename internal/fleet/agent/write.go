package agent

import (
	"context"
	"crypto/sha256"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
)

const fieldManager = "argo-rollouts-agent"

// hubReport is a report as the hub has it.
type hubReport struct {
	name     string
	uid      types.UID
	deleting bool
	// digest is zero for one that cannot be read.
	digest [sha256.Size]byte
}

func readHubReport(object *unstructured.Unstructured) *hubReport {
	w := &hubReport{name: object.GetName(), uid: object.GetUID(), deleting: object.GetDeletionTimestamp() != nil}
	var report fleet.Report
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &report) == nil {
		w.digest = digestOf(&report)
	}
	return w
}

func digestOf(report *fleet.Report) [sha256.Size]byte {
	// A report has only strings and numbers, which always encode.
	encoded, _ := json.Marshal(report)
	return sha256.Sum256(encoded)
}

// reconcile makes at most one write, and none if the report on the hub is current.
func (s *session) reconcile(ctx context.Context, name string) error {
	if err := s.lease.hold(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	wanted, err := s.sources.report(ctx, name)
	if err != nil {
		return err
	}
	switch present := s.hubReports.Get(s.ClusterName, name); {
	case wanted == nil && (present == nil || present.deleting):
		return nil
	case wanted == nil:
		return s.delete(ctx, present)
	case present == nil:
		return s.create(ctx, name, wanted)
	case present.digest != digestOf(wanted):
		return s.replace(ctx, name, wanted)
	default:
		return nil
	}
}

func (s *session) create(ctx context.Context, name string, report *fleet.Report) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(report)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("WorkloadReport"))
	object.SetName(name)
	created, err := s.hub.Objects.Resource(fleet.Reports).Namespace(s.ClusterName).
		Create(ctx, object, metav1.CreateOptions{FieldManager: fieldManager})
	return s.record("create", created, err)
}

// replace patches only the content, because others may have added to the metadata.
func (s *session) replace(ctx context.Context, name string, report *fleet.Report) error {
	body, err := json.Marshal([]map[string]any{
		{"op": "add", "path": "/source", "value": report.Source}, {"op": "add", "path": "/report", "value": report.State},
	})
	if err != nil {
		return err
	}
	patched, err := s.hub.Objects.Resource(fleet.Reports).Namespace(s.ClusterName).
		Patch(ctx, name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: fieldManager})
	return s.record("patch", patched, err)
}

// record counts a write, and caches its response if it has one.
func (s *session) record(verb string, response *unstructured.Unstructured, err error) error {
	if err != nil {
		reportWrites.WithLabelValues(verb, "error").Inc()
		return err
	}
	reportWrites.WithLabelValues(verb, "success").Inc()
	if response != nil {
		s.hubReports.Record(response)
	}
	return nil
}

func (s *session) delete(ctx context.Context, report *hubReport) error {
	err := s.hub.Objects.Resource(fleet.Reports).Namespace(s.ClusterName).
		Delete(ctx, report.name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(report.uid))})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return s.record("delete", nil, err)
}
