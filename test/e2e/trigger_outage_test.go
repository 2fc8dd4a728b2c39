//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// restoreRelease copies a Rollout, its ReplicaSets and its trigger to a new namespace. A whole copy has their status
// and their managed fields, as Velero can restore them.
func restoreRelease(ctx context.Context, from, name string, isWhole bool) (namespace string) {
	GinkgoHelper()
	namespace = newShop(ctx)
	var backup unstructured.UnstructuredList
	Expect(backup.UnmarshalJSON([]byte(cluster.Kubectl(ctx, "get", "--namespace", from, "--output", "json",
		"replicasets,rollouts.argoproj.io,rollouttriggers.argoproj.io", fmt.Sprint("--show-managed-fields=", isWhole),
	)))).To(Succeed())
	for _, object := range backup.Items {
		if !strings.HasPrefix(object.GetName(), name) {
			continue
		}
		status := object.Object["status"]
		for _, field := range []string{"uid", "resourceVersion", "ownerReferences"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		object.SetNamespace(namespace)
		Expect(cluster.Create(ctx, &object)).To(Succeed())
		if isWhole && object.GetKind() != "ReplicaSet" {
			object.Object["status"] = status
			Expect(cluster.Status().Update(ctx, &object)).To(Succeed())
		}
	}
	return namespace
}

var _ = Describe("A RolloutTrigger that has missed something", func() {
	// The cases share one outage of the operator.
	It("runs after an unseen retry and on run-now, and repeats no release after a restore", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		namespace := newShop(ctx)
		create := func(name string) *framework.Rollout { return cluster.CreateNamedRollout(ctx, namespace, name) }
		retried, missed, migrated := create("retried"), create("missed"), create("migrated")
		for _, rollout := range []*framework.Rollout{retried, missed, migrated} {
			rollout.AwaitHealthy(ctx)
		}
		test := copyTest("/bin/cp")
		heldTest := strings.Replace(test, "backoffLimit: 0", "suspend: true, backoffLimit: 0", 1)
		gate := armTrigger(ctx, namespace, "retried", fmt.Sprintf(gateSpec, "retried", heldTest))
		filtered := armTrigger(ctx, namespace, "missed",
			strings.Replace(fmt.Sprintf(gateSpec, "missed", test), "event: Paused", "event: Paused, filter: event.step == 9", 1))
		migration := armTrigger(ctx, namespace, "migrated",
			"{dependencies: [{name: released, rollout: migrated, event: Completed}], actions: ["+test+"]}")
		retried.ChangeImage(ctx)
		missed.ChangeImage(ctx)
		migrated.Release(ctx)
		awaitOnlyRun(ctx, migration, v1alpha1.TriggerSucceeded, BeEmpty())
		awaitOnlyRun(ctx, gate, v1alpha1.TriggerRunning, BeEmpty())

		By("correcting a filter during the pause")
		missed.AwaitPause(ctx)
		cluster.MergePatch(ctx, filtered,
			`{"spec": {"dependencies": [{"name": "paused", "rollout": "missed", "event": "Paused"}]}}`)
		cluster.Kubectl(ctx, "annotate", "--namespace", namespace, "rollouttriggers.argoproj.io/missed",
			v1alpha1.AnnotationRunNow+"=1")
		awaitOnlyRun(ctx, filtered, v1alpha1.TriggerSucceeded, BeEmpty())

		By("aborting and retrying while the operator is down")
		manager.Edit(ctx, `{"spec": {"suspend": true}}`)
		cluster.Operator.Stop(ctx)
		retried.SetAborted(ctx, true)
		retried.AwaitAborted(ctx)
		retried.SetAborted(ctx, false)
		retried.AwaitPause(ctx)
		missed.AwaitPromoted(ctx)

		By("restoring twice, with the controller starting last")
		cluster.MergePatch(ctx, manager.Deployment(), `{"spec": {"replicas": 0}}`)
		manager.AwaitNoPod(ctx)
		var copies []*v1alpha1.RolloutTrigger
		for _, isWhole := range []bool{false, true} {
			restoredTo := restoreRelease(ctx, namespace, "migrated", isWhole)
			copies = append(copies, &v1alpha1.RolloutTrigger{ObjectMeta: testenv.Named(restoredTo, "migrated")})
		}
		cluster.Operator.Start(ctx)
		for _, trigger := range copies {
			Eventually(ctx, framework.Fetch(ctx, cluster, trigger)).Should(HaveField("Status.Memory.Rollouts",
				ContainElement(HaveField("UID", migrated.In(trigger.Namespace).Live(ctx).GetUID()))))
		}
		manager.Edit(ctx, `{"spec": {"suspend": false}}`)

		Eventually(ctx, framework.Fetch(ctx, cluster, gate)).Should(HaveField("Status.Runs", HaveLen(2)))
		Eventually(ctx, jobsIn).WithArguments(namespace).Should(HaveLen(4))
		jobs, err := jobsIn(ctx, namespace)
		Expect(err).NotTo(HaveOccurred())
		for _, job := range jobs {
			cluster.MergePatch(ctx, &job, `{"spec": {"suspend": false}}`)
		}

		By("releasing the restored Rollouts again, which is all that may start a Job")
		var restored []*framework.Rollout
		for i, trigger := range copies {
			restored = append(restored, migrated.In(trigger.Namespace))
			restored[i].AwaitHealthy(ctx)
			restored[i].ChangeImage(ctx)
		}
		for _, rollout := range restored {
			rollout.AwaitPause(ctx)
			rollout.EndPause(ctx)
		}
		for _, trigger := range copies {
			Eventually(ctx, framework.Fetch(ctx, cluster, trigger)).Should(HaveField("Status.Runs",
				ContainElement(And(HaveField("Revision", int64(3)), HaveField("Phase", v1alpha1.TriggerSucceeded)))))
			Expect(jobsIn(ctx, trigger.Namespace)).To(HaveLen(1))
		}

		retried.AwaitPromoted(ctx)
		Eventually(ctx, framework.Fetch(ctx, cluster, gate)).Should(HaveField("Status.Runs",
			HaveExactElements(HaveField("Phase", v1alpha1.TriggerSucceeded), HaveField("Phase", v1alpha1.TriggerSuperseded))))
	})
})
