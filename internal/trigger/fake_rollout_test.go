package trigger

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// canary is a Rollout, with a model of its controller after rollout/{canary,pause,sync}.go of Argo Rollouts v1.10.
type canary struct {
	world   *world
	name    string
	uid     types.UID
	created time.Time
	labels  map[string]any
	// versions are all that it has been, for caches that lag.
	versions []*View

	version, generation int64
	template            string
	// steps are "weight", "pause" or "analysis".
	steps     []string
	paused    bool
	restartAt time.Time

	observed, revision int64
	// replicaSets has the templates that it has had. revised is the one that the revision is about.
	replicaSets                         []string
	revised, hash, stable               string
	step                                int32
	pausedAt, abortedAt                 time.Time
	controllerPause, abort, promoteFull bool
	timedOut                            bool
	pauseReason                         string
	// restored says that the revision's annotation is the one from a backup.
	restored bool
	// stepsEdited lasts until the controller sees the edit.
	stepsEdited bool
	// verdict is that of the present step's analysis.
	verdict  string
	analyses []rollout.Analysis
}

func (c *canary) object() *unstructured.Unstructured {
	stamp := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return at.Format(time.RFC3339)
	}
	status := map[string]any{
		"observedGeneration": strconv.FormatInt(c.observed, 10), "currentPodHash": c.hash, "stableRS": c.stable,
		"currentStepIndex": int64(c.step),
		"controllerPause":  c.controllerPause, "abort": c.abort, "abortedAt": stamp(c.abortedAt),
		"promoteFull": c.promoteFull,
		"canary":      map[string]any{"currentStepAnalysisRunStatus": map[string]any{"status": c.verdict}},
	}
	if !c.pausedAt.IsZero() {
		status["pauseConditions"] = []any{map[string]any{"startTime": stamp(c.pausedAt), "reason": c.pauseReason}}
	}
	if !c.abortedAt.IsZero() || c.timedOut {
		status["phase"], status["message"] = rollout.PhaseDegraded, "it went wrong"
	}
	operation := "Update"
	if c.restored {
		operation = "Apply"
	}
	owner := map[string]any{"operation": operation, "fieldsV1": map[string]any{"f:metadata": map[string]any{
		"f:annotations": map[string]any{"f:" + rollout.AnnotationRevision: map[string]any{}},
	}}}
	return &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{
			"managedFields": []any{owner},
			"name":          c.name, "uid": string(c.uid), "resourceVersion": strconv.FormatInt(c.version, 10),
			"generation": c.generation, "labels": c.labels,
			"creationTimestamp": stamp(c.created),
			"annotations":       map[string]any{"rollout.argoproj.io/revision": strconv.FormatInt(c.revision, 10)},
		},
		"spec": map[string]any{
			"paused": c.paused, "restartAt": stamp(c.restartAt),
			"strategy": map[string]any{"canary": map[string]any{"steps": make([]any, len(c.steps))}},
			"template": map[string]any{
				"spec": map[string]any{"containers": []any{map[string]any{"image": "app:" + c.template}}},
			},
		},
		"status": status,
	}}
}

// write makes one change, which is one version.
func (c *canary) write(change func()) {
	template, paused, restartAt, revision := c.template, c.paused, c.restartAt, c.revision
	change()
	c.restored = c.restored && revision == c.revision
	if template != c.template || paused != c.paused || !restartAt.Equal(c.restartAt) {
		c.generation++
	}
	c.version++
	view := ReadView(c.object(), c.world.now)
	view.Analyses = slices.Clone(c.analyses)
	if len(c.versions) > 0 {
		InheritView(c.versions[len(c.versions)-1], view)
	}
	c.versions = append(c.versions, view)
}

func (c *canary) deploy(template string) { c.write(func() { c.template = template }) }
func (c *canary) setAbort(abort bool)    { c.write(func() { c.abort = abort }) }
func (c *canary) setPaused(paused bool)  { c.write(func() { c.paused = paused }) }
func (c *canary) promote()               { c.write(func() { c.pausedAt = time.Time{} }) }

func (c *canary) editSteps() {
	c.write(func() { c.stepsEdited, c.generation = true, c.generation+1 })
}

// analyse ends an AnalysisRun of the present step.
func (c *canary) analyse(phase string, changes ...func(*rollout.Analysis)) {
	run := rollout.Analysis{Phase: phase, Message: "measured"}
	run.UID, run.Revision, run.Step = types.UID(fmt.Sprint(c.uid, c.version)), c.revision, new(c.step)
	for _, change := range changes {
		change(&run)
	}
	c.write(func() { c.analyses = append(c.analyses, run) })
}

// reconcile makes the controller's next write, if it has one to make.
func (c *canary) reconcile() bool {
	next := c.nextWrite()
	if next == nil && c.observed == c.generation {
		return false
	}
	// Times have whole seconds, and a real release is slower than that.
	c.world.now = c.world.now.Add(time.Second)
	c.write(func() {
		c.observed = c.generation
		if next != nil {
			next()
		}
	})
	return true
}

func (c *canary) nextWrite() func() {
	last, now := int32(len(c.steps)), c.world.now
	moveTo := func(step int32) { c.step, c.pausedAt, c.controllerPause, c.verdict = step, time.Time{}, false, "" }
	reset := func(step int32) {
		moveTo(step)
		c.abort, c.abortedAt, c.promoteFull, c.timedOut = false, time.Time{}, false, false
	}
	pause := func() { c.pausedAt, c.controllerPause, c.pauseReason = now, true, "CanaryPauseStep" }
	switch {
	case len(c.replicaSets) == 0:
		return func() { c.replicaSets, c.revised, c.revision = []string{c.template}, c.template, 1 }
	case !slices.Contains(c.replicaSets, c.template):
		// A new ReplicaSet gets its revision before the status follows.
		return func() {
			c.replicaSets, c.revised, c.revision = append(c.replicaSets, c.template), c.template, c.revision+1
		}
	case c.hash != c.template, c.stepsEdited:
		return func() {
			c.hash, c.stepsEdited = c.template, false
			if c.hash == c.stable {
				reset(last)
			} else {
				reset(0)
			}
		}
	case c.revised != c.template:
		// An old one gets it afterwards.
		return func() { c.revised, c.revision = c.template, c.revision+1 }
	case c.hash == c.stable && !c.abort:
		return nil
	case c.hash == c.stable, !slices.Contains(c.replicaSets, c.stable), c.promoteFull, c.step == last && !c.abort:
		return func() { reset(last); c.stable = c.hash }
	case c.abort && c.abortedAt.IsZero():
		return func() { moveTo(0); c.abortedAt = now }
	case c.abort:
		return nil
	case !c.abortedAt.IsZero():
		return func() { c.abortedAt = time.Time{} }
	case !c.pausedAt.IsZero(), c.paused && !c.controllerPause:
		return nil
	case c.paused:
		// A promotion is forgotten while spec.paused is true.
		return func() { c.controllerPause = false }
	case c.steps[c.step] == "pause" && !c.controllerPause:
		return pause
	case c.steps[c.step] == "analysis":
		switch verdict := c.latestVerdict(); verdict {
		case "":
			return nil
		case rollout.AnalysisInconclusive:
			return func() { pause(); c.verdict, c.pauseReason = verdict, "InconclusiveAnalysisRun" }
		case rollout.AnalysisFailed, rollout.AnalysisError:
			return func() { moveTo(0); c.abort, c.abortedAt = true, now }
		}
	}
	return func() { moveTo(c.step + 1) }
}

// latestVerdict is that of an AnalysisRun which ended after the Rollout came to its step.
func (c *canary) latestVerdict() string {
	for _, view := range slices.Backward(c.versions) {
		if view.Step != c.step || view.Aborted || view.Revision != c.revision {
			break
		}
		if len(view.Analyses) < len(c.analyses) {
			return c.analyses[len(c.analyses)-1].Phase
		}
	}
	return ""
}

// patch does what the API server does with a merge patch.
func (c *canary) patch(patch rollout.Patch) error {
	var body struct{ Metadata, Spec, Status map[string]any }
	c.world.Expect(json.Unmarshal(patch.Body, &body)).To(Succeed())
	if version, ok := body.Metadata["resourceVersion"]; ok && version != strconv.FormatInt(c.version, 10) {
		return ErrConflict
	}
	fields := body.Spec
	if slices.Equal(patch.Subresources, []string{"status"}) {
		fields = body.Status
	}
	c.world.beforePatch(c, fields)
	flags := map[string]*bool{
		"paused": &c.paused, "abort": &c.abort, "promoteFull": &c.promoteFull, "controllerPause": &c.controllerPause,
	}
	c.write(func() {
		for name, value := range fields {
			switch name {
			case "pauseConditions":
				c.pausedAt = time.Time{}
			case "currentStepIndex":
				c.step = int32(value.(float64))
			case "restartAt":
				c.restartAt, _ = time.Parse(time.RFC3339, value.(string))
			default:
				*flags[name] = value == true
			}
		}
	})
	c.world.patches++
	return nil
}
