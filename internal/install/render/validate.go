package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// These limits keep a message short enough for a condition.
const (
	maxReportedErrors = 3
	maxQuotedLength   = 240
)

// maxAnnotationBytes leaves room for our annotations and others' under Kubernetes' 256 KiB.
const maxAnnotationBytes = apivalidation.TotalAnnotationSizeLimitB / 2

var specPath = field.NewPath("spec")

// A validator collects what is wrong with a spec.
type validator struct {
	install
	problems field.ErrorList
}

// Validate finds what is wrong with a spec before anything is written.
func Validate(manager *v1alpha1.RolloutManager, operator settings.Settings) error {
	in := install{manager: manager, spec: &manager.Spec, settings: operator}
	v := &validator{install: in}
	if _, err := in.image(); err != nil {
		v.add(err)
	}
	checkOneOf(v, specPath.Child("imagePullPolicy"), in.spec.ImagePullPolicy, settings.PullPolicies...)
	v.checkArgs()
	v.checkEnv()
	v.checkResources(specPath.Child("controllerResources"), in.spec.ControllerResources)
	v.checkPlacement()
	v.checkMetadata(specPath.Child("additionalMetadata"), in.spec.AdditionalMetadata)
	v.checkPlugins()
	v.checkController()
	v.checkMonitoring()
	v.checkDashboard()
	v.checkHostCluster()
	v.checkReload()
	if len(v.problems) > 0 {
		return describe(v.problems)
	}
	if err := in.validateSize(); err != nil {
		return err
	}

	// The mistakes in the remaining fields only show when they are merged or parsed.
	_, podErr := in.podTemplate(nil)
	_, dashboardErr := in.dashboardSteps()
	_, notificationsErr := in.notificationsStep()
	return cmp.Or(podErr, dashboardErr, notificationsErr)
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
	var parts []string
	for _, err := range list[:min(len(list), maxReportedErrors)] {
		if text, ok := err.BadValue.(string); ok {
			err.BadValue = shortened(text)
		}
		err.Field, err.Detail = shortened(err.Field), shortened(err.Detail)
		parts = append(parts, err.Error())
	}
	if len(list) > maxReportedErrors {
		parts = append(parts, fmt.Sprintf("and %d more", len(list)-maxReportedErrors))
	}
	return errors.New(strings.Join(parts, "; "))
}

func shortened(text string) string {
	return printable.Cut(text, maxQuotedLength)
}

func (v *validator) add(problem *field.Error) {
	v.problems = append(v.problems, problem)
}

// require records that a value is invalid, unless ok is true.
func (v *validator) require(ok bool, path *field.Path, value any, detail string) {
	if !ok {
		v.add(field.Invalid(path, value, detail))
	}
}

// checkFormat records the first complaint of one of apimachinery's Is* functions.
func (v *validator) checkFormat(path *field.Path, value string, complaints []string) {
	if len(complaints) == 0 {
		return
	}
	// The complaint ends with a long regular expression, which would crowd out the advice.
	complaint, _, hadPattern := strings.Cut(complaints[0], " regex used for validation")
	if hadPattern {
		complaint = strings.TrimRight(complaint, " ,") + ")"
	}
	v.add(field.Invalid(path, value, complaint))
}

func (v *validator) checkName(path *field.Path, name string) {
	v.checkFormat(path, name, validation.IsDNS1123Subdomain(name))
}

func (v *validator) checkKeyRef(path *field.Path, name, key string) {
	v.checkName(path.Child("name"), name)
	v.checkFormat(path.Child("key"), key, validation.IsConfigMapKey(key))
}

// checkOneOf accepts the empty value too.
func checkOneOf[T ~string](v *validator, path *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		v.add(field.NotSupported(path, string(value), allowed))
	}
}

const (
	// No spec up to smallSpecBytes can reach a limit, so most are spared a second rendering.
	smallSpecBytes = 4 << 10
	// maxResourcesBytes is small because each plugin's init container repeats the resources.
	maxResourcesBytes = 4 << 10
	// maxPluginBytes is small because status.lastGood repeats the lists.
	maxPluginBytes = 128 << 10
	// maxObjectBytes leaves room for managedFields, which the API server drops from an object that is too large.
	maxObjectBytes = 512 << 10
	// maxMergedAnnotationBytes is for an object that takes annotations from several fields.
	maxMergedAnnotationBytes = maxAnnotationBytes * 3 / 2
)

// validateSize refuses a spec that would be applied only in part, or whose status could not be stored.
func (in install) validateSize() error {
	if jsonSize(in.spec) <= smallSpecBytes {
		return nil
	}
	// An error in the lists comes again from Plan, below.
	plugins, _ := in.pluginData()
	err := cmp.Or(
		checkSize("spec.controllerResources: has", jsonSize(in.spec.ControllerResources), maxResourcesBytes,
			"name fewer resources"),
		checkSize("spec.plugins: renders as", textSize(plugins), maxPluginBytes, "list fewer plugins, or shorten their args"),
	)
	if err != nil {
		return err
	}

	// Notifications check their own size, and are the slowest part to render.
	manager := *in.manager
	manager.Spec.Notifications = nil
	everything, err := Plan(&manager, in.settings, Facts{
		ServiceMonitors: true, PrometheusRules: true, HTTPRoutes: true, Routes: true,
	})
	if err != nil {
		return err
	}
	for _, step := range everything.Steps {
		for _, object := range step.Objects {
			if err := checkObjectSize(object); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkObjectSize(object plan.Object) error {
	// The data of each ConfigMap has a limit of its own, and its metadata is also the Deployment's.
	if object.Body == nil || object.Kind == plan.ConfigMap {
		return nil
	}
	subject := fmt.Sprintf("spec: gives %s %s", object.Kind, object.Name)
	advice := "shorten its own fields, or spec.additionalMetadata"
	if object.Kind == plan.Deployment && object.Name == Name {
		advice = "shorten spec.env, extraCommandArgs, podTemplate, nodePlacement, plugins or additionalMetadata"
	}
	return cmp.Or(
		checkSize(subject+" annotations of", textSize(object.Body.GetAnnotations()), maxMergedAnnotationBytes,
			"shorten its own, or spec.additionalMetadata.annotations"),
		checkSize(subject, jsonSize(object.Body), maxObjectBytes, advice),
	)
}

func checkSize(subject string, size, limit int, advice string) error {
	if size <= limit {
		return nil
	}
	return fmt.Errorf("%s %d bytes, and the limit is %d KiB; %s", subject, size, limit>>10, advice)
}

// jsonSize is zero for what cannot be encoded, which the other checks report.
func jsonSize(value any) int {
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

func textSize(entries map[string]string) (size int) {
	for key, value := range entries {
		size += len(key) + len(value)
	}
	return size
}
