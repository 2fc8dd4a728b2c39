package render

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
)

const albClassesFlag = "alb-ingress-classes"

// listFlags are the controller's flags that collect their repeats.
var listFlags = []string{albClassesFlag, "as-group", "controllers", "nginx-ingress-classes"}

// InstanceID returns the instance id that the controller is given, if any.
func InstanceID(spec *v1alpha1.RolloutManagerSpec) string {
	return cmp.Or(flags.Last(spec.ExtraCommandArgs, "instance-id").Value, spec.InstanceID)
}

// ReachOf says which Rollouts the controller of a RolloutManager that has passed Validate will serve.
func ReachOf(manager *v1alpha1.RolloutManager) plan.Reach {
	spec := &manager.Spec
	// A patch can replace the command line, and so give an id that no field has.
	controller := corev1.Container{Name: Name, Args: []string{"--instance-id=" + InstanceID(spec)}}
	base := corev1.PodSpec{ServiceAccountName: Name, Containers: []corev1.Container{controller}}
	template, err := patched(corev1.PodTemplateSpec{Spec: base}, spec.PodTemplate, specPath, nil)
	if err == nil {
		base = template.Spec
	}
	commandLine := slices.Concat(base.Containers[0].Command, base.Containers[0].Args)
	return plan.Reach{
		Namespace: manager.InstallNamespace(), ClusterWide: !spec.NamespaceScoped,
		InstanceID: flags.Last(commandLine, "instance-id").Value,
	}
}

// HasFlag reports whether the spec passes a flag to the controller.
func HasFlag(spec *v1alpha1.RolloutManagerSpec, name string) bool {
	return flags.Last(spec.ExtraCommandArgs, name).Name != ""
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
		args = append(args, "--"+flags.SelfService)
	}
	// Without the right to reset weights, it would try every ten seconds for each ALB Ingress of the other controllers.
	hasOwnClass := in.sharesIngresses() != in.facts.HeldALBClass
	if id := InstanceID(in.spec); id != "" && hasOwnClass && !HasFlag(in.spec, albClassesFlag) {
		args = append(args, "--"+albClassesFlag+"=alb-"+id)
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
	theirID := flags.Last(theirArgs, "instance-id").Value
	switch {
	case flags.Last(theirArgs, "leader-elect").Is(false):
		return "it runs with --leader-elect=false, so it would act at the same time as the new pod; " +
			"remove that flag from it first"
	case flags.Last(spec.ExtraCommandArgs, "leader-elect").Is(false):
		return "spec.extraCommandArgs has --leader-elect=false, so both pods would act at once; " +
			"remove that flag until it is adopted"
	case spec.NamespaceScoped && !flags.Last(theirArgs, "namespaced").Is(true):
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
	given := slices.DeleteFunc(flags.Parse(spec.ExtraCommandArgs), func(f flags.Flag) bool {
		return slices.Contains(listFlags, f.Name)
	})

	note("spec.env", repeated(spec.Env, func(variable corev1.EnvVar) string { return variable.Name }), "the last counts")
	note("spec.extraCommandArgs", repeated(given, func(f flags.Flag) string { return "--" + f.Name }),
		"all are passed on")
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
