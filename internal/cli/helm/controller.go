package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func (c *converter) controller() {
	c.spec.NamespaceScoped = !read[bool](c, "clusterInstall")
	c.spec.Env = read[[]corev1.EnvVar](c, "controller.extraEnv")
	c.spec.ControllerResources = read[*corev1.ResourceRequirements](c, "controller.resources")
	c.spec.ImagePullSecrets = read[[]corev1.LocalObjectReference](c, "imagePullSecrets")
	if annotations := c.stringMap("serviceAccount.annotations"); annotations != nil {
		c.spec.ServiceAccount = &v1alpha1.ServiceAccountSpec{Annotations: annotations}
	}
	placement := v1alpha1.RolloutsNodePlacementSpec{
		NodeSelector: c.stringMap("controller.nodeSelector"),
		Tolerations:  read[[]corev1.Toleration](c, "controller.tolerations"),
	}
	if len(placement.NodeSelector)+len(placement.Tolerations) > 0 {
		c.spec.NodePlacement = &placement
	}
	c.spec.PodTemplate = c.podPatch("controller", "", render.Name).encode()
	c.spec.DeploymentMetadata = c.deploymentMetadata("controller")
	c.replicas()
	c.budget()
	c.image()
	c.flags()
	c.monitoring()
	c.providers()
	c.plugins()
}

func (c *converter) plugins() {
	plugins := v1alpha1.Plugins{
		TrafficManagement: embeddedList[v1alpha1.Plugin](c, "controller", "trafficRouterPlugins"),
		Metric:            embeddedList[v1alpha1.Plugin](c, "controller", "metricProviderPlugins"),
		Step:              embeddedList[v1alpha1.Plugin](c, "controller", "stepPlugins"),
	}
	if read[bool](c, "controller.createConfigmap") {
		c.spec.Plugins = plugins
	} else if c.stored == nil {
		c.note("controller.createConfigmap",
			"the operator writes the plugin lists of argo-rollouts-config; copy yours from there into spec.plugins")
	}
}

// budget leaves the operator's own in place of none, since that lets a drain take all replicas but one.
func (c *converter) budget() {
	const section = "controller.pdb"
	if !c.enabled(section) {
		return
	}
	// The chart takes the first of these that is not 0, and otherwise a minAvailable of 0.
	count := func(key string) *intstr.IntOrString {
		given := read[*intstr.IntOrString](c, section+"."+key)
		switch {
		case given == nil || *given == intstr.FromInt32(0):
			return nil
		case given.Type == intstr.String:
			return new(intstr.Parse(given.StrVal))
		default:
			return given
		}
	}
	budget := &v1alpha1.DisruptionBudgetSpec{
		ResourceMetadata: c.metadataIn(section), MinAvailable: count("minAvailable"), MaxUnavailable: count("maxUnavailable"),
	}
	if budget.MinAvailable != nil || budget.MaxUnavailable == nil {
		budget.MinAvailable, budget.MaxUnavailable = cmp.Or(budget.MinAvailable, new(intstr.FromInt32(0))), nil
	}
	if c.spec.HA == nil {
		c.spec.HA, budget.Enabled = &v1alpha1.RolloutManagerHASpec{}, new(true)
	}
	c.spec.HA.DisruptionBudget = budget
}

func (c *converter) replicas() {
	const path = "controller.replicas"
	replicas := c.count(path)
	switch {
	case replicas == nil || *replicas == 1:
	case *replicas < 0:
		c.fail(path, "must not be negative")
	case *replicas == 0:
		c.note(path, "not carried: the operator runs at least one replica; apply the RolloutManager only if you want that")
	default:
		// The chart's replicas may share a node.
		c.spec.HA = &v1alpha1.RolloutManagerHASpec{Enabled: true, AntiAffinity: v1alpha1.AntiAffinityPreferred}
		if *replicas > 2 {
			c.spec.HA.Replicas = replicas
		}
	}
}

func (c *converter) repository(section string) string {
	registry, repository := read[string](c, section+".registry"), read[string](c, section+".repository")
	if repository == "" {
		c.fail(section+".repository", "must not be empty")
	}
	return strings.TrimPrefix(registry+"/"+repository, "/")
}

func (c *converter) image() {
	c.spec.Version = read[string](c, "controller.image.tag")
	if c.changed("controller.image.pullPolicy") {
		c.spec.ImagePullPolicy = read[corev1.PullPolicy](c, "controller.image.pullPolicy")
	}
	// With neither image nor version, adoption keeps the version that runs.
	if repository := c.repository("controller.image"); repository != settings.DefaultRepository {
		c.spec.Image = repository
		if c.stored != nil {
			c.spec.Version = cmp.Or(c.spec.Version, c.stored.Chart.Metadata.AppVersion)
		}
		if c.spec.Version == "" {
			c.spec.Version = chartAppVersion
			c.note("controller.image.tag",
				"is unset, so spec.version is "+chartAppVersion+", as in chart 2.41; change it if you run another version")
		}
	}
}

// flagFor returns the flag for a value of the given type, unless that is empty or the default.
func flagFor[T comparable](c *converter, path, name string) []string {
	var empty T
	value := read[T](c, path)
	if value != empty && c.changed(path) {
		return []string{fmt.Sprintf("--%s=%v", name, value)}
	}
	return nil
}

func (c *converter) flags() {
	var verify []string
	if read[bool](c, "controller.awsVerifyTargetGroup") {
		verify = []string{"--aws-verify-target-group"}
	}
	c.spec.ExtraCommandArgs = slices.Concat(
		flagFor[*intstr.IntOrString](c, "controller.containerPorts.healthz", "healthzPort"),
		flagFor[*intstr.IntOrString](c, "controller.containerPorts.metrics", "metricsport"),
		flagFor[*intstr.IntOrString](c, "controller.logging.kloglevel", "kloglevel"),
		verify,
		flagFor[string](c, "controller.awsTargetGroupBindingAPIVersion", "aws-target-group-binding-api-version"),
		flagFor[string](c, "controller.albTagKeyResourceID", "alb-tag-key-resource-id"),
		flagFor[string](c, "controller.pprofAddress", "enable-pprof-address"),
		read[[]string](c, "controller.extraArgs"),
	)
	namespaced := func(arg string) bool { return arg == "--namespaced" || arg == "--namespaced=true" }
	if slices.ContainsFunc(c.spec.ExtraCommandArgs, namespaced) {
		c.spec.NamespaceScoped = true
		c.spec.ExtraCommandArgs = slices.DeleteFunc(c.spec.ExtraCommandArgs, namespaced)
	}
	logging := v1alpha1.LoggingSpec{
		Level:  c.logField("controller.logging.level", "loglevel", "debug", "info", "warn", "error"),
		Format: c.logField("controller.logging.format", "logformat", "text", "json"),
	}
	if logging != (v1alpha1.LoggingSpec{}) {
		c.spec.Logging = &logging
	}
}

// logField returns a value that spec.logging takes. The controller knows more, which go in as a flag.
func (c *converter) logField(path, flag string, allowed ...string) string {
	text := read[string](c, path)
	switch {
	case text == "" || !c.changed(path), render.HasFlag(c.spec, flag):
	case slices.Contains(allowed, text):
		return text
	default:
		c.spec.ExtraCommandArgs = slices.Concat(flagFor[string](c, path, flag), c.spec.ExtraCommandArgs)
	}
	return ""
}

var chartProviders = map[string]v1alpha1.Provider{
	"istio": v1alpha1.ProviderIstio, "smi": v1alpha1.ProviderSMI, "ambassador": v1alpha1.ProviderAmbassador,
	"awsLoadBalancerController": v1alpha1.ProviderALB, "awsAppMesh": v1alpha1.ProviderAppMesh,
	"traefik": v1alpha1.ProviderTraefik, "apisix": v1alpha1.ProviderAPISIX,
}

func (c *converter) providers() {
	enabled := read[bool](c, "providerRBAC.enabled")
	var kept []v1alpha1.Provider
	for _, key := range sortedKeys(chartProviders) {
		if read[bool](c, "providerRBAC.providers."+key) && enabled {
			kept = append(kept, chartProviders[key])
		}
	}
	if len(kept) == len(chartProviders) {
		return
	}
	// The chart has no switch for either of these.
	kept = append(kept, v1alpha1.ProviderNGINX)
	if enabled {
		kept = append(kept, v1alpha1.ProviderOpenShift)
	}
	slices.Sort(kept)
	c.spec.RBAC = &v1alpha1.RBACSpec{Providers: kept}
}
