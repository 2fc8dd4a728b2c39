package render

import (
	"maps"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// The Deployment controller writes annotations with this prefix, and would fight over them.
const deploymentControllerPrefix = "deployment.kubernetes.io/"

// A label with this prefix can fold a ClusterRole into everyone's admin, edit or view.
const aggregationPrefix = rbacv1.GroupName + "/"

func standardLabels() map[string]string {
	return map[string]string{
		plan.LabelName:      Name,
		plan.LabelPartOf:    Name,
		plan.LabelComponent: Name,
		plan.LabelManaged:   "true",
	}
}

// merged returns a new map in which later maps win.
func merged(layers ...map[string]string) map[string]string {
	result := map[string]string{}
	for _, layer := range layers {
		maps.Copy(result, layer)
	}
	return result
}

func withoutPrefix(entries map[string]string, prefix string) map[string]string {
	kept := maps.Clone(entries)
	maps.DeleteFunc(kept, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
	return kept
}

// additional returns the user's metadata, without what could pass for the operator's own.
func (in install) additional() v1alpha1.ResourceMetadata {
	given := in.spec.AdditionalMetadata
	if given == nil {
		return v1alpha1.ResourceMetadata{}
	}
	return v1alpha1.ResourceMetadata{
		Labels:      withoutPrefix(given.Labels, plan.MarkPrefix),
		Annotations: withoutPrefix(withoutPrefix(given.Annotations, plan.MarkPrefix), deploymentControllerPrefix),
	}
}

// meta is for objects in the install's namespace. The garbage collector removes local ones along with the
// RolloutManager, unless they are to be orphaned.
func (in install) meta(name string) metav1.ObjectMeta {
	additional := in.additional()
	meta := metav1.ObjectMeta{
		Name:        name,
		Namespace:   in.namespace(),
		Labels:      merged(additional.Labels, standardLabels()),
		Annotations: additional.Annotations,
	}
	if in.remote() || in.spec.DeletionPolicy == v1alpha1.DeletionPolicyOrphan {
		meta.Annotations = in.clusterMeta(name).Annotations
	} else if in.manager.UID != "" {
		owner := metav1.NewControllerRef(in.manager, v1alpha1.GroupVersion.WithKind(plan.OwnerKind))
		meta.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	return meta
}

// metaWith adds metadata that the spec gives for this object alone.
func (in install) metaWith(name string, extra v1alpha1.ResourceMetadata) metav1.ObjectMeta {
	meta := in.meta(name)
	meta.Labels = merged(meta.Labels, withoutPrefix(extra.Labels, plan.MarkPrefix), standardLabels())
	meta.Annotations = merged(meta.Annotations, withoutPrefix(extra.Annotations, plan.MarkPrefix))
	return meta
}

// configMeta is for the plugin ConfigMap and the notification Secret, which a program that embeds the reconciler may
// need to label for its own cache.
func (in install) configMeta(name string) metav1.ObjectMeta {
	return in.metaWith(name, v1alpha1.ResourceMetadata{Labels: in.settings.ResourceLabels})
}

// sharedMeta is for cluster-scoped objects that belong to no single RolloutManager.
func sharedMeta(name, homeCluster string, additional v1alpha1.ResourceMetadata) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:        name,
		Labels:      merged(withoutPrefix(additional.Labels, aggregationPrefix), standardLabels()),
		Annotations: merged(additional.Annotations),
	}
	if homeCluster != "" {
		meta.Annotations[plan.AnnotationHomeCluster] = homeCluster
	}
	return meta
}

// clusterMeta is for cluster-scoped objects, which cannot have a namespaced owner reference.
func (in install) clusterMeta(name string) metav1.ObjectMeta {
	meta := sharedMeta(name, in.facts.HomeCluster, in.additional())
	meta.Annotations[plan.AnnotationOwner] = in.manager.Namespace + "/" + in.manager.Name
	if in.remote() {
		meta.Annotations[plan.AnnotationRemote] = "true"
	}
	if in.manager.UID != "" {
		meta.Annotations[plan.AnnotationOwnerUID] = string(in.manager.UID)
	}
	return meta
}

func present(kind plan.Kind, policy plan.Policy, body plan.Manifest) plan.Object {
	body.GetObjectKind().SetGroupVersionKind(kind.GVK())
	ref := plan.Ref{Kind: kind, Namespace: body.GetNamespace(), Name: body.GetName()}
	return plan.Object{Ref: ref, Policy: policy, Body: body}
}

// foreignKind makes an object of a kind that belongs to another project.
func foreignKind(kind plan.Kind, meta metav1.ObjectMeta, spec map[string]any) plan.Object {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetName(meta.Name)
	object.SetNamespace(meta.Namespace)
	object.SetLabels(meta.Labels)
	object.SetOwnerReferences(meta.OwnerReferences)
	if len(meta.Annotations) > 0 {
		object.SetAnnotations(meta.Annotations)
	}
	return present(kind, plan.Exclusive, object)
}

func absent(kind plan.Kind, namespace, name string) plan.Object {
	return plan.Object{Ref: plan.Ref{Kind: kind, Namespace: namespace, Name: name}, Policy: plan.Absent}
}
