package informer

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Whole adapts a function to Options.Summarize, for a source that is not MetadataOnly.
func Whole[T any](summarize func(*unstructured.Unstructured) *T) func(metav1.Object) *T {
	return func(object metav1.Object) *T {
		if whole, ok := object.(*unstructured.Unstructured); ok {
			return summarize(whole)
		}
		return nil
	}
}
