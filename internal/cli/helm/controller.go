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
	c.replicas()
	c.image()
	c.flags()
	c.metadata()
	monitor := v1alpha1.ServiceMonitorSpec{
		Enabled: read[*bool](c, "controller.metrics.serviceMonitor.enabled"),
		Labels:  c.stringMap("controller.metrics.serviceMonitor.additionalLabels"),
	}
	if monitor.Enabled != nil || monitor.Labels != nil {
		c.spec.Monitoring = &v1alpha1.MonitoringSpec{ServiceMonitor: &monitor}
	}
	c.providers()
	c.spec.Plugins.TrafficManagement = embeddedList[v1alpha1.Plugin](c, "controller", "trafficRouterPlugins")
	c.spec.Plugins.Metric = embeddedList[v1alpha1.Plugin](c, "controller", "metricProviderPlugins")
	c.spec.Plugins.Step = embeddedList[v1alpha1.Plugin](c, "controller", "stepPlugins")
}

func (c *converter) replicas() {
	const path = "controller.replicas"
	replicas := read[*int32](c, path)
	switch {
	case replicas == nil || *replicas == 1:
	case *replicas < 0:
		c.fail(path, "must not be negative")
	case *replicas == 0:
		c.note(path, Changes,
			"not carried: the operator runs at least one replica; apply the RolloutManager only when you want that")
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
		c.spec.Image, c.spec.Version = repository, cmp.Or(c.spec.Version, c.appVersion)
		if c.spec.Version == "" {
			c.spec.Version = chartAppVersion
			c.note("controller.image.tag", Changes,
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
	case text == "" || !c.changed(path):
	case render.HasFlag(c.spec, flag):
		c.note(path, Harmless, "not carried: --"+flag+" in controller.extraArgs overrides it; nothing to do")
	case slices.Contains(allowed, text):
		return text
	default:
		c.spec.ExtraCommandArgs = slices.Concat(flagFor[string](c, path, flag), c.spec.ExtraCommandArgs)
	}
	return ""
}

func (c *converter) metadata() {
	wider := func(key string) map[string]string {
		paths := []string{"global." + key, "controller." + key}
		for _, path := range paths {
			if c.changed(path) {
				c.note(path, Changes,
					"is carried in spec.additionalMetadata, which also reaches the pods and other objects; remove what must not")
			}
		}
		return c.stringMap(paths...)
	}
	labels, annotations := wider("deploymentLabels"), wider("deploymentAnnotations")
	if labels != nil || annotations != nil {
		c.spec.AdditionalMetadata = &v1alpha1.ResourceMetadata{Labels: labels, Annotations: annotations}
	}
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
