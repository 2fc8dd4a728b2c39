package helm

import (
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	unknownKey   = "unknown key, left out; "
	fixedNames   = "names and labels are fixed to argo-rollouts; update whatever refers to the old ones"
	fixedAccount = "the account is always argo-rollouts, and is made if missing; " +
		"bind cloud identities and roles to that name"
)

// An omission is advice on values that a RolloutManager cannot express. Its keys are separated by spaces.
type omission struct {
	effect       Effect
	keys, advice string
}

// renames count only if they ask for another name than the operator's.
var renames = []omission{
	{Changes, "nameOverride", fixedNames},
	{Changes, "fullnameOverride", fixedNames},
	{Changes, "serviceAccount.name", fixedAccount},
}

var controllerOmissions = []omission{
	{Harmless, "installCRDs", "the operator installs the CRDs that are missing, " +
		"and with adopt a cluster-scoped one takes them over; stop applying them elsewhere"},
	{Harmless, "keepCRDs", "the operator never deletes a CRD, but Helm would, and every Rollout with it; " +
		"retire the release with \"manager adopt\", never with \"helm uninstall\""},
	{Harmless, "crdAnnotations", "annotate the CRDs yourself; annotations that they have stay"},
	{Changes, "createClusterAggregateRoles",
		"the operator always makes the aggregate roles; check that view, edit and admin may cover Rollouts"},
	{Changes, "controller.component", fixedNames},
	{Harmless, "apiVersionOverrides kubeVersionOverride", "the operator asks the cluster; nothing to do"},
	{Harmless, "extraObjects", "\"manager adopt\" leaves these objects in the cluster; apply them yourself from then on"},
	{Harmless, "global.revisionHistoryLimit", "the Deployments keep Kubernetes' default of 10; nothing to do"},
	{Changes, "serviceAnnotations controller.metrics.service.annotations",
		"annotate the Service yourself, or use spec.additionalMetadata for all objects"},
	{Changes, "serviceAccount.create", fixedAccount},
	{Changes, "controller.createClusterRole", "the operator always makes the controller's role; narrow it with spec.rbac"},
	{Harmless, "controller.createConfigmap",
		"the operator writes the plugin keys of argo-rollouts-config; list your plugins in spec.plugins"},
	{Changes, "controller.containerPorts.metrics controller.containerPorts.healthz controller.metrics.service.port " +
		"controller.metrics.service.portName",
		"the ports are metrics 8090 and healthz 8080; update whatever uses the old ones"},
	{Harmless, "controller.metrics.enabled",
		"the Service argo-rollouts-metrics always exists; point scrapers at that name"},
	{Changes, "controller.pdb.enabled controller.pdb.minAvailable controller.pdb.maxUnavailable " +
		"controller.pdb.labels controller.pdb.annotations",
		"spec.ha brings a budget with maxUnavailable 1, and one replica has none; keep no other, " +
			"since a pod under two cannot be evicted"},
	{Changes, "controller.metrics.serviceMonitor.namespace controller.metrics.serviceMonitor.additionalAnnotations " +
		"controller.metrics.serviceMonitor.relabelings controller.metrics.serviceMonitor.metricRelabelings " +
		"controller.metrics.serviceMonitor.tlsConfig",
		"set spec.monitoring.serviceMonitor.enabled to false and keep a ServiceMonitor of your own"},
	{Changes, "providerRBAC.additionalRules",
		"put these rules in a role of your own, and bind it to the ServiceAccount argo-rollouts"},
	{Harmless, "providerRBAC.providers.contour providerRBAC.providers.glooPlatform providerRBAC.providers.gatewayAPI",
		"these rights are given exactly while spec.plugins lists the provider's plugin; nothing to do"},
}

var dashboardOmissions = []omission{
	{Harmless, "pdb.enabled pdb.minAvailable pdb.maxUnavailable pdb.labels pdb.annotations",
		"the dashboard has no budget; nothing to do"},
	{Changes, "component", "its labels are fixed to argo-rollouts-dashboard; update whatever selects by the old one"},
	{Changes, "deploymentAnnotations deploymentLabels",
		"put them on the Deployment argo-rollouts-dashboard yourself; they stay"},
	{Changes, "createClusterRole", "the operator always makes the dashboard's role; spec.dashboard.readOnly narrows it"},
	{Changes, "serviceAccount.create serviceAccount.name serviceAccount.annotations",
		"the account is always argo-rollouts-dashboard; annotate or bind that one yourself"},
	{Harmless, "containerPorts.metrics containerPorts.healthz", "the dashboard has no such port; nothing to do"},
	{Changes, "service.portName service.targetPort service.externalIPs service.loadBalancerIP",
		"the operator's Service has no such setting; set spec.dashboard.service, and add a Service of your own " +
			"for the pods' port login"},
}

func (c *converter) omit(prefix string, omissions ...omission) {
	for _, group := range omissions {
		for key := range strings.FieldsSeq(group.keys) {
			if c.changed(prefix + key) {
				c.note(prefix+key, group.effect, "not carried: "+group.advice)
			}
		}
	}
}

// enabled reads a section's switch. If that is off, it reports what else the section sets.
func (c *converter) enabled(section string) bool {
	if read[bool](c, section+".enabled") {
		return true
	}
	if value, _ := c.get(section); value != nil {
		c.noteDisabled(section, value, "not carried: it has no effect while "+section+".enabled is false")
	}
	return false
}

func (c *converter) noteDisabled(path string, value any, advice string) {
	if entries, isMapping := value.(tree); isMapping {
		for _, key := range sortedKeys(entries) {
			c.noteDisabled(path+"."+key, entries[key], advice)
		}
	} else if !isSame(value, defaultAt(path)) {
		c.note(path, Harmless, advice)
	}
}

// reportUnknown names the keys of a section that nothing asked for. Its prefix is empty or ends with a dot.
func (c *converter) reportUnknown(prefix string, entries tree) {
	var known []string
	for _, path := range sortedKeys(c.asked) {
		if rest, below := strings.CutPrefix(path, prefix); below {
			key, _, _ := strings.Cut(rest, ".")
			known = append(known, key)
		}
	}
	known = slices.Compact(known)
	for _, key := range sortedKeys(entries) {
		section, _ := entries[key].(tree)
		path := prefix + key
		switch {
		case strings.Contains(key, "."):
			c.note(path, Changes, unknownKey+"Helm does not split a key at dots, so nest it")
		case c.asked[path]:
		case slices.Contains(known, key):
			c.reportUnknown(path+".", section)
		case prefix == "" && (section["controller"] != nil || section["dashboard"] != nil):
			c.note(path, Changes, unknownKey+"if an umbrella chart has the chart under this name, rename the key to "+chartName)
		default:
			c.note(path, Changes, unknownKey+decode.Suggestion(key, known))
		}
	}
}

// chartAppVersion is the image tag that version 2.41 of the chart defaults to.
const chartAppVersion = "v1.9.0"

// chartDefaults holds those of the chart's defaults that are not empty, false or zero.
var chartDefaults = tree{
	"installCRDs": true, "keepCRDs": true, "clusterInstall": true, "createClusterAggregateRoles": true,
	"global":             tree{"revisionHistoryLimit": int64(10)},
	"podSecurityContext": tree{"runAsNonRoot": true},
	"containerSecurityContext": tree{
		"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true,
		"capabilities": tree{"drop": []any{"ALL"}}, "seccompProfile": tree{"type": "RuntimeDefault"},
	},
	"serviceAccount": tree{"create": true},
	"controller": tree{
		"replicas": int64(2), "component": "rollouts-controller", "terminationGracePeriodSeconds": int64(30),
		"createClusterRole": true, "createConfigmap": true,
		"image":          defaultImage(settings.DefaultRepository),
		"logging":        tree{"level": "info", "kloglevel": "0", "format": "text"},
		"containerPorts": tree{"metrics": int64(8090), "healthz": int64(8080)},
		"metrics":        tree{"service": tree{"portName": "metrics", "port": int64(8090)}},
		"livenessProbe":  defaultProbe("healthz", 30, 20, 10),
		"readinessProbe": defaultProbe("metrics", 15, 5, 4),
	},
	"providerRBAC": tree{"enabled": true, "providers": tree{
		"istio": true, "smi": true, "ambassador": true, "awsLoadBalancerController": true, "awsAppMesh": true,
		"traefik": true, "apisix": true, "contour": true, "glooPlatform": true, "gatewayAPI": true,
	}},
	"dashboard": tree{
		"replicas": int64(1), "component": "rollouts-dashboard", "createClusterRole": true,
		"image":              defaultImage(settings.DefaultDashboardRepository),
		"logging":            tree{"level": "info", "kloglevel": "0"},
		"podSecurityContext": tree{"runAsNonRoot": true},
		"serviceAccount":     tree{"create": true},
		"service": tree{
			"type": "ClusterIP", "portName": "dashboard", "port": int64(3100), "targetPort": int64(3100),
		},
		"ingress": tree{"paths": []any{"/"}, "pathType": "Prefix"},
	},
	"notifications": tree{"configmap": tree{"create": true}},
}

func defaultImage(repository string) tree {
	registry, repository, _ := strings.Cut(repository, "/")
	return tree{"registry": registry, "repository": repository, "pullPolicy": "IfNotPresent"}
}

func defaultProbe(port string, delay, period, timeout int64) tree {
	return tree{
		"httpGet":             tree{"path": "/" + port, "port": port},
		"initialDelaySeconds": delay, "periodSeconds": period, "timeoutSeconds": timeout,
		"failureThreshold": int64(3), "successThreshold": int64(1),
	}
}
