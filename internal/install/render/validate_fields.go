package render

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// The CRD checks some of this too, but a file that is only rendered never meets the CRD.

var scrapeInterval = regexp.MustCompile(`^([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$`)

// oneOf accepts the empty value too.
func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, string(value), allowed)}
}

func objectName(path *field.Path, name string) field.ErrorList {
	return invalid(path, name, validation.IsDNS1123Subdomain(name))
}

func (in install) validateController() field.ErrorList {
	spec := in.spec
	list := slices.Concat(
		oneOf(specPath.Child("autoUpgrade"), spec.AutoUpgrade, v1alpha1.AutoUpgradePatch, v1alpha1.AutoUpgradeMinor),
		invalid(specPath.Child("instanceID"), spec.InstanceID, validation.IsValidLabelValue(spec.InstanceID)),
		validateAnnotations(specPath.Child("serviceAccount", "annotations"), in.accountAnnotations()),
	)
	for i, secret := range spec.ImagePullSecrets {
		list = append(list, objectName(specPath.Child("imagePullSecrets").Index(i).Child("name"), secret.Name)...)
	}
	if ha := spec.HA; ha != nil {
		if ha.Replicas != nil && *ha.Replicas < leastHAReplicas {
			list = append(list,
				field.Invalid(specPath.Child("ha", "replicas"), *ha.Replicas, "must be 2 or more; for one replica, turn ha off"))
		}
		list = append(list, oneOf(specPath.Child("ha", "antiAffinity"), ha.AntiAffinity, v1alpha1.AntiAffinityRequired,
			v1alpha1.AntiAffinityPreferred)...)
	}
	if logging := spec.Logging; logging != nil {
		list = append(list, oneOf(specPath.Child("logging", "level"), logging.Level, "debug", "info", "warn", "error")...)
		list = append(list, oneOf(specPath.Child("logging", "format"), logging.Format, "text", "json")...)
	}
	if trusted := spec.TrustedCA; trusted != nil {
		key := TrustedCAKey(trusted)
		list = append(list, objectName(specPath.Child("trustedCA", "name"), trusted.Name)...)
		list = append(list, invalid(specPath.Child("trustedCA", "key"), key, validation.IsConfigMapKey(key))...)
		if i := slices.IndexFunc(spec.Env, named(trustVariable)); i >= 0 {
			list = append(list, field.Invalid(specPath.Child("env").Index(i).Child("name"), trustVariable,
				"contradicts spec.trustedCA, which sets this variable; remove one of the two"))
		}
	}
	if rbac := spec.RBAC; rbac != nil {
		for i, provider := range rbac.Providers {
			list = append(list, oneOf(specPath.Child("rbac", "providers").Index(i), provider, knownProviders()...)...)
		}
	}
	why := in.objectionToSelfService()
	if why != "" && in.selfService() {
		list = append(list, field.Invalid(specPath.Child("notifications", "selfService"), true, why+"; turn it off"))
	}
	return list
}

// objectionToSelfService names the field that leaves the controller without the rights for it.
func (in install) objectionToSelfService() string {
	const effect = ": the controller would wait for ever to list other namespaces' Secrets"
	switch {
	case in.spec.NamespaceScoped:
		return "contradicts spec.namespaceScoped" + effect
	case !in.spec.RBAC.ListsSecrets():
		return "contradicts spec.rbac.listSecrets" + effect
	default:
		return ""
	}
}

func (in install) validateReload() field.ErrorList {
	spec, path := in.spec.Reload, specPath.Child("reload")
	if spec == nil {
		return nil
	}
	list := oneOf(path.Child("strategy"), spec.Strategy, v1alpha1.ReloadAnnotations, v1alpha1.ReloadEnvVars)
	debounce := spec.Debounce
	if debounce != nil && (debounce.Duration < 0 || debounce.Duration > v1alpha1.MaxReloadDebounce) {
		list = append(list, field.Invalid(path.Child("debounce"), debounce.Duration.String(),
			"must be a duration of at most 24h, such as 30s or 5m"))
	}
	if in.spec.HostCluster != nil {
		list = append(list,
			field.Forbidden(path, "works only on the operator's own cluster, so it cannot be used with spec.hostCluster"))
	}
	return list
}

func (in install) validateMonitoring() field.ErrorList {
	monitor, alerts := in.monitoring()
	path := specPath.Child("monitoring")
	list := slices.Concat(
		validateLabels(path.Child("serviceMonitor", "labels"), monitor.Labels),
		validateLabels(path.Child("alerts", "labels"), alerts.Labels),
	)
	if !scrapeInterval.MatchString(monitor.Interval) {
		list = append(list,
			field.Invalid(path.Child("serviceMonitor", "interval"), monitor.Interval, "must be a duration such as 30s or 1m30s"))
	}
	return list
}

func (in install) validateDashboard() field.ErrorList {
	spec := in.spec.Dashboard
	if !spec.IsEnabled() {
		return nil
	}
	list := validateResources(dashboardPath.Child("resources"), spec.Resources)
	if ingress := spec.Ingress; ingress != nil {
		path := dashboardPath.Child("ingress")
		list = slices.Concat(list, validateMetadata(path, &ingress.ResourceMetadata),
			validateHosts(path.Child("hosts"), ingress.Hosts))
		if len(ingress.Hosts) == 0 {
			list = append(list, field.Required(path.Child("hosts"), "name a host, or the dashboard would answer on all of them"))
		}
	}
	if route := spec.HTTPRoute; route != nil {
		path := dashboardPath.Child("httpRoute")
		list = slices.Concat(list, validateMetadata(path, &route.ResourceMetadata),
			validateHosts(path.Child("hostnames"), route.Hostnames))
		if len(route.ParentRefs) == 0 {
			list = append(list, field.Required(path.Child("parentRefs"), "name a Gateway"))
		}
		for i, parent := range route.ParentRefs {
			list = append(list, objectName(path.Child("parentRefs").Index(i).Child("name"), parent.Name)...)
		}
	}
	if route := spec.Route; route != nil {
		path := dashboardPath.Child("route")
		list = append(list, validateMetadata(path, &route.ResourceMetadata)...)
		if route.Host != "" {
			list = append(list, objectName(path.Child("host"), route.Host)...)
		}
	}
	return list
}

func validateHosts(path *field.Path, hosts []string) field.ErrorList {
	var list field.ErrorList
	for i, host := range hosts {
		list = append(list, invalid(path.Index(i), host, validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*.")))...)
	}
	return list
}
