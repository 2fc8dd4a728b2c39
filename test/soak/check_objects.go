package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// An expectation says what a cluster must look like at rest. It takes the renderer on trust, which has
// its own tests, and nothing that the operator remembers.
type expectation struct {
	settings  settings.Settings
	clusterID string
	// complete fills in the API server's defaults.
	complete func(client.Object) error
}

// measure returns the number of installs that it compared with their specs, and what has yet to converge.
func (e expectation) measure(now world) (int, []string) {
	installed, findings := checkStatuses(now, e.settings.NamespaceScoped)
	for _, ref := range now.orphans() {
		findings = append(findings, fmt.Sprintf("%s has outlived its RolloutManager", ref))
	}
	for _, ref := range now.refs(func(_ plan.Ref, object client.Object) bool {
		return ownerOf(object) != "" && (isUsers(object) || hasUserData(object))
	}) {
		findings = append(findings, fmt.Sprintf("%s is or holds a user's, and would be deleted with its RolloutManager", ref))
	}
	if len(findings) > 0 {
		return 0, findings
	}
	for _, manager := range installed {
		findings = append(findings, e.checkInstall(now, manager)...)
	}
	return len(installed), findings
}

func (e expectation) objectsOf(now world, manager *v1alpha1.RolloutManager) (objects []plan.Object, err error) {
	// Any session key will do, but there must be one.
	session := now[plan.Ref{Kind: plan.Secret, Namespace: manager.Namespace, Name: plan.SessionSecretName}]
	facts := render.Facts{HomeCluster: e.clusterID, SessionKey: cmp.Or(dataOf(session)[plan.KeySession], "a key")}
	facts.Overlapped = !manager.Spec.NamespaceScoped && slices.ContainsFunc(now.managers(),
		func(other *v1alpha1.RolloutManager) bool {
			return other.Status.Scope == v1alpha1.ScopeNamespace && other.Status.LastGood != nil
		})
	shared, err := render.Shared(manager, facts)
	if err != nil {
		return nil, err
	}
	own, err := render.Plan(manager, e.settings, facts)
	for _, step := range slices.Concat(shared.Steps, own.Steps) {
		for _, object := range step.Objects {
			objects = append(objects, render.WithAccountUID(object, now.uid))
		}
	}
	return objects, err
}

func (e expectation) checkInstall(now world, manager *v1alpha1.RolloutManager) (findings []string) {
	objects, err := e.objectsOf(now, manager)
	if err != nil {
		return []string{fmt.Sprintf("%s cannot be rendered: %v", client.ObjectKeyFromObject(manager), err)}
	}
	for _, want := range objects {
		if want.Namespace == "" && sharesRoles(now, manager) {
			// What these must be follows from another spec too, which controllers/side_by_side_test.go covers.
			continue
		}
		fault := e.checkObject(manager, want, now[want.Ref])
		if fault != "" {
			findings = append(findings, fmt.Sprintf("%s of %s %s", want.Ref, client.ObjectKeyFromObject(manager), fault))
		}
	}
	return findings
}

func (e expectation) checkObject(manager *v1alpha1.RolloutManager, want plan.Object, got client.Object) string {
	switch {
	case got == nil && want.Body == nil:
		return ""
	case got == nil:
		return "is missing"
	case isUsers(got) && want.Policy == plan.Merged:
		return difference(dataOf(want.Body), withoutUserKeys(dataOf(got)))
	case isUsers(got):
		return difference(nil, withoutUserKeys(dataOf(got)))
	case want.Body == nil && want.Namespace == "" && ownerOf(got) != manager.UID:
		// A tenant leaves the roles of a cluster-scoped install alone.
		return ""
	case want.Body == nil:
		return "should not exist"
	}
	wanted := want.Body.DeepCopyObject().(client.Object)
	if err := e.complete(wanted); err != nil {
		return "cannot be compared: " + err.Error()
	}
	if hasUserData(got) {
		wanted.SetOwnerReferences(nil)
	}
	return difference(essence(wanted), essence(got))
}

// essence leaves out what users added and may keep, and what the API server sets anew for each object.
func essence(object client.Object) map[string]any {
	object = object.DeepCopyObject().(client.Object)
	switch typed := object.(type) {
	case *corev1.ConfigMap:
		typed.Data = withoutUserKeys(typed.Data)
	case *corev1.Service:
		typed.Spec.ClusterIP, typed.Spec.ClusterIPs = "", nil
	}
	content, _ := plan.Content(object) // It fails for no built-in kind.
	maps.DeleteFunc(content, func(key string, _ any) bool { return key == "apiVersion" || key == "kind" })
	content["metadata"] = map[string]any{
		"labels": withoutUserKeys(object.GetLabels()), "annotations": object.GetAnnotations(),
		"ownerReferences": object.GetOwnerReferences(),
	}
	return content
}

func difference[T any](want, got T) string {
	if equality.Semantic.DeepEqual(want, got) {
		return ""
	}
	return "is not as the spec says (-want +got):\n" + diff.Diff(want, got)
}
