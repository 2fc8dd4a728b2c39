package status_test

import (
	"context"
	"errors"
	"os"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/set"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

func documentedScript(g *WithT, kind string) string {
	page, err := os.ReadFile("../../../docs/gitops.md")
	g.Expect(err).NotTo(HaveOccurred())
	var configMap struct{ Data map[string]string }
	g.Expect(yaml.Unmarshal(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1], &configMap)).To(Succeed())
	return configMap.Data["resource.customizations.health.argoproj.io_"+kind]
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch typed := value.(type) {
	case string:
		return lua.LString(typed)
	case int64:
		return lua.LNumber(typed)
	case bool:
		return lua.LBool(typed)
	case []any:
		for _, item := range typed {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range typed {
			table.RawSetString(key, toLua(state, item))
		}
	}
	return table
}

func TestGitOpsToolsReadTheStatusRightly(t *testing.T) {
	derived := func(outcome status.Outcome, generation int64) *v1alpha1.RolloutManager {
		outcome.Manager.Status = status.Derive(outcome)
		outcome.Manager.Generation = generation
		return outcome.Manager
	}
	unseen := outcomeOf(complete).Manager
	unseen.Status.ObservedGeneration = -1
	refused := outcomeOf(complete)
	refused.Steps, refused.Refusal = nil, status.Fail(v1alpha1.RolloutManagerReasonInvalidSpec, "bad")

	for name, c := range map[string]struct {
		manager *v1alpha1.RolloutManager
		argoCD  string
		flux    kstatus.Status
	}{
		"not seen yet": {unseen, "Progressing", kstatus.InProgressStatus},
		"starting":     {derived(outcomeOf(starting), 1), "Progressing", kstatus.InProgressStatus},
		"available":    {derived(available(), 1), "Healthy", kstatus.CurrentStatus},
		"just edited":  {derived(available(), 2), "Progressing", kstatus.InProgressStatus},
		"refused":      {derived(refused, 1), "Degraded", kstatus.FailedStatus},
	} {
		t.Run(name, func(t *testing.T) { expectHealth(NewWithT(t), "RolloutManager", c.manager, c.argoCD, c.flux) })
	}
}

// statusKeeper is all the cluster that a trigger with no Rollouts needs.
type statusKeeper struct {
	trigger.Client
	stored v1alpha1.RolloutTriggerStatus
}

func (k *statusKeeper) Store(_ context.Context, status *v1alpha1.RolloutTriggerStatus, _ []trigger.Notice) error {
	k.stored = *status.DeepCopy()
	return nil
}

func TestGitOpsToolsReadATriggerRightly(t *testing.T) {
	for name, c := range map[string]struct {
		suspend, allowed bool
		generation       int64
		argoCD           string
		flux             kstatus.Status
	}{
		"armed":       {false, true, 1, "Healthy", kstatus.CurrentStatus},
		"suspended":   {true, true, 1, "Healthy", kstatus.CurrentStatus},
		"just edited": {false, true, 2, "Progressing", kstatus.InProgressStatus},
		"not allowed": {false, false, 1, "Degraded", kstatus.FailedStatus},
	} {
		t.Run(name, func(t *testing.T) {
			g, keeper, object := NewWithT(t), &statusKeeper{}, &v1alpha1.RolloutTrigger{}
			object.Generation, object.Spec.Suspend = 1, c.suspend
			machine := trigger.Machine{Trigger: object, Program: trigger.Compile(&object.Spec), AccountAllowed: c.allowed,
				Client: keeper, Now: time.Now}
			g.Expect(machine.Advance(t.Context())).To(BeZero())
			object.Generation, object.Status = c.generation, keeper.stored
			expectHealth(g, "RolloutTrigger", object, c.argoCD, c.flux)
		})
	}
}

func TestGitOpsToolsReadASetRightly(t *testing.T) {
	for name, c := range map[string]struct {
		secrets    int
		suspend    bool
		refused    error
		generation int64
		argoCD     string
		flux       kstatus.Status
	}{
		"at rest":     {0, false, nil, 1, "Healthy", kstatus.CurrentStatus},
		"just edited": {0, false, nil, 2, "Progressing", kstatus.InProgressStatus},
		"changing":    {1, false, nil, 1, "Progressing", kstatus.InProgressStatus},
		"suspended":   {1, true, nil, 1, "Suspended", kstatus.InProgressStatus},
		"halted":      {1, false, errors.New("denied"), 1, "Degraded", kstatus.FailedStatus},
	} {
		t.Run(name, func(t *testing.T) {
			in := set.Input{
				Set: &set.Set{}, Secrets: []*set.Secret{{Name: "a"}}[:c.secrets], Refused: map[string]error{"a": c.refused},
			}
			in.Set.Generation, in.Set.Spec.Suspend = 1, c.suspend
			object := &v1alpha1.RolloutManagerSet{Status: set.Decide(in).Status}
			object.Generation = c.generation
			expectHealth(NewWithT(t), "RolloutManagerSet", object, c.argoCD, c.flux)
		})
	}
}

func expectHealth(g *WithT, kind string, typed runtime.Object, argoCD string, flux kstatus.Status) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(kstatus.Compute(&unstructured.Unstructured{Object: object})).To(HaveField("Status", flux))

	state := lua.NewState()
	defer state.Close()
	state.SetGlobal("obj", toLua(state, object))
	g.Expect(state.DoString(documentedScript(g, kind))).To(Succeed())
	g.Expect(state.GetField(state.Get(-1), "status").String()).To(Equal(argoCD))
}
