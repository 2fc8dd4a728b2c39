// Package helm reads releases of the argo-rollouts Helm chart, and turns its values into a RolloutManager. It is pure.
package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// Options are what the values do not say.
type Options struct {
	Name string
	// Namespace is the release's.
	Namespace string
	Adopt     bool
	// AppVersion is that of the chart, if it is known.
	AppVersion string
}

// Result is a valid RolloutManager, and what it lacks.
type Result struct {
	Manager *v1alpha1.RolloutManager
	Notes   []Note
}

// Note is advice on a value that was not carried, or not exactly. It never quotes the value.
type Note struct {
	File, Path, Advice string
	Effect             Effect
}

// Effect says whether an install behaves differently for what a Note is about.
type Effect bool

// The effects of a Note.
const (
	Harmless Effect = false
	Changes  Effect = true
)

func (n Note) String() string {
	return n.File + ": " + n.Path + ": " + n.Advice
}

// Convert merges files, of which later ones win, and converts them. An error names the file and the field.
func Convert(files []File, options Options) (Result, error) {
	operator, err := settings.FromEnvironment(func(string) string { return "" })
	if err != nil {
		return Result{}, err
	}
	manager := &v1alpha1.RolloutManager{Spec: v1alpha1.RolloutManagerSpec{Adopt: options.Adopt}}
	c := &converter{
		spec: &manager.Spec, operator: operator, appVersion: options.AppVersion, merged: tree{}, asked: map[string]bool{},
	}
	for _, file := range files {
		if err := c.addFile(file); err != nil {
			return Result{}, err
		}
	}
	manager.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(plan.OwnerKind))
	manager.Name, manager.Namespace = options.Name, cmp.Or(read[string](c, "namespaceOverride"), options.Namespace)
	if settings.CheckNamespace(manager.Namespace) != nil {
		c.fail("namespaceOverride", "is not a namespace's name")
	}

	c.controller()
	c.notifications()
	c.dashboard()
	for _, rename := range renames {
		name, _ := c.get(rename.keys)
		if name != chartName {
			c.omit("", rename)
		}
	}
	c.omit("", controllerOmissions...)
	c.reportUnknown("", c.merged)
	c.checkSizes()
	if c.err != nil {
		return Result{}, c.err
	}
	if err := render.Validate(manager, operator); err != nil {
		c.fail(sourceOf(err), "would give an invalid RolloutManager: "+err.Error())
		return Result{}, c.err
	}
	slices.SortStableFunc(c.notes, func(a, b Note) int { return cmp.Compare(a.Path, b.Path) })
	return Result{manager, slices.Compact(c.notes)}, nil
}

// YAML returns the manifest, without a status or empty fields.
func (r Result) YAML() ([]byte, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(r.Manager)
	if err != nil {
		return nil, fmt.Errorf("printing the RolloutManager: %w", err)
	}
	delete(content, "status")
	if spec, ok := content["spec"].(tree); ok && isEmpty(spec["plugins"]) {
		delete(spec, "plugins")
	}
	return yaml.Marshal(content)
}

// sources says which value a field of the spec comes from. The first prefix that matches counts.
var sources = []struct{ field, value string }{
	{"imagePullPolicy", "controller.image.pullPolicy"},
	{"imagePullSecrets", "imagePullSecrets"},
	{"image", "controller.image"},
	{"version", "controller.image.tag"},
	{"env", "controller.extraEnv"},
	{"extraCommandArgs", "controller.extraArgs"},
	{"controllerResources", "controller.resources"},
	{"nodePlacement.nodeSelector", "controller.nodeSelector"},
	{"nodePlacement.tolerations", "controller.tolerations"},
	{"plugins.trafficManagement", "controller.trafficRouterPlugins"},
	{"plugins.metric", "controller.metricProviderPlugins"},
	{"plugins.step", "controller.stepPlugins"},
	{"logging", "controller.logging"},
	{"monitoring", "controller.metrics.serviceMonitor"},
	{"serviceAccount", "serviceAccount.annotations"},
	{"notifications.services", "notifications.notifiers"},
	{"notifications.templates", "notifications.templates"},
	{"notifications.triggers", "notifications.triggers"},
	{"notifications", "notifications"},
	{"dashboard.ingress", "dashboard.ingress"},
	{"dashboard.httpRoute", "dashboard.httproute"},
	{"dashboard", "dashboard"},
}

// sourceOf returns the path of the value that a complaint about the spec is due to.
func sourceOf(err error) string {
	for _, source := range sources {
		if strings.HasPrefix(err.Error(), "spec."+source.field) {
			return source.value
		}
	}
	return "controller"
}

// checkSizes covers the limits that only the CRD has.
func (c *converter) checkSizes() {
	limit := func(path string, count, most int) {
		if count > most {
			c.fail(path, fmt.Sprintf("has %d entries, but a RolloutManager takes at most %d", count, most))
		}
	}
	limit("imagePullSecrets", len(c.spec.ImagePullSecrets), 32)
	limit("controller.stepPlugins", len(c.spec.Plugins.Step), 64)
	if account := c.spec.ServiceAccount; account != nil {
		limit("serviceAccount.annotations", len(account.Annotations), 64)
	}
	if monitoring := c.spec.Monitoring; monitoring != nil {
		limit("controller.metrics.serviceMonitor.additionalLabels", len(monitoring.ServiceMonitor.Labels), 64)
	}
	subscriptions := cmp.Or(c.spec.Notifications, &v1alpha1.NotificationsSpec{}).Subscriptions
	limit("notifications.subscriptions", len(subscriptions), 128)
	for i, subscription := range subscriptions {
		if len(subscription.Recipients) == 0 {
			c.fail("notifications.subscriptions", fmt.Sprintf("entry %d has no recipients; add one, or remove the entry", i+1))
		}
	}
	dashboard := cmp.Or(c.spec.Dashboard, &v1alpha1.DashboardSpec{})
	if ingress := dashboard.Ingress; ingress != nil {
		limit("dashboard.ingress.hosts", len(ingress.Hosts), 16)
		limit("dashboard.ingress.tls", len(ingress.TLS), 16)
	}
	if route := dashboard.HTTPRoute; route != nil {
		limit("dashboard.httproute.parentRefs", len(route.ParentRefs), 16)
		limit("dashboard.httproute.hostnames", len(route.Hostnames), 16)
	}
}
