package controllers_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// events lists the operator's Events in a namespace as "Type Reason: note", once for each time that one occurred.
// The API server has its own: its repair loop may warn of a new Service's cluster IP.
func events(ns string) []string {
	GinkgoHelper()
	list := &eventsv1.EventList{}
	Expect(admin.List(ctx, list, client.InNamespace(ns), client.MatchingFields{"reportingController": plan.FieldManager})).
		To(Succeed())
	Expect(list.Items).NotTo(ContainElement(HaveField("Regarding.Kind", Not(Equal("RolloutManager")))))
	return describeEvents(list.Items)
}

func describeEvents(all []eventsv1.Event) (lines []string) {
	slices.SortFunc(all, func(a, b eventsv1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	for _, event := range all {
		count := 1
		if event.Series != nil {
			count = int(event.Series.Count)
		}
		lines = append(lines, slices.Repeat([]string{event.Type + " " + event.Reason + ": " + event.Note}, count)...)
	}
	return lines
}

var _ = Describe("Events", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		create(&corev1.Event{
			ObjectMeta:          metav1.ObjectMeta{Namespace: ns, Name: "foreign"},
			InvolvedObject:      corev1.ObjectReference{Kind: "Service", Namespace: ns, Name: "argo-rollouts-metrics"},
			ReportingController: "ipallocator-repair-controller", Type: corev1.EventTypeWarning, Reason: "ClusterIPNotAllocated",
		})
	})

	It("tell of each transition once", func() {
		rm := install(ns, "{}")
		makeAvailable(rm)
		expectUndone(metricsService(ns), func() { patch(metricsService(ns), "spec: {selector: {extra: key}}") })
		setSpec(rm, "{imagePullPolicy: Sometimes}")
		awaitFailure(rm, "InvalidSpec")
		patch(rm, "metadata: {labels: {cause: another-reconcile}}")
		settle()
		restartOperator()
		reconfigure(rm, "{}")
		settle()

		Eventually(events).WithArguments(ns).Should(HaveExactElements(
			HavePrefix("Normal Progressing"), HavePrefix("Normal Success"),
			And(HavePrefix("Warning InvalidSpec"), ContainSubstring("Sometimes")), HavePrefix("Normal Success")))
	})

	DescribeTable("warn once of a repeated name",
		func(spec, name string) {
			makeAvailable(install(ns, spec))
			warning := And(HavePrefix("Warning RepeatedEntries"), ContainSubstring(name))
			Eventually(events).WithArguments(ns).Should(ContainElement(warning))
			settle()
			var warnings []string
			Expect(events(ns)).To(ContainElement(HavePrefix("Warning"), &warnings))
			Expect(warnings).To(HaveLen(1))
		},
		Entry("in env", "{env: [{name: TWICE, value: a}, {name: TWICE, value: b}]}", "TWICE"),
		Entry("in plugins",
			"{plugins: {metric: [{name: a/twice, location: 'file:///a'}, {name: a/twice, location: 'file:///b'}]}}", "a/twice"),
	)

	It("are recorded even when the message is longer than an Event allows", func() {
		awaitFailure(submit(ns, "main", "{image: '"+strings.Repeat("X ", 1000)+"'}"), "InvalidSpec")
		Eventually(events).WithArguments(ns).Should(ConsistOf(HavePrefix("Warning InvalidSpec")))
	})
})
