package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
)

// Set is a RolloutManagerSet.
type Set struct {
	Row
	Summary *v1alpha1.SetSummary `json:"summary,omitempty"`
	// Waves are those that have clusters, in order.
	Waves []Wave `json:"waves,omitempty"`
}

// Wave is one wave of a set. Its phase is the state of the cluster that holds it up most.
type Wave struct {
	Name     string `json:"name"`
	Phase    string `json:"phase"`
	Clusters []Host `json:"clusters"`
}

// Host is a cluster of a set. Its phase is its state there.
type Host struct {
	Row
	Version string `json:"version,omitempty"`
}

// byUrgency has the states of a cluster, from the one that most needs a look.
var byUrgency = []v1alpha1.ClusterState{
	v1alpha1.ClusterFailed, v1alpha1.ClusterUnreachable, v1alpha1.ClusterUpdating, v1alpha1.ClusterWaiting,
	v1alpha1.ClusterSoaking, v1alpha1.ClusterReady, v1alpha1.ClusterSkipped,
}

func urgency(phase string) int { return slices.Index(byUrgency, v1alpha1.ClusterState(phase)) }

// ReadSet shows no waves while the status is about an earlier spec, since their states would be about another template.
func ReadSet(object *unstructured.Unstructured) *Set {
	status, err := statusOf[v1alpha1.RolloutManagerSetStatus](object)
	row := func(phase v1alpha1.SetPhase, message string) Row {
		return newRow(object.GetNamespace(), object.GetName(), string(phase), message)
	}
	switch {
	case err != nil:
		return &Set{Row: row(fleet.PhaseUnknown, err.Error())}
	case status.ObservedGeneration < object.GetGeneration():
		return &Set{Row: row(v1alpha1.SetProgressing, notSeenYet)}
	}
	ready := cmp.Or(meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady), &metav1.Condition{})
	s := &Set{Row: row(status.Phase, ready.Message), Summary: status.Summary}
	for _, cluster := range status.Clusters {
		host := Host{Row: newRow("", cluster.Name, string(cluster.State), cluster.Message), Version: clean(cluster.Version)}
		if name := clean(cluster.Wave); len(s.Waves) == 0 || s.Waves[len(s.Waves)-1].Name != name {
			s.Waves = append(s.Waves, Wave{Name: name, Phase: host.Phase})
		}
		wave := &s.Waves[len(s.Waves)-1]
		wave.Clusters = append(wave.Clusters, host)
		if urgency(host.Phase) < urgency(wave.Phase) {
			wave.Phase = host.Phase
		}
	}
	return s
}

func setTable(section Section[Set], where string) table {
	columns := strings.Fields("NAMESPACE NAME PHASE CLUSTERS UPDATED READY MESSAGE")
	t := table{title: "Sets" + where, problem: section.Problem, columns: columns}
	// Only a hub has sets.
	t.optional = section.Problem == nil || section.Problem.Reason == NotInstalled
	for _, s := range section.Items {
		counts := make([]string, 3)
		if summary := s.Summary; summary != nil {
			counts = []string{fmt.Sprint(summary.Total), fmt.Sprint(summary.Updated), fmt.Sprint(summary.Ready)}
		}
		t.rows = append(t.rows, slices.Concat([]string{s.Namespace, s.Name, s.Phase}, counts, []string{s.Message}))
	}
	return t
}

func waveTable(s *Set) table {
	columns := strings.Fields("WAVE PHASE VERSIONS CLUSTERS")
	t := table{title: "Waves of set " + s.Namespace + "/" + s.Name, columns: columns}
	for _, wave := range s.Waves {
		versions, counts := sets.New[string](), map[string]int{}
		for _, host := range wave.Clusters {
			versions.Insert(host.Version)
			counts[host.Phase]++
		}
		var states []string
		for _, phase := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return urgency(a) - urgency(b) }) {
			states = append(states, fmt.Sprintf("%d %s", counts[phase], strings.ToLower(phase)))
		}
		t.rows = append(t.rows, []string{
			wave.Name, wave.Phase, strings.Join(sets.List(versions.Delete("")), ","), strings.Join(states, ", "),
		})
	}
	return t
}

// clusterTable leaves out the clusters that only wait for their turn or are through, so that a hundred fit a screen.
func clusterTable(s *Set) table {
	columns := strings.Fields("WAVE CLUSTER PHASE VERSION MESSAGE")
	t := table{title: "Changing or stuck in set " + s.Namespace + "/" + s.Name, columns: columns, optional: true}
	for _, wave := range s.Waves {
		for _, host := range wave.Clusters {
			if urgency(host.Phase) <= urgency(string(v1alpha1.ClusterUpdating)) || host.Message != "" {
				t.rows = append(t.rows, []string{wave.Name, host.Name, host.Phase, host.Version, host.Message})
			}
		}
	}
	return t
}
