package trigger

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Parts of specs.
const (
	job       = `create: {resource: {apiVersion: batch/v1, kind: Job}}`
	configMap = `create: {resource: {apiVersion: v1, kind: ConfigMap}}`
	onPause   = "dependencies: [{name: d, rollout: web, event: Paused}]\n"
	gate      = onPause + "actions: [{name: test, " + job + ", wait: {}}, " +
		"{name: go, rollout: Promote}]\nonFailure: [{name: stop, rollout: Abort}]\n"
	justNote = "actions: [{name: note, " + configMap + "}]\n"
)

func on(event string) string {
	return "dependencies: [{name: d, selector: {matchLabels: {tier: front}}, event: " + event + "}]\n"
}

// world is a namespace with one trigger, and a clock.
type world struct {
	*WithT
	t   *testing.T
	now time.Time
	// web is released at revision 1, and pauses at steps 1 and 3.
	web      *canary
	canaries []*canary
	// triggers are all the versions of the trigger.
	triggers []*v1alpha1.RolloutTrigger
	// oldest is the index of the first version since a restore.
	oldest    int
	programs  map[int64]*Program
	allowed   bool
	templates map[string]string
	objects   map[string]*unstructured.Unstructured
	pods      []corev1.Pod
	runNow    RunNow

	created   []*unstructured.Unstructured
	patches   int
	notices   []Notice
	requeueAt time.Time

	faultOf     func(call string) fault
	beforePatch func(c *canary, fields map[string]any)
	// lag says how many versions a cache is behind.
	lag func() int
}

func newWorld(t *testing.T) *world {
	w := &world{
		WithT: NewWithT(t), t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), allowed: true,
		programs: map[int64]*Program{}, templates: map[string]string{}, objects: map[string]*unstructured.Unstructured{},
		beforePatch: func(*canary, map[string]any) {},
	}
	w.heal()
	w.web = w.add("web")
	w.reconcile()
	return w
}

// start gives a world whose trigger has been reconciled once.
func start(t *testing.T, spec string) *world {
	w := newWorld(t)
	w.apply(spec)
	w.converge()
	return w
}

// started also has web at the first pause of revision 2.
func started(t *testing.T, spec string) *world {
	w := start(t, spec)
	w.deploy("v2")
	return w
}

func (w *world) heal() {
	w.faultOf, w.lag = func(string) fault { return none }, func() int { return 0 }
}

// breakCalls gives each call of that name a fault.
func (w *world) breakCalls(name string, f fault) {
	w.faultOf = func(call string) fault {
		if call == name {
			return f
		}
		return none
	}
}

func (w *world) add(name string) *canary {
	c := &canary{
		world: w, name: name, uid: types.UID(fmt.Sprint(name, w.now.Unix())), created: w.now,
		labels: map[string]any{"tier": "front"}, steps: []string{"weight", "pause", "weight", "pause"},
	}
	c.deploy("v1")
	w.canaries = append(w.canaries, c)
	return c
}

func (w *world) canary(name string) *canary {
	if at := slices.IndexFunc(w.canaries, func(c *canary) bool { return c.name == name }); at >= 0 {
		return w.canaries[at]
	}
	return nil
}

func (w *world) trigger() *v1alpha1.RolloutTrigger     { return w.triggers[len(w.triggers)-1] }
func (w *world) status() v1alpha1.RolloutTriggerStatus { return w.trigger().Status }

// apply makes the trigger, or changes its spec.
func (w *world) apply(spec string) {
	next := v1alpha1.RolloutTrigger{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "smoke", UID: "trigger",
			CreationTimestamp: metav1.NewTime(w.now)},
		Status: v1alpha1.RolloutTriggerStatus{ObservedGeneration: -1},
	}
	if len(w.triggers) > 0 {
		next.ObjectMeta, next.Status = w.trigger().ObjectMeta, w.status()
	}
	w.Expect(yaml.UnmarshalStrict([]byte(spec), &next.Spec)).To(Succeed())
	next.Generation++
	w.triggers, w.programs[next.Generation] = append(w.triggers, &next), Compile(&next.Spec)
}

// restore replaces web and the trigger with their copies from a backup, and loses all that runs have created. The
// trigger comes first, which makes web look new, if the backup has anything that shows it not to be.
func (w *world) restore(withStatus, withReplicaSets bool) {
	w.now = w.now.Add(time.Minute)
	made := w.now
	if withReplicaSets || (withStatus && len(w.status().Conditions) > 0) {
		w.now = w.now.Add(time.Second)
	}
	c := *w.web
	c.uid, c.created = types.UID(fmt.Sprint("web", w.now.Unix())), w.now
	c.versions, c.generation, c.restored = nil, 1, true
	if c.observed = 0; withStatus && w.web.observed == w.web.generation {
		c.observed = 1
	}
	if !withStatus {
		c.hash, c.stable, c.step, c.pausedAt, c.abortedAt = "", "", 0, time.Time{}, time.Time{}
		c.controllerPause, c.abort, c.promoteFull = false, false, false
	}
	if !withReplicaSets {
		c.replicaSets = nil
	}
	c.write(func() {})
	w.web, w.canaries = &c, []*canary{&c}
	clear(w.objects)

	copied := *w.trigger()
	copied.UID, copied.CreationTimestamp = types.UID(fmt.Sprint("trigger", w.now.Unix())), metav1.NewTime(made)
	copied.Generation, w.programs[1], w.runNow.IsOriginal = 1, w.programs[copied.Generation], true
	if !withStatus {
		copied.Status = v1alpha1.RolloutTriggerStatus{ObservedGeneration: -1}
	}
	w.triggers, w.oldest = append(w.triggers, &copied), len(w.triggers)
}

// restartOperator loses what the informer knew from earlier versions of the Rollouts.
func (w *world) restartOperator() {
	for _, c := range w.canaries {
		c.versions[len(c.versions)-1].Restored = ReadView(c.object(), w.now).Restored
	}
}

// advance is one reconcile.
func (w *world) advance() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err, _ = cause.(error)
			if !errors.Is(err, errCrash) {
				panic(cause)
			}
		}
	}()
	version := max(len(w.triggers)-w.lag(), w.oldest+1)
	trigger := w.triggers[version-1]
	m := Machine{
		Trigger: trigger, Program: w.programs[trigger.Generation], AccountAllowed: w.allowed, RunNow: w.runNow,
		Client: &fakeClient{world: w, version: version}, Now: func() time.Time { return w.now },
	}
	for _, c := range w.canaries {
		if view := c.versions[max(len(c.versions)-1-w.lag(), 0)]; NewSelection(&trigger.Spec).Matches(view) {
			m.Rollouts = append(m.Rollouts, view)
		}
	}
	w.requeueAt, err = m.Advance(w.t.Context())
	return err
}

// reconcile lets Argo Rollouts finish while the operator is down.
func (w *world) reconcile() {
	for _, c := range w.canaries {
		for writes := 0; c.reconcile(); writes++ {
			w.Expect(writes).To(BeNumerically("<", 100))
		}
	}
}

// converge lets both controllers take turns, so that the trigger sees every version, until neither has work.
func (w *world) converge() {
	w.t.Helper()
	for range 200 {
		versions, patches := len(w.triggers), w.patches
		w.Expect(w.advance()).To(Succeed())
		if versions == len(w.triggers) && patches == w.patches && !slices.ContainsFunc(w.canaries, (*canary).reconcile) {
			return
		}
	}
	w.t.Fatal("the trigger does not come to rest")
}

// do converges after each change.
func (w *world) do(changes ...func()) {
	w.t.Helper()
	for _, change := range changes {
		change()
		w.converge()
	}
}

func (w *world) deploy(template string) { w.do(func() { w.web.deploy(template) }) }
func (w *world) edit(spec string)       { w.do(func() { w.apply(spec) }) }
func (w *world) sleep(d time.Duration)  { w.do(func() { w.now = w.now.Add(d) }) }
func (w *world) abort()                 { w.web.setAbort(true) }
func (w *world) retry()                 { w.web.setAbort(false) }
func (w *world) passJob()               { endJob(w.latest(), "Complete") }
func (w *world) failJob()               { endJob(w.latest(), "Failed") }

func (w *world) latest() *unstructured.Unstructured { return w.created[len(w.created)-1] }

func endJob(job *unstructured.Unstructured, condition string) {
	job.Object["status"] = map[string]any{
		"conditions": []any{map[string]any{"type": condition, "status": "True", "message": "it ran"}},
	}
}

// runs gives the history, oldest first, such as "2 Failed: test Failed, stop Succeeded".
func (w *world) runs() []string {
	runs := []string{}
	for _, run := range slices.Backward(w.status().Runs) {
		var actions []string
		for _, state := range run.Actions {
			actions = append(actions, state.Name+" "+string(state.Phase))
		}
		runs = append(runs, fmt.Sprintf("%d %s: %s", run.Revision, run.Phase, strings.Join(actions, ", ")))
	}
	return runs
}

func (w *world) expectRuns(runs ...string) {
	w.t.Helper()
	w.Expect(w.runs()).To(Equal(append([]string{}, runs...)))
}

func (w *world) expectMessage(part string) {
	w.t.Helper()
	w.Expect(w.status().Runs[0].Message).To(ContainSubstring(part))
}

func (w *world) expectCondition(kind string, status metav1.ConditionStatus, reason, part string) {
	w.t.Helper()
	w.Expect(w.status().Conditions).To(ContainElement(And(HaveField("Type", kind), HaveField("Status", status),
		HaveField("Reason", reason), HaveField("Message", ContainSubstring(part)))))
}

// unseen makes changes while the operator is down, and then starts it.
func (w *world) unseen(changes ...func()) {
	w.t.Helper()
	for _, change := range changes {
		change()
		w.reconcile()
	}
	w.restartOperator()
	w.converge()
}
