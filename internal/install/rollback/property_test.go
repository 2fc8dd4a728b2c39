package rollback_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const seeds = 15

func upTo(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(longest/time.Second))+1) * time.Second
}

func (c *cluster) condition(conditionType string) *metav1.Condition {
	return meta.FindStatusCondition(c.manager.Status.Conditions, conditionType)
}

func (c *cluster) isObserved() bool {
	return !c.now.Before(c.apiDownUntil) && !c.now.Before(c.operatorDownUntil)
}

// mishaps happen to any template, and are no reason to undo it.
var mishaps = map[string]func(*cluster, *rand.Rand){
	"a drain": func(c *cluster, random *rand.Rand) {
		c.cordonedUntil = c.now.Add(upTo(random, 5*time.Minute))
		for _, p := range c.pods {
			p.deleting = true
		}
	},
	"a restart of the API server": func(c *cluster, random *rand.Rand) {
		c.apiDownUntil = c.now.Add(upTo(random, 4*time.Minute))
	},
	"two restarts of the API server": func(c *cluster, _ *rand.Rand) {
		c.apiDownUntil = c.now.Add(12 * time.Second)
		c.run(time.Minute, func() {})
		c.apiDownUntil = c.now.Add(12 * time.Second)
	},
	"a lost Lease": func(c *cluster, _ *rand.Rand) { c.renew("someone_else", c.now) },
	"an outage of the operator": func(c *cluster, random *rand.Rand) {
		c.operatorDownUntil = c.now.Add(upTo(random, 5*time.Minute))
	},
}

func TestAGoodChangeIsNeverUndone(t *testing.T) {
	for name, mishap := range mishaps {
		for seed := range uint64(seeds) {
			g, random, c := NewWithT(t), rand.New(rand.NewPCG(seed, 0)), newCluster()
			what := fmt.Sprintf("%s, seed %d", name, seed)
			notUndone := func() {
				if undone := c.manager.Status.Rollback; undone != nil {
					t.Fatalf("%s: undone after %s: %s", what, c.now.Sub(start), undone.Cause)
				}
			}
			if random.IntN(2) == 0 {
				c.pullTime = upTo(random, 3*time.Minute)
			}
			good := c.edit(none)
			c.run(upTo(random, c.pullTime+15*time.Second), notUndone)
			mishap(c, random)
			c.run(20*time.Minute, notUndone)
			g.Expect(c.manager.Status).To(And(HaveField("Phase", v1alpha1.PhaseAvailable),
				HaveField("LastGood.Template", good), HaveField("Probation", BeEmpty())), what)
		}
	}
}

func TestAChangeThatDoesNotServeIsUndoneForGood(t *testing.T) {
	for _, f := range []flaw{noLease, hangs, outOfMemory, exitsLater, leaks, starves, fillsDisk} {
		for seed := range uint64(seeds) {
			g, random, c := NewWithT(t), rand.New(rand.NewPCG(seed, 1)), newCluster()
			what := fmt.Sprintf("a pod that %s, seed %d", f, seed)
			for range random.IntN(3) {
				c.edit(none)
				c.run(20*time.Second+upTo(random, 6*time.Minute), func() {})
			}
			good, longestPause := c.wanted, 2*time.Minute
			bad := c.edit(f)
			check := func() {
				pause := c.now.Sub(c.lastServed)
				claimsReady := c.isObserved() && c.condition(v1alpha1.ConditionReady).Status == metav1.ConditionTrue
				if c.manager.Status.LastGood.Template == bad || pause > longestPause || (claimsReady && pause > time.Minute) {
					t.Fatalf("%s: no Rollout has been served for %s, and the status is %+v", what, pause, c.manager.Status)
				}
			}
			if random.IntN(2) == 0 {
				c.run(upTo(random, 90*time.Second), check)
				outage := upTo(random, 2*time.Minute)
				c.operatorDownUntil, longestPause = c.now.Add(outage), longestPause+outage+time.Minute
			}
			c.run(10*time.Minute, check)
			made := c.podsMade
			c.run(11*time.Minute, check)
			g.Expect(c.podsMade).To(Equal(made), "%s: it must not be tried again", what)
			g.Expect(c.deployed).To(Equal(good), what)
			g.Expect(c.condition(v1alpha1.ConditionReady).Reason).To(Equal(v1alpha1.RolloutManagerReasonChangeFailed), what)
			g.Expect(c.condition(v1alpha1.ConditionServing).Status).To(Equal(metav1.ConditionTrue), what)

			c.edit(none)
			c.run(20*time.Second, check)
			g.Expect(c.manager.Status).To(And(HaveField("Phase", v1alpha1.PhaseAvailable), HaveField("Rollback", BeNil())), what)
		}
	}
}

func TestServingStaysTrueThroughAGoodChange(t *testing.T) {
	g, c := NewWithT(t), newCluster()
	before := *c.condition(v1alpha1.ConditionServing)
	c.edit(none)
	c.run(10*time.Minute, func() {
		g.Expect(c.condition(v1alpha1.ConditionServing)).To(
			And(HaveField("Status", metav1.ConditionTrue), HaveField("LastTransitionTime", before.LastTransitionTime)))
	})
}

func TestACrashLoopWithNothingToGoBackToDoesNotFlap(t *testing.T) {
	g, c := NewWithT(t), newCluster()
	c.flaws[c.wanted] = exitsLater
	c.run(3*time.Minute, func() {})
	c.run(30*time.Minute, func() {
		g.Expect(c.condition(v1alpha1.ConditionServing).Reason).To(Equal(v1alpha1.RolloutManagerReasonCrashing))
		g.Expect(c.manager.Status.Phase).To(Equal(v1alpha1.PhaseFailure))
	})

	c.flaws[c.wanted] = none
	c.run(11*time.Minute, func() {})
	g.Expect(c.manager.Status).To(And(HaveField("Phase", v1alpha1.PhaseAvailable), HaveField("Leadership.Exits", BeNil())))
}

func TestTheSpecIsTriedAgainIfTheLastGoodTemplateNoLongerRuns(t *testing.T) {
	for _, f := range []flaw{cannotStart, outOfMemory} {
		g, c := NewWithT(t), newCluster()
		old := c.wanted
		changed := c.edit(outOfMemory)
		c.run(time.Minute, func() {})
		g.Expect(c.deployed).To(Equal(old))

		c.flaws[old], c.flaws[changed] = f, none
		c.run(5*time.Minute, func() {})
		g.Expect(c.deployed).To(Equal(changed), string(f))
		g.Expect(c.manager.Status).To(And(HaveField("Phase", v1alpha1.PhaseAvailable), HaveField("Rollback", BeNil())))
	}
}

func TestTwoChangesWithOneFlawAreBothUndone(t *testing.T) {
	g, c := NewWithT(t), newCluster()
	good := c.wanted
	c.edit(leaks)
	c.run(30*time.Second, func() {})
	c.edit(leaks)
	c.run(15*time.Minute, func() { g.Expect(c.manager.Status.LastGood.Template).To(Equal(good)) })
	g.Expect(c.deployed).To(Equal(good))
}

func TestARestartOfTheOperatorDoesNotPutOffTheReport(t *testing.T) {
	c := newCluster()
	c.flaws[c.wanted], c.pods[0].leadsSince = noLease, time.Time{}
	c.run(30*time.Second, func() {})
	c.operatorDownUntil = c.now.Add(5 * time.Second)
	c.run(15*time.Second, func() {})
	NewWithT(t).Expect(c.condition(v1alpha1.ConditionReady).Reason).To(Equal(v1alpha1.RolloutManagerReasonNoLeader))
}
