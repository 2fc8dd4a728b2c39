package rollback_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
)

var (
	start    = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	goodList = map[string]string{"metricProviderPlugins": "good"}
	newList  = map[string]string{"metricProviderPlugins": "new"}
	old      = observed.Template{Digest: "old", Image: "argo:v1", Plugins: render.PluginDigest(goodList)}
	changed  = observed.Template{Digest: "new", Image: "argo:v1", Plugins: render.PluginDigest(newList)}
	lastGood = &v1alpha1.LastGood{ReplicaSet: "set-old", Template: "old", Image: "argo:v1", Plugins: goodList}
	change   = rollback.Change{Generation: 2, Template: changed.Digest, Plugins: changed.Plugins}
)

func pod(template observed.Template, ready bool, problem *observed.Problem) *observed.Object {
	return &observed.Object{Details: observed.Details{Pod: &observed.Pod{
		Template: template, ReplicaSet: "set-" + template.Digest, Ready: ready, Problem: problem,
	}}}
}

func running(template observed.Template, pods ...*observed.Object) observed.Controller {
	return observed.Controller{Deployment: &observed.Deployment{Template: template, Observed: true, Wanted: 1}, Pods: pods}
}

var (
	oldReady   = pod(old, true, nil)
	oldDown    = pod(old, false, nil)
	newReady   = pod(changed, true, nil)
	newLoading = pod(changed, false, nil)
	newCrashed = pod(changed, false, &observed.Problem{Kind: observed.CannotStart, Message: "crashed"})
)

func TestLastGoodIsOnlyWhatWasSeenToStart(t *testing.T) {
	g := NewWithT(t)
	g.Expect(rollback.LastGood(nil, running(old, oldDown), goodList)).To(BeNil())
	g.Expect(rollback.LastGood(nil, running(old, oldReady), goodList)).To(Equal(lastGood))
	g.Expect(rollback.LastGood(lastGood, running(changed, oldReady, newLoading), newList)).To(Equal(lastGood))
	g.Expect(rollback.LastGood(lastGood, running(changed, newReady, oldReady), newList)).
		To(Equal(lastGood), "it may yet crash")
	g.Expect(rollback.LastGood(lastGood, running(changed, newReady), newList)).To(HaveField("Plugins", newList))

	foreign := running(changed, pod(observed.Template{Image: "argo:v0"}, true, nil))
	first := rollback.LastGood(nil, foreign, goodList)
	g.Expect(first).To(HaveField("Plugins", goodList))
	g.Expect(rollback.LastGood(first, foreign, newList)).To(Equal(first), "the live list is ours by now")
}

func TestNothingIsRolledBackWithoutAFailedPluginChange(t *testing.T) {
	g, failing := NewWithT(t), running(changed, oldReady, newCrashed)
	samePlugins := rollback.Change{Generation: 2, Template: changed.Digest, Plugins: old.Plugins}
	nextEdit := rollback.Change{Generation: 3, Template: "newer", Plugins: changed.Plugins}

	g.Expect(rollback.Next(nil, change, nil, failing, start)).To(BeNil(), "a first install")
	g.Expect(rollback.Next(nil, samePlugins, lastGood, failing, start)).To(BeNil(), "another kind of change")
	g.Expect(rollback.Next(nil, change, lastGood, running(changed, oldReady, newLoading), start)).
		To(BeNil(), "a slow download")
	g.Expect(rollback.Next(nil, nextEdit, lastGood, failing, start)).To(BeNil(), "the failure of an earlier spec")
}

func TestTriesBackOffUpToTenMinutes(t *testing.T) {
	g, now := NewWithT(t), start
	var state *v1alpha1.Rollback
	for _, seconds := range []int{30, 60, 120, 240, 480, 600, 600} {
		state = rollback.Next(state, change, lastGood, running(changed, oldReady, newCrashed), now)
		g.Expect(state.Cause).To(Equal("crashed"))
		now = now.Add(time.Duration(seconds) * time.Second)
		g.Expect(state.RetryAt.Time).To(BeTemporally("==", now))

		g.Expect(rollback.Next(state, change, lastGood, running(old, oldReady), now.Add(-time.Second))).
			To(Equal(state), "too early")
		g.Expect(rollback.Next(state, change, lastGood, running(old, oldDown), now)).To(Equal(state), "no old pod is ready")
		g.Expect(rollback.Next(state, change, lastGood, running(old, oldReady, newCrashed), now)).
			To(Equal(state), "the failed pod lingers")
		state = rollback.Next(state, change, lastGood, running(old, oldReady), now)
		g.Expect(state.IsInForce()).To(BeFalse())
		g.Expect(rollback.Next(state, change, lastGood, running(changed, oldReady, newLoading), now)).To(Equal(state))
	}

	g.Expect(rollback.Next(state, change, lastGood, running(changed, oldDown, newLoading), now).IsInForce()).To(BeTrue(),
		"the old pod needs its list back")
	proven := rollback.LastGood(lastGood, running(changed, newReady), newList)
	g.Expect(rollback.Next(state, change, proven, running(changed, newReady), now)).To(BeNil())
}

func TestAnEditEndsTheWait(t *testing.T) {
	state := rollback.Next(nil, change, lastGood, running(changed, oldReady, newCrashed), start)
	edited := change
	edited.Generation++
	NewWithT(t).Expect(rollback.Next(state, edited, lastGood, running(old, oldReady), start)).To(BeNil())
}
