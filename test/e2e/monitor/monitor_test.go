package monitor

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func at(second int) time.Time { return time.Unix(int64(1_000_000+second), 0) }

func lease(second int, holder string) Lease {
	return Lease{At: at(second), Name: "lock", Holder: holder, Renewed: at(second), Duration: 15 * time.Second}
}

// beats is a Rollout that is edited every second, and reconciled in each second for which serves is true.
func beats(seconds int, serves func(second int) bool) []Beat {
	all := []Beat{{At: at(0), Generation: 1, Observed: 1}}
	for second := 1; second <= seconds; second++ {
		beat := Beat{At: at(second), Generation: int64(second + 1), Observed: all[second-1].Observed}
		if serves(second) {
			beat.Observed = beat.Generation
		}
		all = append(all, beat)
	}
	return all
}

func TestOneLeader(t *testing.T) {
	fails := MatchError(ContainSubstring("two pods could lead"))
	other := lease(12, "b_1")
	other.Name = "other"
	for name, test := range map[string]struct {
		next Lease
		exit Exit
		want OmegaMatcher
	}{
		"renewed":                         {lease(12, "a_1"), Exit{}, Succeed()},
		"expired":                         {lease(25, "b_1"), Exit{}, Succeed()},
		"stolen by the test":              {lease(12, Thief), Exit{}, Succeed()},
		"another Lease":                   {other, Exit{}, Succeed()},
		"freed after the exit":            {lease(12, ""), Exit{Pod: "a", Finished: at(11)}, Succeed()},
		"taken early":                     {lease(24, "b_1"), Exit{}, fails},
		"freed with no exit":              {lease(12, ""), Exit{}, fails},
		"freed before the exit":           {lease(12, ""), Exit{Pod: "a", Finished: at(13)}, fails},
		"freed for an earlier container":  {lease(12, ""), Exit{Pod: "a", Finished: at(9)}, fails},
		"freed for another pod that went": {lease(12, ""), Exit{Pod: "b", Finished: at(11)}, fails},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(OneLeader([]Lease{lease(10, "a_1"), test.next}, []Exit{test.exit})).To(test.want)
		})
	}
}

func TestHonestReady(t *testing.T) {
	fails := MatchError(ContainSubstring("Ready was true"))
	ready := Status{At: at(0), Ready: true}
	stuck := beats(100, func(second int) bool { return second < 10 })
	for name, test := range map[string]struct {
		statuses []Status
		beats    []Beat
		want     OmegaMatcher
	}{
		"served":              {[]Status{ready}, beats(100, func(int) bool { return true }), Succeed()},
		"paused for a while":  {[]Status{ready}, beats(200, func(second int) bool { return second%50 == 0 }), Succeed()},
		"reported in time":    {[]Status{ready, {At: at(65)}}, stuck, Succeed()},
		"with no API server":  {[]Status{ready}, append(stuck[:20:20], stuck[80:]...), Succeed()},
		"never reported":      {[]Status{ready}, stuck, fails},
		"reported too late":   {[]Status{ready, {At: at(75)}}, stuck, fails},
		"ready again wrongly": {[]Status{ready, {At: at(20)}, {At: at(30), Ready: true}}, stuck, fails},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(HonestReady(test.statuses, test.beats)).To(test.want) })
	}
}

func TestRightVerdicts(t *testing.T) {
	g := NewWithT(t)
	good, bad := Change{Generation: 2, Template: "good"}, Change{Generation: 3, Template: "bad", Bad: true}
	g.Expect(RightVerdicts([]Status{{LastGood: "good"}, {Undone: 3}}, good, bad)).To(Succeed())
	g.Expect(RightVerdicts([]Status{{Undone: 2}, {}}, good)).To(MatchError(ContainSubstring("was undone")))
	g.Expect(RightVerdicts([]Status{{Undone: 2}}, bad)).To(MatchError(ContainSubstring("was not undone")))
	g.Expect(RightVerdicts([]Status{{LastGood: "bad"}, {Undone: 3}}, bad)).To(MatchError(ContainSubstring("lastGood")))
}

func TestLongestPause(t *testing.T) {
	twoPauses := beats(40, func(second int) bool { return second > 10 && (second <= 20 || second >= 26) })
	leases := []Lease{lease(19, "a_1"), lease(21, "a_1"), lease(23, ""), lease(24, "b_1"), lease(25, "b_1")}
	NewWithT(t).Expect(LongestPause(at(15), twoPauses, leases, []Exit{{At: at(5)}, {At: at(22)}})).To(Equal(
		Pause{Start: at(20), Reported: at(22), Freed: at(23), Acquired: at(24), End: at(26)}))
}
