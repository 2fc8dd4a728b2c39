package reload_test

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

func recordedWorld(t *testing.T) *world {
	w := newWorld(t, usesBoth)
	w.g.Expect(w.settle()).To(BeZero())
	w.wait(time.Minute)
	return w
}

// release changes a config, and expects one reload.
func (w *world) release(ref reload.Ref, data string) {
	w.set(ref, data)
	w.g.Expect(w.settle()).To(Equal(1))
	w.g.Expect(w.current.started).To(HaveKeyWithValue(ref, digestOf(ref, data)))
}

func TestConfigThatNeverRestsIsReleasedAfterTenDebounces(t *testing.T) {
	w := recordedWorld(t)
	start := w.now
	for i := 1; i < 100; i++ {
		w.set(refA, strconv.Itoa(i))
		if w.reconcile().Reload {
			break
		}
		w.wait(debounce / 2)
	}
	w.g.Expect(w.now).To(BeTemporally("~", start.Add(10*debounce), debounce))
}

func TestANewTemplateCarriesTheChange(t *testing.T) {
	for _, ref := range []reload.Ref{refA, refB} {
		for _, webhookIsDown := range []bool{false, true} {
			w := recordedWorld(t)
			w.down = webhookIsDown
			w.set(ref, "1")
			w.setImage("1")
			w.reconcile()
			w.wait(2 * debounce)
			w.g.Expect(w.reconcile().Reload).To(BeFalse(), "Argo Rollouts is slow")
			w.g.Expect(w.settle()).To(BeZero())
			w.g.Expect(w.current.pinned(refA)).To(Equal(w.configs[refA].Digest))
			w.g.Expect(w.stable.pinned(refA)).To(Equal(digestOf(refA, "0")))
		}
	}
}

func TestALaggingWatchDoesNotPassAnOlderReplicaSetOffAsTheReload(t *testing.T) {
	w := recordedWorld(t)
	// The image changed first, but the news of it came five seconds after that of the config.
	w.configs[refB] = &reload.Content{
		Digest: digestOf(refB, "1"), Since: reload.Stamp{At: w.now, ResourceVersion: strconv.Itoa(w.version + 100)},
	}
	w.wait(5 * time.Second)
	w.setImage("1")
	w.g.Expect(w.settle()).To(Equal(1))
}

func TestChangingBackReturnsToTheStablePods(t *testing.T) {
	w := recordedWorld(t)
	for _, isAborted := range []bool{false, true} {
		stable, data := w.stable, strconv.FormatBool(isAborted)
		good := w.configs[refA]
		w.release(refA, "bad")
		w.abort(isAborted)
		w.configs[refA] = good
		w.g.Expect(w.settle()).To(Equal(1))
		w.g.Expect(w.current).To(BeIdenticalTo(stable))
		// The second round returns to a template with a mark.
		w.release(refA, data)
		w.promote()
	}
}

func TestChangingBackKeepsARotatedSecretGoing(t *testing.T) {
	w := recordedWorld(t)
	w.release(refA, "bad")
	w.release(refB, "rotated")
	w.release(refA, "0")
	w.g.Expect(w.current.started).To(HaveKeyWithValue(refB, digestOf(refB, "rotated")))
}

func TestAReturnToRunningPodsIsFollowedByTheChangeThatTheyLack(t *testing.T) {
	for _, ref := range []reload.Ref{refA, refB} {
		w := recordedWorld(t)
		w.set(ref, "1")
		w.setImage("1")
		w.g.Expect(w.settle()).To(BeZero())
		w.restart()
		w.setImage("0")
		w.release(ref, "1")
	}
}

func TestAnOldReplicaSetThatIsUsedAgainGetsThePresentConfig(t *testing.T) {
	w := recordedWorld(t)
	first := w.stable
	w.release(refA, "1")
	w.release(refB, "1")
	w.promote()
	w.stripMark()
	w.g.Expect(w.settle()).To(BeZero())
	w.g.Expect(w.current).To(BeIdenticalTo(first))
	w.g.Expect(first.started).To(ConsistOf(digestOf(refA, "1"), digestOf(refB, "1")))
}

func TestAReplicaSetThatSkipsTheStepsKeepsItsOwnConfig(t *testing.T) {
	for _, isStable := range []bool{true, false} {
		w := recordedWorld(t)
		first := w.stable
		if !isStable {
			w.apply(`[{"op": "add", "path": "/spec/rollbackWindow", "value": {"revisions": 3}}]`)
		}
		w.set(refA, "bad")
		w.setImage("1")
		w.g.Expect(w.settle()).To(BeZero())
		if !isStable {
			w.promote()
		}
		// dynamicStableScale leaves the stable ReplicaSet no pods at a weight of 100.
		w.scale(first, false)
		w.setImage("0")
		w.control()
		w.g.Expect(first.started).To(HaveKeyWithValue(refA, digestOf(refA, "0")))
		w.release(refA, "bad")
	}
}

func TestAChangeBackReachesPodsThatStartedWhileTheOperatorWasDown(t *testing.T) {
	w := recordedWorld(t)
	w.down = true
	w.set(refA, "bad")
	w.setImage("1")
	w.control()
	w.down = false
	w.restart()
	w.g.Expect(w.reconcile().Reload).To(BeFalse())
	w.release(refA, "0")
}

func TestAChangeThatKeepsBeingTakenBackIsRepeatedHourly(t *testing.T) {
	w := recordedWorld(t)
	w.release(refA, "1")
	for _, reloads := range []int{1, 0} {
		w.stripMark()
		w.g.Expect(w.settle()).To(Equal(reloads))
	}
	w.g.Expect(w.reconcile().Contested).To(BeTrue())
	w.wait(time.Hour)
	w.g.Expect(w.settle()).To(Equal(1))
	w.release(refA, "2")
}

func TestAnImageThatWasAbortedAfterAReloadIsHeld(t *testing.T) {
	w := recordedWorld(t)
	w.release(refA, "1")
	w.setImage("1")
	w.control()
	w.abort(true)
	w.set(refA, "2")
	w.g.Expect(w.settle()).To(BeZero())
	w.g.Expect(w.reconcile().Held).To(BeTrue())
}

func TestAnUndoKeepsItsConfigUntilTheSourceChanges(t *testing.T) {
	w := recordedWorld(t)
	first := w.stable
	w.release(refA, "1")
	w.promote()
	w.undo(first)
	w.g.Expect(w.settle()).To(BeZero())
	w.promote()
	w.release(refB, "rotated")
	w.g.Expect(w.current.started).To(HaveKeyWithValue(refA, digestOf(refA, "0")))
	w.promote()

	undone := w.stable
	w.release(refA, "2")
	w.g.Expect(w.situation().Undone()).To(BeEmpty())
	w.abort(true)
	w.release(refA, "0")
	w.g.Expect(w.current).To(BeIdenticalTo(undone))

	w.apply(`[{"op": "add", "path": "/metadata/annotations/reloader.stakater.com~1rollout-strategy", "value": "restart"}]`)
	w.g.Expect(w.situation().Policy.Effect).To(Equal(reload.EffectAnnotation), "a restart would keep the pin")
	w.release(refA, "3")
	w.g.Expect(w.situation().Policy.Effect).To(Equal(reload.EffectRestart))
}

func TestAPinOutlivesASourceThatIsRenamedAway(t *testing.T) {
	w := recordedWorld(t)
	delete(w.configs, refA)
	w.apply(`[{"op": "add", "path": "/metadata/annotations", "value": {"configmap.reloader.stakater.com/reload": "c"}}]`)
	w.settle()
	w.g.Expect(w.stable.pinned(refA)).To(Equal(digestOf(refA, "0")))
}

func TestOptionalConfigIsAChangeWhenItAppears(t *testing.T) {
	const pod = `{containers: [{name: app, envFrom: [{configMapRef: {name: a, optional: true}},
		{secretRef: {name: b, optional: true}}]}]}`
	for ref, reloadsForDeletion := range map[reload.Ref]int{refA: 1, refB: 0} {
		w := newUnreleasedWorld(t, pod)
		absent := &reload.Content{Digest: digestOf(ref, ""), Absent: true}
		w.configs[ref] = absent
		w.g.Expect(w.settle()).To(BeZero())
		w.promote()
		w.release(ref, "1")
		w.promote()
		w.configs[ref] = absent
		w.g.Expect(w.settle()).To(Equal(reloadsForDeletion), "only a pin would outlive its source")
	}
}

func TestTurningPinsOnAndOffMakesNoRevision(t *testing.T) {
	w := newUnreleasedWorld(t, usesBoth)
	w.spec.Pin = new(false)
	w.settle()
	w.promote()
	w.setImage("1")
	for pin, want := range []string{"", digestOf(refA, "0"), ""} {
		w.spec.Pin = new(pin == 1)
		w.g.Expect(w.settle()).To(BeZero())
		w.g.Expect([]string{w.stable.pinned(refA), w.current.pinned(refA)}).To(HaveEach(want))
		w.g.Expect(w.replicaSets).To(HaveLen(2))
	}
}

func TestAReplicaSetThatIsFoundOnlyByComparisonIsNotPinned(t *testing.T) {
	w := newUnreleasedWorld(t, usesBoth)
	w.down = true
	w.control()
	w.store(w.current, []byte(`[{"op": "add", "path": "/metadata/labels/rollouts-pod-template-hash", "value": "old"}]`))
	w.promote()
	w.g.Expect(w.settle()).To(BeZero())
	w.g.Expect(w.replicaSets).To(HaveLen(1))
	w.g.Expect(w.situation().Repin(w.current.summary).Unpinnable).To(ConsistOf(refA))
}

// The record and the variable are as bd5f9e1 wrote them, for this pod with strategy: EnvVars.
func TestTheFixOfAReloadByVariableIsNotHeld(t *testing.T) {
	w := recordedWorld(t)
	w.set(refA, "bad")
	record := `{"epoch":"epoch","serial":"s","template":"076de2a5c160e6da","mark":"0123abcd","digests":{"ConfigMap/a":"` +
		digestOf(refA, "bad") + `","Secret/b":"` + digestOf(refB, "0") + `"}}`
	w.apply(`[{"op": "add", "path": "/metadata/annotations/rolloutmanager.argoproj.io~1reload-record", "value": %q},
		{"op": "add", "path": "/spec/template/spec/containers/0/env", "value": [
		{"name": "STAKATER_A_CONFIGMAP", "value": "0123abcd"}]}]`, record)
	w.g.Expect(w.settle()).To(BeZero())
	w.abort(true)
	w.release(refA, "fixed")
}
