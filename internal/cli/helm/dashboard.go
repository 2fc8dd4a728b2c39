package helm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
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
		Ingress:   c.ingress(),
		HTTPRoute: c.httpRoute(),
	}
	c.spec.Dashboard = spec
	args := slices.Concat(
		flagFor[string](c, "dashboard.logging.level", "loglevel"),
		flagFor[*intstr.IntOrString](c, "dashboard.logging.kloglevel", "kloglevel"),
		flagFor[string](c, "dashboard.rootPath", "root-path"),
		read[[]string](c, "dashboard.extraArgs"),
	)
	repository, tag := c.repository("dashboard.image"), read[string](c, "dashboard.image.tag")
	if tag == "" && len(args) > 0 {
		// A patch replaces the arguments whole, and those that the dashboard needs depend on its version.
		tag = cmp.Or(c.appVersion, chartAppVersion)
		if c.spec.Version != "" && !strings.Contains(c.spec.Version, ":") {
			tag = c.spec.Version
		}
		c.note("dashboard.image.tag", Harmless,
			"is unset, but custom arguments suit one version, so spec.dashboard.image is pinned; change it if you run another")
	}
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
		patch.container["args"] = slices.Concat(c.ownDashboardArgs(), args)
	}
	c.placeDashboard(patch.pod)
	spec.PodTemplate = patch.encode()
	c.omit("dashboard.", dashboardOmissions...)
}

// ownDashboardArgs returns the arguments that the operator gives the dashboard's image.
func (c *converter) ownDashboardArgs() []string {
	manager := &v1alpha1.RolloutManager{Spec: v1alpha1.RolloutManagerSpec{
		Dashboard: &v1alpha1.DashboardSpec{Enabled: true, Image: c.spec.Dashboard.Image},
	}}
	rendered, err := render.Plan(manager, c.operator, render.Facts{})
	if err != nil {
		c.fail("dashboard.image", err.Error())
		return nil
	}
	dashboard := rendered.Find(plan.Ref{Kind: plan.Deployment, Name: render.DashboardName})
	return dashboard.Body.(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Args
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

func (c *converter) exposureMetadata(section string) v1alpha1.ResourceMetadata {
	return v1alpha1.ResourceMetadata{
		Labels: c.stringMap(section + ".labels"), Annotations: c.stringMap(section + ".annotations"),
	}
}

func (c *converter) ingress() *v1alpha1.DashboardIngress {
	const section = "dashboard.ingress"
	if !c.enabled(section) {
		return nil
	}
	ingress := &v1alpha1.DashboardIngress{
		ResourceMetadata: c.exposureMetadata(section),
		IngressClassName: read[string](c, section+".ingressClassName"),
		Hosts:            read[[]string](c, section+".hosts"),
		TLS:              read[[]networkingv1.IngressTLS](c, section+".tls"),
	}
	c.omit(section+".", omission{Changes, "paths pathType extraPaths",
		"the Ingress sends every path of its hosts to the dashboard; for less, " +
			"remove spec.dashboard.ingress and keep your own"})
	if len(ingress.Hosts) == 0 {
		c.note(section, Changes,
			"not carried: without hosts the dashboard, which has no login, would answer on all of them; set "+section+".hosts")
		return nil
	}
	return ingress
}

const gatewayGroup = "gateway.networking.k8s.io"

type parentReference struct {
	v1alpha1.GatewayReference `json:",inline"`
	Group                     string `json:"group"`
	Kind                      string `json:"kind"`
}

func (c *converter) httpRoute() *v1alpha1.DashboardHTTPRoute {
	const section = "dashboard.httproute"
	if !c.enabled(section) {
		return nil
	}
	route := &v1alpha1.DashboardHTTPRoute{
		ResourceMetadata: c.exposureMetadata(section), Hostnames: read[[]string](c, section+".hostnames"),
	}
	for _, parent := range read[[]parentReference](c, section+".parentRefs") {
		if parent.Port != nil && len(validation.IsValidPortNum(int(*parent.Port))) > 0 {
			c.fail(section+".parentRefs", "a port must be between 1 and 65535")
		}
		if cmp.Or(parent.Kind, "Gateway") == "Gateway" && cmp.Or(parent.Group, gatewayGroup) == gatewayGroup {
			route.ParentRefs = append(route.ParentRefs, parent.GatewayReference)
		} else {
			c.note(section+".parentRefs", Changes,
				"a parent that is not a Gateway is not carried; keep an HTTPRoute of your own for it")
		}
	}
	c.omit(section+".", omission{Changes, "rules",
		"the HTTPRoute sends every path to the dashboard, with no filters; " +
			"if they guard it, remove spec.dashboard.httpRoute and keep your own"})
	if len(route.ParentRefs) == 0 {
		c.note(section, Changes, "not carried: it names no Gateway; set "+section+".parentRefs")
		return nil
	}
	return route
}
