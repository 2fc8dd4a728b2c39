package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = DescribeTable("The RolloutTrigger CRD takes one value and refuses another",
	func(fields, good, bad, complaint string) {
		dryRun := func(value string) error {
			object := triggerManifest("default", "gate", jobOnPause)
			testenv.Merge(object, "{spec: {"+fields+"}}", value)
			return dryRunStrictly(object)
		}
		Expect(dryRun(good)).To(Succeed())
		Expect(dryRun(bad)).To(MatchError(ContainSubstring(complaint)))
	},
	EntryDescription("%[1]s, not %.20[3]s"),
	Entry(nil, "serviceAccountName: %s", "a.b", "'kube-system:a'", "spec.serviceAccountName"),
	Entry(nil, "dependencies: [%s]", "{name: a, selector: {}, event: Aborted}", "", "spec.dependencies"),
	Entry(nil, "dependencies: [{name: a, event: Paused, rollout: web, %s}]", "filter: 'true'", "selector: {}",
		"either rollout or selector"),
	Entry(nil, "dependencies: [{name: a, rollout: web, event: %s}]", "AnalysisFailed", "Healthy", "Unsupported value"),
	Entry(nil, "when: %s", strings.Repeat("a", 2048), strings.Repeat("a", 2049), "spec.when"),
	Entry(nil, "actions: [%s]", pauseActions(16), pauseActions(17), "at most 16"),
	Entry(nil, "onFailure: [%s]", pauseActions(8), pauseActions(9), "at most 8"),
	Entry(nil, "actions: [{name: a, rollout: Pause}, {name: %s, rollout: Resume}]", "b", "a", "Duplicate value"),
	Entry(nil, "actions: [{name: a, %s}]", "rollout: Restart", "if: 'true'", "either create or rollout"),
	Entry(nil, "actions: [{name: a, rollout: Abort, %s}]", "continueOnError: true", "wait: {}", "wait needs create"),
	Entry(nil, "actions: [{name: a, create: {%s}}]", "configMapRef: {name: a, key: b}", "", "exactly one of"),
	Entry(nil, "actions: [{name: a, create: {configMapRef: {name: %s, key: b}}}]", "a", "other/a", "configMapRef.name"),
	Entry(nil, "actions: [{name: a, create: {resource: {}}, wait: {timeout: %s}}]", "1h30m", "1d", "wait.timeout"),
	Entry(nil, "actions: [{name: a, rollout: Abort, retry: {limit: %s}}]", "10", "11", "retry.limit"),
	Entry(nil, "rateLimit: {runs: %s, per: 1m}", "1", "0", "rateLimit.runs"),
	Entry(nil, "rateLimit: {runs: 1, per: %s}", "500ms", "-1s", "rateLimit.per"),
)

func pauseActions(count int) (list string) {
	for i := range count {
		list += fmt.Sprintf("{name: a%d, rollout: Pause},", i)
	}
	return list
}

var _ = Describe("A RolloutTrigger's spec", func() {
	var ns string
	var web *unstructured.Unstructured
	inShop(&ns, &web)

	DescribeTable("is InvalidSpec with the field and the position, until it is corrected",
		func(fields, complaint string) {
			key := submitTrigger(ns, "gate", fields)
			awaitTrigger(key, haveCondition("Ready", metav1.ConditionFalse, "InvalidSpec"),
				haveCondition("Stalled", metav1.ConditionTrue, "InvalidSpec"),
				HaveField("Conditions", HaveEach(HaveField("Message", ContainSubstring(complaint)))))

			edit(triggerManifest(ns, "gate", fields), func(stored *unstructured.Unstructured) {
				stored.Object["spec"] = triggerManifest(ns, "gate", jobOnPause).Object["spec"]
			})
			awaitTrigger(key, beArmed(), HaveField("Conditions", HaveEach(HaveField("Reason", "Success"))))
		},
		Entry("in when", jobOnPause+", when: paused && paced",
			"spec.when: line 1, column 11: undeclared reference to 'paced'"),
		Entry("in a filter",
			"dependencies: [{name: a, rollout: web, event: Paused, filter: event.stap == 1}], actions: [{name: a, "+
				"rollout: Abort}]",
			"spec.dependencies[0].filter: line 1, column 6: undefined field 'stap'"),
		Entry("in a template", onPause+`, actions: [{name: a,
			create: {resource: {apiVersion: v1, kind: ConfigMap, data: {a: "x\n  ${{ evnt }}"}}}}]`,
			"spec.actions[0].create.resource.data.a: line 2, column 7"),
		Entry("in a selector",
			"dependencies: [{name: a, selector: {matchLabels: {'a b': c}}, event: Paused}], actions: [{name: a, "+
				"rollout: Abort}]",
			"spec.dependencies[0].selector"),
		Entry("in a name that is used twice", jobOnPause+", onFailure: [{name: test, rollout: Abort}]",
			"spec.onFailure[0].name"),
	)

	It("has a costly expression stopped", func() {
		costly := strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 8) + "true" + strings.Repeat(")", 8)
		key := armTrigger(ns, "gate", onPause+", actions: [{name: go, rollout: Promote, if: '"+costly+"'}]")
		pauseNextRevision(web)
		awaitTrigger(key, haveFailedWith("spec.actions[0].if", "cost limit"))
		Expect(hasOpenPause(web)).To(BeTrue())
	})

	It("has a mistyped field of a template fail the action", func() {
		key := armTrigger(ns, "gate", strings.Replace(jobOnPause, "image: t", "image: t, comand: [a]", 1))
		pauseNextRevision(web)
		awaitTrigger(key, haveFailedWith("unknown field", "comand"))
	})
})
