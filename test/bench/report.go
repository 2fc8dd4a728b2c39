package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A unit is the format of a figure and of its target.
type unit struct {
	symbol   string
	decimals int
}

var (
	mebibytes     = unit{"MiB", 1}
	fineMebibytes = unit{"MiB", 2}
	milliseconds  = unit{"ms", 1}
	seconds       = unit{"s", 1}
	ratio         = unit{"times", 2}
	count         = unit{}
	meanCount     = unit{decimals: 1}
)

func (u unit) value(value float64) string {
	return strings.TrimSpace(fmt.Sprintf("%.*f %s", u.decimals, value, u.symbol))
}

func (u unit) bound(bound *float64) string {
	if bound == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("%g %s", *bound, u.symbol))
}

type figure struct {
	name   string
	value  float64
	unit   unit
	target target
}

func (f figure) exceeds(bound *float64) bool { return bound != nil && f.value > *bound }

func (f figure) outcome() string {
	switch {
	case f.exceeds(f.target.must):
		return "MISSED"
	case f.exceeds(f.target.aim):
		return "ok, short of the aim"
	case f.target.must != nil:
		return "ok"
	default:
		return ""
	}
}

type report struct {
	environment string
	figures     []figure
}

func (r *report) add(name string, value float64, u unit, goal target) {
	r.figures = append(r.figures, figure{name, value, u, goal})
}

// addTimes adds the median and the longest of times, which must not be empty.
func (r *report) addTimes(name string, times []time.Duration, median, longest target) {
	sorted := slices.Sorted(slices.Values(times))
	r.add(fmt.Sprintf("%s, median of %d", name, len(sorted)), inMilliseconds(sorted[len(sorted)/2]), milliseconds, median)
	r.add(name+", slowest", inMilliseconds(sorted[len(sorted)-1]), milliseconds, longest)
}

func inMilliseconds(duration time.Duration) float64 { return duration.Seconds() * 1000 }

func (r *report) print(out io.Writer) error {
	if len(r.figures) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nEnvironment: %s\n\nFIGURE\tMEASURED\tMUST REACH\tAIM\tRESULT\n", r.environment)
	for _, f := range r.figures {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			f.name, f.unit.value(f.value), f.unit.bound(f.target.must), f.unit.bound(f.target.aim), f.outcome())
	}
	return table.Flush()
}

// verdict returns an error that names the figures which missed their target, if any did.
func (r *report) verdict() error {
	var missed []string
	for _, f := range r.figures {
		if f.exceeds(f.target.must) {
			missed = append(missed, f.name)
		}
	}
	if len(missed) == 0 {
		return nil
	}
	return fmt.Errorf("missed targets: %s", strings.Join(missed, "; "))
}
