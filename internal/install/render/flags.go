package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// flag is one of the controller's flags, as found among its arguments.
type flag struct {
	name, value string
	index       int
}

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

// lastFlag returns the occurrence of a flag that counts.
func lastFlag(args []string, name string) (flag, bool) {
	for _, f := range slices.Backward(parseFlags(args)) {
		if f.name == name {
			return f, true
		}
	}
	return flag{}, false
}

// is reports whether a boolean flag has the given value.
func (f flag) is(want bool) bool {
	value, err := strconv.ParseBool(f.value)
	return err == nil && value == want
}

// InstanceID returns the instance id that the controller is given, if any.
func InstanceID(spec *v1alpha1.RolloutManagerSpec) string {
	f, _ := lastFlag(spec.ExtraCommandArgs, "instance-id")
	return cmp.Or(f.value, spec.InstanceID)
}

// HasFlag reports whether the spec passes a flag to the controller.
func HasFlag(spec *v1alpha1.RolloutManagerSpec, name string) bool {
	_, found := lastFlag(spec.ExtraCommandArgs, name)
	return found
}
