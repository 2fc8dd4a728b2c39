package controllers

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
)

// maxInstanceIDs bounds the watches of Leases that a tenant can cause by making pods.
const maxInstanceIDs = 4

// install is what the cache shows of one RolloutManager's install.
type install struct {
	controller observed.Controller
	// inherited is a controller that the RolloutManager has not applied yet: an orphan, a restored one or another tool's.
	inherited observed.Controller
	// dashboard is nil if there is none.
	dashboard *observed.Deployment
	// predecessors are the controllers of other names that an adoption replaces.
	predecessors []*observed.Object
	// deployedImage is the image of the controller's Deployment, whoever made that, or else of a predecessor.
	deployedImage string
	// deployedDigest is that of its template, if this operator rendered it.
	deployedDigest string
	// plugins are our keys of the plugin ConfigMap, and pluginsAsSent the same before any webhook changed them.
	plugins, pluginsAsSent map[string]string
	// crdGaps are the fields that Argo Rollouts' CRDs lack, and lastingGaps those that the operator may not fill.
	crdGaps, lastingGaps upgrade.Gaps
	// facts are what the renderer needs to know. The decide stage adds to them.
	facts render.Facts
}

// observe reads an install from the cache. It sends no request.
func observe(target *cluster.Cluster, manager *v1alpha1.RolloutManager, mounts mountFailures) install {
	namespace := manager.InstallNamespace()
	current := install{
		controller:   observeController(target, manager, mounts),
		predecessors: predecessors(target, namespace),
		crdGaps:      upgrade.Gaps{},
		lastingGaps:  upgrade.Gaps{},
	}
	current.facts = render.Facts{
		HomeCluster:     target.HomeID,
		ServiceMonitors: target.Serves(plan.ServiceMonitor),
		PrometheusRules: target.Serves(plan.PrometheusRule),
		HTTPRoutes:      target.Serves(plan.HTTPRoute),
		Routes:          target.Serves(plan.Route),
		AssignsUserIDs:  target.Cache.Get(cluster.SecurityAPI) != nil,
		Predecessor:     len(current.predecessors) > 0,
		PodsRepel: slices.ContainsFunc(current.controller.Pods, func(pod *observed.Object) bool {
			return pod.Pod.Repels
		}),
		KeepClusterRoles: slices.ContainsFunc(current.controller.Pods, func(pod *observed.Object) bool {
			return !pod.Pod.Namespaced
		}),
	}
	get := func(kind plan.Kind, name string) *observed.Object {
		return target.Cache.Get(plan.Ref{Kind: kind, Namespace: namespace, Name: name})
	}

	if deployment := get(plan.Deployment, render.Name); deployment != nil {
		current.deployedImage, current.deployedDigest = deployment.Deployment.Image, deployment.Deployment.Digest
		current.facts.Selector = deployment.Deployment.Selector
		isForeign := func(pod *observed.Object) bool { return pod.Pod.Digest == "" }
		if deployment.OwnerUID != manager.UID || slices.ContainsFunc(current.controller.Ready(), isForeign) {
			current.inherited = findController(target, manager, mounts)
		}
	} else if len(current.predecessors) > 0 {
		current.deployedImage = current.predecessors[0].Deployment.Image
	}
	if dashboard := get(plan.Deployment, render.DashboardName); dashboard != nil {
		current.dashboard = dashboard.Deployment
		// The policy is made before the template changes, so it stands for the pods of the former one.
		current.facts.DashboardListens = !current.dashboard.Loopback ||
			(get(plan.NetworkPolicy, render.DashboardName) != nil && !current.dashboard.Complete())
	}
	if secret := get(plan.Secret, plan.SessionSecretName); secret != nil {
		current.facts.SessionKey = secret.SessionKey
	}
	if account := get(plan.ServiceAccount, render.Name); account != nil {
		current.facts.UserAccountAnnotations = account.Annotations
	}
	if configMap := get(plan.ConfigMap, render.PluginConfigMapName); configMap != nil {
		current.plugins, current.facts.Sharing.OwnPlugins = configMap.Plugins, configMap.Plugins
		current.pluginsAsSent = target.Applier.PluginsAsSent(configMap)
		current.facts.UserPlugins = userPlugins(configMap)
	}
	if trusted := manager.Spec.TrustedCA; trusted != nil {
		if configMap := target.Cache.Get(trustedCARef(manager)); configMap != nil {
			current.facts.TrustedCA = configMap.Digests[render.TrustedCAKey(trusted)]
		}
		current.facts.TrustedCAMissing = current.facts.TrustedCA == ""
	}
	for _, crd := range target.Existing(render.CRDRefs...) {
		if len(crd.CRD.Gaps) == 0 {
			continue
		}
		current.crdGaps[crd.Name] = crd.CRD.Gaps
		if !crd.Extensible(target.HomeID) {
			current.lastingGaps[crd.Name] = crd.CRD.Gaps
		}
	}
	return current
}

// observeController returns what runs for a RolloutManager, which is nothing unless it holds or adopts the install.
func observeController(
	target *cluster.Cluster, manager *v1alpha1.RolloutManager, mounts mountFailures,
) observed.Controller {
	controller := findController(target, manager, mounts)
	deployment := target.Cache.Get(render.DeploymentRef(manager.InstallNamespace()))
	adopting := manager.Spec.Adopt && deployment != nil && deployment.OwnerUID == ""
	if !holdsController(target, manager) && !adopting {
		return observed.Controller{PredecessorServing: controller.PredecessorServing}
	}
	return controller
}

func holdsController(target *cluster.Cluster, manager *v1alpha1.RolloutManager) bool {
	deployment := target.Cache.Get(render.DeploymentRef(manager.InstallNamespace()))
	return deployment != nil && deployment.OwnerUID == manager.UID
}

// findController returns what runs in the install's namespace, whoever it belongs to.
func findController(
	target *cluster.Cluster, manager *v1alpha1.RolloutManager, mounts mountFailures,
) observed.Controller {
	namespace := manager.InstallNamespace()
	var controller observed.Controller
	controller.PredecessorServing = manager.Spec.Adopt && slices.ContainsFunc(predecessors(target, namespace), isServing)

	deployment := target.Cache.Get(render.DeploymentRef(namespace))
	if deployment == nil || deployment.Deleting {
		return controller
	}
	controller.Deployment = deployment.Deployment
	for _, pod := range target.Cache.List(cluster.ControllerPods, namespace) {
		switch {
		case pod.Pod.ReplicaSet == "":
			// It has the controller's label, and belongs to something else.
			controller.PredecessorRunning = controller.PredecessorRunning || (manager.Spec.Adopt && pod.Pod.Running &&
				pod.Pod.Image != "" && pod.Pod.InstanceID == deployment.Deployment.InstanceID)
		case pod.Pod.Finished:
			controller.Finished = append(controller.Finished, pod)
		default:
			controller.Pods = append(controller.Pods, pod.WithMountFailure(mounts[pod.UID]))
		}
	}
	controller.Leases = target.Existing(leaseRefs(target, manager)...)
	controller.SteadySince = target.Cache.SteadySince(cluster.ControllerPods)
	return controller
}

func isServing(deployment *observed.Object) bool {
	return deployment.Deployment.Ready > 0
}

// leaseRefs lists the Leases that the spec's pods may take, and those that run. They differ during a change of the
// instance id, and after its rollback.
func leaseRefs(target *cluster.Cluster, manager *v1alpha1.RolloutManager) []plan.Ref {
	namespace := manager.InstallNamespace()
	ids := sets.New(render.InstanceID(&manager.Spec))
	for _, pod := range target.Cache.List(cluster.ControllerPods, namespace) {
		if pod.Pod.ReplicaSet != "" && !pod.Pod.Finished && ids.Len() < maxInstanceIDs {
			ids.Insert(pod.Pod.InstanceID)
		}
	}
	var refs []plan.Ref
	for _, id := range sets.List(ids.Insert("")) {
		refs = append(refs, serving.LeaseRef(namespace, id))
	}
	return refs
}

func trustedCARef(manager *v1alpha1.RolloutManager) plan.Ref {
	return plan.Ref{Kind: plan.ConfigMap, Namespace: manager.InstallNamespace(), Name: manager.Spec.TrustedCA.Name}
}

// userPlugins returns the plugin lists that are a user's, and not drift in a ConfigMap of ours.
func userPlugins(configMap *observed.Object) map[string]string {
	if !configMap.Made || configMap.InRelease {
		return configMap.UserPlugins
	}
	// v0.0.x had no field for step plugins, so its users listed them in the operator's ConfigMap by hand.
	return map[string]string{plan.KeyStepPlugins: configMap.UserPlugins[plan.KeyStepPlugins]}
}
