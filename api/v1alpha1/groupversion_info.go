// Package v1alpha1 holds the operator's kinds in argoproj.io/v1alpha1.
//
// +kubebuilder:object:generate=true
// +groupName=argoproj.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion is the group and version of every kind in this package.
	GroupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

	// SchemeBuilder collects the kinds of this package.
	SchemeBuilder = (&Builder{GroupVersion: GroupVersion}).Register(
		&RolloutManager{}, &RolloutManagerList{},
		&RolloutManagerSet{}, &RolloutManagerSetList{},
		&RolloutTrigger{}, &RolloutTriggerList{},
		&WorkloadReport{}, &WorkloadReportList{},
		&RolloutFleet{}, &RolloutFleetList{},
	)

	// AddToScheme adds the kinds of this package to a scheme.
	AddToScheme = SchemeBuilder.AddToScheme
)

// Builder registers kinds under one group and version. It stands in for controller-runtime's
// deprecated scheme.Builder, so that importing this package brings in apimachinery alone.
//
// +kubebuilder:object:generate=false
type Builder struct {
	GroupVersion schema.GroupVersion
	runtime.SchemeBuilder
}

// Register adds kinds to the builder.
func (b *Builder) Register(objects ...runtime.Object) *Builder {
	b.SchemeBuilder.Register(func(scheme *runtime.Scheme) error {
		scheme.AddKnownTypes(b.GroupVersion, objects...)
		metav1.AddToGroupVersion(scheme, b.GroupVersion)
		return nil
	})
	return b
}

// Build returns a new scheme that holds only the builder's kinds.
func (b *Builder) Build() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, b.AddToScheme(scheme)
}
