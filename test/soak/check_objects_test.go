package main

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func TestConvergence(t *testing.T) {
	const multiple = v1alpha1.RolloutManagerReasonMultipleClusterScopedRolloutManager
	add := func(w world, manager *v1alpha1.RolloutManager) { w[refOf(manager)] = manager }
	holder := func(w world) *v1alpha1.RolloutManager { return w.holder("north") }
	fill := func(w world) { w[pluginsRef].(*corev1.ConfigMap).Data = map[string]string{"user-x": "1"} }

	for name, test := range map[string]struct {
		change func(world)
		want   string
	}{
		"untouched":           {func(world) {}, ""},
		"a user's label":      {func(w world) { w[serviceRef].GetLabels()["user-x"] = "1" }, ""},
		"a user's data, free": {func(w world) { fill(w); w[pluginsRef].SetOwnerReferences(nil) }, ""},
		"a refused rival":     {func(w world) { add(w, reporting("east", "b", multiple)) }, ""},

		"a user's data, owned": {fill, "would be deleted with its RolloutManager"},
		"a missing object":     {func(w world) { delete(w, serviceRef) }, "is missing"},
		"an added field": {
			func(w world) { w[deploymentRef].(*appsv1.Deployment).Spec.Template.Spec.HostPID = true }, "hostPID",
		},
		"a changed rule": {func(w world) {
			w[clusterRoleRef].(*rbacv1.ClusterRole).Rules = nil
		}, "ClusterRole argo-rollouts of north/a is not as"},
		"an old label":        {func(w world) { w[serviceRef].GetLabels()["red"] = "red" }, "red"},
		"an edit not applied": {func(w world) { holder(w).Spec.Image = "example.test/new" }, "example.test/new"},
		"a left-over object": {func(w world) {
			w[plan.Ref{Kind: plan.PodDisruptionBudget, Namespace: "north", Name: render.Name}] = &policyv1.PodDisruptionBudget{}
		}, "should not exist"},
		"an orphan":           {func(w world) { delete(w, refOf(holder(w))) }, "ClusterRole argo-rollouts has outlived"},
		"an old status":       {func(w world) { holder(w).Generation++ }, "a status of generation 1"},
		"a holder that waits": {func(w world) { add(w, reporting("north", "a", "Progressing")) }, "should report [Success]"},
		"an admitted rival":   {func(w world) { add(w, reporting("east", "b", "Success")) }, "should report [" + multiple},
		"an admitted flaw": {func(w world) {
			holder(w).Annotations = map[string]string{annotationFlaw: plainFlaw}
		}, "should report [InvalidSpec]"},
		"rivals that both yield": {func(w world) {
			clear(w)
			add(w, reporting("north", "a", multiple))
			add(w, reporting("east", "b", multiple))
		}, "should report [Success]"},
	} {
		t.Run(name, func(t *testing.T) {
			e, now := freshInstall(t)
			test.change(now)
			installs, findings := e.measure(now)
			expectFinding(t, findings, test.want)
			if test.want == "" && installs != 1 {
				t.Errorf("%d installs were compared, want 1", installs)
			}
		})
	}
}

func freshInstall(t *testing.T) (expectation, world) {
	t.Helper()
	defaults, err := settings.FromEnvironment(func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	e := expectation{settings: defaults, clusterID: "home", complete: func(client.Object) error { return nil }}
	manager := reporting("north", "a", v1alpha1.RolloutManagerReasonSuccess)
	now := world{refOf(manager): manager}
	objects, err := e.objectsOf(now, manager)
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		if object.Body != nil {
			now[object.Ref] = object.Body
		}
	}
	return e, now
}
