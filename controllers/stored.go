package controllers

import (
	"bytes"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// storedManager is a RolloutManager whose spec is not decoded yet. With the API type in the cache,
// one spec that the CRD accepts and Go cannot read would fail the list of everyone's.
type storedManager struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   json.RawMessage               `json:"spec,omitempty"`
	Status v1alpha1.RolloutManagerStatus `json:"status,omitempty"`
}

type storedManagerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []storedManager `json:"items"`
}

// decode returns a RolloutManager, even along with an error. It shares memory with the stored one.
func (s *storedManager) decode() (*v1alpha1.RolloutManager, error) {
	spec, err := decode.Spec(s.Spec)
	return &v1alpha1.RolloutManager{ObjectMeta: s.ObjectMeta, Spec: spec, Status: s.Status}, err
}

// isRemote reports whether the spec has a hostCluster, mostly without decoding it.
func (s *storedManager) isRemote() bool {
	if !bytes.Contains(s.Spec, []byte(`"hostCluster"`)) {
		return false
	}
	manager, _ := s.decode()
	return manager.Spec.HostCluster != nil
}

// hasStatus reports whether the status is about the present spec.
func (s *storedManager) hasStatus() bool {
	return s.Status.ObservedGeneration == s.Generation
}

// foundUnfit reports whether the last pass refused this spec for a fault that no rival shares.
// Some of those only show in a pass: a conflict, a value that the API server rejects, a dead kubeconfig.
func (s *storedManager) foundUnfit() bool {
	condition := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.RolloutManagerConditionType)
	return s.hasStatus() && len(s.Status.Steps) == 0 && condition != nil && slices.Contains([]string{
		v1alpha1.RolloutManagerReasonInvalidSpec,
		v1alpha1.RolloutManagerReasonConflict,
		v1alpha1.RolloutManagerReasonInvalidKubeconfig,
		v1alpha1.RolloutManagerReasonHostClusterChanged,
		v1alpha1.RolloutManagerReasonHostClusterUnreachable,
	}, condition.Reason)
}

func (s *storedManager) deepCopy() *storedManager {
	return &storedManager{
		TypeMeta: s.TypeMeta, ObjectMeta: *s.DeepCopy(), Spec: slices.Clone(s.Spec), Status: *s.Status.DeepCopy(),
	}
}

func (s *storedManager) DeepCopyObject() runtime.Object {
	return s.deepCopy()
}

func (l *storedManagerList) DeepCopyObject() runtime.Object {
	copied := &storedManagerList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].deepCopy())
	}
	return copied
}

// NewScheme returns the scheme that the manager of these controllers must use.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		admissionv1.AddToScheme, apiextensionsv1.AddToScheme, appsv1.AddToScheme, coordinationv1.AddToScheme, corev1.AddToScheme,
		networkingv1.AddToScheme, policyv1.AddToScheme, rbacv1.AddToScheme,
	)
	utilruntime.Must(groups.AddToScheme(scheme))
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	scheme.AddKnownTypeWithName(v1alpha1.GroupVersion.WithKind(plan.OwnerKind), &storedManager{})
	scheme.AddKnownTypeWithName(v1alpha1.GroupVersion.WithKind(plan.OwnerKind+"List"), &storedManagerList{})
	metav1.AddToGroupVersion(scheme, v1alpha1.GroupVersion)
	return scheme
}

// CacheOptions configures the manager's cache, which holds RolloutManagers and nothing else.
func CacheOptions() cache.Options {
	return cache.Options{
		ReaderFailOnMissingInformer: true,
		DefaultTransform: func(item any) (any, error) {
			if object, ok := item.(metav1.Object); ok {
				object.SetManagedFields(nil)
				delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
			}
			return item, nil
		},
	}
}
