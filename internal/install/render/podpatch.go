package render

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// patched applies a user's strategic merge patch to a pod template whose first container is the
// main one. That container stays first, and the account and the selected labels stay as they are.
func patched(base corev1.PodTemplateSpec, patch *runtime.RawExtension, path *field.Path, selector map[string]string,
) (corev1.PodTemplateSpec, error) {
	if patch == nil || len(patch.Raw) == 0 {
		return withServerDefaults(base), nil
	}
	result, err := decode.PatchPodTemplate(path, base, patch.Raw)
	if err != nil {
		return result, err
	}

	spec, main := path.Child("spec"), base.Spec.Containers[0].Name
	at := slices.IndexFunc(result.Spec.Containers, func(c corev1.Container) bool { return c.Name == main })
	const fixedAccount = "cannot change the account, which holds the install's rights; remove the field"
	account := base.Spec.ServiceAccountName
	switch {
	case result.Spec.ServiceAccountName != account:
		return result, field.Invalid(spec.Child("serviceAccountName"), result.Spec.ServiceAccountName, fixedAccount)
	case cmp.Or(result.Spec.DeprecatedServiceAccount, account) != account:
		return result, field.Invalid(spec.Child("serviceAccount"), result.Spec.DeprecatedServiceAccount, fixedAccount)
	case at < 0:
		return result, field.Invalid(spec.Child("containers"), main, "cannot remove this container")
	}
	for key, value := range selector {
		if result.Labels[key] != value {
			return result, field.Invalid(path.Child("metadata", "labels").Key(key), result.Labels[key],
				"cannot change a label that the Deployment selects by; remove it")
		}
	}
	// A merge puts the patch's new containers first, where kubectl and the API server's messages expect ours.
	first := result.Spec.Containers[at]
	result.Spec.Containers = slices.Insert(slices.Delete(result.Spec.Containers, at, at+1), 0, first)
	result.ObjectMeta = metav1.ObjectMeta{
		Labels:      merged(withoutPrefix(result.Labels, plan.MarkPrefix), map[string]string{plan.LabelManaged: "true"}),
		Annotations: merged(withoutPrefix(result.Annotations, plan.MarkPrefix)),
	}
	return withServerDefaults(result), nil
}

// withServerDefaults fills in what the API server would, inside values that are owned whole.
// Otherwise the stored value would look like drift, and each restart would write it again.
func withServerDefaults(given corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template := *given.DeepCopy()
	for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
		defaultContainer(container)
	}
	var files []corev1.DownwardAPIVolumeFile
	for _, volume := range template.Spec.Volumes {
		files = append(files, cmp.Or(volume.DownwardAPI, &corev1.DownwardAPIVolumeSource{}).Items...)
		for _, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
			files = append(files, cmp.Or(source.DownwardAPI, &corev1.DownwardAPIProjection{}).Items...)
			if token := source.ServiceAccountToken; token != nil {
				token.ExpirationSeconds = cmp.Or(token.ExpirationSeconds, new(int64(3600)))
			}
		}
	}
	for _, file := range files {
		defaultFieldRef(file.FieldRef)
	}
	return template
}

// defaultContainer changes only what the container points to, so a copy of it serves.
func defaultContainer(container corev1.Container) {
	for _, variable := range container.Env {
		if source := variable.ValueFrom; source != nil {
			defaultFieldRef(source.FieldRef)
			if source.FileKeyRef != nil && source.FileKeyRef.Optional == nil {
				source.FileKeyRef.Optional = new(false)
			}
		}
	}
	for _, list := range []corev1.ResourceList{container.Resources.Limits, container.Resources.Requests} {
		for name, quantity := range list {
			quantity.RoundUp(resource.Milli)
			list[name] = quantity
		}
	}
}

func defaultFieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		ref.APIVersion = cmp.Or(ref.APIVersion, "v1")
	}
}
