package render

import (
	"cmp"
	"maps"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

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

// additional returns the user's metadata, without what could be taken for the operator's own.
func (in install) additional() v1alpha1.ResourceMetadata {
	given := cmp.Or(in.spec.AdditionalMetadata, &v1alpha1.ResourceMetadata{})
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
		meta.Annotations = in.clusterMeta(name, additional).Annotations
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

// deploymentMetadata returns what the spec gives for a Deployment alone, which may be nil.
func deploymentMetadata(given *v1alpha1.ResourceMetadata) v1alpha1.ResourceMetadata {
	metadata := ptr.Deref(given, v1alpha1.ResourceMetadata{})
	metadata.Annotations = withoutPrefix(metadata.Annotations, deploymentControllerPrefix)
	return metadata
}

// labelledMeta adds labels that another program selects by: Prometheus, or one that embeds the reconciler and needs
// the plugin ConfigMap and the notification Secret in its cache.
func (in install) labelledMeta(name string, labels map[string]string) metav1.ObjectMeta {
	return in.metaWith(name, v1alpha1.ResourceMetadata{Labels: labels})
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
func (in install) clusterMeta(name string, additional v1alpha1.ResourceMetadata) metav1.ObjectMeta {
	meta := sharedMeta(name, in.facts.HomeCluster, additional)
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
	// The API's types always convert.
	metadata, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&meta)
	content := map[string]any{"metadata": metadata, "spec": spec}
	return present(kind, plan.Exclusive, &unstructured.Unstructured{Object: content})
}

func absent(kind plan.Kind, namespace, name string) plan.Object {
	return plan.Object{Ref: plan.Ref{Kind: kind, Namespace: namespace, Name: name}, Policy: plan.Absent}
}

func (in install) selector() map[string]string {
	switch {
	case len(in.facts.Selector) > 0:
		return in.facts.Selector
	case in.facts.Predecessor:
		// The other release's pods have our name label. Our anti-affinity and policy must not catch them.
		return map[string]string{plan.LabelName: Name, plan.LabelComponent: Name}
	default:
		return map[string]string{plan.LabelName: Name}
	}
}

// podSelector is what the Service, the policy and the budget select by. That is the name alone,
// except after an adoption: the chart's dashboard pods have the same name.
func (in install) podSelector() map[string]string {
	_, adopted := in.selector()[plan.LabelComponent]
	if adopted || in.spec.Adopt {
		return in.selector()
	}
	return map[string]string{plan.LabelName: in.podLabels()[plan.LabelName]}
}

func (in install) podLabels() map[string]string {
	return merged(in.additional().Labels, standardLabels(), in.selector())
}
