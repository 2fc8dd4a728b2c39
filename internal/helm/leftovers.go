package helm

import (
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/decode"
)

const unknownKey = "unknown key, left out; "

// An omission is advice on the values, separated by spaces, that nothing in a RolloutManager expresses.
type omission struct {
	keys, advice string
}

var controllerOmissions = []omission{
	{"installCRDs", "the operator installs the CRDs that are missing, and with adopt a cluster-scoped one takes them over; stop applying them elsewhere"},
	{"keepCRDs", "the operator never deletes a CRD, but Helm would, and every Rollout with it; follow docs/helm.md to retire the release"},
	{"crdAnnotations", "annotate the CRDs yourself; annotations that they have stay"},
	{"createClusterAggregateRoles", "the operator always makes the aggregate roles; check that view, edit and admin may cover Rollouts"},
	{"nameOverride fullnameOverride controller.component", "names and labels are fixed to argo-rollouts; update whatever refers to the old ones"},
	{"apiVersionOverrides kubeVersionOverride", "the operator asks the cluster; nothing to do"},
	{"extraObjects", "apply these objects yourself, before you retire the release"},
	{"global.revisionHistoryLimit", "the Deployments keep Kubernetes' default of 10; nothing to do"},
	{"serviceAnnotations controller.metrics.service.annotations", "annotate the Service yourself, or use spec.additionalMetadata for all objects"},
	{"serviceAccount.create serviceAccount.name", "the account is always argo-rollouts, and is made if missing; bind cloud identities and roles to that name"},
	{"controller.createClusterRole", "the operator always makes the controller's role; narrow it with spec.rbac"},
	{"controller.createConfigmap", "the operator writes the plugin keys of argo-rollouts-config; list your plugins in spec.plugins"},
	{"controller.containerPorts.metrics controller.containerPorts.healthz controller.metrics.service.port controller.metrics.service.portName",
		"the ports are fixed, metrics 8090 and healthz 8080; update whatever uses the old ones"},
	{"controller.metrics.enabled", "the Service argo-rollouts-metrics always exists; point scrapers at that name"},
	{"controller.pdb.enabled controller.pdb.minAvailable controller.pdb.maxUnavailable controller.pdb.labels controller.pdb.annotations",
		"spec.ha brings a budget with maxUnavailable 1, and one replica has none; delete the chart's, since a pod under two cannot be evicted"},
	{"controller.metrics.serviceMonitor.namespace controller.metrics.serviceMonitor.additionalAnnotations " +
		"controller.metrics.serviceMonitor.relabelings controller.metrics.serviceMonitor.metricRelabelings controller.metrics.serviceMonitor.tlsConfig",
		"set spec.monitoring.serviceMonitor.enabled to false and keep a ServiceMonitor of your own"},
	{"providerRBAC.additionalRules", "put these rules in a role of your own, and bind it to the ServiceAccount argo-rollouts"},
	{"providerRBAC.providers.contour providerRBAC.providers.glooPlatform providerRBAC.providers.gatewayAPI",
		"these rights are given exactly while spec.plugins lists the provider's plugin; nothing to do"},
}

var dashboardOmissions = []omission{
	{"replicas pdb.enabled pdb.minAvailable pdb.maxUnavailable pdb.labels pdb.annotations", "the dashboard has one replica and no budget; nothing to do"},
	{"component", "its labels are fixed to argo-rollouts-dashboard; update whatever selects by the old one"},
	{"deploymentAnnotations deploymentLabels", "put them on the Deployment argo-rollouts-dashboard yourself; they stay"},
	{"createClusterRole", "the operator always makes the dashboard's role; spec.dashboard.readOnly narrows it"},
	{"serviceAccount.create serviceAccount.name serviceAccount.annotations", "the account is always argo-rollouts-dashboard; annotate or bind that one yourself"},
	{"service.labels service.annotations", "put them on the Service argo-rollouts-dashboard yourself; they stay"},
	{"containerPorts.metrics containerPorts.healthz", "the dashboard has no such port; nothing to do"},
	{"service.type service.port service.portName service.targetPort service.nodePort service.externalIPs " +
		"service.loadBalancerClass service.loadBalancerIP service.loadBalancerSourceRanges",
		"the Service is a ClusterIP on port 3100; use spec.dashboard.ingress, httpRoute or route, or add a Service of your own"},
}

func (v *values) omit(prefix string, omissions ...omission) {
	for _, group := range omissions {
		for key := range strings.FieldsSeq(group.keys) {
			if v.changed(prefix + key) {
				v.note(prefix+key, "not carried: "+group.advice)
			}
		}
	}
}

// enabled reads a section's switch. If that is off, it reports what else the section sets.
func (v *values) enabled(section string) bool {
	if read[bool](v, section+".enabled") {
		return true
	}
	if value, _ := v.get(section); value != nil {
		v.reportIdle(section, value, "not carried: it has no effect while "+section+".enabled is false")
	}
	return false
}

func (v *values) reportIdle(path string, value any, advice string) {
	if entries, isMapping := value.(tree); isMapping {
		for _, key := range sortedKeys(entries) {
			v.reportIdle(path+"."+key, entries[key], advice)
		}
	} else if !isSame(value, defaultAt(path)) {
		v.note(path, advice)
	}
}

// reportUnknown names the keys of a section that nothing asked for. Its prefix is empty or ends with a dot.
func (v *values) reportUnknown(prefix string, entries tree) {
	var known []string
	for _, path := range sortedKeys(v.asked) {
		if rest, below := strings.CutPrefix(path, prefix); below {
			key, _, _ := strings.Cut(rest, ".")
			known = append(known, key)
		}
	}
	known = slices.Compact(known)
	for _, key := range sortedKeys(entries) {
		section, _ := entries[key].(tree)
		switch path := prefix + key; {
		case strings.Contains(key, "."):
			v.note(path, unknownKey+"Helm does not split a key at dots, so nest it")
		case v.asked[path]:
		case slices.Contains(known, key):
			v.reportUnknown(path+".", section)
		case prefix == "" && (section["controller"] != nil || section["dashboard"] != nil):
			v.note(path, unknownKey+"if an umbrella chart has the chart under this name, rename the key to "+chartName)
		default:
			v.note(path, unknownKey+decode.Suggestion(key, known))
		}
	}
}
