// Package serving judges whether a controller does its work. It is pure.
//
// A ready pod proves little, because Argo Rollouts starts its informers only once it leads, and waits for them for
// ever. So each new leader has to answer a probe once. From then on, the renewals of its Lease show that it is alive.
package serving

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const (
	// Grace is how long a handover may take before it is reported. A Lease that nobody frees lasts for 15 seconds, and
	// a standby asks for it up to 4.4 seconds later.
	Grace = 25 * time.Second
	// Deadline is how long a pod may take to serve once nothing is in its way.
	Deadline = time.Minute
	// Probation is how long an exit counts against a pod template.
	Probation = 5 * time.Minute

	shortestPoll = 200 * time.Millisecond
	longestPoll  = 10 * time.Second
	refusedPoll  = 30 * time.Second
)

// ProbeName is that of the AnalysisRun which a new leader has to answer.
const ProbeName = plan.AppName + "-probe"

// Probe is what a reconcile has learnt from the leader.
type Probe struct {
	State ProbeState
	// Cause says why the probe was refused.
	Cause string
}

// ProbeState is how far a probe has come.
type ProbeState int

// The states of a probe. NotAsked is also that of a request which failed for a reason that will pass.
const (
	NotAsked ProbeState = iota
	Sent
	Unanswered
	Answered
	Refused
)

// Verdict says whether the controller serves.
type Verdict struct {
	// Leadership is for the next status.
	Leadership v1alpha1.Leadership
	// Condition is Serving.
	Condition metav1.Condition
	// Leader is nil if no pod leads.
	Leader *observed.Object
	// Serves says that the leader is proven, or that it cannot be probed and so is taken at its word.
	Serves bool
	// InHandover says that no leader serves, and that it is too early to report that.
	InHandover bool
	// Overdue says that no leader has served for longer than a handover takes.
	Overdue bool
	// Failure is set once a pod template has had its chance.
	Failure *Failure
	// RecheckAt lists the times at which the verdict may change without an event.
	RecheckAt []time.Time
}

// Failure is why a pod template does not serve.
type Failure struct {
	Kind FailureKind
	// Template is its digest.
	Template string
	// Cause completes a sentence that begins with a pod.
	Cause string
}

// FailureKind says what went wrong.
type FailureKind int

const (
	// CannotStart is a pod that fails to pull its image or to run, while no other serves.
	CannotStart FailureKind = iota
	// Silent is a ready pod that does not lead, or does not reconcile.
	Silent
	// Crashes is a pod that is killed for its memory, or whose leader keeps exiting.
	Crashes
)

// Is reports whether there is a failure of this kind and template.
func (f *Failure) Is(kind FailureKind, template string) bool {
	return f != nil && f.Kind == kind && f.Template == template
}

// Judge returns the verdict. lastError comes from the log of the pod that Suspect has named, if any.
func (s State) Judge(probe Probe, lastError string) Verdict {
	leader := s.Leader()
	v := Verdict{Leader: leader, Leadership: v1alpha1.Leadership{Term: s.term(leader)}}
	v.Leadership.Proven = probe.State == Answered || (leader != nil && s.isProven(leader))
	v.Serves = v.Leadership.Proven || probe.State == Refused
	v.Leadership.Exits = s.exits(leader)
	if !v.Serves {
		v.Leadership.Wait = s.wait(leader, lastError)
	}
	if wait := v.Leadership.Wait; wait != nil && probe.State == Sent && wait.Since.Add(Grace).Before(s.Now) {
		// A probe that could only be sent late still gets its time.
		wait.Since = metav1.NewTime(s.Now.Add(-Grace)).Rfc3339Copy()
	}

	if wait := v.Leadership.Wait; wait != nil {
		v.Overdue = !s.Now.Before(wait.Since.Add(Grace))
		// An operator that did not yet have the condition left rolloutController, so its upgrade is a handover too.
		v.InHandover = !v.Overdue && len(s.Controller.Ready()) > 0 && s.Previous.RolloutController == v1alpha1.PhaseAvailable
	}
	if crash := s.crash(leader, v.Leadership.Exits); crash != nil {
		v.Failure = crash
	} else {
		v.Failure = s.timeout(v, probe)
	}
	v.Condition = s.condition(v, probe)
	v.RecheckAt = s.recheckAt(v, probe)
	return v
}

func (s State) recheckAt(v Verdict, probe Probe) []time.Time {
	var times []time.Time
	if exits := v.Leadership.Exits; exits != nil {
		times = append(times, exits.QuietSince.Add(Probation))
	}
	if probe.State == Refused {
		times = append(times, s.Now.Add(refusedPoll))
	}
	if wait := v.Leadership.Wait; wait != nil {
		times = append(times, wait.Since.Add(Grace), s.countedFrom(wait).Add(Grace), s.countedFrom(wait).Add(Deadline))
		if probe.State == Sent || probe.State == Unanswered {
			// AnalysisRuns have no watch, which every install would pay for all the time.
			times = append(times, s.Now.Add(min(max(s.Now.Sub(wait.Since.Time)/8, shortestPoll), longestPoll)))
		}
	}
	return times
}
