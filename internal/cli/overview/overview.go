// Package overview is what manager status shows: a row for each install, set, Rollout, trigger and fleet. It is pure.
// Text is made printable as it enters a row, so that it is safe in every format, also once JSON is decoded.
package overview

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

const notSeenYet = "the operator has not seen the latest change yet"

// Overview is a cluster at one moment. Its JSON is the output of -o json.
type Overview struct {
	// Namespace limits all but the fleets. It is empty for all.
	Namespace string           `json:"namespace,omitempty"`
	Installs  Section[Install] `json:"installs"`
	Sets      Section[Set]     `json:"sets"`
	Rollouts  Section[Rollout] `json:"rollouts"`
	Triggers  Section[Trigger] `json:"triggers"`
	Fleets    Section[Fleet]   `json:"fleets"`
}

// Section holds the rows of one kind. If it has a problem too, they are the last that were seen.
type Section[T Item] struct {
	Items   []*T     `json:"items"`
	Problem *Problem `json:"problem,omitempty"`
}

// Row is what the rows of every kind have.
type Row struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Phase     string `json:"phase"`
	Message   string `json:"message,omitempty"`
}

func newRow(namespace, name, phase, message string) Row {
	return Row{Namespace: clean(namespace), Name: clean(name), Phase: clean(phase), Message: clean(message)}
}

// Item is an Install, a Set, a Rollout, a Trigger or a Fleet.
type Item interface{ row() Row }

func (r Row) row() Row { return r }

// NewSection puts trouble first, and otherwise goes by namespace and name.
func NewSection[T Item](items []*T, problem *Problem) Section[T] {
	sorted := append([]*T{}, items...)
	slices.SortFunc(sorted, func(first, second *T) int {
		a, b := (*first).row(), (*second).row()
		return cmp.Or(
			cmp.Compare(fleet.Severity(classOf(a.Phase)), fleet.Severity(classOf(b.Phase))),
			strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return Section[T]{Items: sorted, Problem: problem}
}

// classOf maps the phase of any row to one that a fleet counts.
func classOf(phase string) string {
	switch phase {
	case string(v1alpha1.PhaseAvailable), phaseReady:
		return rollout.PhaseHealthy
	case string(v1alpha1.PhaseFailure), string(v1alpha1.SetHalted), phaseStuck:
		return rollout.PhaseDegraded
	case string(v1alpha1.ClusterUpdating), string(v1alpha1.ClusterSoaking):
		return rollout.PhaseProgressing
	case phaseSuspended, string(v1alpha1.ClusterWaiting), string(v1alpha1.ClusterSkipped):
		return rollout.PhasePaused
	default:
		return fleet.Classify(phase)
	}
}

// clean also bounds text, as not every field's schema does.
func clean(text string) string {
	const maxBytes = 1024
	return printable.Line(printable.Cut(text, maxBytes))
}

// Reason says why a kind could not be read.
type Reason string

// These are the values of Reason.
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

// NewProblem formats a message, and makes it printable, since it may quote the server.
func NewProblem(reason Reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: clean(fmt.Sprintf(format, args...))}
}

func (s Section[T]) wasRead() bool { return s.Problem == nil || len(s.Items) > 0 }

// NothingRead reports whether nothing at all could be read.
func (o Overview) NothingRead() bool {
	return !o.Installs.wasRead() && !o.Sets.wasRead() && !o.Rollouts.wasRead() && !o.Triggers.wasRead() &&
		!o.Fleets.wasRead()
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
	problems := []*Problem{o.Installs.Problem, o.Sets.Problem, o.Rollouts.Problem, o.Triggers.Problem, o.Fleets.Problem}
	for _, problem := range problems {
		if problem != nil && problem.Reason == reason {
			return problem
		}
	}
	return nil
}
