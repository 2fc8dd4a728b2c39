package trigger

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestAFailedJobTellsHowItsContainerEnded(t *testing.T) {
	const exit3 = `containerStatuses: [{name: t, state: {terminated: {exitCode: 3, reason: Error, message: "no\n  db"}}}]`
	for pods, want := range map[string]string{
		"[]":                          "it ran",
		"[{status: {" + exit3 + "}}]": "container t exited with code 3: no db (it ran)",
		`[{status: {containerStatuses: [{name: ok, state: {terminated: {exitCode: 0}}},
			{name: t, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}}]`: "container t exited with code 137, " +
			"OOMKilled (it ran)",
		`[{status: {initContainerStatuses: [{name: proxy, state: {terminated: {exitCode: 143}}}], ` +
			exit3 + `}}]`: "container t exited with code 3: no db (it ran)",
		`[{metadata: {creationTimestamp: "2026-01-01T00:00:00Z"}, status: {` + exit3 + `}},
			{metadata: {creationTimestamp: "2026-01-01T00:01:00Z"}, status: {initContainerStatuses:
			[{name: first, state: {terminated: {exitCode: 4}}}]}}]`: "container first exited with code 4 (it ran)",
	} {
		w := started(t, gate)
		w.Expect(yaml.UnmarshalStrict([]byte(pods), &w.pods)).To(Succeed())
		w.do(w.failJob)
		w.Expect(w.status().Runs[0].Message).To(HaveSuffix(w.latest().GetName() + " failed: " + want))
		w.Expect(w.notices[1:]).To(HaveEach(HaveField("Message", HaveSuffix(want))))
	}
}

func TestATerminationMessageIsOneShortLine(t *testing.T) {
	w := started(t, gate)
	w.Expect(yaml.UnmarshalStrict([]byte(`[{status: {containerStatuses: [{name: t, state: {terminated: {exitCode: 1,
		message: "\e[2J`+strings.Repeat(`long\r\n`, 700)+`"}}}]}}]`), &w.pods)).To(Succeed())
	w.do(w.failJob)
	w.Expect(w.status().Runs[0].Message).To(And(HaveSuffix("... (it ran)"), Not(MatchRegexp(`[[:cntrl:]]`))))
}

func TestAJobWhosePodsCannotBeReadStillAborts(t *testing.T) {
	for f, want := range map[fault]string{
		refused: "failed: it ran (for the exit code, let the account list pods)", lostRequest: "failed: it ran",
	} {
		w := started(t, gate)
		w.breakCalls("Pods", f)
		w.do(w.failJob)
		w.expectRuns("2 Failed: test Failed, stop Succeeded")
		w.Expect(w.status().Runs[0].Message).To(HaveSuffix(want))
	}
}

func TestAFailedPodTellsHowItsOwnContainerEnded(t *testing.T) {
	w := started(t, onPause+"actions: [{name: a, create: {resource: {apiVersion: v1, kind: Pod}}, wait: {}}]")
	var status any
	w.Expect(yaml.Unmarshal([]byte("{phase: Failed, containerStatuses: [{name: t, state: {terminated: {exitCode: 3}}}]}"),
		&status)).To(Succeed())
	w.do(func() { w.latest().Object["status"] = status })
	w.expectMessage("failed: container t exited with code 3 (its phase is Failed)")
}
