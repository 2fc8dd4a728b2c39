package fleet_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
)

// countsAs has every phase of a Rollout and of a Workflow.
var countsAs = [][2]string{
	{"Healthy", "Healthy"}, {"Progressing", "Progressing"}, {"Paused", "Paused"}, {"Degraded", "Degraded"},
	{"Succeeded", "Healthy"}, {"Pending", "Progressing"}, {"Running", "Progressing"}, {"Failed", "Degraded"},
	{"Error", "Degraded"},
	{"", "Unknown"}, {"healthy", "Unknown"},
}

func TestASummaryAgreesWithCountingByHand(t *testing.T) {
	wanted := &metav1.LabelSelector{MatchLabels: map[string]string{"wanted": "true"}}
	for seed := range uint64(60) {
		g, random := NewWithT(t), rand.New(rand.NewPCG(seed, 0))
		var clusters []fleet.Cluster
		var selected, stale int32
		var next time.Time
		counts := map[string]int32{}
		for i := range random.IntN(80) {
			isSelected, age := random.IntN(8) > 0, time.Duration(random.IntN(8))*time.Minute
			cluster := fleet.Cluster{
				Name: fmt.Sprintf("cluster-%02d", i), Labels: labels.Set{"wanted": fmt.Sprint(isSelected)},
				RenewedAt: noon.Add(-age),
			}
			isStale := age >= 2*time.Minute
			var workloads []*fleet.Workload
			for range random.IntN(5) {
				phase, matches := countsAs[random.IntN(len(countsAs))], random.IntN(4) > 0
				workloads = append(workloads, fleet.ReadWorkload(object(t,
					`{source: {labels: {app: web, wanted: "%t"}}, report: {phase: %q}}`, matches, phase[0])))
				if isStale {
					phase[1] = "Unknown"
				}
				if isSelected && matches {
					counts[phase[1]]++
					counts["all"]++
				}
			}
			cluster.Workloads = func() []*fleet.Workload { return workloads }
			clusters = append(clusters, cluster)
			if !isSelected {
				continue
			}
			selected++
			if isStale {
				stale++
			} else if deadline := noon.Add(2*time.Minute - age); next.IsZero() || deadline.Before(next) {
				next = deadline
			}
		}

		all := &v1alpha1.RolloutFleet{Spec: v1alpha1.RolloutFleetSpec{ClusterSelector: *wanted, Selector: wanted}}
		status, expires := fleet.Summarize(all, clusters, noon)
		g.Expect(status.Summary).To(Equal(&v1alpha1.FleetSummary{
			Clusters: selected, StaleClusters: stale, Total: counts["all"], Healthy: counts["Healthy"],
			Progressing: counts["Progressing"], Paused: counts["Paused"], Degraded: counts["Degraded"],
			Unknown: counts["Unknown"],
		}), "seed %d", seed)
		g.Expect(expires).To(Equal(next), "seed %d", seed)
		g.Expect(status.StaleClusters).To(HaveLen(min(int(stale), 50)), "seed %d", seed)

		var worstFirst []string
		for _, phase := range []string{"Degraded", "Unknown", "Paused", "Progressing"} {
			worstFirst = append(worstFirst, slices.Repeat([]string{phase}, int(counts[phase]))...)
		}
		g.Expect(status.Attention).To(HaveLen(min(len(worstFirst), 50)), "seed %d", seed)
		for i, workload := range status.Attention {
			g.Expect(workload.Phase).To(Equal(worstFirst[i]), "seed %d", seed)
		}

		all.Status = status
		again, _ := fleet.Summarize(all, clusters, noon.Add(time.Second))
		g.Expect(again).To(Equal(status), "seed %d: time alone must cause no write", seed)
	}
}

func TestOneLabelCannotPassForTwo(t *testing.T) {
	workload := fleet.ReadWorkload(object(t,
		`{source: {labels: {app: "web,team=red", "tier=front": "", empty: "", zone: east}}}`))
	NewWithT(t).Expect(workload.Labels()).To(Equal(labels.Set{"empty": "", "zone": "east"}))
}

func TestAnInvalidSelectorIsNamed(t *testing.T) {
	invalid := &v1alpha1.RolloutFleet{
		Spec: v1alpha1.RolloutFleetSpec{ClusterSelector: metav1.LabelSelector{MatchLabels: map[string]string{"a b": "c"}}},
	}
	status, _ := fleet.Summarize(invalid, nil, noon)
	NewWithT(t).Expect(status).To(And(HaveField("Summary", BeNil()), HaveField("Conditions", ConsistOf(
		And(HaveField("Type", "Ready"), HaveField("Status", metav1.ConditionFalse),
			HaveField("Message", HavePrefix("spec.clusterSelector: "))),
		And(HaveField("Type", "Stalled"), HaveField("Status", metav1.ConditionTrue))))))
}
