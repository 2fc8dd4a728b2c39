package main

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

var (
	deploymentRef  = plan.Ref{Kind: plan.Deployment, Namespace: "north", Name: render.Name}
	serviceRef     = plan.Ref{Kind: plan.Service, Namespace: "north", Name: render.MetricsServiceName}
	pluginsRef     = plan.Ref{Kind: plan.ConfigMap, Namespace: "north", Name: render.PluginConfigMapName}
	secretRef      = plan.Ref{Kind: plan.Secret, Namespace: "north", Name: render.NotificationSecretName}
	clusterRoleRef = plan.Ref{Kind: plan.ClusterRole, Name: render.Name}
)

// reporting returns a cluster-scoped RolloutManager whose name is also its UID.
func reporting(namespace, name, reason string) *v1alpha1.RolloutManager {
	status := metav1.ConditionFalse
	if reason == v1alpha1.RolloutManagerReasonSuccess {
		status = metav1.ConditionTrue
	}
	return &v1alpha1.RolloutManager{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), Generation: 1},
		Status: v1alpha1.RolloutManagerStatus{ObservedGeneration: 1, Conditions: []metav1.Condition{
			{Type: v1alpha1.RolloutManagerConditionType, Status: status, Reason: reason},
			{Type: v1alpha1.ConditionReady, Status: status, Reason: reason},
		}},
	}
}

func refOf(manager *v1alpha1.RolloutManager) plan.Ref {
	return plan.Ref{Kind: managerKind, Namespace: manager.Namespace, Name: manager.Name}
}

// expectFinding wants none if the text is empty.
func expectFinding(t *testing.T, findings []string, text string) {
	t.Helper()
	all := strings.Join(findings, "\n")
	if !strings.Contains(all, text) || (text == "" && all != "") {
		t.Errorf("want the finding %q, got %q", text, findings)
	}
}
