package rollout_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

const steps = "steps: [{setWeight: 20}, {pause: {}}, {setWeight: 60}, {pause: {}}]"

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func parse(g Gomega, content string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal([]byte("{"+content+"}"), &object.Object)).To(Succeed())
	return object
}

func TestThePhaseIsTheTrueOne(t *testing.T) {
	const (
		own      = "metadata: {generation: 2}, "
		referred = "metadata: {generation: 2, annotations: {rollout.argoproj.io/workload-generation: '7'}}, " +
			"spec: {workloadRef: {kind: Deployment, name: d}}, "
	)
	for content, want := range map[string]string{
		own + "status: {}": "Progressing",
		own + "status: {observedGeneration: '2', phase: Healthy}":                                              "Healthy",
		own + "status: {observedGeneration: '9', phase: Healthy}":                                              "Healthy",
		own + "status: {observedGeneration: '1', phase: Healthy}":                                              "Progressing",
		own + "status: {observedGeneration: 5d8f7, phase: Healthy}":                                            "Progressing",
		own + "status: {observedGeneration: '2', phase: Paused, controllerPause: true}":                        "Progressing",
		own + "status: {observedGeneration: '2', phase: Paused, controllerPause: true, pauseConditions: [{}]}": "Paused",
		own + "status: {observedGeneration: '2', phase: Degraded, controllerPause: true, abort: true}":         "Degraded",
		referred + "status: {observedGeneration: '2', workloadObservedGeneration: '7', phase: Healthy}":        "Healthy",
		referred + "status: {observedGeneration: '2', workloadObservedGeneration: '6', phase: Healthy}":        "Progressing",
		referred + "status: {observedGeneration: '2', phase: Degraded}":                                        "Degraded",
	} {
		g := NewWithT(t)
		g.Expect(rollout.Read(parse(g, content)).Phase).To(Equal(want), content)
	}
}

func TestRead(t *testing.T) {
	g := NewWithT(t)
	g.Expect(rollout.Read(parse(g, `
		metadata: {namespace: shop, name: web, uid: u, resourceVersion: "5", generation: 2,
		annotations: {rollout.argoproj.io/revision: "3"}},
		spec: {paused: true, restartAt: "2026-01-01T12:00:00Z", workloadRef: {kind: Deployment, name: d},
		strategy: {canary: {`+steps+`}}},
		status: {observedGeneration: "2", workloadObservedGeneration: "7", phase: Paused, message: why,
		currentPodHash: new, stableRS: old,
			currentStepIndex: 1, promoteFull: true, canary: {currentStepAnalysisRunStatus: {status: Inconclusive}},
			pauseConditions: [{startTime: "2026-01-01T11:00:00Z"}, {startTime: "2026-01-01T12:00:00Z", reason: R}, {}]}`,
	))).To(Equal(rollout.Rollout{
		Namespace: "shop", Name: "web", UID: "u", ResourceVersion: "5", Generation: 2, Revision: 3,
		Workload: &rollout.Workload{Kind: "Deployment", Name: "d"}, WorkloadGeneration: 7,
		PodHash: "new", StableHash: "old", Observed: true, Phase: "Paused", Message: "why", Step: 1, Steps: 4,
		PausedAt: &noon, PauseReason: "R", PausedByUser: true, Inconclusive: true, PromotingFull: true, RestartAt: &noon,
	}))
}

func TestAFieldOfTheWrongTypeIsAbsent(t *testing.T) {
	g := NewWithT(t)
	odd := parse(g, "spec: {paused: 1, restartAt: soon, workloadRef: [], strategy: {canary: {steps: {}}}}, "+
		"status: {abort: 'true', currentStepIndex: one, canary: 1}")
	g.Expect(rollout.Read(odd)).To(Equal(rollout.Read(parse(g, ""))))
}

func TestReleasedAndStatusIsCurrent(t *testing.T) {
	g := NewWithT(t)
	g.Expect(rollout.Rollout{}.Released()).To(BeFalse())
	g.Expect(rollout.Rollout{PodHash: "new", StableHash: "old"}.Released()).To(BeFalse())
	g.Expect(rollout.Rollout{PodHash: "new", StableHash: "new", Phase: rollout.PhaseProgressing}.Released()).To(BeTrue())

	g.Expect(rollout.Rollout{}.StatusIsCurrent()).To(BeFalse())
	g.Expect(rollout.Rollout{Observed: true, Aborted: true, AbortedAt: &noon}.StatusIsCurrent()).To(BeTrue())
	g.Expect(rollout.Rollout{Observed: true, AbortedAt: &noon}.StatusIsCurrent()).
		To(BeFalse(), "the retry is not seen yet")
}

func TestTimedPauses(t *testing.T) {
	for strategy, want := range map[string][]int32{
		"canary: {" + steps + "}": nil,
		"canary: {steps: [{pause: {duration: 1h}}, {pause: {}}, {pause: {duration: 0}}]}": {0, 2},
		"blueGreen: {autoPromotionSeconds: 30}":                                           {0},
		"blueGreen: {autoPromotionSeconds: 30, autoPromotionEnabled: false}":              nil,
	} {
		g := NewWithT(t)
		g.Expect(rollout.TimedPauses(parse(g, "spec: {strategy: {"+strategy+"}}"))).To(Equal(want), strategy)
	}
}

func TestWeight(t *testing.T) {
	for _, c := range []struct {
		canary, status string
		want           int32
	}{
		{steps, "currentStepIndex: 0", 20},
		{steps, "currentStepIndex: -1", 20},
		{steps, "currentStepIndex: 1", 20},
		{steps, "currentStepIndex: 3", 60},
		{steps, "currentStepIndex: 4", 100},
		{"", "", 100},
		{steps, "currentStepIndex: 0, abort: true", 0},
		{steps, "currentStepIndex: 2, canary: {weights: {canary: {weight: 20}}}", 20},
		{steps, "currentPodHash: a, stableRS: a, canary: {weights: {canary: {weight: 0}}}", 100},
		{"trafficRouting: {maxTrafficWeight: 1000}", "currentPodHash: a, stableRS: a", 1000},
	} {
		g := NewWithT(t)
		object := parse(g, "spec: {strategy: {canary: {"+c.canary+"}}}, status: {"+c.status+"}")
		g.Expect(rollout.ReadProgress(object, rollout.Read(object))).
			To(Equal(rollout.Progress{Weight: &c.want, Desired: 1}), c.status)
	}
	g := NewWithT(t)
	blueGreen := parse(g, "spec: {replicas: 4, strategy: {blueGreen: {}}}, "+
		"status: {updatedReplicas: 3, availableReplicas: 2}")
	g.Expect(rollout.ReadProgress(blueGreen, rollout.Read(blueGreen))).
		To(Equal(rollout.Progress{Desired: 4, Available: 2}))
}

func TestEveryPatchNamesTheVersion(t *testing.T) {
	r := rollout.Rollout{ResourceVersion: "5", Step: 1, Steps: 4, PausedAt: &noon}
	inconclusive := r
	inconclusive.Inconclusive = true
	justAfterNoon := noon.Add(time.Millisecond).In(time.FixedZone("east", 3600))
	for want, patch := range map[string]rollout.Patch{
		"status: {pauseConditions: null}":                                              r.Promote(),
		"status: {pauseConditions: null, controllerPause: false, currentStepIndex: 2}": inconclusive.Promote(),
		"status: {promoteFull: true}":                                                  r.PromoteFull(),
		"status: {abort: true, promoteFull: null}":                                     r.Abort(),
		"status: {abort: false}":                                                       r.Retry(),
		"spec: {paused: true}":                                                         r.SetPaused(true),
		"spec: {paused: false}":                                                        r.SetPaused(false),
		"spec: {restartAt: '2026-01-01T12:00:01Z'}":                                    r.Restart(justAfterNoon),
	} {
		g := NewWithT(t)
		wanted := parse(g, "metadata: {resourceVersion: '5'}, "+want)
		body, err := wanted.MarshalJSON()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(patch.Body).To(MatchJSON(body))
		onStatus := len(patch.Subresources) == 1
		g.Expect(onStatus).To(Equal(wanted.Object["status"] != nil), want)
	}
}

func TestTemplates(t *testing.T) {
	g := NewWithT(t)
	const template = "template: {spec: {initContainers: [{image: i}], containers: [{image: b}, {image: a}]}}"
	for _, content := range []string{"kind: Rollout, spec: {" + template + "}", "kind: PodTemplate, " + template} {
		g.Expect(rollout.Images(parse(g, content))).To(Equal([]string{"b", "a"}))
		g.Expect(rollout.Template(parse(g, content))).To(HaveField("Spec.Containers", HaveLen(2)))
	}
	g.Expect(rollout.Images(parse(g, "kind: Rollout"))).To(BeEmpty())
	g.Expect(rollout.Template(parse(g,
		"kind: Rollout, metadata: {name: web}, spec: {template: {spec: {volumes: 1}}}"))).Error().
		To(MatchError(ContainSubstring("Rollout web is malformed")))

	for workload, want := range map[rollout.Workload]bool{
		{Kind: "ReplicaSet", Name: "a"}: true, {Kind: "StatefulSet", Name: "a"}: false, {Kind: "Deployment"}: false,
	} {
		_, supported := workload.Resource()
		g.Expect(supported).To(Equal(want), "%v", workload)
	}
}

func TestOnlyAnAnalysisThatHasEndedAndHasAnOwnerIsRead(t *testing.T) {
	g := NewWithT(t)
	const owned = `metadata: {uid: run, labels: {step-index: "2", rollout-type: Step},
		annotations: {rollout.argoproj.io/revision: "3"},
		ownerReferences: [{kind: Other, name: o}, {kind: Rollout, name: web, uid: u}]}, `
	g.Expect(rollout.ReadAnalysis(parse(g, owned+"spec: {terminate: true}, status: {phase: Failed, message: why}"))).
		To(Equal(&rollout.Analysis{
			Origin: rollout.Origin{UID: "run", OwnerName: "web", OwnerUID: "u", Revision: 3,
				Step: new(int32(2))},
			Phase: rollout.AnalysisFailed, Message: "why", Terminated: true,
		}))
	g.Expect(rollout.ReadAnalysis(parse(g,
		"metadata: {labels: {rollout-type: Background}, ownerReferences: [{kind: Experiment}]}, status: {phase: Error}"))).
		To(And(HaveField("Background", true), HaveField("Step", BeNil())))
	g.Expect(rollout.ReadAnalysis(parse(g, owned+"status: {phase: Running}"))).To(BeNil())
	g.Expect(rollout.ReadAnalysis(parse(g, "status: {phase: Successful}"))).To(BeNil())
}
