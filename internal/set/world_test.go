package set_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/set"
)

// A world is a hub with one set. It keeps objects as JSON, as an API server does, so that nothing survives from one
// decision to the next but what was stored.
type world struct {
	*WithT
	now          time.Time
	defaultImage image.Reference
	set          *unstructured.Unstructured
	secrets      map[string]*set.Secret
	managers     map[string]*unstructured.Unstructured
}

const twoWaves = `waves: [{name: staging, selector: {matchLabels: {env: staging}}, soak: 10m},
  {name: production, selector: {matchLabels: {env: production}}, maxConcurrent: 2}]`

// newWorld takes the set's fields as YAML, and clusters as NAME=ENV.
func newWorld(t *testing.T, fields string, clusters ...string) *world {
	w := &world{
		WithT: NewWithT(t), now: time.Date(2027, 1, 1, 0, 0, 0, 5e8, time.UTC),
		defaultImage: image.Reference{Repository: "example.com/rollouts", Tag: "v1.10.1"},
		secrets:      map[string]*set.Secret{}, managers: map[string]*unstructured.Unstructured{},
	}
	w.set = w.parse(`{kind: RolloutManagerSet, metadata: {namespace: fleet, name: all, generation: 1},
		spec: {clusterSelector: {matchLabels: {cluster: "true"}}, targetNamespace: rollouts, %s}}`, fields)
	for _, cluster := range clusters {
		w.join(cluster)
	}
	return w
}

func (w *world) parse(format string, args ...any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	w.Expect(yaml.Unmarshal(fmt.Appendf(nil, format, args...), object)).To(Succeed())
	return object
}

func (w *world) join(cluster string) {
	name, env, _ := strings.Cut(cluster, "=")
	w.secrets[name] = &set.Secret{Name: name, Labels: map[string]string{"cluster": "true", "env": env}}
}

func specOf(object *unstructured.Unstructured) map[string]any {
	return object.Object["spec"].(map[string]any)
}

// edit replaces fields of an object's spec.
func (w *world) edit(object *unstructured.Unstructured, fields string) {
	maps.Copy(specOf(object), specOf(w.parse("{kind: Edit, spec: {%s}}", fields)))
	object.SetGeneration(object.GetGeneration() + 1)
}

func (w *world) setTemplate(spec string) { w.edit(w.set, "template: {spec: "+spec+"}") }

func (w *world) asJSON(value any) (content map[string]any) {
	encoded, err := json.Marshal(map[string]any{"kind": "Value", "value": value})
	w.Expect(err).NotTo(HaveOccurred())
	object := &unstructured.Unstructured{}
	w.Expect(object.UnmarshalJSON(encoded)).To(Succeed())
	return object.Object["value"].(map[string]any)
}

func (w *world) read() *set.Set {
	current, err := set.ReadSet(w.set)
	w.Expect(err).NotTo(HaveOccurred())
	return current
}

func (w *world) decide() set.Decision { return w.decideAfter(nil) }

func (w *world) decideAfter(refused map[string]error) set.Decision {
	in := set.Input{Set: w.read(), DefaultImage: w.defaultImage, Refused: refused, Now: w.now}
	for _, name := range slices.Sorted(maps.Keys(w.secrets)) {
		in.Secrets = append(in.Secrets, w.secrets[name])
	}
	for _, name := range slices.Sorted(maps.Keys(w.managers)) {
		in.Managers = append(in.Managers, set.ReadManager(w.managers[name]))
	}
	return set.Decide(in)
}

func (w *world) write(write set.Write) {
	manager := w.managers[write.Name]
	switch write.Verb {
	case set.Create:
		w.Expect(manager).To(BeNil())
		manager = w.parse("{kind: RolloutManager, metadata: {name: %s, generation: 1, labels: {%s: all}}}",
			write.Name, v1alpha1.LabelSet)
		manager.Object["spec"], w.managers[write.Name] = w.asJSON(write.Spec), manager
	case set.Update:
		host := specOf(manager)["hostCluster"]
		manager.Object["spec"] = w.asJSON(write.Spec)
		specOf(manager)["hostCluster"] = host
		manager.SetGeneration(manager.GetGeneration() + 1)
	case set.Orphan:
		w.edit(manager, "deletionPolicy: Orphan")
	case set.Delete:
		manager.SetDeletionTimestamp(&metav1.Time{Time: w.now})
	}
	w.Expect(write.IsDoneIn(set.ReadManager(manager))).To(BeTrue())
}

func (w *world) storeStatus() { w.set.Object["status"] = w.asJSON(w.decide().Status) }

// refuse plays a reconcile whose write to a cluster fails.
func (w *world) refuse(cluster string) {
	w.set.Object["status"] = w.asJSON(w.decideAfter(map[string]error{cluster: errors.New("denied")}).Status)
}

// reconcile returns its writes, each as its verb and cluster.
func (w *world) reconcile() (writes []string) {
	for _, write := range w.decide().Writes {
		w.write(write)
		writes = append(writes, fmt.Sprint(write.Verb, " ", write.Cluster))
	}
	w.storeStatus()
	return writes
}

// report plays the core, which has seen the present spec.
func (w *world) report(phase v1alpha1.RolloutControllerPhase, clusters ...string) {
	for _, cluster := range clusters {
		manager := w.managers["all-"+cluster]
		before := set.ReadManager(w.asOfItsStatus(manager))
		ready := metav1.Condition{
			Type: "Ready", Status: metav1.ConditionFalse, Message: "it is " + string(phase),
			LastTransitionTime: metav1.NewTime(w.now),
		}
		if phase == v1alpha1.PhaseAvailable {
			ready.Status, ready.Message = metav1.ConditionTrue, ""
		}
		wasReady := before.Phase == v1alpha1.PhaseAvailable
		if wasReady == (phase == v1alpha1.PhaseAvailable) && !before.ReadyChangedAt.IsZero() {
			ready.LastTransitionTime.Time = before.ReadyChangedAt
		}
		manager.Object["status"] = w.asJSON(v1alpha1.RolloutManagerStatus{
			ObservedGeneration: manager.GetGeneration(), Phase: phase, Conditions: []metav1.Condition{ready},
		})
	}
}

// reportMore adds fields, as YAML, to a cluster's status.
func (w *world) reportMore(cluster, fields string) {
	status := w.managers["all-"+cluster].Object["status"].(map[string]any)
	maps.Copy(status, specOf(w.parse("{kind: Edit, spec: {%s}}", fields)))
}

func (w *world) asOfItsStatus(manager *unstructured.Unstructured) *unstructured.Unstructured {
	then := manager.DeepCopy()
	generation, _, _ := unstructured.NestedInt64(manager.Object, "status", "observedGeneration")
	then.SetGeneration(generation)
	return then
}

// complete lets every cluster be ready with whatever it gets, until the set is through.
func (w *world) complete() {
	for range 4*len(w.secrets) + 4 {
		w.reconcile()
		maps.DeleteFunc(w.managers, func(_ string, m *unstructured.Unstructured) bool {
			return m.GetDeletionTimestamp() != nil
		})
		for name := range w.managers {
			w.report(v1alpha1.PhaseAvailable, strings.TrimPrefix(name, "all-"))
		}
		w.now = w.now.Add(11 * time.Minute)
	}
	w.Expect(w.reconcile()).To(BeEmpty())
	w.Expect(w.read().Status.Phase).To(Equal(v1alpha1.SetAvailable))
}

func (w *world) states() (states string) {
	for _, cluster := range w.read().Status.Clusters {
		states += fmt.Sprintf("%s:%s ", cluster.Name, cluster.State)
	}
	return strings.TrimSpace(states)
}

func (w *world) expectPhase(phase v1alpha1.SetPhase, message string) {
	w.THelper()
	status := w.read().Status
	w.Expect(status.Phase).To(Equal(phase))
	w.Expect(status.Conditions).To(ContainElement(And(
		HaveField("Type", "Ready"), HaveField("Message", ContainSubstring(message)))))
}
