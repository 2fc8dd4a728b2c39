package reload_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// A history plays users and Argo Rollouts at random, and knows which data the newest pods were started with.
type history struct {
	*world
	random *rand.Rand
	// pods is by template. Only the stable template and the present one have any.
	pods            map[string]map[reload.Ref]string
	current, stable string
	aborted         bool
	// byReload is the last template that a reload made.
	byReload string
}

func (h *history) data() map[reload.Ref]string {
	return map[reload.Ref]string{refA: h.configs[refA].Digest, refB: h.configs[refB].Digest}
}

// control starts pods for a new template. A return to the stable one starts none.
func (h *history) control() {
	if template := fmt.Sprint(rollout.RawTemplate(h.object)); template != h.current {
		h.current, h.aborted = template, false
		if template != h.stable {
			h.pods[template] = h.data()
		}
	}
	h.report(h.current, h.stable, h.aborted)
}

func (h *history) operate() reload.Decision {
	recorded := h.subject.Record(epoch)
	d := h.reconcile()
	changed := len(d.Changed) > 0
	h.g.Expect(changed).To(Equal(d.Reload || d.Held || d.RequeueAt.After(h.now)),
		"a change has a fate, and nothing else has")
	h.g.Expect(d.Held && (!h.aborted || h.current == h.byReload)).To(BeFalse(), "held without cause")
	if d.Reload {
		h.g.Expect(h.aborted && h.current != h.byReload).To(BeFalse(), "an aborted release was revived")
		for _, ref := range d.Changed {
			h.g.Expect(recorded.Digests[ref.String()]).NotTo(Equal(h.configs[ref].Digest), "a reload of what was recorded")
		}
		before := h.current
		h.control()
		h.g.Expect(h.current).NotTo(BeElementOf(before, h.stable), "a reload must start pods")
		h.byReload = h.current
		h.g.Expect(h.reconcile().Changed).To(BeEmpty(), "a reload is doubled")
	}
	return d
}

func (h *history) step(number int) {
	switch h.random.IntN(8) {
	case 0, 1:
		h.set([]reload.Ref{refA, refB}[h.random.IntN(2)], strconv.Itoa(h.random.IntN(3)))
	case 2:
		h.setImage("image-" + strconv.Itoa(number))
		h.control()
	case 3:
		h.aborted = !h.aborted && h.current != h.stable
		h.control()
	case 4:
		if !h.aborted {
			h.stable = h.current
		}
		h.control()
	case 5:
		h.restart()
	default:
		h.wait(time.Duration(h.random.Int64N(int64(2 * debounce))))
	}
}

func TestInAnyHistoryThePodsEndUpWithTheConfig(t *testing.T) {
	var reloads, holds int
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			strategy := []v1alpha1.ReloadStrategy{v1alpha1.ReloadAnnotations, v1alpha1.ReloadEnvVars}[seed%2]
			h := &history{
				world: newWorld(t, strategy, usesBoth), random: rand.New(rand.NewPCG(seed, 0)),
				pods: map[string]map[reload.Ref]string{},
			}
			h.control()
			h.stable = h.current
			h.control()
			h.operate()
			for number := range 60 {
				h.step(number)
				current, upToDate := h.current, maps.Equal(h.pods[h.current], h.data())
				d := h.operate()
				if len(d.Changed) == 0 {
					h.g.Expect(h.pods[current]).To(Equal(h.data()), "a change is lost at step %d", number)
				}
				h.g.Expect(d.Reload && upToDate).To(BeFalse(), "a needless reload at step %d", number)
				if d.Reload {
					reloads++
				} else if d.Held {
					holds++
				}
			}
			h.aborted = false
			h.control()
			h.wait(debounce)
			h.operate()
			h.g.Expect(h.pods[h.current]).To(Equal(h.data()))
		})
	}
	NewWithT(t).Expect(min(reloads, holds)).To(BeNumerically(">", 20), "the histories are too tame")
}
