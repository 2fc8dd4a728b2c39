package agent

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// A heartbeat may go out only when no earlier change is unwritten, and must be able to while later ones keep coming.
func TestTheBacklogKnowsWhetherEarlierChangesAreWritten(t *testing.T) {
	for seed := range uint64(200) {
		g, random := NewWithT(t), rand.New(rand.NewPCG(seed, 0))
		var b backlog
		// unwritten has the times of the changes, and started that of the write under way.
		var unwritten []time.Time
		var started, written time.Time
		for tick := range int64(40) {
			switch now := time.Unix(tick, 0); {
			case random.IntN(2) == 0:
				b.add("web", now)
				unwritten = append(unwritten, now)
			case started.IsZero():
				started = now
			default:
				b.done("web", started)
				for len(unwritten) > 0 && unwritten[0].Before(started) {
					unwritten = unwritten[1:]
				}
				started, written = time.Time{}, started
			}
			g.Expect(b.olderThan(written)).To(BeZero(), "seed %d", seed)
			if len(unwritten) > 0 {
				g.Expect(b.olderThan(unwritten[0].Add(time.Millisecond))).To(Equal(1), "seed %d", seed)
			} else {
				g.Expect(b.pending).To(BeEmpty(), "seed %d", seed)
			}
		}
	}
}
