// Package flags reads the command line of the Argo Rollouts controller.
package flags

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Flag is one of the controller's flags, as found among its arguments.
type Flag struct {
	Name, Value string
	Index       int
}

// SelfService makes the controller read notification settings in every namespace.
const SelfService = "self-service-notification-enabled"

// booleans are the controller's flags that take no separate value.
var booleans = []string{
	"alb-verify-weight", "aws-verify-target-group", "disable-compression", "help", "insecure-skip-tls-verify",
	"leader-elect", "namespaced", SelfService, "version",
}

// Parse reads arguments as pflag, the controller's parser, does. pflag itself must be told of every flag,
// which differ between releases, and does not give the index that an error needs.
func Parse(args []string) []Flag {
	var flags []Flag
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		found := Flag{Index: i}
		var hasValue bool
		if long, ok := strings.CutPrefix(args[i], "--"); ok {
			found.Name, found.Value, hasValue = strings.Cut(long, "=")
		} else if rest, ok := strings.CutPrefix(args[i], "-n"); ok {
			// An equals sign with nothing after it is itself the value.
			found.Name, found.Value, hasValue = "namespace", cmp.Or(strings.TrimPrefix(rest, "="), rest), rest != ""
		} else {
			continue
		}
		switch {
		case hasValue:
		case slices.Contains(booleans, found.Name):
			found.Value = "true"
		case i+1 < len(args):
			i++
			found.Value = args[i]
		}
		flags = append(flags, found)
	}
	return flags
}

// Last returns the occurrence of a flag that counts, or the zero Flag if there is none.
func Last(args []string, name string) Flag {
	for _, f := range slices.Backward(Parse(args)) {
		if f.Name == name {
			return f
		}
	}
	return Flag{}
}

// Is reports whether a boolean flag has the given value.
func (f Flag) Is(want bool) bool {
	value, err := strconv.ParseBool(f.Value)
	return err == nil && value == want
}
