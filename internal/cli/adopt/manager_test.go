package adopt

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// These cases cannot be set up beside a running operator.
func TestWhichManagerIsReused(t *testing.T) {
	g := NewWithT(t)
	cluster, err := testenv.Start()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(cluster.Stop()).To(Succeed()) })
	existing := func(namespace, name string) (*v1alpha1.RolloutManager, error) {
		c, err := NewClient(cluster.Config, nil)
		g.Expect(err).NotTo(HaveOccurred())
		return (&adoption{Options: Options{Name: name}, client: c}).existingManager(t.Context(), namespace)
	}
	create := func(text string) *v1alpha1.RolloutManager {
		manager := &v1alpha1.RolloutManager{}
		g.Expect(yaml.UnmarshalStrict([]byte(text), manager)).To(Succeed())
		g.Expect(cluster.Client.Create(t.Context(), manager)).To(Succeed())
		return manager
	}

	create("{metadata: {namespace: default, name: remote}, spec: {adopt: true, hostCluster: {secretRef: {name: target}}}}")
	g.Expect(existing("default", "main")).To(BeNil())
	g.Expect(existing("default", "remote")).Error().To(MatchError(ContainSubstring("installs on another cluster")))

	held := create("{metadata: {namespace: default, name: main, finalizers: [example.com/hold]}, spec: {adopt: true}}")
	g.Expect(existing("default", "main")).To(HaveField("Spec.Adopt", true))
	g.Expect(cluster.Client.Delete(t.Context(), held)).To(Succeed())
	g.Expect(existing("default", "main")).Error().To(MatchError(ContainSubstring("is being deleted")))

	g.Expect(cluster.Client.Patch(t.Context(), held,
		client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))).To(Succeed())
	definition := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "rolloutmanagers.argoproj.io"},
	}
	g.Expect(cluster.Client.Delete(t.Context(), definition)).To(Succeed())
	g.Eventually(func() error {
		_, err := existing("default", "main")
		return err
	}, time.Minute, 100*time.Millisecond).Should(MatchError(ContainSubstring("install the operator first")))
}
