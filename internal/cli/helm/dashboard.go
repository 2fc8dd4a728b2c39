package helm

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func (c *converter) dashboard() {
	if !c.enabled("dashboard") {
		return
	}
	spec := &v1alpha1.DashboardSpec{
		Enabled:   true,
		ReadOnly:  new(read[bool](c, "dashboard.readonly")),
		Resources: read[*corev1.ResourceRequirements](c, "dashboard.resources"),
		Replicas:  c.dashboardReplicas(),
		Service:   c.dashboardService(),
		Ingress:   c.ingress(),
		HTTPRoute: c.httpRoute(),
	}
	c.spec.Dashboard, spec.DeploymentMetadata = spec, c.deploymentMetadata("dashboard")
	args := slices.Concat(
		flagFor[string](c, "dashboard.logging.level", "loglevel"),
		flagFor[*intstr.IntOrString](c, "dashboard.logging.kloglevel", "kloglevel"),
		flagFor[string](c, "dashboard.rootPath", "root-path"),
		read[[]string](c, "dashboard.extraArgs"),
	)
	repository, tag := c.repository("dashboard.image"), read[string](c, "dashboard.image.tag")
	if tag != "" {
		spec.Image = repository + ":" + tag
	} else if repository != settings.DefaultDashboardRepository {
		spec.Image = repository
	}

	patch := c.podPatch("dashboard", "dashboard.", render.DashboardName)
	patch.container["env"] = raw[[]corev1.EnvVar](c, "dashboard.extraEnv")
	policy := read[corev1.PullPolicy](c, "dashboard.image.pullPolicy")
	if policy != "" && !slices.Contains(settings.PullPolicies, policy) {
		c.fail("dashboard.image.pullPolicy", "must be Always, IfNotPresent or Never")
	} else if policy != cmp.Or(c.spec.ImagePullPolicy, c.operator.ImagePullPolicy) {
		patch.container["imagePullPolicy"] = string(policy)
	}
	if len(args) > 0 {
		patch.container["args"] = append([]string{"dashboard"}, args...)
	}
	c.placeDashboard(patch.pod)
	spec.PodTemplate = patch.encode()
	c.noteDashboardLeftovers()
}

// noteLogin is for every dashboard, since the chart's is open to each pod of the cluster.
func (c *converter) noteLogin() {
	spec := c.spec.Dashboard
	switch {
	case spec.IsExposed():
		c.announce("dashboard.enabled", "the dashboard will ask for a Kubernetes token; "+
			"if a gateway of your own guards it, set spec.dashboard.login.mode to None")
	case spec.IsEnabled():
		c.announce("dashboard.enabled", "only kubectl port-forward will reach the dashboard; "+
			"for other pods, or a route of your own, set spec.dashboard.service to {}")
	}
}

func (c *converter) dashboardReplicas() *int32 {
	const path = "dashboard.replicas"
	switch replicas := c.count(path); {
	case replicas == nil || *replicas == 1:
	case *replicas > 1:
		return replicas
	default:
		c.note(path, "not carried: the dashboard gets one replica; for none, set spec.dashboard.enabled to false")
	}
	return nil
}

// placeDashboard undoes spec.nodePlacement, which covers the dashboard too, unlike the chart's controller values.
func (c *converter) placeDashboard(pod tree) {
	inherited := cmp.Or(c.spec.NodePlacement, &v1alpha1.RolloutsNodePlacementSpec{})
	if selector := c.stringMap("dashboard.nodeSelector"); !maps.Equal(selector, inherited.NodeSelector) {
		replacement := map[string]string{"$patch": "replace", corev1.LabelOSStable: "linux"}
		maps.Copy(replacement, selector)
		pod["nodeSelector"] = replacement
	}
	pod["tolerations"] = raw[[]corev1.Toleration](c, "dashboard.tolerations")
	if pod["tolerations"] == nil && len(inherited.Tolerations) > 0 {
		// isEmpty does not know this type, so the empty list stays in the patch.
		pod["tolerations"] = []corev1.Toleration{}
	}
}
