package overview

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Text returns the tables.
func (o Overview) Text(style Style) string {
	where := ""
	if o.Namespace != "" {
		where = " in " + o.Namespace
	}
	tables := []table{installTable(o.Installs, where), rolloutTable(o.Rollouts, where), fleetTable(o.Fleets)}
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

	var lines []string
	if style.Height == 0 {
		lines = layOut(math.MaxInt)
	} else {
		maxRows := sort.Search(style.Height, func(rows int) bool { return len(layOut(rows+1)) > style.Height })
		lines = layOut(max(maxRows, 1))
		lines = lines[:min(len(lines), style.Height)]
	}
	return strings.Join(lines, "\n") + "\n"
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
