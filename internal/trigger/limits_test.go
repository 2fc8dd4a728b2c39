package trigger

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// TestTheLargestStatusCanBeStored takes every list to its limit at once, with text that JSON makes six times as long.
func TestTheLargestStatusCanBeStored(t *testing.T) {
	w := start(t, gate)
	long := func(length int) string { return strings.Repeat("x", length) }
	uid, message, hash := types.UID(long(36)), shorten(strings.Repeat("<", 9999)), clip(strings.Repeat("<", 9999),
		maxHashBytes)
	now, micro := new(metav1.NewTime(w.now)), metav1.NewMicroTime(w.now)
	object := v1alpha1.CreatedObject{APIVersion: long(maxKindBytes), Name: long(maxPrefix + 11), UID: uid}
	event := v1alpha1.TriggerEvent{
		Type: v1alpha1.EventAnalysisInconclusive, Rollout: long(253), RolloutUID: uid, Revision: math.MaxInt64,
		Step: math.MaxInt32, Attempt: math.MaxInt32,
		Images: boundImages(slices.Repeat([]string{strings.Repeat("<", 21)}, 99)), PodTemplateHash: hash, Message: message,
		PausedAt: new(w.now.Unix()),
	}
	action := v1alpha1.TriggerActionStatus{
		Name: long(63), Phase: v1alpha1.TriggerRunning, Message: message, Retries: 10, StartedAt: micro, TroubledSince: now,
		Object:  &object,
		Earlier: slices.Repeat([]v1alpha1.CreatedObject{object}, 10), Intent: v1alpha1.ActionPromoteFull,
		Generation: math.MaxInt32, TimedOut: true,
	}
	cursor := v1alpha1.RolloutCursor{
		UID: uid, Version: long(19), Revision: math.MaxInt64, PodHash: hash, Attempt: math.MaxInt32,
		Seen:      slices.Repeat([]string{keyAtStep(v1alpha1.EventAnalysisInconclusive, 999)}, maxSeen/MaxRollouts),
		Pause:     v1alpha1.SeenPause{Step: math.MaxInt32, Reason: long(maxReasonBytes), At: w.now.Unix()},
		AbortedAt: new(w.now.Unix()),
	}
	m := Machine{status: &v1alpha1.RolloutTriggerStatus{
		Conditions: slices.Repeat([]metav1.Condition{{Message: message}}, 4), LastError: message,
		Met: map[string]v1alpha1.TriggerEvent{},
		Memory: v1alpha1.TriggerMemory{
			Rollouts: slices.Repeat([]v1alpha1.RolloutCursor{cursor}, MaxRollouts+maxDeparted),
			Starts:   slices.Repeat([]metav1.MicroTime{micro}, 1000),
			Expired:  slices.Repeat([]v1alpha1.CreatedObject{object}, maxExpired),
		},
	}}
	for i := range 16 {
		m.status.Met[fmt.Sprintf("%063d", i)] = event
	}
	for range historyLength {
		m.status.Runs = append(m.status.Runs, v1alpha1.TriggerRun{
			ID: long(10), Rollout: long(253), Revision: math.MaxInt64, Phase: v1alpha1.TriggerSuperseded, Message: message,
			StartedAt: now, FinishedAt: now,
			Actions: slices.Repeat([]v1alpha1.TriggerActionStatus{action}, maxRunActions),
		})
	}
	// The largest run comes last, when there is just room for another.
	for i := 0; !m.isFull(); i++ {
		m.status.Runs[i].Event, m.status.Runs[i].Events = &event, map[string]v1alpha1.TriggerEvent{"a": event}
	}
	m.status.Waiting = slices.Repeat([]v1alpha1.TriggerRun{{ID: long(10), Rollout: long(253)}}, maxWaiting)
	m.status.Waiting[0].Event, m.status.Waiting[0].Events = &event, m.status.Met

	m.trimStatus()
	t.Log("bytes:", sizeOf(m.status))
	w.Expect(sizeOf(m.status)).To(BeNumerically("<", 1_400_000))
}

func TestTextIsBoundedAsJSON(t *testing.T) {
	g := NewWithT(t)
	for _, character := range []string{"a", "<", "\x00", "é", "😀", "\xffa"} {
		short := shorten(strings.Repeat(character, 600))
		g.Expect(textSize(short)).To(BeNumerically("~", maxMessageBytes-3, 3))
		g.Expect(utf8.ValidString(short) && strings.HasSuffix(short, "...")).To(BeTrue())
	}
	longest := strings.Repeat("a", maxImageBytes)
	g.Expect(boundImages([]string{longest + "a", "b"})).To(Equal([]string{"", "b"}))
	g.Expect(boundImages(slices.Repeat([]string{longest}, 40))).
		To(Equal(append(slices.Repeat([]string{longest}, 8), make([]string, 24)...)))
}

func TestAsManyRolloutsAndAnalysesAsAreAllowed(t *testing.T) {
	w := newWorld(t)
	for i := range MaxRollouts - 1 {
		w.add(fmt.Sprint("app", i))
	}
	w.reconcile()
	for _, c := range w.canaries {
		for step := range int32(maxAnalyses / MaxRollouts) {
			c.analyse(rollout.AnalysisFailed, func(run *rollout.Analysis) { run.Step = &step })
		}
	}
	w.edit(on("AnalysisFailed") + justNote)
	keys := 0
	for _, cursor := range w.status().Memory.Rollouts {
		keys += len(cursor.Seen)
	}
	w.Expect(keys).To(BeNumerically("<=", maxSeen))
	w.expectRuns()
	w.Expect(w.status().Conditions).To(HaveEach(HaveField("Reason", "Success")))

	w.do(func() { w.web.analyse(rollout.AnalysisFailed) })
	w.expectCondition("Ready", "False", "TooManyRollouts", "more than 5000 AnalysisRuns")
	w.do(func() { w.add("more") })
	w.expectCondition("Ready", "False", "TooManyRollouts", "more than 1000 Rollouts")
}
