package overview

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Text returns the tables.
func (o Overview) Text(style Style) string {
	where := ""
	if o.Namespace != "" {
		where = " in " + o.Namespace
	}
	tables := []table{installTable(o.Installs, where), setTable(o.Sets, where)}
	for _, s := range o.Sets.Items {
		if len(s.Waves) > 0 {
			tables = append(tables, waveTable(s), clusterTable(s))
		}
	}
	tables = slices.DeleteFunc(tables, func(t table) bool { return t.optional && len(t.rows) == 0 })
	tables = append(tables, rolloutTable(o.Rollouts, where), triggerTable(o.Triggers, where), fleetTable(o.Fleets))
	for _, f := range o.Fleets.Items {
		if len(f.Attention) > 0 {
			tables = append(tables, attentionTable(f))
		}
	}
	layOut := func(maxRows int) (lines []string) {
		for _, t := range tables {
			lines = append(append(lines, ""), t.lines(style, maxRows)...)
		}
		return lines[1:]
	}

	if style.Height == 0 {
		return strings.Join(layOut(math.MaxInt), "\n") + "\n"
	}
	maxRows := sort.Search(style.Height, func(rows int) bool { return len(layOut(rows+1)) > style.Height })
	lines := layOut(max(maxRows, 1))
	return strings.Join(lines[:min(len(lines), style.Height)], "\n") + "\n"
}

func installTable(section Section[Install], where string) table {
	columns := strings.Fields("NAMESPACE NAME PHASE VERSION SCOPE HOST MESSAGE")
	t := table{title: "Installs" + where, problem: section.Problem, columns: columns}
	for _, i := range section.Items {
		t.rows = append(t.rows, []string{i.Namespace, i.Name, i.Phase, i.Version, i.Scope, i.Host, i.Message})
	}
	return t
}

func rolloutTable(section Section[Rollout], where string) table {
	columns := strings.Fields("NAMESPACE NAME PHASE REVISION STEP WEIGHT PODS MESSAGE")
	t := table{title: "Rollouts" + where, problem: section.Problem, columns: columns}
	for _, r := range section.Items {
		var revision, step, weight string
		if r.Revision > 0 {
			revision = strconv.FormatInt(r.Revision, 10)
		}
		if r.Step != nil {
			step = fmt.Sprintf("%d/%d", *r.Step, r.Steps)
		}
		if r.Weight != nil {
			weight = fmt.Sprint(*r.Weight)
		}
		t.rows = append(t.rows, []string{r.Namespace, r.Name, r.Phase, revision, step, weight, r.Progress, r.Message})
	}
	return t
}

func triggerTable(section Section[Trigger], where string) table {
	columns := strings.Fields("NAMESPACE NAME PHASE ROLLOUT REVISION SUCCEEDED FAILED WAITING MESSAGE")
	t := table{title: "Triggers" + where, problem: section.Problem, columns: columns}
	for _, trigger := range section.Items {
		var name, revision string
		if run := trigger.Run; run != nil {
			name, revision = run.Rollout, fmt.Sprint(run.Revision)
		}
		t.rows = append(t.rows, []string{
			trigger.Namespace, trigger.Name, trigger.Phase, name, revision,
			fmt.Sprint(trigger.Succeeded), fmt.Sprint(trigger.Failed), fmt.Sprint(trigger.Waiting), trigger.Message,
		})
	}
	return t
}

func fleetTable(section Section[Fleet]) table {
	counted := strings.Fields("CLUSTERS STALE DEGRADED UNKNOWN PAUSED PROGRESSING HEALTHY")
	columns := slices.Concat([]string{"NAME", "PHASE"}, counted, []string{"MESSAGE"})
	t := table{title: "Fleets", problem: section.Problem, columns: columns}
	for _, f := range section.Items {
		counts := make([]string, len(counted))
		if s := f.Summary; s != nil {
			values := []int32{s.Clusters, s.StaleClusters, s.Degraded, s.Unknown, s.Paused, s.Progressing, s.Healthy}
			for i, count := range values {
				counts[i] = fmt.Sprint(count)
			}
		}
		t.rows = append(t.rows, slices.Concat([]string{f.Name, f.Phase}, counts, []string{f.Message}))
	}
	return t
}

func attentionTable(f *Fleet) table {
	columns := strings.Fields("CLUSTER KIND NAMESPACE NAME PHASE MESSAGE")
	t := table{title: "Not healthy in fleet " + f.Name, columns: columns}
	for _, w := range f.Attention {
		t.rows = append(t.rows, []string{w.Cluster, w.Kind, w.Namespace, w.Name, w.Phase, w.Message})
	}
	if f.Summary != nil {
		t.unlisted = max(int(f.Summary.Total-f.Summary.Healthy)-len(f.Attention), 0)
	}
	return t
}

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
	// optional says that the table is left out while it has no rows.
	optional bool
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
