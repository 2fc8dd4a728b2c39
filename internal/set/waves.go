package set

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// maxClusters keeps the status within what etcd stores.
const maxClusters = 1000

type wave struct {
	name          string
	selector      labels.Selector
	soak          time.Duration
	maxConcurrent int
	members       []*member
}

// room returns how many more of the wave's clusters may begin to change.
func (w *wave) room() int {
	room := w.maxConcurrent
	for _, m := range w.members {
		if !m.needsNoChange() && (m.updated || m.isInTransit()) {
			room--
		}
	}
	return max(room, 0)
}

// assignWaves puts each selected cluster into the first wave that selects it.
func (c *change) assignWaves() ([]wave, error) {
	selected, err := metav1.LabelSelectorAsSelector(&c.Set.Spec.ClusterSelector)
	if err != nil {
		return nil, fmt.Errorf("spec.clusterSelector: %w", err)
	}
	var waves []wave
	for i, given := range append(slices.Clone(c.Set.Spec.Waves), v1alpha1.Wave{Name: v1alpha1.LastWave}) {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(given.Selector, &metav1.LabelSelector{}))
		if err != nil {
			return nil, fmt.Errorf("spec.waves[%d].selector: %w", i, err)
		}
		waves = append(waves, wave{
			name: given.Name, selector: selector, soak: ptr.Deref(given.Soak, metav1.Duration{}).Duration,
			maxConcurrent: int(ptr.Deref(given.MaxConcurrent, 1)),
		})
	}

	secrets := slices.DeleteFunc(slices.Clone(c.Secrets), func(s *Secret) bool { return !selected.Matches(s.Labels) })
	if len(secrets) > maxClusters {
		return nil, fmt.Errorf("spec.clusterSelector: selects %d Secrets, and the limit is %d; divide them among sets",
			len(secrets), maxClusters)
	}
	judge := c.newJudge()
	for _, secret := range secrets {
		in := &waves[slices.IndexFunc(waves, func(w wave) bool { return w.selector.Matches(secret.Labels) })]
		in.members = append(in.members, judge.member(secret, in))
	}
	return waves, nil
}

// members returns the clusters in the order in which they take a change.
func (c *change) members() (all []*member) {
	for _, w := range c.waves {
		all = append(all, w.members...)
	}
	return all
}

// first returns the first cluster that is in one of the states, or nil.
func (c *change) first(states ...v1alpha1.ClusterState) *member {
	for _, m := range c.members() {
		if slices.Contains(states, m.state) {
			return m
		}
	}
	return nil
}

// openWave returns the first wave with a cluster that is not through its soak, or nil.
func (c *change) openWave() *wave {
	for i, w := range c.waves {
		if slices.ContainsFunc(w.members, func(m *member) bool { return !m.isDone() }) {
			return &c.waves[i]
		}
	}
	return nil
}

func (c *change) recheckAt() (earliest time.Time) {
	for _, m := range c.members() {
		if m.until.After(c.Now) && (earliest.IsZero() || m.until.Before(earliest)) {
			earliest = m.until
		}
	}
	return earliest
}
