package apply

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/live"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/plan"
)

// RestoreTemplate sets a Deployment's pod template without a plan, as kubectl rollout undo does.
func (a *Applier) RestoreTemplate(ctx context.Context, ref plan.Ref, template *corev1.PodTemplateSpec) error {
	return a.restore(ctx, ref, func(object client.Object) error {
		if deployment, ok := object.(*appsv1.Deployment); ok {
			deployment.Spec.Template = *template
		}
		return nil
	})
}

// RestorePlugins sets our keys of the plugin ConfigMap without a plan.
func (a *Applier) RestorePlugins(ctx context.Context, ref plan.Ref, plugins map[string]string) error {
	ours := cmp.Or(a.cache.Get(ref), &live.Object{}).Plugins
	return a.restore(ctx, ref, func(object client.Object) error {
		if configMap, ok := object.(*corev1.ConfigMap); ok {
			data := maps.Collect(maps.All(configMap.Data))
			maps.DeleteFunc(data, func(key, _ string) bool { _, own := ours[key]; return own })
			maps.Copy(data, plugins)
			configMap.Data = data
		}
		return nil
	})
}

func (a *Applier) restore(ctx context.Context, ref plan.Ref, edit func(client.Object) error) error {
	current := a.cache.Get(ref)
	if current == nil {
		return nil
	}
	response, err := a.edit(ctx, current, edit)
	if err != nil {
		return fmt.Errorf("cannot restore %s: %w", ref, err)
	}
	a.cache.Wrote(ref, response, fields.Digest{})
	a.count(ctx, ref, "restore")
	return nil
}
