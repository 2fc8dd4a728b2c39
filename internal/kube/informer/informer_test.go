package informer_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var configMaps = informer.Source{
	Resource: corev1.SchemeGroupVersion.WithResource("configmaps"), MetadataOnly: true,
	PageSize: 25,
}

func TestALongListComesInPages(t *testing.T) {
	f := newFixture(t)
	for i := range 26 {
		f.create(fmt.Sprintf("c%03d", i))
	}
	var pages atomic.Int32
	f.proxy.SetHook(func(call *testenv.Call) {
		if call.Verb == "list" && call.MetadataOnly() && pages.Add(1) == 2 {
			f.tell(fmt.Sprint("before the last page: ", f.HasSynced(), len(f.All())))
		}
		call.Pass()
	})
	f.start(configMaps)
	f.Eventually(f.told).Should(ContainElement("synced"))
	f.Expect(f.told()[0]).To(Equal("before the last page: false 0"))
	f.Expect(pages.Load()).To(BeEquivalentTo(2))
	f.Expect(f.In(f.namespace)).To(HaveLen(26))
	f.Expect(f.InGroup("1")).To(HaveLen(26))
	f.Expect(f.Groups()).To(ConsistOf("1"))
	f.Expect(f.In(f.namespace)[25].name).To(Equal("c025"))
}

func TestEachChangeIsToldOnce(t *testing.T) {
	f := newFixture(t)
	a := f.create("a")
	f.start(configMaps)
	f.Eventually(f.told).Should(ContainElement("synced"))
	a = f.relabel(a, "value", "2")
	f.Eventually(func() *note { return f.Get(f.namespace, "a") }).
		Should(Equal(&note{name: "a", value: "2", previous: "1"}))
	f.relabel(f.relabel(a, "boring", "3"), "boring", "4")
	f.Expect(cluster.Client.Delete(t.Context(), f.create("b"))).To(Succeed())
	f.Eventually(f.told).Should(HaveExactElements("a: none to 1", "synced", "a: 1 to 2", "a: 2 to none", "b: none to 1",
		"b: 1 to none"))
	f.Expect(f.All()).To(BeEmpty())
}

func TestAResponseIsAheadOfTheWatchAndNeverBehindIt(t *testing.T) {
	f := newFixture(t)
	held, release := context.WithCancel(t.Context())
	defer release()
	f.proxy.SetHook(func(call *testenv.Call) {
		if call.Verb == "watch" {
			<-held.Done()
		}
		call.Pass()
	})
	first := f.create("a")
	f.start(configMaps)
	f.Eventually(f.told).Should(ContainElement("synced"))
	second := f.relabel(first, "value", "2")
	third := f.relabel(second, "value", "3")
	f.Record(third)
	f.Record(second)
	f.Expect(f.Get(f.namespace, "a").value).To(Equal("3"))
	f.Expect(f.InGroup("1")).To(BeEmpty())
	f.Expect(f.InGroup("3")).To(HaveLen(1))

	release()
	f.Expect(cluster.Client.Delete(t.Context(), third)).To(Succeed())
	f.Eventually(f.told).Should(HaveExactElements("a: none to 1", "synced", "a: 1 to 2", "a: 2 to 3", "a: 3 to none"))
	f.Record(third)
	f.Expect(f.All()).To(BeEmpty())
}

func TestAnOutageIsReportedAndCaughtUpWith(t *testing.T) {
	f := newFixture(t)
	changed, deleted := f.create("changed"), f.create("deleted")
	f.create("same")
	healthy, cut := context.WithCancel(t.Context())
	defer cut()
	f.proxy.SetHook(func(call *testenv.Call) { call.PassUntil(healthy) })
	f.start(configMaps)
	f.Eventually(f.told).Should(HaveLen(4))

	f.proxy.SetHook(func(call *testenv.Call) { call.Refuse(http.StatusInternalServerError) })
	cut()
	f.Eventually(f.Err).Should(MatchError(ContainSubstring("watching configmaps")))
	f.relabel(changed, "value", "2")
	f.Expect(cluster.Client.Delete(t.Context(), deleted)).To(Succeed())
	f.proxy.SetHook(nil)
	f.Eventually(f.Err).Should(Succeed())
	f.Eventually(func() []string { return f.told()[4:] }).Should(ConsistOf("changed: 1 to 2", "deleted: 1 to none"))
	f.Expect(f.Get(f.namespace, "changed").previous).To(BeEmpty(), "a list may have skipped versions")
}

func TestACRDMayComeAndGo(t *testing.T) {
	f := newFixture(t)
	f.start(informer.Source{Resource: rollout.Resource, Optional: true})
	f.Eventually(f.told).Should(HaveExactElements("synced"))
	f.Eventually(f.Err).Should(Succeed())

	for range 2 {
		definition := &apiextensionsv1.CustomResourceDefinition{}
		f.Expect(yaml.Unmarshal([]byte(`{metadata: {name: rollouts.argoproj.io}, spec: {group: argoproj.io, scope: Namespaced,
			names: {kind: Rollout, plural: rollouts},
			versions: [{name: v1alpha1, served: true, storage: true,
				schema: {openAPIV3Schema: {type: object}}}]}}`), definition)).To(Succeed())
		f.Eventually(func() error { return cluster.Client.Create(t.Context(), definition) }).Should(Succeed())
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(rollout.Kind)
		object.SetNamespace(f.namespace)
		object.SetName("web")
		object.SetLabels(map[string]string{"value": "1"})
		f.Eventually(func() error { return cluster.Client.Create(t.Context(), object) }).Should(Succeed())
		f.Eventually(f.All).Should(HaveLen(1))

		var waiting atomic.Bool
		f.proxy.SetHook(func(call *testenv.Call) {
			waiting.Store(call.Verb == "watch" && call.Resource == "customresourcedefinitions")
			call.Pass()
		})
		f.Expect(cluster.Client.Delete(t.Context(), definition)).To(Succeed())
		f.Eventually(waiting.Load).Should(BeTrue(), "it waits with a watch, and does not poll")
		f.Expect(f.All()).To(BeEmpty())
		f.Eventually(f.Err).Should(Succeed())
	}
}

func TestOnDemandRunsOnceForAsLongAsItIsWanted(t *testing.T) {
	g := NewWithT(t)
	var demand informer.OnDemand[int]
	var runs []context.Context
	for _, wanted := range []bool{false, true, true, false, false, true} {
		demand.Set(t.Context(), func() bool { return wanted }, func(ctx context.Context) *int {
			runs = append(runs, ctx)
			return new(len(runs))
		})
		g.Expect(demand.Get() != nil).To(Equal(wanted))
	}
	g.Expect(runs).To(HaveLen(2))
	g.Expect(runs[0].Err()).To(MatchError(context.Canceled))
	g.Expect(runs[1].Err()).To(Succeed())
}
