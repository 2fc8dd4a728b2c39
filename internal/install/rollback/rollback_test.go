package rollback_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
)

var (
	start    = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	goodList = map[string]string{"metricProviderPlugins": "good"}
	newList  = map[string]string{"metricProviderPlugins": "new"}
	old      = observed.Template{Digest: "old", Image: "argo:v1", Plugins: render.PluginDigest(goodList)}
	changed  = observed.Template{Digest: "new", Image: "argo:v1", Plugins: render.PluginDigest(newList)}
	lastGood = rollback.History{
		{ReplicaSet: "set-old", Template: "old", Image: "argo:v1", Plugins: goodList, Scope: v1alpha1.ScopeCluster},
	}
	change = rollback.Change{Generation: 2, Template: changed.Digest, Plugins: changed.Plugins}
)

func podOf(template observed.Template, ready bool, problem *observed.Problem) *observed.Object {
	return &observed.Object{Details: observed.Details{Pod: &observed.Pod{
		Template: template, ReplicaSet: "set-" + template.Digest, Ready: ready, Problem: problem,
	}}}
}

func running(template observed.Template, pods ...*observed.Object) observed.Controller {
	return observed.Controller{Deployment: &observed.Deployment{Template: template, Observed: true, Wanted: 1}, Pods: pods}
}

var (
	oldReady   = podOf(old, true, nil)
	oldDown    = podOf(old, false, nil)
	newReady   = podOf(changed, true, nil)
	newLoading = podOf(changed, false, nil)
	newCrashed = podOf(changed, false, &observed.Problem{Kind: observed.CannotStart, Message: "crashed"})
)

// next is rollback.Next for a controller of which nothing is known but its pods.
func next(
	previous *v1alpha1.Rollback, change rollback.Change, history rollback.History, controller observed.Controller,
	now time.Time,
) *v1alpha1.Rollback {
	return rollback.Next(previous, change, history, rollback.Observation{Controller: controller, Now: now})
}

// servedBy is the observation that the first pod leads and has answered the probe.
func servedBy(controller observed.Controller, plugins map[string]string) rollback.Observation {
	verdict := serving.Verdict{Serves: true, Leader: controller.Pods[0]}
	return rollback.Observation{Controller: controller, Verdict: verdict, Plugins: plugins, Now: start}
}

func TestTheHistoryHasOnlyWhatWasSeenToServe(t *testing.T) {
	g, empty := NewWithT(t), rollback.History(nil)
	g.Expect(empty.Record(rollback.Observation{Controller: running(old, oldReady), Plugins: goodList})).To(BeEmpty())
	g.Expect(empty.Record(servedBy(running(old, oldReady), goodList))).To(Equal(lastGood))
	g.Expect(lastGood.Record(servedBy(running(changed, oldReady, newLoading), newList))).To(Equal(lastGood))
	g.Expect(lastGood.Record(servedBy(running(changed, newReady, oldReady), newList))).
		To(Equal(lastGood), "the rest may yet crash")
	g.Expect(lastGood.Record(servedBy(running(changed, newReady), newList))).To(HaveExactElements(
		And(HaveField("Plugins", newList), HaveField("ServedAt.Time", BeTemporally("==", start))), Equal(lastGood[0])))
}

func TestAControllerThatIsTakenOverCountsAsGoodWithTheListThatItLoaded(t *testing.T) {
	g, foreign := NewWithT(t), podOf(observed.Template{Image: "argo:v0"}, true, nil)
	g.Expect(rollback.Inherit(running(changed, foreign), goodList)).To(ConsistOf(HaveField("Plugins", goodList)))
	g.Expect(rollback.Inherit(running(old, oldReady), goodList)).To(Equal(lastGood))
	g.Expect(rollback.Inherit(running(old, oldReady), newList)).To(BeEmpty())
	g.Expect(rollback.Inherit(running(old, oldDown), goodList)).To(BeEmpty())
}

func TestSomeChangesHaveNoProbation(t *testing.T) {
	g, confined, long := NewWithT(t), changed, changed
	confined.Namespaced = true
	g.Expect(lastGood.Record(servedBy(running(confined, podOf(confined, true, nil)), newList))).
		To(ConsistOf(HaveField("Scope", v1alpha1.ScopeNamespace)), "the ClusterRole must go now")

	longList := map[string]string{"metricProviderPlugins": strings.Repeat("x", 128<<10)}
	long.Plugins = render.PluginDigest(longList)
	g.Expect(lastGood.Record(servedBy(running(long, podOf(long, true, nil)), longList))).
		To(ConsistOf(HaveField("Template", long.Digest)), "the status has no room for both lists")
}

func TestNarrowedRightsAreTakenBackFromAPodThatCannotStart(t *testing.T) {
	history := lastGood.WithRights(rollback.Change{Template: old.Digest, RBAC: &v1alpha1.RBACSpec{}})
	narrowed := rollback.Change{Generation: 2, Template: changed.Digest, Plugins: old.Plugins}
	narrowed.RBAC = &v1alpha1.RBACSpec{Providers: []v1alpha1.Provider{}}
	failing := running(changed, oldReady, newCrashed)
	NewWithT(t).Expect(next(nil, narrowed, history, failing, start).IsInForce()).To(BeTrue())
}

func TestNothingIsRolledBackWithoutAFailedPluginChange(t *testing.T) {
	g, failing := NewWithT(t), running(changed, oldReady, newCrashed)
	samePlugins := rollback.Change{Generation: 2, Template: changed.Digest, Plugins: old.Plugins}
	nextEdit := rollback.Change{Generation: 3, Template: "newer", Plugins: changed.Plugins}

	g.Expect(next(nil, change, nil, failing, start)).To(BeNil(), "a first install")
	g.Expect(next(nil, samePlugins, lastGood, failing, start)).To(BeNil(), "another kind of change")
	g.Expect(next(nil, change, lastGood, running(changed, oldReady, newLoading), start)).
		To(BeNil(), "a slow download")
	g.Expect(next(nil, nextEdit, lastGood, failing, start)).To(BeNil(), "the failure of an earlier spec")
}

func TestTriesBackOffUpToTenMinutes(t *testing.T) {
	g, now := NewWithT(t), start
	var state *v1alpha1.Rollback
	for _, seconds := range []int{30, 60, 120, 240, 480, 600, 600} {
		state = next(state, change, lastGood, running(changed, oldReady, newCrashed), now)
		g.Expect(state.Cause).To(Equal("crashed"))
		now = now.Add(time.Duration(seconds) * time.Second)
		g.Expect(state.RetryAt.Time).To(BeTemporally("==", now))

		g.Expect(next(state, change, lastGood, running(old, oldReady), now.Add(-time.Second))).
			To(Equal(state), "too early")
		g.Expect(next(state, change, lastGood, running(old, oldDown), now)).To(Equal(state), "no old pod is ready")
		g.Expect(next(state, change, lastGood, running(old, oldReady, newCrashed), now)).
			To(Equal(state), "the failed pod lingers")
		state = next(state, change, lastGood, running(old, oldReady), now)
		g.Expect(state.IsInForce()).To(BeFalse())
		g.Expect(next(state, change, lastGood, running(changed, oldReady, newLoading), now)).To(Equal(state))
	}

	g.Expect(next(state, change, lastGood, running(changed, oldDown, newLoading), now).IsInForce()).To(BeTrue(),
		"the old pod needs its list back")
	proven := servedBy(running(changed, newReady), newList)
	g.Expect(rollback.Next(state, change, lastGood.Record(proven), proven)).To(BeNil())
}

func TestAnEditEndsTheWait(t *testing.T) {
	state := next(nil, change, lastGood, running(changed, oldReady, newCrashed), start)
	edited := change
	edited.Generation++
	NewWithT(t).Expect(next(state, edited, lastGood, running(old, oldReady), start)).To(BeNil())
}
