package serving

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
)

// wait returns what is awaited while no leader serves. Its clock starts anew whenever that changes, and does not run
// for pods that are being scheduled or pulled, so neither a drain nor a slow registry counts against a template.
func (s State) wait(leader *observed.Object, lastError string) *v1alpha1.LeaderWait {
	next := v1alpha1.LeaderWait{Since: metav1.NewTime(s.Now).Rfc3339Copy(), LastError: lastError}
	candidate := s.candidate(leader)
	switch {
	case s.startProblem() != nil:
		next.For, next.Template = v1alpha1.AwaitedStart, s.Controller.Deployment.Digest
	case candidate != nil:
		next.For, next.Template = v1alpha1.AwaitedService, candidate.Pod.Digest
	case len(s.Controller.Ready()) > 0 || leader != nil:
		next.For = v1alpha1.AwaitedHandover
	default:
		return nil
	}
	if previous := s.Previous.Leadership.Wait; previous != nil && previous.For == next.For &&
		previous.Template == next.Template {
		next.Since, next.LastError = previous.Since, cmp.Or(previous.LastError, lastError)
	}
	return &next
}

// startProblem returns why no pod of the Deployment's template runs, if that is down to its image or its program.
func (s State) startProblem() *observed.Problem {
	problem, _ := s.Controller.Trouble(s.Now)
	if problem == nil || problem.Kind < observed.CannotPull || slices.ContainsFunc(s.Controller.Ready(), s.isWanted) {
		return nil
	}
	// After an outage of the API server, the kubelet may wait for minutes before it tries again.
	awaitsRestart := func(pod *observed.Object) bool {
		return s.isWanted(pod) && pod.Pod.Exit != nil && !pod.Pod.Exit.At.After(s.Controller.SteadySince)
	}
	if slices.ContainsFunc(s.Controller.Pods, awaitsRestart) {
		return nil
	}
	return problem
}

func (s State) isWanted(pod *observed.Object) bool {
	return pod.Pod.Digest == s.Controller.Deployment.Digest
}

// candidate returns the pod that has only itself to blame if it does not serve, or nil.
func (s State) candidate(leader *observed.Object) *observed.Object {
	if leader != nil {
		if s.hasRivalLeaders() || leader.Deleting {
			return nil
		}
		return leader
	}
	ready := s.Controller.Ready()
	mixed := slices.ContainsFunc(ready, func(pod *observed.Object) bool { return pod.Pod.Digest != ready[0].Pod.Digest })
	if len(ready) == 0 || mixed || s.stranger() != nil {
		return nil
	}
	return ready[0]
}

// countedFrom leaves out the time before the operator's own watch was steady. An API server that the operator could not
// reach was most likely out of the controller's reach too.
func (s State) countedFrom(wait *v1alpha1.LeaderWait) time.Time {
	if s.Controller.SteadySince.After(wait.Since.Time) {
		return s.Controller.SteadySince
	}
	return wait.Since.Time
}

// Suspect returns the pod whose log may say why it has not served for so long, or nil if that is not needed.
func (s State) Suspect() *observed.Object {
	leader := s.Leader()
	if leader != nil && s.Unproven() == nil {
		return nil
	}
	wait := s.wait(leader, "")
	if wait == nil || wait.For != v1alpha1.AwaitedService || wait.LastError != "" {
		return nil
	}
	// A log that has shown no error for this long is not read again with each look at the probe.
	if waited := s.Now.Sub(s.countedFrom(wait)); waited < Grace || waited > 2*Deadline {
		return nil
	}
	return s.candidate(leader)
}

// timeout returns the failure of a template whose wait has reached the deadline, or nil.
func (s State) timeout(v Verdict, probe Probe) *Failure {
	wait := v.Leadership.Wait
	switch {
	case wait == nil || s.Now.Before(s.countedFrom(wait).Add(Deadline)), wait.For == v1alpha1.AwaitedHandover:
		return nil
	case wait.For == v1alpha1.AwaitedStart:
		return &Failure{CannotStart, wait.Template, s.startProblem().Message}
	case v.Leader != nil && probe.State != Unanswered:
		// A leader that has not had the probe cannot be blamed for its silence.
		return nil
	default:
		_, cause := s.silence(v.Leader, wait)
		return &Failure{Silent, wait.Template, cause}
	}
}

// silence returns the reason and the cause for a candidate that does not serve.
func (s State) silence(leader *observed.Object, wait *v1alpha1.LeaderWait) (reason, cause string) {
	pod := s.candidate(leader)
	switch {
	case pod.Pod.Election == observed.Elsewhere:
		reason = v1alpha1.RolloutManagerReasonNoLeader
		cause = "does not reconcile, and looks for its Lease elsewhere because of POD_NAMESPACE or its instance id"
	case leader == nil:
		reason = v1alpha1.RolloutManagerReasonNoLeader
		cause = "does not take or renew the Lease " + strings.Join(leaseNames(pod), " or ")
	default:
		reason = v1alpha1.RolloutManagerReasonNotReconciling
		cause = "leads but does not reconcile"
	}
	if wait.LastError != "" {
		cause += " (its log says: " + wait.LastError + ")"
	}
	return reason, cause
}
