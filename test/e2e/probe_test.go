//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	probeName = "argo-rollouts-probe"
	// atRest is longer than a Lease lasts, so an operator that polled the leader would have to ask within it.
	atRest = 20 * time.Second
)

const subscribedToAnalyses = `
notifications:
  services:
    webhook.all: {url: %q}
  templates:
    any: {webhook: {all: {method: POST, body: sent}}}
  triggers:
    on-analysis-run-running: [{send: [any]}]
    on-analysis-run-successful: [{send: [any]}]
  subscriptions:
  - {recipients: [all], triggers: [on-analysis-run-running, on-analysis-run-successful]}
`

// controlRun succeeds at once, which shows that the subscription and the Events work.
const controlRun = `
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata: {name: control}
spec:
  terminate: true
  metrics: [{name: none, provider: {web: {url: "http://127.0.0.1:1"}}}]
`

var _ = Describe("The probe of a new leader", Ordered, ContinueOnFailure, func() {
	var (
		manager  *framework.Manager
		receiver *framework.Receiver
	)

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		receiver = cluster.StartReceiver(ctx, "")
		var spec v1alpha1.RolloutManagerSpec
		Expect(yaml.UnmarshalStrict(fmt.Appendf(nil, subscribedToAnalyses, receiver.URL+"/all"), &spec)).To(Succeed())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), spec)
	})

	It("sends no notification, and leaves no AnalysisRun or Event", func(ctx SpecContext) {
		control := &unstructured.Unstructured{}
		Expect(yaml.Unmarshal([]byte(controlRun), control)).To(Succeed())
		control.SetNamespace(manager.Namespace)
		runs := &unstructured.UnstructuredList{}
		runs.SetGroupVersionKind(control.GroupVersionKind())
		inInstall := client.InNamespace(manager.Namespace)
		names := framework.Record(ctx, cluster, runs.DeepCopy(),
			func(run *unstructured.Unstructured) []string { return []string{run.GetName()} }, inInstall)

		manager.Change(ctx, newPods())
		manager.AwaitAvailable(ctx)
		Eventually(ctx, names.All).Should(ContainElement(probeName))
		Eventually(ctx, func() ([]unstructured.Unstructured, error) {
			err := cluster.List(ctx, runs, inInstall)
			return runs.Items, err
		}).Should(BeEmpty())
		Expect(receiver.Posted("/all")).To(BeEmpty())

		By("showing that another AnalysisRun does send and leave these")
		Expect(cluster.Create(ctx, control)).To(Succeed())
		Eventually(ctx, receiver.Posted).WithArguments("/all").ShouldNot(BeEmpty())
		Eventually(ctx, func() ([]corev1.Event, error) {
			var events corev1.EventList
			err := cluster.List(ctx, &events, inInstall, client.MatchingFields{"involvedObject.kind": "AnalysisRun"})
			return events.Items, err
		}).Should(And(Not(BeEmpty()), HaveEach(HaveField("InvolvedObject.Name", control.GetName()))))
		Expect(receiver.Posted("/all")).To(HaveLen(1))
	})

	It("is not repeated: an install at rest costs no request", framework.Local, func(ctx SpecContext) {
		manager.AwaitLeader(ctx)
		// The last Event and the last status of a change follow Ready by a moment.
		Expect(testenv.Pause(ctx, framework.Quiet)).To(Succeed())
		recording := cluster.Operator.RecordRequests(ctx)
		Expect(testenv.Pause(ctx, atRest)).To(Succeed())

		requests, err := recording.Requests()
		Expect(requests, err).NotTo(BeEmpty(), "the recording should have the renewals of the operator's own Lease")
		Expect(slices.DeleteFunc(requests, func(request testenv.Request) bool {
			ownLease := request.Resource == "leases" && request.Namespace == testenv.OperatorNamespace
			// The API server ends each watch after some minutes.
			return ownLease || request.Verb == "watch"
		})).To(BeEmpty())
	})
})
