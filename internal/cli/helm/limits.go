package helm

import (
	"cmp"
	"fmt"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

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
	if monitor := cmp.Or(c.spec.Monitoring, &v1alpha1.MonitoringSpec{}).ServiceMonitor; monitor != nil {
		limit(serviceMonitor+"additionalLabels", len(monitor.Labels), 64)
		limit(serviceMonitor+"additionalAnnotations", len(monitor.Annotations), 64)
		limit(serviceMonitor+"relabelings", len(monitor.Relabelings), 128)
		limit(serviceMonitor+"metricRelabelings", len(monitor.MetricRelabelings), 128)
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
		limit("dashboard.ingress.paths", len(ingress.Paths), 16)
		limit("dashboard.ingress.extraPaths", len(ingress.ExtraPaths), 16)
	}
	if service := dashboard.Service; service != nil {
		limit("dashboard.service.externalIPs", len(service.ExternalIPs), 64)
	}
	if route := dashboard.HTTPRoute; route != nil {
		limit("dashboard.httproute.parentRefs", len(route.ParentRefs), 16)
		limit("dashboard.httproute.rules", len(route.Rules), 15)
		limit("dashboard.httproute.hostnames", len(route.Hostnames), 16)
	}
}
