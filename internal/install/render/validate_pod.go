package render

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// This file finds the usual mistakes that would keep a pod from being made or from starting, so that the error names
// the spec's own field. Any other refusal by the API server is reported as InvalidSpec with the server's message.

var (
	envFieldPath = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|` +
		`spec\.(nodeName|serviceAccountName)|status\.(hostIP|podIP)s?)$`)
	standardResource = regexp.MustCompile(`^(cpu|memory|ephemeral-storage|hugepages-.+)$`)
	validPluginName  = regexp.MustCompile(`^[a-zA-Z0-9-]+/[a-zA-Z0-9_.-]+$`)
	validChecksum    = regexp.MustCompile(`^[0-9a-f]{64}$`)
	taintEffects     = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
)

func (v *validator) checkEnv() {
	for _, i := range lastOfEachName(v.spec.Env) {
		variable, path := v.spec.Env[i], specPath.Child("env").Index(i)
		v.checkFormat(path.Child("name"), variable.Name, validation.IsRelaxedEnvVarName(variable.Name))
		if variable.ValueFrom != nil {
			v.checkEnvSource(path, variable)
		}
	}
}

func (v *validator) checkEnvSource(path *field.Path, variable corev1.EnvVar) {
	source, from := variable.ValueFrom, path.Child("valueFrom")
	if ref := source.SecretKeyRef; ref != nil {
		v.checkKeyRef(from.Child("secretKeyRef"), ref.Name, ref.Key)
	}
	if ref := source.ConfigMapKeyRef; ref != nil {
		v.checkKeyRef(from.Child("configMapKeyRef"), ref.Name, ref.Key)
	}
	if ref := source.FieldRef; ref != nil {
		v.require(envFieldPath.MatchString(ref.FieldPath), from.Child("fieldRef", "fieldPath"), ref.FieldPath,
			"must be a field of the downward API, such as metadata.name or status.podIP")
	}
	sources := slices.DeleteFunc([]bool{
		variable.Value != "", source.SecretKeyRef != nil, source.ConfigMapKeyRef != nil,
		source.FieldRef != nil, source.ResourceFieldRef != nil, source.FileKeyRef != nil,
	}, func(set bool) bool { return !set })
	v.require(len(sources) == 1, path, variable.Name, "must have either value or exactly one source in valueFrom")
}

func (v *validator) checkResources(path *field.Path, resources *corev1.ResourceRequirements) {
	if resources == nil {
		return
	}
	v.checkQuantities(path.Child("limits"), resources.Limits)
	v.checkQuantities(path.Child("requests"), resources.Requests)
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request := resources.Requests[name]
		limit, limited := resources.Limits[name]
		v.require(!limited || request.Cmp(limit) <= 0, path.Child("requests").Key(string(name)), request.String(),
			"must not exceed the limit of "+limit.String())
	}
}

func (v *validator) checkQuantities(path *field.Path, quantities corev1.ResourceList) {
	for _, key := range slices.Sorted(maps.Keys(quantities)) {
		name, quantity := string(key), quantities[key]
		v.require(strings.Contains(name, "/") || standardResource.MatchString(name), path, name,
			"must be cpu, memory, ephemeral-storage or a name with a domain")
		v.require(quantity.Sign() >= 0, path.Key(name), quantity.String(), "must not be negative")
	}
}

func (v *validator) checkPlacement() {
	placement := cmp.Or(v.spec.NodePlacement, &v1alpha1.RolloutsNodePlacementSpec{})
	path := specPath.Child("nodePlacement")
	v.checkLabels(path.Child("nodeSelector"), placement.NodeSelector)
	for i, toleration := range placement.Tolerations {
		v.checkToleration(path.Child("tolerations").Index(i), toleration)
	}
}

func (v *validator) checkToleration(path *field.Path, toleration corev1.Toleration) {
	operator, effect := string(toleration.Operator), string(toleration.Effect)
	if toleration.Key != "" {
		v.checkFormat(path.Child("key"), toleration.Key, validation.IsQualifiedName(toleration.Key))
	} else if toleration.Operator != corev1.TolerationOpExists {
		v.add(field.Invalid(path.Child("operator"), operator, "must be Exists when key is empty"))
	}
	switch toleration.Operator {
	case "", corev1.TolerationOpEqual:
		v.checkFormat(path.Child("value"), toleration.Value, validation.IsValidLabelValue(toleration.Value))
	case corev1.TolerationOpExists:
		v.require(toleration.Value == "", path.Child("value"), toleration.Value, "must be empty when operator is Exists")
	case corev1.TolerationOpLt, corev1.TolerationOpGt:
		// These operators are behind a feature gate, so only the API server knows whether it has them.
	default:
		v.add(field.NotSupported(path.Child("operator"), operator, []string{"Equal", "Exists"}))
	}
	if effect != "" && !slices.Contains(taintEffects, effect) {
		v.add(field.NotSupported(path.Child("effect"), effect, taintEffects))
	} else if toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute {
		v.add(field.Invalid(path.Child("effect"), effect, "must be NoExecute when tolerationSeconds is set"))
	}
}

// checkPlugins finds the entries that would be fatal to every controller that starts.
func (v *validator) checkPlugins() {
	// The controller keeps one file for a name, whichever lists have it.
	sources := map[string]string{}
	for _, list := range pluginLists(v.spec) {
		seen := map[string]bool{}
		for i, plugin := range list.plugins {
			if seen[plugin.Name] {
				continue
			}
			seen[plugin.Name] = true
			v.checkPlugin(list.path.Index(i), plugin)
			source := fmt.Sprint(plugin.Location, plugin.Image)
			v.require(cmp.Or(sources[plugin.Name], source) == source, list.path.Index(i).Child("name"), plugin.Name,
				"is in another list with another source, and one file would replace the other; rename one of the two")
			sources[plugin.Name] = source
		}
	}
}

func (v *validator) checkPlugin(at *field.Path, plugin v1alpha1.Plugin) {
	v.require(validPluginName.MatchString(plugin.Name) && path.Clean(plugin.Name) == plugin.Name,
		at.Child("name"), plugin.Name, "must have the form owner/name, such as argoproj-labs/gatewayAPI")
	for i, headers := range plugin.HeadersFrom {
		v.checkName(at.Child("headersFrom").Index(i).Child("secretRef", "name"), headers.SecretRef.Name)
	}
	location, err := settings.ParsePluginLocation(plugin.Location)
	switch {
	case plugin.Image != nil:
		v.require(plugin.Location == "", at.Child("location"), plugin.Location, "contradicts image; set one of the two")
		if _, err := image.Parse(plugin.Image.Reference); err != nil {
			v.add(field.Invalid(at.Child("image", "reference"), plugin.Image.Reference, err.Error()))
		}
		v.require(path.IsAbs(plugin.Image.Path) && path.Clean(plugin.Image.Path) != "/",
			at.Child("image", "path"), plugin.Image.Path, "must be the absolute path of a file")
	case err != nil:
		v.add(field.Invalid(at.Child("location"), plugin.Location, err.Error()))
	case location.Scheme == "file" && isOwnDestination(location.Host+location.Path, plugin.Name):
		v.add(field.Invalid(at.Child("location"), plugin.Location,
			"is where the controller copies the plugin to, which would empty the file; keep it outside "+pluginDir))
	}
	v.require(plugin.SHA256 == "" || validChecksum.MatchString(plugin.SHA256), at.Child("sha256"), plugin.SHA256,
		"must be 64 hexadecimal digits in lower case")
}

func isOwnDestination(source, name string) bool {
	if !path.IsAbs(source) {
		source = path.Join(workingDir, source)
	}
	return path.Clean(source) == path.Join(pluginDir, name)
}
