package trigger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestWait(t *testing.T) {
	const (
		pod, workflow, analysis = "v1 Pod", "argoproj.io/v1alpha1 Workflow", "argoproj.io/v1alpha1 AnalysisRun"
		own                     = `success: "object.status.done", failure: "object.status.errors > 0"`
	)
	for _, c := range []struct{ kind, wait, status, want string }{
		{"batch/v1 Job", "", `{failed: 1, conditions: [{type: Failed, status: "False"}]}`, "Running"},
		{"batch/v1 Job", `success: "object.status.failed == 1"`, `{failed: 1, conditions: [{type: Failed, status: "True"}]}`,
			"Succeeded"},
		{"batch/v1 Job", `success: "false"`, `{conditions: [{type: Failed, status: "True"}]}`, "Failed"},
		{pod, "", "{phase: Running}", "Running"}, {pod, "", "{phase: Succeeded}", "Succeeded"},
		{pod, "", "{phase: Failed}", "Failed"},
		{workflow, "", "{phase: Succeeded}", "Succeeded"}, {workflow, "", "{phase: Failed}", "Failed"},
		{workflow, "", "{phase: Error}", "Failed"},
		{analysis, "", "{phase: Successful}", "Succeeded"}, {analysis, "", "{phase: Inconclusive}", "Failed"},
		{"a.io/v1 Test", own, "{}", "Running"}, {"a.io/v1 Test", own, "{done: true}", "Succeeded"},
		{"a.io/v1 Test", own, "{done: true, errors: 1}", "Failed"},
		{"a.io/v1 Test", `success: "object.status.all(a, object.status.all(b, true))"`,
			"[" + strings.Repeat("0,", 200) + "]", "Failed"},
	} {
		version, kind, _ := strings.Cut(c.kind, " ")
		w := started(t, onPause+fmt.Sprintf("actions: [{name: a, create: {resource: {apiVersion: %s, kind: %s}}, "+
			"wait: {%s}}]", version, kind, c.wait))
		w.expectRuns("2 Running: a Running")
		var status any
		w.Expect(yaml.Unmarshal([]byte(c.status), &status)).To(Succeed())
		w.do(func() { w.latest().Object["status"] = status })
		w.Expect(string(w.status().Runs[0].Phase)).To(Equal(c.want), "%v", c)
	}
}

func TestTimeouts(t *testing.T) {
	for _, c := range []struct {
		wait  string
		after time.Duration
		want  string
	}{
		{"{}", time.Hour, "2 Failed: test Failed, stop Succeeded"},
		{"{timeout: 90s}", 90 * time.Second, "2 Failed: test Failed, stop Succeeded"},
		{"{timeout: 90s, continueOnTimeout: true}", 90 * time.Second, "2 Succeeded: test Succeeded, go Succeeded"},
	} {
		w := started(t, strings.Replace(gate, "wait: {}", "wait: "+c.wait, 1))
		w.Expect(w.requeueAt).To(BeTemporally("==", w.now.Add(c.after)))
		w.sleep(c.after - time.Millisecond)
		w.expectRuns("2 Running: test Running")
		w.sleep(time.Millisecond)
		w.Expect(w.runs()[0]).To(Equal(c.want))
	}

	w := started(t, gate)
	w.passJob()
	w.sleep(2 * time.Hour)
	w.Expect(w.status().Succeeded).To(BeEquivalentTo(1), "a result that came while the operator was down counts")
	w.do(func() { clear(w.objects) })
	w.expectMessage("was deleted before its result was seen")
}

func TestATerminatedAnalysisRunHasNotPassed(t *testing.T) {
	w := started(t, onPause+
		"actions: [{name: a, create: {resource: {apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun}}, wait: {}}]")
	w.do(func() {
		w.latest().Object["spec"] = map[string]any{"terminate": true}
		w.latest().Object["status"] = map[string]any{"phase": "Successful"}
	})
	w.expectMessage("terminated before it had a result")
}

// timedOut gives a gate whose Job still has a pod at the end of its wait.
func timedOut(t *testing.T, wait string, prepare ...func(*world)) *world {
	w := started(t, strings.Replace(gate, "wait: {}", wait, 1))
	w.latest().Object["status"] = map[string]any{"active": int64(1)}
	for _, change := range prepare {
		change(w)
	}
	w.sleep(time.Hour)
	return w
}

func TestWhatHasTimedOutIsStopped(t *testing.T) {
	const twoTries = "wait: {}, retry: {limit: 1, backoff: 1s}"
	t.Run("before a retry, and before onFailure", func(t *testing.T) {
		w := timedOut(t, twoTries)
		w.Expect(w.latest().GetDeletionTimestamp()).NotTo(BeNil())
		w.sleep(time.Minute)
		w.Expect(w.created).To(HaveLen(1), "its pod is still there")

		w.do(func() { clear(w.objects) })
		w.sleep(time.Second)
		w.Expect(w.created).To(HaveLen(2))
		w.beforePatch = func(*canary, map[string]any) { w.Expect(w.objects).To(BeEmpty()) }
		w.sleep(time.Hour)
		w.expectRuns("2 Failed: test Failed, stop Succeeded")
		w.expectMessage("timed out after 1h0m0s, and was deleted")
	})
	t.Run("and a result that the deletion brings about does not count", func(t *testing.T) {
		w := timedOut(t, "wait: {}")
		w.do(w.passJob, func() { clear(w.objects) })
		w.expectRuns("2 Failed: test Failed, stop Succeeded")
	})
	t.Run("or gets no retry beside it", func(t *testing.T) {
		w := timedOut(t, twoTries)
		w.sleep(deletionTimeout)
		w.expectRuns("2 Failed: test Failed, stop Succeeded")
		w.expectMessage("is still there 5m0s after its deletion")

		w = timedOut(t, twoTries, func(w *world) { w.breakCalls("Delete", refused) })
		w.expectRuns("2 Failed: test Failed, stop Succeeded")
		w.expectMessage("could not be deleted: Delete is forbidden")

		w = started(t, strings.Replace(gate, "wait: {}", twoTries, 1))
		w.breakCalls("Delete", lostRequest)
		w.now = w.now.Add(time.Hour)
		w.Expect(w.advance()).To(MatchError(errLost))
		w.sleep(2 * transientErrorTimeout)
		w.expectRuns("2 Failed: test Failed, stop Succeeded")
	})
	t.Run("unless the run goes on", func(t *testing.T) {
		w := timedOut(t, "wait: {continueOnTimeout: true}")
		w.Expect(w.created[0].GetDeletionTimestamp()).To(BeNil())
		w.Expect(w.objects).To(HaveLen(2))
	})
}
