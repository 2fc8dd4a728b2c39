package packaging_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// manifests are the objects of one install of the operator.
type manifests []*unstructured.Unstructured

func kustomize(ctx context.Context, dir string) manifests {
	GinkgoHelper()
	return parse(run(ctx, "go", "tool", "kustomize", "build", dir))
}

func parse(text string) manifests {
	GinkgoHelper()
	objects, err := testenv.Decode(text)
	Expect(err).NotTo(HaveOccurred())
	return objects
}

func all[T any](objects manifests, kind string) []T {
	GinkgoHelper()
	var found []T
	for _, object := range objects {
		if object.GetKind() == kind {
			var typed T
			Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)).To(Succeed())
			found = append(found, typed)
		}
	}
	return found
}

func only[T any](objects manifests, kind string) T {
	GinkgoHelper()
	found := all[T](objects, kind)
	Expect(found).To(HaveLen(1), "there should be one %s", kind)
	return found[0]
}

func (m manifests) deployment() appsv1.Deployment {
	GinkgoHelper()
	return only[appsv1.Deployment](m, "Deployment")
}

func (m manifests) container() corev1.Container {
	GinkgoHelper()
	containers := m.deployment().Spec.Template.Spec.Containers
	Expect(containers).To(HaveExactElements(HaveField("Name", "manager")))
	return containers[0]
}

// settings are what the operator makes of its container's environment.
func (m manifests) settings() settings.Settings {
	GinkgoHelper()
	env := map[string]string{}
	for _, variable := range m.container().Env {
		env[variable.Name] = variable.Value
	}
	parsed, err := settings.FromEnvironment(func(name string) string { return env[name] })
	Expect(err).NotTo(HaveOccurred())
	return parsed
}
