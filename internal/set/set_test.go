package set_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	ready   = v1alpha1.PhaseAvailable
	pending = v1alpha1.PhasePending
	failed  = v1alpha1.PhaseFailure
	silent  = v1alpha1.PhaseUnknown
)

// changing returns a fleet that has completed v1, and has just got the template v2.
func changing(t *testing.T) *world {
	w := newWorld(t, twoWaves, "s=staging", "a=production", "b=production", "c=production", "edge=other")
	w.setTemplate("{version: v1}")
	w.complete()
	w.setTemplate("{version: v2}")
	return w
}

// inProduction takes that change through staging, and to the clusters a and b.
func inProduction(t *testing.T) *world {
	w := changing(t)
	w.reconcile()
	w.report(ready, "s")
	w.reconcile()
	w.now = w.now.Add(11 * time.Minute)
	w.Expect(w.reconcile()).To(Equal([]string{"update a", "update b"}))
	return w
}

func TestAChangeGoesInOrderWithItsSoak(t *testing.T) {
	w := changing(t)
	w.Expect(w.reconcile()).To(Equal([]string{"update s"}))
	w.now = w.now.Add(11 * time.Minute)
	w.Expect(w.reconcile()).To(BeEmpty(), "the status of s is about v1")

	w.report(ready, "s")
	w.reconcile()
	w.Expect(w.states()).To(Equal("s:Soaking a:Waiting b:Waiting c:Waiting edge:Waiting"))
	w.expectPhase(v1alpha1.SetProgressing, "the wave staging soaks until")
	end := w.decide().RecheckAt
	w.Expect(end.Sub(w.now)).To(Equal(10*time.Minute + time.Second/2))
	w.now = end.Add(-time.Millisecond)
	w.Expect(w.reconcile()).To(BeEmpty())
	w.now = end
	w.Expect(w.reconcile()).To(Equal([]string{"update a", "update b"}))
	w.Expect(w.read().Status.Summary).To(Equal(&v1alpha1.SetSummary{Total: 5, Updated: 3, Ready: 3}))

	w.report(ready, "b")
	w.Expect(w.reconcile()).To(Equal([]string{"update c"}))
	w.report(ready, "a", "c")
	w.Expect(w.reconcile()).To(Equal([]string{"update edge"}))
	w.Expect(string(w.read().Status.LastCompleted.Raw)).To(ContainSubstring(`"v1"`))
	w.report(ready, "edge")
	w.Expect(w.reconcile()).To(BeEmpty())
	w.expectPhase(v1alpha1.SetAvailable, "")
	w.Expect(string(w.read().Status.LastCompleted.Raw)).To(ContainSubstring(`"v2"`))
	w.Expect(w.read().Status.Clusters[4].Wave).To(Equal("rest"))
	w.Expect(w.decide().RecheckAt).To(BeZero())
}

func TestASoakStartsAgainAfterALapseThatTheSetDidNotSee(t *testing.T) {
	w := changing(t)
	w.reconcile()
	w.report(ready, "s")
	w.reconcile()
	w.now = w.now.Add(9 * time.Minute)
	w.report(pending, "s")
	w.report(ready, "s")
	w.now = w.now.Add(9 * time.Minute)
	w.Expect(w.reconcile()).To(BeEmpty())
}

func TestTheFirstFailureHalts(t *testing.T) {
	w := inProduction(t)
	w.report(failed, "a")
	w.report(ready, "b")
	w.Expect(w.reconcile()).To(BeEmpty())
	w.expectPhase(v1alpha1.SetHalted, "a in the wave production has failed: it is Failure")
	w.report(pending, "a")
	w.Expect(w.reconcile()).To(BeEmpty(), "another try lifts no halt")

	w.report(failed, "a")
	w.join("new=staging")
	w.Expect(w.reconcile()).To(Equal([]string{"create new"}))
	w.Expect(specOf(w.managers["all-new"])).To(HaveKeyWithValue("version", "v1"))
	w.report(ready, "new")

	w.setTemplate("{version: v3}")
	w.Expect(w.reconcile()).To(Equal([]string{"update new"}), "a new template starts from the first wave")
	w.complete()
}

func TestNothingDoneToTheFailedRolloutManagerLetsAnotherClusterGo(t *testing.T) {
	w := inProduction(t)
	w.report(failed, "a")
	w.report(ready, "b")
	w.reconcile()

	w.edit(w.managers["all-a"], "suspend: true")
	w.Expect(w.reconcile()).To(BeEmpty())
	w.edit(w.managers["all-a"], "version: v1")
	w.Expect(w.reconcile()).To(Equal([]string{"update a"}))
	w.managers["all-a"].SetDeletionTimestamp(&metav1.Time{Time: w.now})
	w.Expect(w.reconcile()).To(BeEmpty())
	delete(w.managers, "all-a")
	w.Expect(w.reconcile()).To(Equal([]string{"create a"}))
	w.report(ready, "a")
	w.Expect(w.reconcile()).To(Equal([]string{"update a"}))
	w.expectPhase(v1alpha1.SetHalted, "a in the wave production has failed")

	w.report(ready, "a")
	w.Expect(w.reconcile()).To(Equal([]string{"update c"}))
}

func TestARefusedWriteHaltsUntilItGoesThrough(t *testing.T) {
	w := inProduction(t)
	w.report(ready, "a", "b")
	w.refuse("c")
	w.expectPhase(v1alpha1.SetHalted, "c in the wave production has failed: denied")
	w.edit(w.managers["all-a"], "version: v1")
	w.edit(w.managers["all-s"], "version: v1")
	w.Expect(w.reconcile()).To(Equal([]string{"update c"}))
	w.expectPhase(v1alpha1.SetProgressing, "")
}

func TestAStuckDeletionHalts(t *testing.T) {
	w := changing(t)
	w.managers["all-s"].SetDeletionTimestamp(&metav1.Time{Time: w.now})
	w.Expect(w.reconcile()).To(BeEmpty())
	w.now = w.decide().RecheckAt
	w.reconcile()
	w.expectPhase(v1alpha1.SetHalted, "its deletion is stuck")
}

func TestNoClusterJoinsWithATemplateThatHasSinceBeenUndone(t *testing.T) {
	w := newWorld(t, "", "a=")
	w.complete()
	w.report(failed, "a")
	w.reportMore("a", "rollback: {cause: it crashes}")
	w.join("b=")
	w.Expect(w.reconcile()).To(BeEmpty())

	w.setTemplate("{version: v2}")
	w.Expect(w.reconcile()).To(Equal([]string{"update a"}))
	w.report(ready, "a")
	w.Expect(w.reconcile()).To(Equal([]string{"create b"}))
	w.Expect(specOf(w.managers["all-b"])).To(HaveKeyWithValue("version", "v2"))
	w.complete()
	w.Expect(w.read().Status.LastCompletedFailed).To(BeFalse())
}

func TestAJoinThatIsRefusedHoldsUpNoCorrection(t *testing.T) {
	w := changing(t)
	w.join("new=production")
	w.refuse("new")
	w.Expect(w.reconcile()).To(Equal([]string{"update s"}))
}

func TestADefaultThatIsHeldProvesNothing(t *testing.T) {
	w := newWorld(t, twoWaves, "s=staging", "p=production")
	w.complete()
	w.defaultImage.Tag = "v1.11.0"
	w.join("new=production")
	w.Expect(w.reconcile()).To(Equal([]string{"create new"}), "autoUpgrade holds a minor release")
	w.Expect(specOf(w.managers["all-new"])).To(HaveKeyWithValue("defaultImage", "example.com/rollouts:v1.10.1"))

	w.setTemplate("{autoUpgrade: Minor}")
	w.Expect(w.reconcile()).To(Equal([]string{"update s"}))
	w.Expect(specOf(w.managers["all-s"])).To(HaveKeyWithValue("defaultImage", "example.com/rollouts:v1.11.0"))
	w.report(ready, "s")
	w.reportMore("s", `version: v1.10.1, conditions: [{type: Ready, status: "True"},
		{type: UpgradeNotice, reason: UpgradeHeld, message: its CRDs are old}]`)
	w.reconcile()
	w.now = w.now.Add(time.Hour)
	w.Expect(w.reconcile()).To(BeEmpty())
	w.expectPhase(v1alpha1.SetHalted, "its CRDs are old")
}

func TestAClusterThatNeverGetsReadyHalts(t *testing.T) {
	w := inProduction(t)
	w.report(pending, "a", "b")
	w.now = w.decide().RecheckAt
	w.reconcile()
	w.expectPhase(v1alpha1.SetHalted, "not ready after 15 minutes: it is Pending")
}

func TestACorrectionReachesTheClusterThatIsStuckFirst(t *testing.T) {
	w := newWorld(t, "", "a=", "b=")
	w.reconcile()
	w.report(ready, "a")
	w.Expect(w.reconcile()).To(Equal([]string{"create b"}))
	w.setTemplate("{version: v2}")
	w.Expect(w.reconcile()).To(Equal([]string{"update b"}))
}

func TestASilentClusterHaltsUnlessItIsSkipped(t *testing.T) {
	w := inProduction(t)
	w.report(ready, "a", "b")
	w.report(silent, "edge")
	w.Expect(w.reconcile()).To(BeEmpty())
	w.expectPhase(v1alpha1.SetProgressing, "waiting for edge to answer")
	w.now = w.decide().RecheckAt
	w.reconcile()
	w.expectPhase(v1alpha1.SetHalted, "label its Secret rolloutmanager.argoproj.io/skip=true")

	w.secrets["edge"].Skip = true
	w.Expect(w.reconcile()).To(Equal([]string{"update c"}))
	w.report(ready, "c")
	w.Expect(w.reconcile()).To(BeEmpty())
	w.expectPhase(v1alpha1.SetAvailable, "skipped, such as edge")
}

func TestSuspendHolds(t *testing.T) {
	w := changing(t)
	w.edit(w.set, "suspend: true")
	w.join("new=production")
	w.Expect(w.reconcile()).To(BeEmpty())
	w.expectPhase(v1alpha1.SetProgressing, "spec.suspend holds the set in the wave staging")
}

func TestANewDefaultGoesThroughTheWaves(t *testing.T) {
	for template, c := range map[string]struct {
		field, value string
		changes      bool
	}{
		"{}":                              {"defaultImage", "example.com/rollouts:v1.10.1", true},
		"{version: v1.9.0}":               {"defaultImage", "example.com/rollouts", false},
		"{defaultImage: mirror.test/r}":   {"defaultImage", "mirror.test/r:" + settings.DefaultVersion, false},
		"{image: mirror.test/rollouts}":   {"version", settings.DefaultVersion, false},
		"{image: 'mirror.test/r:v1.9.0'}": {"image", "mirror.test/r:v1.9.0", false},
	} {
		t.Run(template, func(t *testing.T) {
			w := newWorld(t, twoWaves, "s=staging", "p=production")
			w.setTemplate(template)
			w.complete()
			w.defaultImage.Tag = "v1.10.2"
			if c.changes {
				w.Expect(w.reconcile()).To(Equal([]string{"update s"}))
			}
			w.Expect(w.reconcile()).To(BeEmpty())
			w.Expect(specOf(w.managers["all-p"])).To(HaveKeyWithValue(c.field, c.value))
		})
	}
}

func TestATemplateThatNoClusterRanHasNotCompleted(t *testing.T) {
	w := newWorld(t, twoWaves)
	w.reconcile()
	w.expectPhase(v1alpha1.SetAvailable, "matches no Secret")
	w.join("s=staging")
	w.join("p=production")
	w.Expect(w.reconcile()).To(Equal([]string{"create s"}))
}

func TestAnEditByHandIsUndoneButForWhatProtectsTheInstall(t *testing.T) {
	w := newWorld(t, twoWaves, "s=staging")
	w.complete()
	w.edit(w.managers["all-s"], "suspend: true, deletionPolicy: Orphan")
	w.Expect(w.reconcile()).To(BeEmpty())
	w.edit(w.managers["all-s"], "extraCommandArgs: [--x]")
	w.Expect(w.reconcile()).To(Equal([]string{"update s"}))
	w.Expect(specOf(w.managers["all-s"])).To(And(Not(HaveKey("extraCommandArgs")),
		HaveKeyWithValue("suspend", true), HaveKeyWithValue("deletionPolicy", "Orphan")))
	w.report(ready, "s")
	w.reconcile()
	w.expectPhase(v1alpha1.SetAvailable, "")
}

func TestARolloutManagerOfSomeoneElseIsLeftUntilItIsHandedOver(t *testing.T) {
	w := newWorld(t, "", "a=")
	const theirs = `{kind: RolloutManager, metadata: {name: %s},
		spec: {hostCluster: {secretRef: {name: a}, namespace: %s}}}`
	w.managers["all-a"] = w.parse(theirs, "all-a", "rollouts")
	w.Expect(w.reconcile()).To(BeEmpty())
	w.expectPhase(v1alpha1.SetHalted, "hand it over with the label rolloutmanager.argoproj.io/set=all")

	clear(w.managers)
	for namespace, writes := range map[string][]string{"rollouts": {"update a"}, "elsewhere": nil} {
		w.managers["old"] = w.parse(theirs, "old", namespace)
		w.managers["old"].SetLabels(map[string]string{v1alpha1.LabelSet: "all"})
		w.Expect(w.reconcile()).To(Equal(writes))
	}
}

func TestDeletionSparesWhatWasLetGo(t *testing.T) {
	w := changing(t)
	w.setTemplate("{version: v1, deletionPolicy: Orphan}")
	w.Expect(w.reconcile()).To(Equal([]string{"update s"}))
	w.secrets["a"].Skip = true
	delete(w.secrets, "b")
	delete(w.secrets, "edge")
	w.edit(w.set, "deletionPolicy: Delete")
	w.set.SetDeletionTimestamp(&metav1.Time{Time: w.now})
	w.Expect(w.reconcile()).To(Equal([]string{"delete s", "orphan c"}))
	w.Expect(w.reconcile()).To(Equal([]string{"delete c"}))
	w.expectPhase(v1alpha1.SetProgressing, "waiting for 2 RolloutManagers to go")
	delete(w.managers, "all-s")
	w.Expect(w.decide().Released).To(BeFalse())
	delete(w.managers, "all-c")
	w.Expect(w.decide().Released).To(BeTrue())

	w.Expect(w.read().Deletes()).To(BeTrue())
	w.set.SetFinalizers([]string{metav1.FinalizerOrphanDependents})
	w.Expect(w.read().Deletes()).To(BeFalse())
}

func TestABadSpecWritesNothingAndKeepsWhatCompleted(t *testing.T) {
	for message, spoil := range map[string]func(*world){
		"spec.waves[0].selector": func(w *world) {
			w.edit(w.set, "waves: [{name: a, selector: {matchExpressions: [{key: env, operator: Like}]}}]")
		},
		"spec.clusterSelector: key": func(w *world) { w.edit(w.set, "clusterSelector: {matchLabels: {'a b': c}}") },
		"the limit is 256 KiB":      func(w *world) { w.setTemplate("{version: " + strings.Repeat("v", 256<<10) + "}") },
		"the limit is 1000": func(w *world) {
			for i := range 1000 {
				w.join(fmt.Sprint("more", i))
			}
		},
	} {
		w := changing(t)
		spoil(w)
		w.Expect(w.reconcile()).To(BeEmpty())
		w.expectPhase(v1alpha1.SetHalted, message)
		w.Expect(string(w.read().Status.LastCompleted.Raw)).To(ContainSubstring(`"v1"`))
	}
}
