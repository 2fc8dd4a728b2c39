package main

import (
	"slices"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

func TestTwoHolders(t *testing.T) {
	status := func(namespace, name, reason string) change {
		manager := reporting(namespace, name, reason)
		return changeOf(refOf(manager), manager)
	}
	owns := func(owner string, ref plan.Ref) change {
		object := &corev1.ConfigMap{}
		object.Annotations = map[string]string{plan.AnnotationOwnerUID: owner}
		return changeOf(ref, object)
	}
	runs := func(owner string, ref plan.Ref, args ...string) change {
		object := &appsv1.Deployment{}
		object.Annotations = map[string]string{plan.AnnotationOwnerUID: owner}
		object.Spec.Template.Spec.Containers = []corev1.Container{{Args: args}}
		return changeOf(ref, object)
	}
	gone := func(ref plan.Ref) change { return change{ref: ref, gone: true} }
	const waiting, installed = v1alpha1.RolloutManagerReasonProgressing, v1alpha1.RolloutManagerReasonSuccess
	a, b, c := status("north", "a", waiting), status("north", "b", waiting), status("east", "c", waiting)
	elsewhere := plan.Ref{Kind: plan.Deployment, Namespace: "east", Name: deploymentRef.Name}

	for name, test := range map[string]struct {
		history []change
		want    string
	}{
		"a successor": {
			[]change{owns("a", deploymentRef), owns("a", serviceRef), gone(a.ref), owns("b", deploymentRef)}, "",
		},
		"two tenants":       {[]change{runs("a", deploymentRef, "--namespaced"), runs("c", elsewhere, "--namespaced")}, ""},
		"a controller gone": {[]change{runs("a", deploymentRef), gone(deploymentRef), runs("c", elsewhere)}, ""},
		"a split install that heals": {
			[]change{owns("a", deploymentRef), owns("b", serviceRef), owns("a", serviceRef)},
			"Service north/argo-rollouts-metrics shows RolloutManager north/b",
		},
		"a takeover that is too early": {
			[]change{runs("a", deploymentRef), runs("c", elsewhere), gone(a.ref)}, "shows RolloutManager east/c",
		},
		"a tenant beside a cluster-wide controller": {
			[]change{runs("a", deploymentRef), runs("c", elsewhere, "--namespaced")}, "shows RolloutManager east/c",
		},
		"two that report the install": {
			[]change{status("north", "a", installed), status("north", "b", installed)}, "shows RolloutManager north/b",
		},
		"one that reports another's one": {
			[]change{owns("a", deploymentRef), status("north", "b", installed)}, "shows RolloutManager north/b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			history := append([]change{a, b, c}, test.history...)
			for i := range history {
				history[i].version = strconv.Itoa(i + 6) // From one digit to two.
			}
			// The order in which watches deliver must not matter.
			slices.Reverse(history)
			expectFinding(t, twoHolders(history), test.want)
		})
	}
}

func TestAListFindsWhatAWatchMissed(t *testing.T) {
	o := &observer{objects: world{}}
	f := &feed{observer: o, kind: managerKind}
	at := func(name, version string) *v1alpha1.RolloutManager {
		manager := reporting("north", name, v1alpha1.RolloutManagerReasonSuccess)
		manager.ResourceVersion = version
		return manager
	}
	for _, list := range []struct {
		items   []any
		version string
	}{{[]any{at("a", "1")}, "2"}, {[]any{at("b", "4")}, "5"}, {[]any{at("b", "4"), at("c", "6")}, "7"}} {
		if err := f.Replace(list.items, list.version); err != nil {
			t.Fatal(err)
		}
	}
	findings := twoHolders(o.history())
	if len(findings) != 1 {
		t.Errorf("want b and c as two holders, but not a, got %q", findings)
	}
}
