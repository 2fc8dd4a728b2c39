package render

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
)

// checkContainer looks at the controller as the user's patch has left it, for what would keep it from doing as the
// spec says while its pod is ready.
func (in install) checkContainer(controller corev1.Container) error {
	v := &validator{install: in}
	v.checkReplacedArgs(controller.Args)
	v.checkLeaseName(controller.Args)
	v.checkOwnNamespace(controller.Env)
	if len(v.problems) > 0 {
		return describe(v.problems)
	}
	return nil
}

func (v *validator) checkReplacedArgs(args []string) {
	path := specPath.Child("podTemplate", "spec", "containers").Key(Name).Child("args")
	keep := func(isKept bool, what string) {
		v.require(isKept || slices.Equal(args, v.args()), path, strings.Join(args, " "),
			"replaces the arguments and so contradicts "+what+"; use spec.extraCommandArgs")
	}
	keep(flags.Last(args, "namespaced").Is(true) == v.spec.NamespaceScoped, "spec.namespaceScoped")
	keep(!v.spec.HA.IsEnabled() || !flags.Last(args, "leader-elect").Is(false), "spec.ha.enabled")
	keep(v.spec.InstanceID == "" || flags.Last(args, "instance-id").Value == v.spec.InstanceID, "spec.instanceID")
	keep(!v.selfService() || flags.Last(args, flags.SelfService).Is(true), "spec.notifications.selfService")
}

// checkLeaseName is for 1.10 and later, whose Lease has the instance id in its name.
func (v *validator) checkLeaseName(args []string) {
	id, release := flags.Last(args, "instance-id").Value, v.release()
	if release == nil || strings.Contains(id, "$(") || flags.Last(args, "leader-elect").Is(false) {
		return
	}
	v.require(len(validation.IsDNS1123Subdomain(plan.LeaseNameIn(release, id))) == 0, specPath.Child("instanceID"), id,
		fmt.Sprintf("cannot be part of a Lease's name, so Argo Rollouts v%s would never lead; "+
			"use only lower-case letters, digits and dashes", release))
}

// checkOwnNamespace is for POD_NAMESPACE, which is where the controller looks for its ConfigMaps.
func (v *validator) checkOwnNamespace(env []corev1.EnvVar) {
	at := slices.IndexFunc(env, func(variable corev1.EnvVar) bool {
		return variable.Name == "POD_NAMESPACE" && variable.Value != "" && variable.Value != v.namespace() &&
			!strings.Contains(variable.Value, "$(")
	})
	hasPlugins := slices.ContainsFunc(pluginLists(v.spec), func(list pluginList) bool { return len(list.plugins) > 0 })
	n := ptr.Deref(v.spec.Notifications, v1alpha1.NotificationsSpec{})
	hasNotifications := n.Defaults || len(n.Services)+len(n.Templates)+len(n.Triggers)+len(n.Subscriptions) > 0
	if at >= 0 && (hasPlugins || hasNotifications) {
		v.add(field.Invalid(specPath.Child("env").Key(env[at].Name), env[at].Value,
			"would make the controller look for spec.plugins and spec.notifications in that namespace; remove it"))
	}
}
