package controllers

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/apply"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

const leaseName = "argo-rollouts-controller-lock"

// cluster is where installs go: what is known of it, and the means to write to it.
type cluster struct {
	cache   *observed.Cache
	applier *apply.Applier
	// reader goes past the cache.
	reader client.Reader
	// id is the UID of its kube-system, and homeID that of the cluster that holds the RolloutManagers.
	id, homeID string
	// shared is held while the objects that serve every install are decided on.
	shared sync.Mutex
	// guardEnds is when the guard that was last removed stops refusing. It is read and written under shared.
	guardEnds time.Time
}

// newCluster returns a cluster with no watches yet. Those that it gets end with ctx.
func newCluster(ctx context.Context, direct client.WithWatch, id, homeID string, notify func(plan.Ref)) *cluster {
	cache := observed.NewCache(direct, id, notify)
	context.AfterFunc(ctx, cache.Close)
	return &cluster{cache: cache, applier: apply.New(direct, cache, countWrite), reader: direct, id: id, homeID: homeID}
}

func deploymentRef(namespace string) plan.Ref {
	return plan.Ref{Kind: plan.Deployment, Namespace: namespace, Name: render.Name}
}

// factsFor gathers what a RolloutManager's plan depends on.
func (c *cluster) factsFor(manager *v1alpha1.RolloutManager) render.Facts {
	facts := render.Facts{
		HomeCluster:         c.homeID,
		ServiceMonitors:     c.serves(plan.ServiceMonitor),
		PrometheusRules:     c.serves(plan.PrometheusRule),
		HTTPRoutes:          c.serves(plan.HTTPRoute),
		Routes:              c.serves(plan.Route),
		AssignsUserIDs:      c.cache.Get(securityAPI) != nil,
		AccountUID:          c.accountUID(manager.InstallNamespace(), render.Name),
		DashboardAccountUID: c.accountUID(manager.InstallNamespace(), render.DashboardName),
		Predecessor:         len(c.predecessors(manager.InstallNamespace())) > 0,
		ClusterWidePods: slices.ContainsFunc(c.controllerOf(manager).Pods, func(pod *observed.Object) bool {
			return !pod.Pod.Namespaced
		}),
	}
	if deployment := c.cache.Get(deploymentRef(manager.InstallNamespace())); deployment != nil {
		facts.Selector = deployment.Deployment.Selector
	}
	if account := c.cache.Get(plan.Ref{Kind: plan.ServiceAccount, Namespace: manager.InstallNamespace(), Name: render.Name}); account != nil {
		facts.UserAccountAnnotations = account.Annotations
	}
	if lastGood := manager.Status.LastGood; lastGood != nil {
		facts.ServingPlugins = lastGood.Plugins
	}
	if ref, ok := trustedCARef(manager); ok {
		facts.TrustedCA = cmp.Or(c.cache.Get(ref), &observed.Object{}).Digests[render.TrustedCAKey(manager.Spec.TrustedCA)]
		facts.TrustedCAMissing = facts.TrustedCA == ""
	}
	return facts
}

func (c *cluster) dashboardOf(manager *v1alpha1.RolloutManager) *observed.Deployment {
	if dashboard := c.cache.Get(plan.Ref{Kind: plan.Deployment, Namespace: manager.InstallNamespace(), Name: render.DashboardName}); dashboard != nil {
		return dashboard.Deployment
	}
	return nil
}

func (c *cluster) accountUID(namespace, name string) types.UID {
	if account := c.cache.Get(plan.Ref{Kind: plan.ServiceAccount, Namespace: namespace, Name: name}); account != nil {
		return account.UID
	}
	return ""
}

// ownClusterRoles returns the controller's cluster roles and bindings, as far as they are this operator's.
func (c *cluster) ownClusterRoles() []*observed.Object {
	var objects []*observed.Object
	for _, ref := range clusterRoleRefs {
		if object := c.cache.Get(ref); object != nil && object.IsOurs(c.homeID) {
			objects = append(objects, object)
		}
	}
	return objects
}

// controllerOf returns what runs for a RolloutManager, which is nothing unless it holds or adopts the install.
func (c *cluster) controllerOf(manager *v1alpha1.RolloutManager) status.Controller {
	deployment := c.cache.Get(deploymentRef(manager.InstallNamespace()))
	controller := status.Controller{PredecessorServing: manager.Spec.Adopt && c.inheritedLastGood(manager.InstallNamespace()) != nil}
	if deployment == nil || deployment.Deleting || (deployment.OwnerUID != manager.UID && (!manager.Spec.Adopt || deployment.OwnerUID != "")) {
		return controller
	}
	controller.Deployment = deployment.Deployment
	for _, pod := range c.cache.List(controllerPods, manager.InstallNamespace()) {
		switch {
		case pod.Pod.ReplicaSet == "":
		case pod.Pod.Finished:
			controller.Finished = append(controller.Finished, pod)
		default:
			controller.Pods = append(controller.Pods, pod)
		}
	}
	slices.SortFunc(controller.Pods, func(a, b *observed.Object) int { return cmp.Compare(a.Name, b.Name) })

	for _, lease := range leasesOf(manager) {
		if !c.cache.Knows(lease) {
			break
		}
		controller.LeaseHolder = new("")
		if held := c.cache.Get(lease); held != nil {
			controller.LeaseHolder = new(held.LeaseHolder)
			break
		}
	}
	return controller
}

// leasesOf lists the Leases that a controller may hold, the likelier first: from Argo Rollouts 1.10,
// the instance id is part of the name.
func leasesOf(manager *v1alpha1.RolloutManager) []plan.Ref {
	plain := plan.Ref{Kind: plan.Lease, Namespace: manager.InstallNamespace(), Name: leaseName}
	if id := render.InstanceID(&manager.Spec); id != "" {
		return []plan.Ref{{Kind: plan.Lease, Namespace: manager.InstallNamespace(), Name: leaseName + "-" + id}, plain}
	}
	return []plan.Ref{plain}
}
