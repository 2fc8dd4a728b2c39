package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
)

// The CRD checks some of these fields too, but a file that is only rendered never meets the CRD.

var scrapeInterval = regexp.MustCompile(`^([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$`)

// checkArgs refuses only flags that contradict another field, and ports that the other objects could not follow.
func (v *validator) checkArgs() {
	args, scoped := v.spec.ExtraCommandArgs, v.spec.NamespaceScoped
	refuse := func(name string, contradicts func(flags.Flag) bool, why string) {
		f := flags.Last(args, name)
		if f.Name != "" && contradicts(f) {
			v.add(field.Invalid(specPath.Child("extraCommandArgs").Index(f.Index), args[f.Index], why))
		}
	}
	refuse("namespaced", func(f flags.Flag) bool { return f.Is(!scoped) },
		fmt.Sprintf("contradicts spec.namespaceScoped, which is %t; remove the flag and set that field", scoped))
	refuse("namespace", func(f flags.Flag) bool { return scoped && f.Value != v.namespace() },
		"contradicts spec.namespaceScoped, which gives rights in this namespace alone; remove the flag")
	objection := v.objectionToSelfService()
	refuse(flags.SelfService, func(f flags.Flag) bool { return objection != "" && f.Is(true) },
		objection+"; remove the flag")
	refuse(flags.SelfService, func(f flags.Flag) bool { return v.selfService() && f.Is(false) },
		"contradicts spec.notifications.selfService; remove the flag")
	for _, given := range v.fieldFlags() {
		refuse(given.name, func(f flags.Flag) bool { return f.Value != given.value },
			fmt.Sprintf("contradicts %s, which is %q; remove the flag", given.field, given.value))
	}
	refuse("leader-elect", func(f flags.Flag) bool { return v.spec.HA.IsEnabled() && f.Is(false) },
		"contradicts spec.ha.enabled: both replicas would act at once; remove the flag or turn ha off")
	for _, name := range slices.Sorted(maps.Keys(portFlags)) {
		refuse(name, func(f flags.Flag) bool { return parsePort(f.Value) == 0 && !strings.Contains(f.Value, "$(") },
			"must be a number between 1 and 65535")
	}
}

func (v *validator) checkController() {
	spec := v.spec
	checkOneOf(v, specPath.Child("autoUpgrade"), spec.AutoUpgrade, v1alpha1.AutoUpgradePatch, v1alpha1.AutoUpgradeMinor)
	v.checkFormat(specPath.Child("instanceID"), spec.InstanceID, validation.IsValidLabelValue(spec.InstanceID))
	v.checkAnnotations(specPath.Child("serviceAccount", "annotations"), v.accountAnnotations())
	for i, secret := range spec.ImagePullSecrets {
		v.checkName(specPath.Child("imagePullSecrets").Index(i).Child("name"), secret.Name)
	}
	if ha := spec.HA; ha != nil {
		replicas := ptr.Deref(ha.Replicas, leastHAReplicas)
		v.require(replicas >= leastHAReplicas, specPath.Child("ha", "replicas"), replicas,
			"must be 2 or more; for one replica, turn ha off")
		checkOneOf(v, specPath.Child("ha", "antiAffinity"), ha.AntiAffinity,
			v1alpha1.AntiAffinityRequired, v1alpha1.AntiAffinityPreferred)
	}
	if logging := spec.Logging; logging != nil {
		checkOneOf(v, specPath.Child("logging", "level"), logging.Level, "debug", "info", "warn", "error")
		checkOneOf(v, specPath.Child("logging", "format"), logging.Format, "text", "json")
	}
	if trusted := spec.TrustedCA; trusted != nil {
		v.checkKeyRef(specPath.Child("trustedCA"), trusted.Name, TrustedCAKey(trusted))
		i := slices.IndexFunc(spec.Env, func(variable corev1.EnvVar) bool { return variable.Name == trustVariable })
		v.require(i < 0, specPath.Child("env").Index(i).Child("name"), trustVariable,
			"contradicts spec.trustedCA, which sets this variable; remove one of the two")
	}
	for i, provider := range cmp.Or(spec.RBAC, &v1alpha1.RBACSpec{}).Providers {
		checkOneOf(v, specPath.Child("rbac", "providers").Index(i), provider, knownProviders...)
	}
	why := v.objectionToSelfService()
	v.require(why == "" || !v.selfService(), specPath.Child("notifications", "selfService"), true, why+"; turn it off")
}

// objectionToSelfService names the field that leaves the controller without the rights for it.
func (in install) objectionToSelfService() string {
	const effect = ": the controller would wait for ever to list other namespaces' Secrets"
	switch {
	case in.spec.NamespaceScoped:
		return "contradicts spec.namespaceScoped" + effect
	case !in.spec.RBAC.ListsSecrets():
		return "contradicts spec.rbac.listSecrets" + effect
	}
	return ""
}

func (v *validator) checkHostCluster() {
	checkOneOf(v, specPath.Child("deletionPolicy"), v.spec.DeletionPolicy,
		v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyOrphan)
	if v.remote() {
		v.checkName(specPath.Child("hostCluster", "secretRef", "name"), v.spec.HostCluster.SecretRef.Name)
		v.checkFormat(specPath.Child("hostCluster", "namespace"), v.namespace(), validation.IsDNS1123Label(v.namespace()))
	}
}

func (v *validator) checkReload() {
	spec, path := v.spec.Reload, specPath.Child("reload")
	if spec == nil {
		return
	}
	checkOneOf(v, path.Child("strategy"), spec.Strategy, v1alpha1.ReloadAnnotations, v1alpha1.ReloadEnvVars)
	debounce := ptr.Deref(spec.Debounce, metav1.Duration{}).Duration
	v.require(debounce >= 0 && debounce <= v1alpha1.MaxReloadDebounce, path.Child("debounce"), debounce.String(),
		"must be a duration of at most 24h, such as 30s or 5m")
	if v.remote() {
		v.add(field.Forbidden(path, "works only on the operator's own cluster, so it cannot be used with spec.hostCluster"))
	}
}

func (v *validator) checkMonitoring() {
	monitor, alerts := v.monitoring()
	path := specPath.Child("monitoring")
	v.checkLabels(path.Child("serviceMonitor", "labels"), monitor.Labels)
	v.checkLabels(path.Child("alerts", "labels"), alerts.Labels)
	v.require(scrapeInterval.MatchString(monitor.Interval), path.Child("serviceMonitor", "interval"), monitor.Interval,
		"must be a duration such as 30s or 1m30s")
}

func (v *validator) checkHosts(path *field.Path, hosts []string) {
	for i, host := range hosts {
		v.checkFormat(path.Index(i), host, validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*.")))
	}
}

func (v *validator) checkMetadata(path *field.Path, metadata *v1alpha1.ResourceMetadata) {
	if metadata != nil {
		v.checkLabels(path.Child("labels"), metadata.Labels)
		v.checkAnnotations(path.Child("annotations"), metadata.Annotations)
	}
}

func (v *validator) checkAnnotations(path *field.Path, annotations map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		v.checkFormat(path, key, validation.IsQualifiedName(strings.ToLower(key)))
	}
	if textSize(annotations) > maxAnnotationBytes {
		v.add(field.TooLong(path, "", maxAnnotationBytes))
	}
}

func (v *validator) checkLabels(path *field.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		v.checkFormat(path, key, validation.IsQualifiedName(key))
		v.checkFormat(path.Key(key), labels[key], validation.IsValidLabelValue(labels[key]))
	}
}
