package controllers_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A write to a shared object that hangs", underRaceDetector, func() {
	It("delays the repair of no tenant, and is reported when it fails", func() {
		proxy := useProxy(namespaceScoped)
		var tenants []*v1alpha1.RolloutManager
		// They outnumber the workers.
		for range 12 {
			tenants = append(tenants, install(newNamespace(), tenant))
		}

		hanging, answer := context.WithCancel(ctx)
		defer answer()
		var held atomic.Bool
		proxy.SetHook(func(call *testenv.Call) {
			if call.Resource != "clusterroles" || !call.IsWrite() {
				call.Pass()
				return
			}
			held.Store(true)
			<-hanging.Done()
			call.Refuse(http.StatusInternalServerError)
		})
		remove(aggregateRole("view"))
		Eventually(held.Load).Should(BeTrue())

		for _, rm := range tenants {
			remove(deployment(rm.Namespace))
		}
		for _, rm := range tenants {
			awaitPresent(deployment(rm.Namespace))
		}

		answer()
		for _, rm := range tenants {
			awaitFailure(rm, "ErrorOccurred", "cannot create ClusterRole argo-rollouts-aggregate-to-view")
		}
		proxy.SetHook(nil)
		for _, rm := range tenants {
			awaitReconciled(rm)
		}
	})
})

var _ = Describe("A shared object that is deleted while the only RolloutManager is being edited", func() {
	It("comes back", func() {
		proxy := useProxy(clusterScoped)
		rm := install(newNamespace(), "{}")
		settle()

		hanging, answer := context.WithCancel(ctx)
		defer answer()
		var held atomic.Bool
		proxy.SetHook(func(call *testenv.Call) {
			if call.Resource == "deployments" && call.IsWrite() {
				held.Store(true)
				<-hanging.Done()
			}
			call.Pass()
		})
		setSpec(rm, "{version: v1.9.1}")
		Eventually(held.Load).Should(BeTrue())

		// The status is not current now, so there is nobody on whose behalf the role could be made.
		sharedReconciles := func() float64 { return metricsOf(operator).Reconciles("controller=shared") }
		before := sharedReconciles()
		remove(aggregateRole("view"))
		Eventually(sharedReconciles).Should(BeNumerically(">", before))

		answer()
		awaitPresent(aggregateRole("view"))
	})
})

var _ = Describe("A writer that keeps reverting the Deployment", func() {
	// keepReverting calls revert each time that the Deployment has its one replica again, until stop is called.
	keepReverting := func(ns string, revert func(*appsv1.Deployment) error) (stop func()) {
		running, cancel := context.WithCancel(ctx)
		changes, err := cluster.Client.Watch(running, &appsv1.DeploymentList{}, client.InNamespace(ns),
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		Expect(err).NotTo(HaveOccurred())
		var reverting sync.WaitGroup
		reverting.Go(func() {
			for change := range changes.ResultChan() {
				if d, ok := change.Object.(*appsv1.Deployment); ok && change.Type != watch.Deleted && *d.Spec.Replicas == 1 {
					// A conflict means that a newer event is on its way.
					_ = revert(d)
				}
			}
		})
		stop = func() {
			cancel()
			reverting.Wait()
		}
		DeferCleanup(stop)
		return stop
	}

	DescribeTable("is named in an Event, and repairs slow down without holding up an edit",
		func(revert func(*appsv1.Deployment) error, cause string) {
			useOperator(clusterScoped)
			ns := newNamespace()
			rm := install(ns, "{}")
			writes := recordOnly(func(r testenv.Request) bool { return r.IsWrite() && r.Resource == "deployments" })
			stop := keepReverting(ns, revert)

			Eventually(events).WithArguments(ns).Should(ContainElement(And(
				HavePrefix("Warning RepairDelayed"), ContainSubstring(cause))))
			// This is a claim about a rate. Five repairs come at once, and the next after 1, 3, 7 and 15 seconds. Each
			// takes up to two writes.
			Consistently(func() int { return len(writes()) }, 4*time.Second).Should(BeNumerically("<=", 20))
			awaitStatus(rm, haveCondition("Reconciled", metav1.ConditionFalse, "RepairDelayed"))

			stop()
			reconfigure(rm, "{version: v1.9.1}")
			Expect(get(deployment(ns)).Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
		},
		Entry("by scaling it", func(d *appsv1.Deployment) error {
			d.Spec.Replicas = new(int32(0))
			return cluster.Client.Update(ctx, d, client.FieldOwner("downscaler"))
		}, `the field manager "downscaler" keeps changing Deployment`),
		Entry("by deleting it", func(d *appsv1.Deployment) error {
			return cluster.Client.Delete(ctx, d)
		}, "something keeps deleting Deployment"),
	)
})
