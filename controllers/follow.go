package controllers

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// The owners of a cluster's standing watches. The others are RolloutManagers, by namespace/name.
const (
	coreWatches     = "core"
	optionalWatches = "optional"
)

const optionalSyncTimeout = 10 * time.Second

var controllerPods = observed.Watch{Kind: plan.Pod, Labels: plan.LabelName + "=" + render.Name}

// An APIService is there whether a CRD or an aggregated server provides its group, and stays while
// that server is down. Discovery would flap, and restart every controller each time.
var (
	routeAPI = plan.Ref{Kind: plan.APIService, Name: "v1.route.openshift.io"}
	// securityAPI comes with the admission that gives pods their user IDs.
	securityAPI = plan.Ref{Kind: plan.APIService, Name: "v1.security.openshift.io"}
)

// optionalKinds maps each kind that a cluster may lack to the object that shows it is served.
var optionalKinds = map[plan.Kind]plan.Ref{
	plan.ServiceMonitor: {Kind: plan.CRD, Name: "servicemonitors.monitoring.coreos.com"},
	plan.PrometheusRule: {Kind: plan.CRD, Name: "prometheusrules.monitoring.coreos.com"},
	plan.HTTPRoute:      {Kind: plan.CRD, Name: "httproutes.gateway.networking.k8s.io"},
	plan.Route:          routeAPI,
}

func watchOf(ref plan.Ref) observed.Watch {
	return observed.Watch{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func watchesOf(kind plan.Kind) []observed.Watch {
	var watches []observed.Watch
	for _, name := range render.Names[kind] {
		watches = append(watches, observed.Watch{Kind: kind, Name: name})
	}
	return watches
}

// followCore starts the watches that every install needs.
func (c *cluster) followCore() {
	watches := []observed.Watch{controllerPods, foreignDeployments, {Kind: plan.Lease, Name: leaseName}, watchOf(securityAPI)}
	for kind := range render.Names {
		if witness, optional := optionalKinds[kind]; optional {
			watches = append(watches, watchOf(witness))
		} else {
			watches = append(watches, watchesOf(kind)...)
		}
	}
	c.cache.Follow(coreWatches, watches...)
}

// followOptional watches each optional kind for as long as the cluster serves it, and the guard, which an
// install can do without.
func (c *cluster) followOptional() {
	watches := []observed.Watch{watchOf(render.GuardPolicy), watchOf(render.GuardBinding)}
	for kind := range optionalKinds {
		if c.serves(kind) {
			watches = append(watches, watchesOf(kind)...)
		}
	}
	c.cache.Follow(optionalWatches, watches...)
}

func (c *cluster) serves(kind plan.Kind) bool {
	witness := c.cache.Get(optionalKinds[kind])
	return witness != nil && (witness.Kind == plan.APIService || witness.Serves(kind.GVK().Version))
}

// followOwn starts the watches that only this RolloutManager needs, and stops those it no longer does.
// It reports whether those that a plan depends on have synced.
func (c *cluster) followOwn(manager *v1alpha1.RolloutManager) bool {
	var needed []plan.Ref
	if roots, ok := trustedCARef(manager); ok {
		needed = append(needed, roots)
	}
	if manager.Spec.HostCluster != nil {
		needed = append(needed, plan.Ref{Kind: plan.Namespace, Name: manager.InstallNamespace()})
	}
	var watches []observed.Watch
	for _, ref := range slices.Concat(needed, leasesOf(manager)) {
		if ref.Kind != plan.Lease || ref.Name != leaseName {
			watches = append(watches, watchOf(ref))
		}
	}
	c.cache.Follow(client.ObjectKeyFromObject(manager).String(), watches...)
	return !slices.ContainsFunc(needed, func(ref plan.Ref) bool { return !c.cache.Knows(ref) })
}

// waitForSync waits for the core watches, and for a while for the optional ones, whose API may be broken.
func (c *cluster) waitForSync(ctx context.Context) error {
	if err := c.cache.WaitForSync(ctx, coreWatches); err != nil {
		return err
	}
	c.followOptional()
	limited, cancel := context.WithTimeout(ctx, optionalSyncTimeout)
	defer cancel()
	if err := c.cache.WaitForAnswers(limited, optionalWatches); err != nil {
		log.FromContext(ctx).Error(err, "Going on without an optional kind", "clusterID", c.id)
	}
	return nil
}

func trustedCARef(manager *v1alpha1.RolloutManager) (plan.Ref, bool) {
	if manager.Spec.TrustedCA == nil {
		return plan.Ref{}, false
	}
	return plan.Ref{Kind: plan.ConfigMap, Namespace: manager.InstallNamespace(), Name: manager.Spec.TrustedCA.Name}, true
}
