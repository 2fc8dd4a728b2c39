package set_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/set"
)

// A trial takes a world through random events, and checks each write against what the test itself has seen of the
// clusters. It asks the set only whether it is halted.
type trial struct {
	*world
	random *rand.Rand
	waves  []trialWave
	// version is the template's. Each edit takes one that is new, or goes back to an earlier one.
	version int
	// readySince is when each RolloutManager's present spec was first reported ready, with no lapse since.
	readySince map[string]time.Time
	// proven has the templates that were ready on all clusters at some time, after every soak.
	proven map[string]bool
	// failedWith has the template that a stored status saw each cluster fail with, until it is ready with that.
	failedWith map[string]string
	// offered has each cluster and template for which a write was sent.
	offered  map[[2]string]bool
	deleting bool
	seen     map[string]int
}

type trialWave struct {
	env           string
	soak          time.Duration
	maxConcurrent int
}

var envs = []string{"staging", "production", "other"}

func TestNoSequenceOfEventsBreaksTheOrder(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &trial{
				world: newWorld(t, ""), random: rand.New(rand.NewPCG(seed, 0)), seen: seen,
				readySince: map[string]time.Time{}, proven: map[string]bool{}, failedWith: map[string]string{},
				offered: map[[2]string]bool{},
			}
			r.editWaves()
			r.editTemplate()
			for i := range 2 + r.random.IntN(4) {
				r.join(fmt.Sprintf("c%d=%s", i, envs[i%len(envs)]))
			}
			for range 250 {
				r.step()
				r.noteProven()
			}
			r.finish()
		})
	}
	events := []string{"later wave", "beside another", "join in a change", "crash", "halted", "retry", "delete"}
	for _, event := range events {
		NewWithT(t).Expect(seen[event]).To(BeNumerically(">", 20), "the trials seldom get to: "+event)
	}
}

func (r *trial) step() {
	cluster := fmt.Sprint("c", r.random.IntN(7))
	name := "all-" + cluster
	secret, manager := r.secrets[cluster], r.managers[name]
	switch roll := r.random.IntN(200); {
	case roll < 70:
		r.reconcileOrCrash()
	case roll < 100:
		r.now = r.now.Add(time.Duration(r.random.Int64N(int64(4 * time.Minute))))
	case roll < 102:
		r.editTemplate()
	case roll < 103:
		r.editWaves()
	case roll < 104:
		r.defaultImage.Repository += "x"
	case roll < 106:
		r.edit(r.set, fmt.Sprint("suspend: ", r.random.IntN(4) == 0))
	case roll < 109:
		r.join(cluster + "=" + envs[r.random.IntN(len(envs))])
	case roll < 110:
		delete(r.secrets, cluster)
	case roll < 112 && secret != nil:
		secret.Skip = r.random.IntN(2) == 0
	case manager == nil:
	case manager.GetDeletionTimestamp() != nil:
		delete(r.managers, name)
	case roll < 113:
		manager.SetDeletionTimestamp(&metav1.Time{Time: r.now})
		delete(r.readySince, name)
	// A cluster that has failed is the one that people edit.
	case roll < 115, roll < 160 && r.failedWith[cluster] == r.template():
		r.edit(manager, []string{"extraCommandArgs: [--by-hand]", "deletionPolicy: Orphan"}[roll%2])
		delete(r.readySince, name)
	case roll < 123:
		r.report([]v1alpha1.RolloutControllerPhase{pending, failed, silent}[roll%3], cluster)
		if roll%6 == 1 {
			r.reportMore(cluster, "rollback: {cause: it crashes}")
		}
		delete(r.readySince, name)
	default:
		// Until this happens to a cluster that has changed, its status is stale.
		r.report(ready, cluster)
		if r.readySince[name].IsZero() {
			r.readySince[name] = r.now
		}
	}
}

func (r *trial) editTemplate() {
	r.version += []int{1, 1, 2, -1}[r.random.IntN(4)]
	r.setTemplate(fmt.Sprintf("{version: v%d}", r.version))
}

func (r *trial) editWaves() {
	r.waves = []trialWave{
		{"staging", time.Duration(r.random.IntN(3)) * 3 * time.Minute, 1 + r.random.IntN(2)},
		{"production", time.Duration(r.random.IntN(2)) * time.Minute, 1 + r.random.IntN(3)},
	}
	var waves string
	for _, w := range r.waves {
		waves += fmt.Sprintf("{name: %s, selector: {matchLabels: {env: %[1]s}}, soak: %s, maxConcurrent: %d},",
			w.env, w.soak, w.maxConcurrent)
	}
	r.edit(r.set, "waves: ["+waves+"]")
	r.waves = append(r.waves, trialWave{"other", 0, 1})
}

// reconcileOrCrash may stop before any write, and before the status. Nothing is kept in memory, so that is a restart.
func (r *trial) reconcileOrCrash() {
	decision := r.decide()
	if decision.Status.Phase == v1alpha1.SetHalted {
		r.seen["halted"]++
	}
	for _, write := range append(decision.Writes, set.Write{}) {
		switch {
		case r.random.IntN(8) == 0:
			r.seen["crash"]++
			return
		case write.Verb == "":
			r.storeStatus()
			r.noteFailures()
		case r.random.IntN(20) == 0 && !r.deleting:
			r.check(write)
			r.refuse(write.Cluster)
			r.noteFailures()
			return
		default:
			r.check(write)
			r.write(write)
			delete(r.readySince, write.Name)
		}
	}
}

func templateIn(spec map[string]any) string {
	return fmt.Sprint(spec["version"], " ", spec["defaultImage"], " ", spec["extraCommandArgs"])
}

func (r *trial) template() string {
	return fmt.Sprintf("v%d %s <nil>", r.version, r.defaultImage.Repository)
}

// clusters calls do for each that the set has to look after, with the index of its wave.
func (r *trial) clusters(do func(name string, wave int, manager *unstructured.Unstructured, isUpdated bool)) {
	for _, name := range slices.Sorted(maps.Keys(r.secrets)) {
		if manager := r.managers["all-"+name]; !r.secrets[name].Skip {
			do(name, r.waveOf(name), manager, manager != nil && manager.GetDeletionTimestamp() == nil &&
				templateIn(specOf(manager)) == r.template())
		}
	}
}

func (r *trial) waveOf(cluster string) int {
	return slices.Index(envs, r.secrets[cluster].Labels["env"])
}

func (r *trial) hasSoaked(cluster string, wave int) bool {
	since := r.readySince["all-"+cluster]
	return !since.IsZero() && (r.proven[r.template()] || r.now.Sub(since) >= r.waves[wave].soak)
}

func (r *trial) noteProven() {
	count, through := 0, 0
	r.clusters(func(name string, wave int, _ *unstructured.Unstructured, isUpdated bool) {
		count++
		if isUpdated && r.hasSoaked(name, wave) {
			through++
		}
	})
	r.proven[r.template()] = r.proven[r.template()] || (count > 0 && through == count)
}

func (r *trial) noteFailures() {
	before := r.failedWith
	r.failedWith = map[string]string{}
	r.clusters(func(name string, _ int, manager *unstructured.Unstructured, isUpdated bool) {
		hasFailed := before[name] == r.template() || (isUpdated && set.ReadManager(manager).Phase == failed)
		if hasFailed && (!isUpdated || set.ReadManager(manager).Phase != ready) {
			r.failedWith[name] = r.template()
		}
	})
}

func (r *trial) check(write set.Write) {
	r.Expect(r.secrets).To(HaveKeyWithValue(write.Cluster, HaveField("Skip", false)), "only its own clusters are written")
	if r.deleting {
		r.seen["delete"]++
		return
	}
	r.Expect(write.Verb).NotTo(Equal(set.Delete), "nothing is uninstalled unless someone asks")
	r.Expect(specOf(r.set)["suspend"]).To(Or(BeNil(), BeFalse()))
	written := templateIn(r.asJSON(write.Spec))
	if write.Verb == set.Create && r.proven[written] {
		r.offered[[2]string{write.Cluster, written}] = true
		if written != r.template() {
			r.seen["join in a change"]++
		}
		return
	}

	r.Expect(written).To(Equal(r.template()))
	own, atOnce := r.waveOf(write.Cluster), 1
	// A cluster that has had its turn, and has lost the template or never got it, gets it again.
	isRetry := r.offered[[2]string{write.Cluster, written}] && r.decide().Status.Phase == v1alpha1.SetHalted
	r.offered[[2]string{write.Cluster, written}] = true
	r.clusters(func(name string, wave int, manager *unstructured.Unstructured, isUpdated bool) {
		if wave < own && !isRetry {
			r.seen["later wave"]++
			r.Expect(isUpdated && r.hasSoaked(name, wave)).To(BeTrue(), "%s goes before %s has soaked", write.Cluster, name)
		}
		if r.failedWith[name] == r.template() && (!isUpdated || set.ReadManager(manager).Phase != ready) {
			r.seen["retry"]++
			r.Expect(isRetry).To(BeTrue(), "%s goes although %s has failed", write.Cluster, name)
		}
		if manager == nil {
			return
		}
		phase := set.ReadManager(manager).Phase
		r.Expect(phase == silent || (isUpdated && phase == failed)).To(BeFalse(), "%s goes while %s is %s",
			write.Cluster, name, phase)
		if wave == own && isUpdated && r.readySince["all-"+name].IsZero() {
			r.seen["beside another"]++
			atOnce++
		}
	})
	r.Expect(atOnce).To(BeNumerically("<=", r.waves[own].maxConcurrent))
}

// finish shows that no history leaves a set stuck once its clusters are well, and then deletes it.
func (r *trial) finish() {
	r.edit(r.set, "suspend: false")
	r.complete()
	r.clusters(func(name string, _ int, _ *unstructured.Unstructured, isUpdated bool) {
		r.Expect(isUpdated).To(BeTrue(), name)
	})
	stored := r.read().Status
	r.now = r.now.Add(time.Hour)
	r.Expect(r.decide().Status).To(BeComparableTo(stored), "a set at rest writes nothing")

	policy := []string{"Delete", "Orphan", "null"}[r.random.IntN(3)]
	r.edit(r.set, "deletionPolicy: "+policy)
	r.set.SetDeletionTimestamp(&metav1.Time{Time: r.now})
	r.deleting = policy == "Delete"
	r.reconcileOrCrash()
}
