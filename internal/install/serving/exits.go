package serving

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
)

// tooManyExits allows for one lost Lease, after which Argo Rollouts always exits.
const tooManyExits = 2

// exits returns the count of exits that follows the stored one. Each is counted in the status that also ends its term,
// and so once.
func (s State) exits(leader *observed.Object) *v1alpha1.LeaderExits {
	exits, now := s.Previous.Leadership.Exits.DeepCopy(), metav1.NewTime(s.Now).Rfc3339Copy()
	if exits != nil && leader != nil && !s.hasStoredTerm(leader) {
		// The kubelet waits for up to five minutes before a restart, which must not pass for five minutes of health.
		exits.QuietSince = now
	}
	if exits != nil && s.isOver(exits, leader) {
		exits = nil
	}
	pod := s.exitedLeader()
	if pod == nil {
		return exits
	}
	next := &v1alpha1.LeaderExits{Template: pod.Pod.Digest, Count: 1, QuietSince: now, Cause: pod.Pod.Exit.Cause}
	if exits != nil && exits.Template == next.Template {
		next.Count += exits.Count
	}
	return next
}

// isOver reports whether a leader has stayed up since the exits, or their template has been replaced.
func (s State) isOver(exits *v1alpha1.LeaderExits, leader *observed.Object) bool {
	ofTemplate := func(pod *observed.Object) bool { return pod.Pod.Digest == exits.Template }
	if leader == nil {
		return !slices.ContainsFunc(slices.Concat(s.Controller.Pods, s.Controller.Finished), ofTemplate)
	}
	return !ofTemplate(leader) || !s.Now.Before(exits.QuietSince.Add(Probation))
}

// exitedLeader returns the stored leader's pod if its process has ended by its own fault, and otherwise nil.
func (s State) exitedLeader() *observed.Object {
	for _, object := range slices.Concat(s.Controller.Pods, s.Controller.Finished) {
		pod, term := object.Pod, s.Previous.Leadership.Term
		ended := (term == Term(object) && !pod.Running) || term == termOf(object.Name, pod.Restarts-1)
		if !ended || pod.Exit == nil || object.Deleting {
			continue
		}
		// A leader also ends when its node is shut down or under pressure, and when it cannot reach the API server.
		if pod.Exit.OOMKilled || pod.Exit.OverLimit || (!pod.Finished && pod.Exit.At.After(s.Controller.SteadySince)) {
			return object
		}
	}
	return nil
}

// crash returns the failure of a template that is killed for its memory or keeps exiting, or nil.
func (s State) crash(leader *observed.Object, exits *v1alpha1.LeaderExits) *Failure {
	for _, object := range s.Controller.Pods {
		pod := object.Pod
		if pod.Exit == nil || !pod.Exit.OOMKilled || (pod.Running && !s.Now.Before(pod.Exit.At.Add(Probation))) {
			continue
		}
		// While an older template's pod stays in place, one that is killed at its start is merely one that cannot start.
		hasOlder := slices.ContainsFunc(s.Controller.Pods, func(other *observed.Object) bool {
			return other.Pod.Digest != pod.Digest && !other.Deleting
		})
		if hasLed := object == leader || (exits != nil && exits.Template == pod.Digest); hasLed || !hasOlder {
			return &Failure{Crashes, pod.Digest, pod.Exit.Cause}
		}
	}
	if exits != nil && exits.Count >= tooManyExits {
		return &Failure{Crashes, exits.Template, "leads and then " + exits.Cause}
	}
	return nil
}
