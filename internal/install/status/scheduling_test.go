package status

import (
	"testing"

	. "github.com/onsi/gomega"
)

// The reasons are worded as kube-scheduler 1.29 or 1.34 words them.
func TestSchedulingAdviceNamesWhatToChange(t *testing.T) {
	const (
		controlPlane = "1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, "
		selector     = "2 node(s) didn't match Pod's node affinity/selector"
		ownRules     = "1 node(s) didn't match pod anti-affinity rules"
		othersRules  = "1 node(s) didn't satisfy existing pods anti-affinity rules"
		requests     = "lower spec.controllerResources.requests, or add a node"
		volumes      = "spec.podTemplate.spec.volumes"
	)
	for _, c := range []struct{ reasons, want string }{
		{"3 Insufficient cpu, 3 Insufficient memory", requests},
		{controlPlane + "1 Insufficient ephemeral-storage, " + selector, requests},
		{controlPlane + "2 Too many pods", "make room"},
		{selector, "spec.nodePlacement.nodeSelector or the affinity in spec.podTemplate, or label a node"},
		{"3 node(s) didn't satisfy plugin(s) [NodeAffinity]", "the affinity in spec.podTemplate"},
		{controlPlane + selector, "nodeSelector or the affinity in spec.podTemplate, or add to spec.nodePlacement.tol"},
		{"3 node(s) had untolerated taint(s)", "spec.nodePlacement.tolerations"},
		{"3 node(s) had untolerated taint {example.com/volume: }", "spec.nodePlacement.tolerations"},
		{controlPlane + "2 node(s) were unschedulable", "uncordon"},
		{controlPlane + "1 Insufficient cpu, " + ownRules, "spec.ha.antiAffinity: Preferred"},
		{ownRules + ", " + othersRules, "delete the old pod's ReplicaSet"},
		{"3 node(s) didn't match pod affinity rules", "spec.podTemplate.spec.affinity"},
		{"3 node(s) didn't match pod topology spread constraints (missing required label)", "topologySpreadConstraints"},
		{"3 node(s) didn't have free ports for the requested pod ports", "hostPort"},
		{`persistentvolumeclaim "cache" not found`, volumes},
		{"pod has unbound immediate PersistentVolumeClaims", volumes},
		{"3 node(s) had volume node affinity conflict", volumes},
		{"3 node(s) didn't match PersistentVolume's node affinity", volumes},
		{"3 node(s) didn't find available persistent volumes to bind", volumes},
		{"3 node(s) had no available volume zone", volumes},
		{"3 node(s) had no available disk", volumes},
		{"3 node(s) exceed max volume count", volumes},
		{"3 node(s) did not have enough free storage", volumes},
		{"3 node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)", volumes},
		{"3 node(s) failed another scheduler's check", "correct spec.nodePlacement or spec.podTemplate"},
	} {
		advice := schedulingAdvice("0/3 nodes are available: " + c.reasons)
		NewWithT(t).Expect(advice).To(ContainSubstring(c.want), c.reasons)
	}
	NewWithT(t).Expect(schedulingAdvice("no nodes available to schedule pods")).To(Equal("add a node"))
}
