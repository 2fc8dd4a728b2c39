package observed

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

func FuzzSummarize(f *testing.F) {
	for _, seed := range []string{
		`{"metadata": {"name": "argo-rollouts-config",
			"ownerReferences": [{"apiVersion": "argoproj.io/v1alpha1", "kind": "RolloutManager", "uid": "u"}],
			"managedFields": [{"manager": "argo-rollouts-manager", "operation": "Apply", "fieldsV1": {"f:data": {"f:a": {}}}}]},
			"data": {"a": "YQ==", "stepPlugins": ""}}`,
		`{"metadata": {"annotations": {"rolloutmanager.argoproj.io/home-cluster": "other"},
			"managedFields": [{"fieldsV1": {"k:": 1}}]}, "subjects": [{}]}`,
		`{"spec": {"template": {"spec": {"containers": [{"name": "argo-rollouts", "args": ["--namespaced"]}]}},
			"versions": [{"name": "v1", "served": true}]},
			"status": {"conditions": [{"type": "ReplicaFailure", "status": "True",
			"message": "pods \"a\" is forbidden:\nquota"}]}}`,
		`{"status": {"phase": "Failed", "reason": "OutOfcpu", "message": "Pod was rejected: no\nroom"}}`,
		`{"status": {"conditions": [{"type": "PodScheduled", "status": "False", "message": "0/1 nodes. preemption: no"}]}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		g := NewWithT(t)
		for kind, source := range map[plan.Kind]client.Object{
			plan.ConfigMap: &corev1.ConfigMap{}, plan.Secret: &corev1.Secret{},
			plan.ServiceAccount: &corev1.ServiceAccount{}, plan.Pod: &corev1.Pod{},
			plan.Deployment:         &appsv1.Deployment{},
			plan.ClusterRoleBinding: &rbacv1.ClusterRoleBinding{},
			plan.CRD:                &apiextensionsv1.CustomResourceDefinition{},
		} {
			if json.Unmarshal(content, source) != nil {
				continue
			}
			before := source.DeepCopyObject()
			summary := summarize("home", kind, source)
			g.Expect(source).To(Equal(before))
			g.Expect(summarize("home", kind, source).sameAs(summary)).To(BeTrue(),
				"an event that changes nothing would cause a reconcile")
			g.Expect(summary.Made || !summary.Marked).To(BeTrue())

			switch {
			case kind == plan.Secret:
				g.Expect(summary.Details).To(Equal(Details{UserData: summary.UserData, Revision: summary.Revision}),
					"nothing else is kept of a Secret")
			case kind == plan.Deployment && summary.Deployment.Refusal != nil:
				g.Expect(summary.Deployment.Refusal.Message).NotTo(ContainSubstring("\n"))
			case kind == plan.Pod:
				g.Expect(summary.Pod.Ready && summary.Pod.Problem != nil).To(BeFalse())
			}
		}
	})
}
