package helm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// maxUmbrellaDepth covers an umbrella inside another, and those that hand values on under keys of their own.
const maxUmbrellaDepth = 4

// otherCharts matches the names of well-known charts that have a controller or a dashboard too.
var otherCharts = regexp.MustCompile(`argo-?(cd|workflows|events)|ingress|nginx|haproxy|kong|csi|jenkins|metallb`)

func isChartKey(key string) bool { return slices.Contains(chartKeys(), key) }

func hasChartKey(values tree) bool { return slices.ContainsFunc(sortedKeys(values), isChartKey) }

// A section is a mapping inside an umbrella chart's values.
type section struct {
	keys   []string
	values tree
}

func (s section) String() string { return strings.Join(s.keys, ".") }

func (s section) name() string { return strings.ToLower(s.keys[len(s.keys)-1]) }

// sectionsOf lists the mappings that may be the chart's values, outer ones first.
func sectionsOf(values tree, above []string) (sections []section) {
	for _, key := range sortedKeys(values) {
		entries, isMapping := values[key].(tree)
		if isChartKey(key) || (!isMapping && values[key] != nil) {
			continue
		}
		found := section{append(slices.Clone(above), key), entries}
		sections = append(sections, found)
		if len(found.keys) < maxUmbrellaDepth && !hasChartKey(entries) {
			sections = append(sections, sectionsOf(entries, found.keys)...)
		}
	}
	return sections
}

// findAlias returns the keys under which merged values have those of the chart, which are none if they are its own.
// An alias is free to choose, so it is known by its name if that speaks of rollouts, and otherwise by what it holds.
func findAlias(values tree, selected string) ([]string, error) {
	if _, isMapping := values[chartName].(tree); !isMapping && values[chartName] != nil {
		return nil, fmt.Errorf("%s: must be a mapping", chartName)
	}
	isNamed := func(s section) bool { return strings.Contains(s.name(), "rollout") }
	isOwn := values["controller"] != nil
	for _, matches := range []func(section) bool{
		func(s section) bool { return selected != "" && s.String() == selected },
		func(s section) bool { return isNamed(s) && hasChartKey(s.values) },
		func(s section) bool { return !isOwn && s.String() == chartName },
		func(s section) bool { return !isOwn && isNamed(s) && len(s.values) == 1 && s.values["enabled"] != nil },
		func(s section) bool { return !isOwn && !otherCharts.MatchString(s.name()) && fitsChart(s) },
	} {
		found := slices.DeleteFunc(sectionsOf(values, nil), func(s section) bool { return !matches(s) })
		if len(found) > 1 {
			return nil, fmt.Errorf("has the chart's values under each of %q; choose one with --select", found)
		}
		if len(found) == 1 {
			return found[0].keys, nil
		}
	}
	return nil, nil
}

// areOfChart reports whether values in which no alias was found can be the chart's own. Other charts have some of its
// keys too, such as controller, so at least half must be its own.
func areOfChart(values tree) bool {
	// A key with a typing mistake, or with dots, gets a note that says so.
	foreign := slices.DeleteFunc(sortedKeys(values), func(key string) bool {
		if key == "global" {
			return len(globalsOf(values)) > 0 || len(values) == 1
		}
		return decode.Correction(strings.Split(key, ".")[0], chartKeys()) != ""
	})
	mayHaveAlias := values["controller"] == nil && slices.ContainsFunc(sectionsOf(values, nil), hasWorkloads)
	return 2*len(foreign) <= len(values) && !mayHaveAlias
}

// fitsChart reports whether a section has values that the chart knows, and no others.
func fitsChart(s section) bool {
	isMisspelt := decode.Correction(s.name(), chartKeys()) != ""
	telling := []string{"controller", "dashboard", "notifications", "clusterInstall", "providerRBAC"}
	if isMisspelt || !slices.ContainsFunc(telling, func(key string) bool { return s.values[key] != nil }) {
		return false
	}
	trial, err := convertLayers([]layer{{values: s.values}}, Options{Name: chartName, Namespace: chartName})
	return err == nil && !slices.ContainsFunc(trial.Notes, Note.isUnknownKey)
}

// unwrapped returns what the chart sees of an umbrella's values: its own, and the global ones. A file that has a
// controller or a dashboard at its top, and lacks the alias, can only be meant for the chart itself.
func (l layer) unwrapped(alias []string) layer {
	own, left := findKeys(l.values, alias)
	if len(alias) == 0 || (left > 0 && hasWorkloads(section{values: l.values})) {
		return l
	}
	inner := layer{file: l.file, prefix: l.prefix + strings.Join(alias, ".") + ".", values: tree{}}
	if entries, ok := own.(tree); ok && left == 0 {
		mergeInto(inner.values, entries)
	}
	mergeInto(inner.values, withoutEmpty(tree{"global": globalsOf(l.values)}))
	return inner
}

func hasWorkloads(s section) bool {
	return s.values["controller"] != nil || s.values["dashboard"] != nil
}

// globalsOf returns those of the global values that the chart reads.
func globalsOf(values tree) tree {
	given, _ := values["global"].(tree)
	known := tree{}
	for key, value := range given {
		if _, left := findKeys(chartDefaults(), []string{"global", key}); left == 0 {
			known[key] = value
		}
	}
	return known
}
