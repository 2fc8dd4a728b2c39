package helm

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// Successor returns the object of another name that the operator makes for a spec in place of one of
// the release's. Nothing that holds data has one, and nothing that the user added to the chart.
func (r *Release) Successor(object Object, spec *v1alpha1.RolloutManagerSpec) (plan.Ref, bool) {
	kind, name := plan.Kind(object.Kind), r.operatorName(object)
	if !object.hasKind(kind) || object.isExtra() || slices.Contains(render.Names[kind], object.Name) {
		return plan.Ref{}, false
	}
	if !slices.Contains(render.Names[kind], name) || !isWanted(kind, name, spec) {
		return plan.Ref{}, false
	}
	successor := plan.Ref{Kind: kind, Name: name}
	if spec.NamespaceScoped && !slices.Contains(render.AggregateRoleNames, name) {
		// The chart's roles can be cluster-wide while its controller is not.
		successor.Kind = plan.Kind(strings.TrimPrefix(object.Kind, "Cluster"))
	}
	if !successor.Kind.ClusterScoped() {
		successor.Namespace = r.Controller.Namespace
	}
	return successor, true
}

// operatorName returns what the object would be called in a release named argo-rollouts, or "".
func (r *Release) operatorName(object Object) string {
	if object.hasKind(plan.ServiceAccount) {
		// The values can name an account freely, so it is known by the pods that use it.
		for _, user := range r.Objects {
			if user.pod.ServiceAccountName == object.Name && user.Namespace == object.Namespace && !user.isExtra() {
				return r.operatorName(user)
			}
		}
		return ""
	}
	if suffix, ok := strings.CutPrefix(object.Name, r.Controller.Name); ok {
		return render.Name + suffix
	}
	return ""
}

func isWanted(kind plan.Kind, name string, spec *v1alpha1.RolloutManagerSpec) bool {
	if name == render.DashboardName && !spec.Dashboard.IsEnabled() {
		return false
	}
	switch kind {
	case plan.Deployment, plan.Service, plan.ServiceAccount, plan.Role, plan.RoleBinding, plan.ClusterRole,
		plan.ClusterRoleBinding:
		return name != render.ExtraRoleName
	case plan.PodDisruptionBudget:
		return spec.HA.IsEnabled()
	case plan.ServiceMonitor:
		return spec.Monitoring == nil || spec.Monitoring.ServiceMonitor == nil ||
			ptr.Deref(spec.Monitoring.ServiceMonitor.Enabled, true)
	case plan.Ingress:
		return spec.Dashboard.Ingress != nil
	case plan.HTTPRoute:
		return spec.Dashboard.HTTPRoute != nil
	default:
		return false
	}
}
