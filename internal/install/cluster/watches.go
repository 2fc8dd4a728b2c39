package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// These two are the cache's users that last as long as the connection. The others are RolloutManagers, which go by
// namespace/name.
const (
	requiredWatches = "required"
	optionalWatches = "optional"
)

const (
	syncPollInterval = 20 * time.Millisecond
	// optionalSyncTimeout keeps an optional API that hangs from holding up every install.
	optionalSyncTimeout = 10 * time.Second
)

// These are the only watches that are not by name.
var (
	ControllerPods = observed.Selector{Kind: plan.Pod, Labels: plan.LabelName + "=" + render.Name}
	// ForeignDeployments finds a Helm release, which can have any name.
	ForeignDeployments = observed.Selector{
		Kind: plan.Deployment, Labels: plan.LabelPartOf + "=" + render.Name + ",!" + plan.LabelManaged,
	}
)

var dashboardPolicy = observed.Selector{Kind: plan.NetworkPolicy, Name: render.DashboardName}

// SecurityAPI comes with the OpenShift admission that gives pods their user IDs.
var SecurityAPI = plan.Ref{Kind: plan.APIService, Name: "v1.security.openshift.io"}

// apiMarkers maps each kind that a cluster may lack to the object that shows it is served. Unlike discovery, an
// APIService stays while its aggregated server is down, so an outage does not restart every controller.
var apiMarkers = map[plan.Kind]plan.Ref{
	plan.ServiceMonitor: {Kind: plan.CRD, Name: "servicemonitors.monitoring.coreos.com"},
	plan.PrometheusRule: {Kind: plan.CRD, Name: "prometheusrules.monitoring.coreos.com"},
	plan.HTTPRoute:      {Kind: plan.CRD, Name: "httproutes.gateway.networking.k8s.io"},
	plan.Route:          {Kind: plan.APIService, Name: "v1.route.openshift.io"},
}

func isAPIMarker(ref plan.Ref) bool {
	return ref.Namespace == "" && slices.Contains(slices.Collect(maps.Values(apiMarkers)), ref)
}

// Serves reports whether the cluster has one of the optional kinds.
func (c *Cluster) Serves(kind plan.Kind) bool {
	marker := c.Cache.Get(apiMarkers[kind])
	return marker != nil && (marker.Kind == plan.APIService || marker.Serves(kind.GVK().Version))
}

// watchRequired watches, in all namespaces, every name that a plan can hold, and what shows how the controller runs.
func (c *Cluster) watchRequired() {
	selectors := []observed.Selector{
		ControllerPods, ForeignDeployments, {Kind: plan.Lease, Name: plan.LeaseName}, observed.ByName(SecurityAPI),
	}
	for kind := range render.Names {
		if marker, optional := apiMarkers[kind]; optional {
			selectors = append(selectors, observed.ByName(marker))
		} else {
			selectors = append(selectors, namesOf(kind)...)
		}
	}
	selectors = slices.DeleteFunc(selectors, func(selector observed.Selector) bool { return selector == dashboardPolicy })
	c.Cache.Watch(requiredWatches, selectors...)
}

// watchOptional watches each optional kind while the cluster serves it, and the objects that most installs can do
// without. A host cluster's role may be from a release that did not allow those.
func (c *Cluster) watchOptional() {
	c.optionalMu.Lock()
	defer c.optionalMu.Unlock()
	selectors := []observed.Selector{
		observed.ByName(render.GuardPolicy), observed.ByName(render.GuardBinding), dashboardPolicy,
	}
	for kind := range apiMarkers {
		if c.Serves(kind) {
			selectors = append(selectors, namesOf(kind)...)
		}
	}
	c.Cache.Watch(optionalWatches, selectors...)
}

func namesOf(kind plan.Kind) []observed.Selector {
	var selectors []observed.Selector
	for _, name := range render.Names[kind] {
		selectors = append(selectors, observed.Selector{Kind: kind, Name: name})
	}
	return selectors
}

// CheckWatches returns nil if the cache can be trusted: the watches that every install needs work, and so do those of
// the given users. The error wraps observed.ErrNotSynced while the API server has not answered.
func (c *Cluster) CheckWatches(users ...string) error {
	for _, user := range append([]string{requiredWatches}, users...) {
		err := c.Cache.Check(user)
		if apierrors.IsForbidden(err) {
			return fmt.Errorf("%w; %s", err, c.HowToGrantRights())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// HowToGrantRights is the advice for a request that was forbidden.
func (c *Cluster) HowToGrantRights() string {
	if c.IsHome() {
		return "apply the operator's manifests again"
	}
	return "run manager join for the host cluster, or apply config/remote to it again and check that the account is " +
		"bound to its role"
}

// waitForSync waits for the required watches, and for a while for the optional ones.
func (c *Cluster) waitForSync(ctx context.Context) error {
	var err error
	_ = wait.PollUntilContextCancel(ctx, syncPollInterval, true, func(context.Context) (bool, error) {
		err = c.CheckWatches()
		// A host cluster's refusal goes into a status at once. The operator's own role may still be on its way.
		return err == nil || (apierrors.IsForbidden(err) && !c.IsHome()), nil
	})
	if err != nil {
		return err
	}
	c.watchOptional()
	answered := func(context.Context) (bool, error) { return c.Cache.IsAnswered(optionalWatches), nil }
	if wait.PollUntilContextTimeout(ctx, syncPollInterval, optionalSyncTimeout, true, answered) != nil {
		log.FromContext(ctx).Error(c.Cache.Check(optionalWatches), "Going on without an optional kind", "clusterID", c.ID)
	}
	return nil
}
