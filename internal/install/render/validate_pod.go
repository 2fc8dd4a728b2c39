package render

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// This file finds the usual mistakes that the API server would refuse in the Deployment, so that the error names
// the spec's own field. Any other refusal by the API server is reported as InvalidSpec with the server's message.

var (
	envFieldPath = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|` +
		`spec\.(nodeName|serviceAccountName)|status\.(hostIP|podIP)s?)$`)
	standardResource = regexp.MustCompile(`^(cpu|memory|ephemeral-storage|hugepages-.+)$`)
	taintEffects     = []corev1.TaintEffect{
		corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute,
	}
)

func validateEnv(env []corev1.EnvVar) field.ErrorList {
	last := map[string]int{}
	for i, variable := range env {
		last[variable.Name] = i
	}
	var list field.ErrorList
	for i, variable := range env {
		if last[variable.Name] != i {
			continue
		}
		path := specPath.Child("env").Index(i)
		list = append(list, invalid(path.Child("name"), variable.Name, validation.IsRelaxedEnvVarName(variable.Name))...)
		if variable.ValueFrom != nil {
			list = append(list, validateEnvSource(path, variable)...)
		}
	}
	return list
}

func validateEnvSource(path *field.Path, variable corev1.EnvVar) field.ErrorList {
	var list field.ErrorList
	source, from, sources := variable.ValueFrom, path.Child("valueFrom"), 0
	keyRef := func(child, name, key string) {
		sources++
		list = append(list, objectName(from.Child(child, "name"), name)...)
		list = append(list, invalid(from.Child(child, "key"), key, validation.IsConfigMapKey(key))...)
	}
	if ref := source.SecretKeyRef; ref != nil {
		keyRef("secretKeyRef", ref.Name, ref.Key)
	}
	if ref := source.ConfigMapKeyRef; ref != nil {
		keyRef("configMapKeyRef", ref.Name, ref.Key)
	}
	if source.FieldRef != nil && !envFieldPath.MatchString(source.FieldRef.FieldPath) {
		list = append(list, field.Invalid(from.Child("fieldRef", "fieldPath"), source.FieldRef.FieldPath,
			"must be a field of the downward API, such as metadata.name or status.podIP"))
	}
	others := []bool{variable.Value != "", source.FieldRef != nil, source.ResourceFieldRef != nil,
		source.FileKeyRef != nil}
	for _, set := range others {
		if set {
			sources++
		}
	}
	if sources != 1 {
		list = append(list, field.Invalid(path, variable.Name, "must have either value or exactly one source in valueFrom"))
	}
	return list
}

func validateResources(path *field.Path, resources *corev1.ResourceRequirements) field.ErrorList {
	if resources == nil {
		return nil
	}
	list := slices.Concat(
		validateResourceList(path.Child("limits"), resources.Limits),
		validateResourceList(path.Child("requests"), resources.Requests),
	)
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request := resources.Requests[name]
		if limit, limited := resources.Limits[name]; limited && request.Cmp(limit) > 0 {
			list = append(list, field.Invalid(path.Child("requests").Key(string(name)), request.String(),
				"must not exceed the limit of "+limit.String()))
		}
	}
	return list
}

func validateResourceList(path *field.Path, quantities corev1.ResourceList) field.ErrorList {
	var list field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(quantities)) {
		if !strings.Contains(string(name), "/") && !standardResource.MatchString(string(name)) {
			list = append(list,
				field.Invalid(path, string(name), "must be cpu, memory, ephemeral-storage or a name with a domain"))
		}
		if quantity := quantities[name]; quantity.Sign() < 0 {
			list = append(list, field.Invalid(path.Key(string(name)), quantity.String(), "must not be negative"))
		}
	}
	return list
}

func validatePlacement(placement *v1alpha1.RolloutsNodePlacementSpec) field.ErrorList {
	if placement == nil {
		return nil
	}
	path := specPath.Child("nodePlacement")
	list := validateLabels(path.Child("nodeSelector"), placement.NodeSelector)
	for i, toleration := range placement.Tolerations {
		list = append(list, validateToleration(path.Child("tolerations").Index(i), toleration)...)
	}
	return list
}

func validateToleration(path *field.Path, toleration corev1.Toleration) field.ErrorList {
	var list field.ErrorList
	operator := string(toleration.Operator)
	if toleration.Key != "" {
		list = invalid(path.Child("key"), toleration.Key, validation.IsQualifiedName(toleration.Key))
	} else if toleration.Operator != corev1.TolerationOpExists {
		list = append(list, field.Invalid(path.Child("operator"), operator, "must be Exists when key is empty"))
	}
	switch toleration.Operator {
	case "", corev1.TolerationOpEqual:
		list = append(list, invalid(path.Child("value"), toleration.Value, validation.IsValidLabelValue(toleration.Value))...)
	case corev1.TolerationOpExists:
		if toleration.Value != "" {
			list = append(list, field.Invalid(path.Child("value"), toleration.Value, "must be empty when operator is Exists"))
		}
	case corev1.TolerationOpLt, corev1.TolerationOpGt:
		// Only the API server knows whether it has these.
	default:
		list = append(list, field.NotSupported(path.Child("operator"), operator, []string{"Equal", "Exists"}))
	}
	effect := string(toleration.Effect)
	if effect != "" && !slices.Contains(taintEffects, toleration.Effect) {
		list = append(list, field.NotSupported(path.Child("effect"), effect, taintEffects))
	} else if toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute {
		list = append(list, field.Invalid(path.Child("effect"), effect, "must be NoExecute when tolerationSeconds is set"))
	}
	return list
}
