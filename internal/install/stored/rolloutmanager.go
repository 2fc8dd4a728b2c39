// Package stored reads and patches RolloutManagers as the API server has them, with the spec not yet decoded. With the
// API type in a cache, one spec that the CRD accepts and Go cannot read, such as the quantity 1e1.5, would fail the
// list of everyone's.
package stored

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// RolloutManager is a v1alpha1.RolloutManager whose spec is still JSON.
type RolloutManager struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   json.RawMessage               `json:"spec,omitempty"`
	Status v1alpha1.RolloutManagerStatus `json:"status,omitempty"`
}

// RolloutManagerList is a list of them.
type RolloutManagerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RolloutManager `json:"items"`
}

// Decode returns the API type, which shares memory with the receiver. Along with an error, its spec has only the
// fields that say where the install is and how it is deleted.
func (m *RolloutManager) Decode() (*v1alpha1.RolloutManager, error) {
	spec, err := decode.Spec(m.Spec)
	return &v1alpha1.RolloutManager{ObjectMeta: m.ObjectMeta, Spec: spec, Status: m.Status}, err
}

// placement is the part of a spec that says where the install is.
type placement struct {
	NamespaceScoped bool                      `json:"namespaceScoped"`
	HostCluster     *v1alpha1.HostClusterSpec `json:"hostCluster"`
}

// placement decodes no more than it must, since event handlers ask. The CRD has checked these fields.
func (m *RolloutManager) placement() (spec placement) {
	_ = json.Unmarshal(m.Spec, &spec)
	return spec
}

// IsRemote reports whether the spec has a hostCluster.
func (m *RolloutManager) IsRemote() bool {
	return bytes.Contains(m.Spec, []byte(`"hostCluster"`)) && m.placement().HostCluster != nil
}

// HostSecret names the Secret of the spec's hostCluster. It is empty for a local install.
func (m *RolloutManager) HostSecret() string {
	return cmp.Or(m.placement().HostCluster, &v1alpha1.HostClusterSpec{}).SecretRef.Name
}

// IsClusterScoped reports whether the spec asks for a cluster-wide controller.
func (m *RolloutManager) IsClusterScoped() bool {
	return !m.placement().NamespaceScoped
}

// InstallNamespace is where the install goes.
func (m *RolloutManager) InstallNamespace() string {
	manager := v1alpha1.RolloutManager{ObjectMeta: m.ObjectMeta}
	if m.IsRemote() {
		manager.Spec.HostCluster = m.placement().HostCluster
	}
	return manager.InstallNamespace()
}

// StatusIsCurrent reports whether the status is about the present generation.
func (m *RolloutManager) StatusIsCurrent() bool {
	return m.Status.ObservedGeneration == m.Generation
}

// IsAccepted reports whether the last reconcile went on to apply the present spec. A refusal leaves no steps.
func (m *RolloutManager) IsAccepted() bool {
	return m.StatusIsCurrent() && len(m.Status.Steps) > 0 && m.DeletionTimestamp == nil
}

// IsRefused reports whether the last reconcile refused the present spec.
func (m *RolloutManager) IsRefused() bool {
	return m.StatusIsCurrent() && len(m.Status.Steps) == 0
}

// IsRefusedFor reports whether it did so for one of the reasons.
func (m *RolloutManager) IsRefusedFor(reasons ...string) bool {
	condition := meta.FindStatusCondition(m.Status.Conditions, v1alpha1.RolloutManagerConditionType)
	return m.IsRefused() && condition != nil && slices.Contains(reasons, condition.Reason)
}

// HasFinalizer reports whether the RolloutManager may have written to a host cluster.
func (m *RolloutManager) HasFinalizer() bool {
	return slices.Contains(m.Finalizers, v1alpha1.FinalizerUninstall)
}

// Reference is for Events.
func (m *RolloutManager) Reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: plan.OwnerKind,
		Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion,
	}
}

// DeepCopyObject implements runtime.Object.
func (m *RolloutManager) DeepCopyObject() runtime.Object {
	return &RolloutManager{
		TypeMeta: m.TypeMeta, ObjectMeta: *m.DeepCopy(), Spec: slices.Clone(m.Spec), Status: *m.Status.DeepCopy(),
	}
}

// DeepCopyObject implements runtime.Object.
func (l *RolloutManagerList) DeepCopyObject() runtime.Object {
	copied := &RolloutManagerList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].DeepCopyObject().(*RolloutManager))
	}
	return copied
}
