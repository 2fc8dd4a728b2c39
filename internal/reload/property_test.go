package reload_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// A history plays users, outages and both controllers at random.
type history struct {
	*world
	random *rand.Rand
	// byReload is the image of the template that the last reload made.
	byReload string
	// missed says that the Secret was changed while the operator was down, and that this is not dealt with yet.
	missed bool
	counts map[string]int
}

func (h *history) image() string {
	return templateOf(h.g, h.rollout).Spec.Containers[0].Image
}

func (h *history) step() {
	switch h.random.IntN(14) {
	case 0, 1, 2:
		data := strconv.Itoa(h.random.IntN(3))
		h.change([]reload.Ref{refA, refA, refB}[h.random.IntN(3)], data)
	case 3:
		h.setImage(strconv.Itoa(h.random.IntN(3)))
	case 4:
		h.aborted = !h.aborted && h.current != h.stable
	case 5, 6:
		if !h.aborted {
			h.promote()
		}
	case 7:
		h.down = !h.down
		h.restart()
	case 8:
		h.undo(h.replicaSets[h.random.IntN(len(h.replicaSets))])
	case 9:
		h.stripMark()
	case 10, 11:
		h.changeBack()
	default:
		h.wait(time.Duration(h.random.Int64N(int64(2 * debounce))))
	}
	h.control()
}

// change never takes back what the operator has missed, since nothing can know which pods started with that.
func (h *history) change(ref reload.Ref, data string) {
	h.missed = h.missed || (h.down && ref == refB)
	if h.down || (h.missed && ref == refB) {
		data = fmt.Sprint("unseen ", h.version)
	}
	h.set(ref, data)
}

// changeBack gives each config the data that the stable pods started with, where that is known.
func (h *history) changeBack() {
	for _, ref := range []reload.Ref{refA, refB} {
		for _, data := range []string{"0", "1", "2"} {
			if h.stable.started[ref] == digestOf(ref, data) {
				h.change(ref, data)
			}
		}
	}
}

func (h *history) operate() {
	stable, stablePin, current, revisions := h.stable, h.stable.pinned(refA), h.current, len(h.replicaSets)
	wasAborted, wasReloaded := h.aborted, h.image() == h.byReload
	d := h.reconcile()
	h.control()
	hasChange, hasFate := len(d.Changed) > 0, d.Reload || d.Held || d.RequeueAt.After(h.now)
	h.g.Expect(hasFate).To(Equal(hasChange), "a change has a fate, and nothing else has")
	h.missed = h.missed && hasChange
	h.g.Expect(d.Held && !wasAborted).To(BeFalse(), "held without cause")
	if stablePin != "" {
		h.g.Expect(stable.pinned(refA)).To(Equal(stablePin), "the stable pods' config has changed")
	}
	if !d.Reload {
		h.g.Expect(h.replicaSets).To(HaveLen(revisions), "a pin made a revision")
		if d.Held {
			h.counts["holds"]++
		}
		return
	}
	h.counts["reloads"]++
	h.g.Expect(wasAborted && !wasReloaded).To(BeFalse(), "an aborted release was revived")
	h.g.Expect(h.current).NotTo(BeIdenticalTo(current), "a reload must change the pods")
	for _, ref := range d.Changed {
		h.g.Expect(current.pinned(ref)).NotTo(Equal(h.configs[ref].Digest), "a needless reload")
	}
	if h.current == stable {
		h.counts["returns"]++
	}
	h.byReload = h.image()
}

// expectReleased checks that the pods have the config, apart from what an undo has brought back.
func (h *history) expectReleased() {
	for ref, content := range h.configs {
		if ref != refA || len(h.situation().Undone()) == 0 {
			h.g.Expect(h.current.started).To(HaveKeyWithValue(ref, content.Digest), "the change to %s is lost", ref)
		}
	}
}

func TestInAnyHistoryAChangeIsContainedAndReleased(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := &history{world: recordedWorld(t), random: rand.New(rand.NewPCG(seed, 0)), counts: counts}
			for range 80 {
				h.step()
				if !h.down {
					h.operate()
					h.wait(debounce / 2)
					h.operate()
				}
				if pin := h.current.pinned(refA); pin != "" && h.current.started != nil {
					h.g.Expect(h.current.started[refA]).To(Equal(pin), "a pin lies about its pods")
				}
			}
			h.down = false
			h.restart()
			h.abort(false)
			h.settle()
			h.wait(time.Hour)
			h.settle()
			h.expectReleased()
		})
	}
	NewWithT(t).Expect(counts).To(And(HaveLen(3), HaveEach(BeNumerically(">", 5))), "the histories are too tame")
}
