package helm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// maxUmbrellaDepth covers an umbrella inside another, and those that hand values on under keys of their own.
const maxUmbrellaDepth = 4

// chartKeys are the keys at the top of the chart's values.
var chartKeys = strings.Fields(`apiVersionOverrides clusterInstall containerSecurityContext controller crdAnnotations
	createClusterAggregateRoles dashboard extraObjects fullnameOverride global imagePullSecrets installCRDs keepCRDs
	kubeVersionOverride nameOverride namespaceOverride notifications podAnnotations podLabels podSecurityContext
	providerRBAC serviceAccount serviceAnnotations`)

func isChartKey(key string) bool { return slices.Contains(chartKeys, key) }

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
		func(s section) bool { return s.String() == selected },
		func(s section) bool { return isNamed(s) && hasChartKey(s.values) },
		func(s section) bool { return !isOwn && s.String() == chartName },
		func(s section) bool { return !isOwn && isNamed(s) && len(s.values) == 1 && s.values["enabled"] != nil },
		// Argo's other charts have a controller too.
		func(s section) bool { return !isOwn && !strings.HasPrefix(s.name(), "argo") && fitsChart(s) },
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

// areOfChart reports whether values in which no alias was found can be the chart's own.
func areOfChart(values tree) bool {
	hasWorkloads := func(s section) bool { return s.values["controller"] != nil || s.values["dashboard"] != nil }
	// A key with a typing mistake, or with dots, gets a note that says so.
	isMeant := func(key string) bool { return decode.Correction(strings.Split(key, ".")[0], chartKeys) != "" }
	return len(values) == 0 || values["controller"] != nil ||
		(slices.ContainsFunc(sortedKeys(values), isMeant) && !slices.ContainsFunc(sectionsOf(values, nil), hasWorkloads))
}

// fitsChart reports whether a section has values that the chart knows, and no others.
func fitsChart(s section) bool {
	isMisspelt := decode.Correction(s.name(), chartKeys) != ""
	if isMisspelt || !slices.ContainsFunc([]string{"controller", "dashboard", "clusterInstall", "providerRBAC"},
		func(key string) bool { return s.values[key] != nil }) {
		return false
	}
	trial, err := convertLayers([]layer{{values: s.values}}, Options{Name: chartName, Namespace: chartName})
	return err == nil && !slices.ContainsFunc(trial.Notes, Note.isUnknownKey)
}

// unwrapped returns what the chart sees of an umbrella's values: its own, and the global ones that it knows.
func (l layer) unwrapped(alias []string) layer {
	own, left := findKeys(l.values, alias)
	isPlain := left > 0 && !slices.ContainsFunc(sortedKeys(l.values), func(key string) bool { return !isChartKey(key) })
	if len(alias) == 0 || isPlain {
		return l
	}
	inner := layer{file: l.file, prefix: l.prefix + strings.Join(alias, ".") + ".", values: tree{}}
	if entries, ok := own.(tree); ok && left == 0 {
		mergeInto(inner.values, entries)
	}
	global, _ := l.values["global"].(tree)
	for _, key := range []string{"deploymentAnnotations", "deploymentLabels", "dnsConfig", "revisionHistoryLimit"} {
		if value, given := global[key]; given {
			mergeInto(inner.values, tree{"global": tree{key: value}})
		}
	}
	return inner
}
