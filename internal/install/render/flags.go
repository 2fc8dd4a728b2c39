package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// flag is one of the controller's flags, as found among its arguments.
type flag struct {
	name, value string
	index       int
}

const selfServiceFlag = "self-service-notification-enabled"

// booleanFlags are the controller's flags that take no separate value.
var booleanFlags = []string{
	"alb-verify-weight", "aws-verify-target-group", "disable-compression", "help", "insecure-skip-tls-verify",
	"leader-elect", "namespaced", selfServiceFlag, "version",
}

// listFlags are the controller's flags that collect their repeats.
var listFlags = []string{"alb-ingress-classes", "as-group", "controllers", "nginx-ingress-classes"}

// parseFlags reads arguments as pflag, the controller's parser, does. pflag itself must be told of every flag,
// which differ between releases, and does not give the index that an error needs.
func parseFlags(args []string) []flag {
	var flags []flag
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		found := flag{index: i}
		var hasValue bool
		if long, ok := strings.CutPrefix(args[i], "--"); ok {
			found.name, found.value, hasValue = strings.Cut(long, "=")
		} else if rest, ok := strings.CutPrefix(args[i], "-n"); ok {
			// An equals sign with nothing after it is itself the value.
			found.name, found.value, hasValue = "namespace", cmp.Or(strings.TrimPrefix(rest, "="), rest), rest != ""
		} else {
			continue
		}
		switch {
		case hasValue:
		case slices.Contains(booleanFlags, found.name):
			found.value = "true"
		case i+1 < len(args):
			i++
			found.value = args[i]
		}
		flags = append(flags, found)
	}
	return flags
}

// lastFlag returns the occurrence of a flag that counts, or the zero flag if there is none.
func lastFlag(args []string, name string) flag {
	for _, f := range slices.Backward(parseFlags(args)) {
		if f.name == name {
			return f
		}
	}
	return flag{}
}

// is reports whether a boolean flag has the given value.
func (f flag) is(want bool) bool {
	value, err := strconv.ParseBool(f.value)
	return err == nil && value == want
}

// InstanceID returns the instance id that the controller is given, if any.
func InstanceID(spec *v1alpha1.RolloutManagerSpec) string {
	return cmp.Or(lastFlag(spec.ExtraCommandArgs, "instance-id").value, spec.InstanceID)
}

// HasFlag reports whether the spec passes a flag to the controller.
func HasFlag(spec *v1alpha1.RolloutManagerSpec, name string) bool {
	return lastFlag(spec.ExtraCommandArgs, name).name != ""
}

func (in install) args() []string {
	var args []string
	if in.spec.NamespaceScoped {
		args = append(args, "--namespaced")
	}
	if in.spec.HA.IsEnabled() {
		args = append(args, "--leader-elect", "true")
	}
	for _, f := range in.fieldFlags() {
		args = append(args, "--"+f.name+"="+f.value)
	}
	if in.selfService() {
		args = append(args, "--"+selfServiceFlag)
	}
	return append(args, in.spec.ExtraCommandArgs...)
}

// A fieldFlag is a flag whose value a field of the spec gives.
type fieldFlag struct {
	name, value, field string
}

func (in install) fieldFlags() []fieldFlag {
	logging := cmp.Or(in.spec.Logging, &v1alpha1.LoggingSpec{})
	return slices.DeleteFunc([]fieldFlag{
		{"loglevel", logging.Level, "spec.logging.level"},
		{"logformat", logging.Format, "spec.logging.format"},
		{"instance-id", in.spec.InstanceID, "spec.instanceID"},
	}, func(f fieldFlag) bool { return f.value == "" })
}

// ObstacleToAdopting says why a controller that runs with the given arguments cannot be replaced
// safely by this spec's, or returns "".
func ObstacleToAdopting(spec *v1alpha1.RolloutManagerSpec, theirArgs []string) string {
	theirID := lastFlag(theirArgs, "instance-id").value
	switch {
	case lastFlag(theirArgs, "leader-elect").is(false):
		return "it runs with --leader-elect=false, so it would act at the same time as the new pod; " +
			"remove that flag from it first"
	case lastFlag(spec.ExtraCommandArgs, "leader-elect").is(false):
		return "spec.extraCommandArgs has --leader-elect=false, so both pods would act at once; " +
			"remove that flag until it is adopted"
	case spec.NamespaceScoped && !lastFlag(theirArgs, "namespaced").is(true):
		return "it serves every namespace but spec.namespaceScoped is true, " +
			"so the others would be left without a controller; adopt it with a cluster-scoped RolloutManager"
	case theirID != InstanceID(spec):
		return fmt.Sprintf("spec.instanceID is %q but it serves the instance id %q, "+
			"whose Rollouts would be left without a controller; set the field to that", InstanceID(spec), shortened(theirID))
	}
	return ""
}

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

	note("spec.env", repeated(spec.Env, func(variable corev1.EnvVar) string { return variable.Name }), "the last counts")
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
		counts[name(item)]++
		if counts[name(item)] == 2 {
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
