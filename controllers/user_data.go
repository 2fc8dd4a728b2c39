package controllers

import (
	"context"
	"errors"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// dataKinds are the kinds whose objects a user may add data to.
var dataKinds = []plan.Kind{plan.Secret, plan.ConfigMap}

// spareUserData keeps the garbage collector from a user's data in one install.
func (c *cluster) spareUserData(ctx context.Context, manager *v1alpha1.RolloutManager) error {
	var errs []error
	for _, kind := range dataKinds {
		for _, name := range render.Names[kind] {
			ref := plan.Ref{Kind: kind, Namespace: manager.InstallNamespace(), Name: name}
			if object := c.cache.Get(ref); object != nil && object.OwnerUID == manager.UID {
				errs = append(errs, c.handOver(ctx, ref))
			}
		}
	}
	return errors.Join(errs...)
}

// handOverAll does the same in every namespace, and so also where the RolloutManager is already gone.
func (c *cluster) handOverAll(ctx context.Context) error {
	var errs []error
	for _, kind := range dataKinds {
		for _, name := range render.Names[kind] {
			for _, object := range c.cache.Select(kind, name, (*observed.Object).AwaitsHandover) {
				errs = append(errs, c.handOver(ctx, object.Ref))
			}
		}
	}
	return errors.Join(errs...)
}

func (c *cluster) handOver(ctx context.Context, ref plan.Ref) error {
	return c.applier.Object(ctx, plan.Owner{HomeCluster: c.homeID}, plan.Object{Ref: ref, Policy: plan.Spared})
}

// userPlugins returns the plugin lists of a namespace that are a user's, and not drift in a ConfigMap of ours.
func (c *cluster) userPlugins(namespace string) map[string]string {
	configMap := c.cache.Get(pluginConfigRef(namespace))
	switch {
	case configMap == nil:
		return nil
	case !configMap.Made || configMap.InRelease:
		return configMap.UserPlugins
	default:
		// v0.0.x had no field for step plugins, so its users listed them here by hand.
		return map[string]string{plan.KeyStepPlugins: configMap.UserPlugins[plan.KeyStepPlugins]}
	}
}

func (p *pass) checkUserPlugins() error {
	return render.CheckUserPlugins(p.Manager, p.Settings, render.Facts{
		Routes:      p.cluster.serves(plan.Route),
		UserPlugins: p.cluster.userPlugins(p.Manager.InstallNamespace()),
	})
}
