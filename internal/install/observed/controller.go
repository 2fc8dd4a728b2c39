package observed

import (
	"slices"
	"time"
)

// Controller is what runs of one install.
type Controller struct {
	Deployment *Deployment
	// Pods are the Deployment's, sorted by name.
	Pods []*Object
	// Finished are those of its pods that will never run again.
	Finished []*Object
	// Leases are those that its pods may take, as far as they exist.
	Leases []*Object
	// SteadySince is when the watch of pods began, or last recovered from an error.
	SteadySince time.Time
	// PredecessorServing says that a controller which is being adopted under another name is still at work.
	PredecessorServing bool
	// PredecessorRunning says that a pod of such a controller has not ended, which lasts beyond its Deployment.
	PredecessorRunning bool
}

// Ready returns the pods that are ready and not on their way out.
func (c Controller) Ready() []*Object {
	return slices.DeleteFunc(slices.Clone(c.Pods), func(pod *Object) bool { return pod.Deleting || !pod.Pod.Ready })
}

// Patience is how long a pod may be refused or unscheduled before that counts: an old pod that is
// shutting down still holds its quota and its node.
const Patience = 15 * time.Second

// Trouble returns why the pods of the Deployment's present template cannot start, or nil. If that
// is too early to say, it returns the time at which to check again.
func (c Controller) Trouble(now time.Time) (*Problem, time.Time) {
	deployment := c.Deployment
	if deployment == nil || deployment.Complete() {
		return nil, time.Time{}
	}
	var problems []*Problem
	for _, pod := range c.Pods {
		if problem := pod.Pod.Problem; problem != nil && !pod.Deleting && pod.Pod.Digest == deployment.Digest {
			problems = append(problems, problem)
		}
	}
	if problem := c.rejection(now); problem != nil {
		return problem, time.Time{}
	}
	if deployment.Observed && deployment.Refusal != nil {
		problems = append(problems, deployment.Refusal)
	}

	makingRoom := slices.ContainsFunc(c.Pods, func(pod *Object) bool { return pod.Deleting })
	var recheckAt time.Time
	for _, problem := range problems {
		due := problem.Since.Add(Patience)
		if makingRoom {
			// Time for the grace period, yet the failure is still reported within a minute.
			due = problem.Since.Add(3 * Patience)
		}
		if !now.Before(due) {
			return problem, time.Time{}
		}
		if recheckAt.IsZero() || due.Before(recheckAt) {
			recheckAt = due
		}
	}
	if deployment.Observed && deployment.DeadlineExceeded {
		return cannotStart("did not become ready within the Deployment's progress deadline"), time.Time{}
	}
	return nil, recheckAt
}

// rejection returns why nodes are turning the present template's pods away, if that is still going on.
func (c Controller) rejection(now time.Time) *Problem {
	ofTemplate := func(pod *Object) bool { return pod.Pod.Digest == c.Deployment.Digest }
	if slices.ContainsFunc(c.Ready(), ofTemplate) {
		return nil
	}
	var recent []*Problem
	for _, pod := range c.Finished {
		problem := pod.Pod.Problem
		if ofTemplate(pod) && problem != nil && problem.Kind == Rejected && now.Sub(problem.Since) < Patience {
			recent = append(recent, problem)
		}
	}
	// One may be a race with another pod for the node.
	if len(recent) < 2 {
		return nil
	}
	return recent[0]
}
