package render

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// These keep a message short enough for a condition.
const (
	maxReportedErrors = 3
	maxQuotedLength   = 240
)

// maxAnnotationBytes leaves room for our annotations and others' under Kubernetes' 256 KiB.
const maxAnnotationBytes = apivalidation.TotalAnnotationSizeLimitB / 2

var specPath = field.NewPath("spec")

// Validate finds what is wrong with a spec before anything is written.
func Validate(manager *v1alpha1.RolloutManager, operator settings.Settings) error {
	in := install{manager: manager, spec: &manager.Spec, settings: operator}
	problems := slices.Concat(
		in.validateImage(),
		in.validateArgs(),
		validateEnv(in.spec.Env),
		validateResources(specPath.Child("controllerResources"), in.spec.ControllerResources),
		validatePlacement(in.spec.NodePlacement),
		validateMetadata(specPath.Child("additionalMetadata"), in.spec.AdditionalMetadata),
		validatePlugins(in.spec),
		in.validateController(),
		in.validateMonitoring(),
		in.validateDashboard(),
		in.validateHostCluster(),
		in.validateReload(),
	)
	if len(problems) > 0 {
		return describe(problems)
	}
	if err := in.validateSize(); err != nil {
		return err
	}
	return in.validateByRendering()
}

// validateByRendering covers the fields whose mistakes only show when they are merged or parsed.
func (in install) validateByRendering() error {
	if in.spec.PodTemplate != nil {
		template, err := in.podTemplate(nil)
		if err != nil {
			return err
		}
		args := template.Spec.Containers[0].Args
		f, found := lastFlag(args, "namespaced")
		if in.spec.NamespaceScoped != (found && f.is(true)) {
			path := specPath.Child("podTemplate", "spec", "containers").Key(Name).Child("args")
			return describe(field.ErrorList{field.Invalid(path, strings.Join(args, " "),
				"replaces the arguments and so contradicts spec.namespaceScoped; use spec.extraCommandArgs")})
		}
	}
	_, dashboardErr := in.dashboardSteps()
	_, notificationsErr := in.notificationsStep()
	return cmp.Or(dashboardErr, notificationsErr)
}

// NeedsServerCheck reports whether a spec has fields that only the API server can check in full.
func NeedsServerCheck(spec *v1alpha1.RolloutManagerSpec) bool {
	return len(spec.Env) > 0 || spec.ControllerResources != nil || spec.NodePlacement != nil || spec.PodTemplate != nil
}

var specPaths = strings.NewReplacer(
	"spec.template.spec.containers[0].resources", "spec.controllerResources",
	"spec.template.spec.containers[0].env", "spec.env",
	"spec.template.spec.nodeSelector", "spec.nodePlacement.nodeSelector",
	"spec.template.spec.tolerations", "spec.nodePlacement.tolerations",
)

// InSpecTerms rewrites the Deployment's paths in a message from the API server as the spec's own.
func InSpecTerms(spec *v1alpha1.RolloutManagerSpec, deployment, message string) string {
	switch {
	case deployment == DashboardName:
		return strings.ReplaceAll(message, "spec.template.", "spec.dashboard.podTemplate.")
	case spec.PodTemplate != nil:
		// The indexes are those of the merged template.
		return strings.ReplaceAll(message, "spec.template.", "spec.podTemplate.")
	default:
		return specPaths.Replace(message)
	}
}

func describe(list field.ErrorList) error {
	if len(list) == 0 {
		return nil
	}
	var parts []string
	for _, err := range list[:min(len(list), maxReportedErrors)] {
		if text, ok := err.BadValue.(string); ok {
			err.BadValue = shortened(text)
		}
		err.Field, err.Detail = shortened(err.Field), shortened(err.Detail)
		parts = append(parts, err.Error())
	}
	if more := len(list) - maxReportedErrors; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(parts, "; "))
}

func shortened(text string) string {
	return printable.Cut(text, maxQuotedLength)
}

// invalid turns the complaints of one of apimachinery's Is* functions into at most one error.
func invalid(path *field.Path, value string, complaints []string) field.ErrorList {
	if len(complaints) == 0 {
		return nil
	}
	// The complaint ends with a long regular expression, which would crowd out the advice.
	complaint, _, hadPattern := strings.Cut(complaints[0], " regex used for validation")
	if hadPattern {
		complaint = strings.TrimRight(complaint, " ,") + ")"
	}
	return field.ErrorList{field.Invalid(path, value, complaint)}
}

func (in install) validateImage() field.ErrorList {
	var list field.ErrorList
	if _, err := in.image(); err != nil {
		list = append(list, err)
	}
	return append(list, oneOf(specPath.Child("imagePullPolicy"), in.spec.ImagePullPolicy, settings.PullPolicies...)...)
}

// validateArgs refuses only flags that contradict another field.
func (in install) validateArgs() field.ErrorList {
	var list field.ErrorList
	args, scoped := in.spec.ExtraCommandArgs, in.spec.NamespaceScoped
	refuse := func(name string, contradicts func(flag) bool, why string) {
		if f, found := lastFlag(args, name); found && contradicts(f) {
			list = append(list, field.Invalid(specPath.Child("extraCommandArgs").Index(f.index), args[f.index], why))
		}
	}
	refuse("namespaced", func(f flag) bool { return f.is(!scoped) },
		fmt.Sprintf("contradicts spec.namespaceScoped, which is %t; remove the flag and set that field", scoped))
	refuse("namespace", func(f flag) bool { return scoped && f.value != in.namespace() },
		"contradicts spec.namespaceScoped, which gives rights in this namespace alone; remove the flag")
	if why := in.objectionToSelfService(); why != "" {
		refuse(selfServiceFlag, func(f flag) bool { return f.is(true) }, why+"; remove the flag")
	}
	refuse(selfServiceFlag, func(f flag) bool { return in.selfService() && f.is(false) },
		"contradicts spec.notifications.selfService; remove the flag")
	for _, given := range in.fieldFlags() {
		refuse(given.name, func(f flag) bool { return f.value != given.value },
			fmt.Sprintf("contradicts %s, which is %q; remove the flag", given.field, given.value))
	}
	refuse("leader-elect", func(f flag) bool { return in.spec.HA.IsEnabled() && f.is(false) },
		"contradicts spec.ha.enabled: both replicas would act at once; remove the flag or turn ha off")
	return list
}

func validateMetadata(path *field.Path, metadata *v1alpha1.ResourceMetadata) field.ErrorList {
	if metadata == nil {
		return nil
	}
	return append(validateLabels(path.Child("labels"), metadata.Labels),
		validateAnnotations(path.Child("annotations"), metadata.Annotations)...)
}

func validateAnnotations(path *field.Path, annotations map[string]string) field.ErrorList {
	var list field.ErrorList
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		list = append(list, invalid(path, key, validation.IsQualifiedName(strings.ToLower(key)))...)
	}
	if textSize(annotations) > maxAnnotationBytes {
		list = append(list, field.TooLong(path, "", maxAnnotationBytes))
	}
	return list
}

func validateLabels(path *field.Path, labels map[string]string) field.ErrorList {
	var list field.ErrorList
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		list = append(list, invalid(path, key, validation.IsQualifiedName(key))...)
		list = append(list, invalid(path.Key(key), labels[key], validation.IsValidLabelValue(labels[key]))...)
	}
	return list
}
