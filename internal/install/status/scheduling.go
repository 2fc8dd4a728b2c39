package status

import (
	"regexp"
	"strings"
)

var volumeReason = regexp.MustCompile(
	`(?i)persistent ?volume|volume (node affinity|zone|count)|pvc\(s\)|available disk|free storage`)

// schedulingAdvice says what to change, given the scheduler's message about a pod.
//
// The message has, for each node, the first check that it failed. The cases are those checks from last to first, so
// the advice is about the nodes that came closest, and not about the tainted control plane that most messages list.
func schedulingAdvice(message string) string {
	has := func(phrase string) bool { return strings.Contains(message, phrase) }
	tainted := has("untolerated taint")
	// The scheduler names only its plugin where a pod's affinity lists nodes by name.
	unselected := has("node affinity/selector") || has("[NodeAffinity]")
	switch {
	case has("existing pods anti-affinity"):
		return "the old pod's anti-affinity keeps it off the node, so add a node, " +
			"or delete the old pod's ReplicaSet and accept a gap"
	case has("pod anti-affinity rules"):
		return "add a node, or let replicas share one with spec.ha.antiAffinity: Preferred"
	case has("pod affinity rules"):
		return "correct spec.podTemplate.spec.affinity"
	case has("topology spread constraints"):
		return "relax spec.podTemplate.spec.topologySpreadConstraints, or add a node"
	case volumeReason.MatchString(message):
		return "correct spec.podTemplate.spec.volumes, or the claims that it names"
	case has("Insufficient "):
		return "lower spec.controllerResources.requests, or add a node"
	case has("Too many pods"):
		return "add a node, or make room on one"
	case has("free ports"):
		return "remove hostNetwork or the hostPort from spec.podTemplate, or add a node"
	case unselected && tainted:
		// Taints are checked first, so the tainted nodes may be the very ones that the selector means.
		return "correct spec.nodePlacement.nodeSelector or the affinity in spec.podTemplate, " +
			"or add to spec.nodePlacement.tolerations"
	case unselected:
		return "correct spec.nodePlacement.nodeSelector or the affinity in spec.podTemplate, or label a node"
	case has("were unschedulable"):
		return "uncordon a node, or add one"
	case tainted:
		return "add to spec.nodePlacement.tolerations, or add a node without the taint"
	case has("no nodes available"):
		return "add a node"
	default:
		return "correct spec.nodePlacement or spec.podTemplate, or add a node"
	}
}
