package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// These are parameters of ANSI's Select Graphic Rendition.
const (
	bold = "1"
	red  = "31"
)

var phaseColours = map[string]string{
	rollout.PhaseHealthy:     "32", // green
	rollout.PhaseProgressing: "36", // cyan
	rollout.PhasePaused:      "33", // yellow
	rollout.PhaseDegraded:    red,
	fleet.PhaseUnknown:       "35", // magenta
}

// Style fits the text to where it goes.
type Style struct {
	Colour bool
	// Height is how many lines there is room for, or 0 for no limit. Each table gives up its last rows.
	Height int
}

func (s Style) paint(code, text string) string {
	if !s.Colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// A table does not use text/tabwriter, which counts a colour's code as width.
type table struct {
	title   string
	problem *Problem
	columns []string
	rows    [][]string
	// unlisted counts the rows that the cluster's own list left out.
	unlisted int
}

func (t table) lines(style Style, maxRows int) []string {
	lines := []string{style.paint(bold, t.title)}
	switch {
	case t.problem != nil && len(t.rows) > 0:
		lines = append(lines, style.paint(red, "may be out of date: "+t.problem.Message))
	case t.problem != nil && t.problem.Reason != NotInstalled:
		return append(lines, style.paint(red, t.problem.Message))
	case t.problem != nil:
		return append(lines, t.problem.Message)
	case len(t.rows) == 0:
		return append(lines, "none")
	}

	shown := t.rows[:min(len(t.rows), maxRows)]
	widths := make([]int, len(t.columns))
	for _, cells := range append([][]string{t.columns}, shown...) {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	lines = append(lines, align(t.columns, widths, -1, style))
	for _, cells := range shown {
		lines = append(lines, align(cells, widths, slices.Index(t.columns, "PHASE"), style))
	}
	if more := len(t.rows) - len(shown) + t.unlisted; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// align leaves the last cell, a message, as it is.
func align(cells []string, widths []int, phaseColumn int, style Style) string {
	var line strings.Builder
	last := len(cells) - 1
	for i, cell := range cells[:last] {
		cell = cmp.Or(cell, "-")
		padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell)+2)
		if i == phaseColumn {
			cell = style.paint(phaseColours[classOf(cell)], cell)
		}
		line.WriteString(cell + padding)
	}
	return strings.TrimRight(line.String()+cells[last], " ")
}
