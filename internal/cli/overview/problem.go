package overview

import (
	"cmp"
	"errors"
)

// Reason says why a kind could not be read.
type Reason string

// The reasons.
const (
	NotInstalled Reason = "NotInstalled"
	Forbidden    Reason = "Forbidden"
	Failed       Reason = "Failed"
)

// Problem is why a section is empty, or out of date.
type Problem struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// NewProblem takes a message that may quote the server.
func NewProblem(reason Reason, message string) *Problem {
	return &Problem{Reason: reason, Message: clean(message)}
}

func (s Section[T]) wasRead() bool { return s.Problem == nil || len(s.Items) > 0 }

// NothingRead reports whether nothing at all could be read.
func (o Overview) NothingRead() bool {
	return !o.Installs.wasRead() && !o.Rollouts.wasRead() && !o.Fleets.wasRead()
}

// Err returns the problem that makes the command fail, if any. Many users may read only some of the kinds,
// so a refusal counts only if it leaves nothing to show.
func (o Overview) Err() error {
	problem := o.firstProblem(Failed)
	if o.NothingRead() {
		problem = cmp.Or(problem, o.firstProblem(Forbidden))
	}
	if problem == nil {
		return nil
	}
	return errors.New(problem.Message)
}

func (o Overview) firstProblem(reason Reason) *Problem {
	for _, problem := range []*Problem{o.Installs.Problem, o.Rollouts.Problem, o.Fleets.Problem} {
		if problem != nil && problem.Reason == reason {
			return problem
		}
	}
	return nil
}
