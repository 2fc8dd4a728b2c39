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
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
)

// The CRD checks some of these fields too, but a file that is only rendered never meets the CRD.

var (
	scrapeInterval = regexp.MustCompile(`^([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$`)
	percentage     = regexp.MustCompile(`^(100|[0-9]{1,2})%$`)
	steeringLabel  = regexp.MustCompile(`^namespace$|^__(address|scheme|metrics_path|param|scrape)|\$`)
	relabelActions = strings.Fields("replace Replace keep Keep drop Drop hashmod HashMod labelmap LabelMap labeldrop " +
		"LabelDrop labelkeep LabelKeep lowercase Lowercase uppercase Uppercase keepequal KeepEqual dropequal DropEqual")
)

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
		if ha.DisruptionBudget != nil {
			v.checkBudget(specPath.Child("ha", "disruptionBudget"), ha.DisruptionBudget)
		}
	}
	v.checkMetadata(specPath.Child("deploymentMetadata"), spec.DeploymentMetadata)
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
	v.checkAnnotations(path.Child("serviceMonitor", "annotations"), monitor.Annotations)
	v.checkRelabelings(path.Child("serviceMonitor", "relabelings"), monitor.Relabelings)
	v.checkRelabelings(path.Child("serviceMonitor", "metricRelabelings"), monitor.MetricRelabelings)
	v.checkMetadata(path.Child("service"), cmp.Or(v.spec.Monitoring, &v1alpha1.MonitoringSpec{}).Service)
	v.checkLabels(path.Child("alerts", "labels"), alerts.Labels)
	v.require(scrapeInterval.MatchString(monitor.Interval), path.Child("serviceMonitor", "interval"), monitor.Interval,
		"must be a duration such as 30s or 1m30s")
}

// checkRelabelings looks for what would make the Prometheus operator drop the whole ServiceMonitor, and for what would
// let a tenant aim Prometheus at any address, or pass its series off as another namespace's.
func (v *validator) checkRelabelings(path *field.Path, rules []v1alpha1.Relabeling) {
	for i, rule := range rules {
		at := path.Index(i)
		_, err := regexp.Compile(rule.Regex)
		v.require(err == nil, at.Child("regex"), rule.Regex, "must be a regular expression in Go's syntax")
		v.require(rule.Modulus >= 0, at.Child("modulus"), rule.Modulus, "must not be negative")
		checkOneOf(v, at.Child("action"), rule.Action, relabelActions...)
		if v.spec.NamespaceScoped {
			const why = "could reach beyond the namespace of spec.namespaceScoped; make a ServiceMonitor of your own for that"
			v.require(!strings.EqualFold(rule.Action, "labelmap"), at.Child("action"), rule.Action, why)
			v.require(!steeringLabel.MatchString(rule.TargetLabel), at.Child("targetLabel"), rule.TargetLabel, why)
		}
	}
}

func (v *validator) checkBudget(path *field.Path, spec *v1alpha1.DisruptionBudgetSpec) {
	v.checkMetadata(path, &spec.ResourceMetadata)
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		v.add(field.Forbidden(path.Child("maxUnavailable"), "set minAvailable or maxUnavailable, not both"))
	}
	check := func(name string, count *intstr.IntOrString) {
		if count != nil {
			isValid := percentage.MatchString(count.StrVal) || (count.Type == intstr.Int && count.IntVal >= 0)
			v.require(isValid, path.Child(name), count.String(), "must be a number of pods, or a percentage such as 50%")
		}
	}
	check("minAvailable", spec.MinAvailable)
	check("maxUnavailable", spec.MaxUnavailable)
}

func (v *validator) checkHost(path *field.Path, host string) {
	v.checkFormat(path, host, validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*.")))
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
