package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// A tally counts by name.
type tally map[string]int

type report struct {
	// faults are those that hit, and actions those that changed something.
	faults, actions tally
	// installs counts the times that a whole install was found to be as its spec says.
	installs int
	// changes counts the states in which two holders were looked for.
	changes int
}

func (r *report) print(out io.Writer) {
	r.faults.print(out, "faults hit")
	r.actions.print(out, "changes by users")
	fmt.Fprintf(out, "\n%5d installs matched their specs\n%5d changes were searched for two holders\n",
		r.installs, r.changes)
}

func (t tally) print(out io.Writer, title string) {
	var total int
	for _, count := range t {
		total += count
	}
	fmt.Fprintf(out, "\n%5d %s\n", total, title)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(out, "%10d %s\n", t[name], name)
	}
}

// The promises that a run checks.
const (
	converges   = "every install converges"
	losesNone   = "nothing of a user's is lost"
	oneHolder   = "there are never two holders"
	goesQuiet   = "the operator goes quiet"
	keepsAlive  = "the operator does not crash"
	mostDetails = 10
)

// violated returns nil if there are no findings.
func violated(promise string, findings []string) error {
	if len(findings) == 0 {
		return nil
	}
	more := len(findings) - mostDetails
	if more > 0 {
		findings = append(slices.Clip(findings[:mostDetails]), fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("violated: %s\n  %s", promise, strings.Join(findings, "\n  "))
}
