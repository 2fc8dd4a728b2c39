package apply

import (
	"errors"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

var reverted = decision{
	verb: update, ref: plan.Ref{Kind: plan.Deployment, Name: "a"}, current: &observed.Object{Owners: 1},
}

// fight repairs as early as allowed, and returns the wait before each repair.
func fight(r *repairs, clock *clocktesting.FakeClock, rounds int) (seconds []float64) {
	for range rounds {
		start := clock.Now()
		if backoff, ok := errors.AsType[*BackoffError](r.allow(plan.Owner{}, reverted)); ok {
			clock.SetTime(backoff.Until)
		}
		r.count(plan.Owner{}, reverted)
		seconds = append(seconds, clock.Since(start).Seconds())
	}
	return seconds
}

func newTestRepairs() (*repairs, *clocktesting.FakeClock) {
	r, clock := newRepairs(), clocktesting.NewFakeClock(time.Now())
	r.clock = clock
	return r, clock
}

func TestRepairsBackOffToOneAMinute(t *testing.T) {
	g := NewWithT(t)
	r, clock := newTestRepairs()
	g.Expect(fight(r, clock, 12)).To(Equal([]float64{0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 60}))
	g.Expect(fight(r, clock, 100)).To(HaveEach(60.0))

	clock.Step(3 * time.Minute)
	g.Expect(fight(r, clock, 6)).To(Equal([]float64{0, 0, 0, 0, 0, 1}))
}

func TestAFightHoldsUpNoOtherWrite(t *testing.T) {
	g := NewWithT(t)
	r, clock := newTestRepairs()
	fight(r, clock, 12)
	g.Expect(r.allow(plan.Owner{}, reverted)).To(HaveOccurred())

	otherDrift, otherObject, rollback := reverted, reverted, reverted
	otherDrift.current = &observed.Object{Owners: 2}
	otherObject.ref.Name = "b"
	rollback.digest = fields.Digest{1}
	for _, write := range []decision{otherDrift, otherObject, rollback} {
		g.Expect(r.allow(plan.Owner{}, write)).To(Succeed())
	}
	g.Expect(r.allow(plan.Owner{Generation: 2}, reverted)).To(Succeed())
}

func TestOurOwnCreationsAndDeletionsAreNoFight(t *testing.T) {
	g := NewWithT(t)
	creation := decision{verb: create, ref: reverted.ref}
	deletion := decision{verb: remove, ref: reverted.ref, current: reverted.current, unwanted: true}
	r, _ := newTestRepairs()
	for _, write := range slices.Repeat([]decision{creation, deletion}, 10) {
		g.Expect(r.allow(plan.Owner{}, write)).To(Succeed())
		r.count(plan.Owner{}, write)
	}

	// Here another writer brings the object back each time.
	for range freeRepairs {
		r.count(plan.Owner{}, deletion)
	}
	g.Expect(r.allow(plan.Owner{}, deletion)).To(HaveOccurred())
}
