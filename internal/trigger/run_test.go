package trigger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAGate(t *testing.T) {
	w := started(t, gate)
	w.do(w.passJob, w.failJob)
	w.expectRuns("2 Succeeded: test Succeeded, go Succeeded", "2 Failed: test Failed, stop Succeeded")
	w.expectMessage("action test failed: Job " + w.latest().GetName() + " failed: it ran")
	w.Expect([]int64{w.status().Succeeded, w.status().Failed}).To(HaveEach(int64(1)))
	var reasons []string
	for _, notice := range w.notices {
		reasons = append(reasons, fmt.Sprint(notice.Reason, " ", notice.On != nil))
	}
	w.Expect(reasons).To(HaveExactElements("RunStarted false", "TriggerPromote true", "RunSucceeded false",
		"RunStarted false", "TriggerAbort true", "RunFailed false"))
	w.Expect(w.notices[4]).To(And(HaveField("Warning", true), HaveField("On.RolloutUID", w.web.uid),
		HaveField("Message", fmt.Sprintf("RolloutTrigger smoke applied Abort to revision 2, in run %s, because %s",
			w.status().Runs[0].ID, w.status().Runs[0].Message))))
}

func TestANewerRevisionDoesNotWait(t *testing.T) {
	w := started(t, gate)
	w.deploy("v3")
	w.do(w.passJob, func() { endJob(w.created[0], "Failed") })
	w.expectRuns("2 Superseded: test Failed, stop Superseded", "3 Succeeded: test Succeeded, go Succeeded",
		"3 Running: test Running")
	w.Expect(w.objects).To(HaveLen(3))
}

func TestRetry(t *testing.T) {
	w := started(t, strings.Replace(gate, "wait: {}", "wait: {}, retry: {limit: 3, backoff: 20m}", 1))
	for i, backoff := range []time.Duration{20 * time.Minute, 40 * time.Minute, time.Hour} {
		w.do(w.failJob)
		w.Expect(w.requeueAt).To(BeTemporally("==", w.now.Add(backoff)))
		w.sleep(backoff - time.Second)
		w.Expect(w.created).To(HaveLen(i + 1))
		w.sleep(time.Second)
	}
	w.do(w.failJob)
	w.expectRuns("2 Failed: test Failed, stop Succeeded")
	w.Expect(w.status().Runs[0].Actions[0].Earlier).To(HaveLen(3))
}

func TestTheWayThroughTheActions(t *testing.T) {
	const good, bad = configMap, `create: {configMapRef: {name: templates, key: missing}}`
	for _, c := range []struct{ a, b, x, want string }{
		{bad, good, good, "Failed: a Failed, x Succeeded, z Succeeded"},
		{bad, good, bad, "Failed: a Failed, x Failed"},
		{bad, good, bad + ", continueOnError: true", "Failed: a Failed, x Failed, z Succeeded"},
		{bad + ", continueOnError: true", good, good, "Succeeded: a Failed, b Succeeded"},
		{good + `, if: "event.step == 3"`, good + `, if: "has(actions.a)"`, good, "Succeeded: a Skipped, b Skipped"},
		{good, good + `, if: "actions.a.kind == 'ConfigMap' && rollout.metadata.name == events.d.rollout"`, good,
			"Succeeded: a Succeeded, b Succeeded"},
		{good + `, if: "rollout.nothing", retry: {limit: 1}`, good, good + `, if: "false"`,
			"Failed: a Failed, x Skipped, z Succeeded"},
	} {
		w := started(t, onPause+fmt.Sprintf("actions: [{name: a, %s}, {name: b, %s}]\nonFailure: [{name: x, %s}, "+
			"{name: z, %s}]", c.a, c.b, c.x, good))
		w.expectRuns("2 " + c.want)
	}
}

func TestTroubleIsBorneForAWhile(t *testing.T) {
	w := start(t, gate)
	w.web.deploy("v2")
	w.reconcile()
	w.breakCalls("Create", lostRequest)
	w.Expect(w.advance()).To(MatchError(errLost))
	writes := len(w.triggers)
	w.now = w.now.Add(transientErrorTimeout)
	w.Expect(w.advance()).To(MatchError(errLost))
	w.Expect(w.triggers).To(HaveLen(writes), "a write would bring the next try at once")
	w.sleep(time.Second)
	w.expectRuns("2 Failed: test Failed, stop Succeeded")
}

func TestATerminalErrorFailsAtOnce(t *testing.T) {
	for _, call := range []string{"Create", "Watch", "Patch"} {
		w := start(t, gate)
		w.breakCalls(call, refused)
		w.deploy("v2")
		if call == "Patch" {
			w.do(w.passJob)
		}
		w.Expect(w.status().Failed).To(BeEquivalentTo(1))
		w.expectMessage(call + " is forbidden")
	}
}

func TestARunRestsWithoutConsent(t *testing.T) {
	w := started(t, gate)
	w.do(func() { w.allowed = false }, w.passJob)
	w.expectRuns("2 Running: test Running")
	w.do(func() { w.allowed = true })
	w.Expect(w.web.String()).To(Equal("2/3"))
}

func TestEditsUnderARun(t *testing.T) {
	for _, c := range []struct{ old, edited, want string }{
		{"rollout: Promote", "rollout: Abort", "2 Succeeded: test Succeeded, go Succeeded"},
		{"{name: go,", "{name: more, " + configMap + "}, {name: go,",
			"2 Succeeded: test Succeeded, more Succeeded, go Succeeded"},
		{"name: test", "name: other", "2 Succeeded: test Skipped, other Succeeded, go Succeeded"},
		{"onFailure", "suspend: true\nonFailure", "2 Succeeded: test Succeeded, go Succeeded"},
		{"onFailure", "when: nothing\nonFailure", "2 Running: test Running"},
	} {
		w := started(t, gate)
		w.edit(strings.Replace(gate, c.old, c.edited, 1))
		w.do(w.passJob)
		w.Expect(w.runs()[0]).To(Equal(c.want), c.edited)
	}

	w := started(t, gate)
	for i := range maxRunActions {
		w.edit(strings.Replace(gate, "name: test", fmt.Sprint("name: test", i), 1))
	}
	w.expectMessage("more than 32 actions")
}
