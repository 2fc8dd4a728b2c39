package render

import (
	"fmt"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Repeats describes the names that a spec gives more than once. They are allowed, but seldom meant.
func Repeats(spec *v1alpha1.RolloutManagerSpec) []string {
	var notes []string
	note := func(path string, names []string, outcome string) {
		for _, name := range names {
			notes = append(notes, fmt.Sprintf("%s repeats %q: %s", path, name, outcome))
		}
	}
	flags := slices.DeleteFunc(parseFlags(spec.ExtraCommandArgs), func(f flag) bool {
		return slices.Contains(listFlags, f.name)
	})

	note("spec.env", repeated(spec.Env, envName), "the last counts")
	note("spec.extraCommandArgs", repeated(flags, func(f flag) string { return "--" + f.name }), "all are passed on")
	for _, list := range pluginLists(spec) {
		note(list.path.String(), repeated(list.plugins, pluginName), "the first counts")
	}
	return notes
}

func repeated[T any](items []T, name func(T) string) []string {
	counts := map[string]int{}
	var names []string
	for _, item := range items {
		if counts[name(item)]++; counts[name(item)] == 2 {
			names = append(names, name(item))
		}
	}
	return names
}

func firstOfEach[T any](items []T, name func(T) string) []T {
	seen := map[string]bool{}
	var kept []T
	for _, item := range items {
		if !seen[name(item)] {
			seen[name(item)] = true
			kept = append(kept, item)
		}
	}
	return kept
}

func lastOfEach[T any](items []T, name func(T) string) []T {
	reversed := slices.Clone(items)
	slices.Reverse(reversed)
	kept := firstOfEach(reversed, name)
	slices.Reverse(kept)
	return kept
}
