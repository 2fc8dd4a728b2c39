package apply

import (
	"cmp"
	"context"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// RestoreTemplate sets a Deployment's pod template without a plan, as kubectl rollout undo does.
func (a *Applier) RestoreTemplate(ctx context.Context, ref plan.Ref, template *corev1.PodTemplateSpec) error {
	return a.amend(ctx, ref, "restore", func(object client.Object) error {
		if deployment, ok := object.(*appsv1.Deployment); ok {
			deployment.Spec.Template = *template
		}
		return nil
	})
}

// RestorePlugins sets our keys of the plugin ConfigMap without a plan.
func (a *Applier) RestorePlugins(ctx context.Context, ref plan.Ref, plugins map[string]string) error {
	ours := cmp.Or(a.cache.Get(ref), &observed.Object{}).Plugins
	return a.amend(ctx, ref, "restore", func(object client.Object) error {
		if configMap, ok := object.(*corev1.ConfigMap); ok {
			data := maps.Collect(maps.All(configMap.Data))
			maps.DeleteFunc(data, func(key, _ string) bool { _, own := ours[key]; return own })
			maps.Copy(data, plugins)
			configMap.Data = data
		}
		return nil
	})
}
