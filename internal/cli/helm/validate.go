package helm

import (
	"fmt"
	"strings"
)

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

// inChartTerms puts the file and the value before a complaint about the spec.
func (c converter) inChartTerms(err error) error {
	path := "controller"
	for _, source := range sources {
		if strings.HasPrefix(err.Error(), "spec."+source.field) {
			path = source.value
			break
		}
	}
	c.fail(path, "would give an invalid RolloutManager: "+err.Error())
	return c.err
}

// checkSizes covers the limits that only the CRD has.
func (c converter) checkSizes() {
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
	if notifications := c.spec.Notifications; notifications != nil {
		limit("notifications.subscriptions", len(notifications.Subscriptions), 128)
		for i, subscription := range notifications.Subscriptions {
			if len(subscription.Recipients) == 0 {
				c.fail("notifications.subscriptions", fmt.Sprintf("entry %d has no recipients; add one, or remove the entry", i+1))
			}
		}
	}
	if c.spec.Dashboard == nil {
		return
	}
	if ingress := c.spec.Dashboard.Ingress; ingress != nil {
		limit("dashboard.ingress.hosts", len(ingress.Hosts), 16)
		limit("dashboard.ingress.tls", len(ingress.TLS), 16)
	}
	if route := c.spec.Dashboard.HTTPRoute; route != nil {
		limit("dashboard.httproute.parentRefs", len(route.ParentRefs), 16)
		limit("dashboard.httproute.hostnames", len(route.Hostnames), 16)
	}
}
