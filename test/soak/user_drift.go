package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// chooseInstalled prefers the install that is being repaired, of which a cluster-scoped operator has one.
func (u *user) chooseInstalled(ctx context.Context) (plan.Ref, client.Object, error) {
	holder := u.cluster.world().holder("")
	anywhere := u.namespaceScoped || holder == nil || chance(u.random, 20)
	return u.choose(ctx, func(ref plan.Ref, object client.Object) bool {
		return isManaged(object) && (anywhere || ref.Namespace == "" || ref.Namespace == holder.Namespace)
	})
}

func (u *user) changeObject(ctx context.Context) error {
	_, object, err := u.chooseInstalled(ctx)
	if err != nil {
		return err
	}
	if chance(u.random, 20) || !u.changeContent(object) {
		object.GetLabels()[plan.LabelComponent] = "drifted"
	}
	return u.update(ctx, object)
}

// changeContent reports whether it knows how to change the object.
func (u *user) changeContent(object client.Object) bool {
	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"limitranges"}, Verbs: []string{"get"}}
	subject := rbacv1.Subject{Kind: rbacv1.UserKind, Name: "drifted"}
	switch typed := object.(type) {
	case *appsv1.Deployment:
		pod := &typed.Spec.Template.Spec
		pick(u.random,
			func() { typed.Spec.Replicas = new(int32(0)) },
			func() { pod.Containers[0].Image = "example.test/drifted" },
			func() { pod.Containers[0].Env = []corev1.EnvVar{{Name: "DRIFTED"}} },
			func() {
				pod.Containers = append(pod.Containers[:1], corev1.Container{Name: "drifted", Image: "drifted"})
			},
			func() { pod.HostPID = true },
		)()
	case *corev1.Service:
		typed.Spec.Selector["drifted"] = "true"
	case *corev1.ServiceAccount:
		typed.AutomountServiceAccountToken = new(false)
	case *corev1.ConfigMap:
		if typed.Name != render.PluginConfigMapName {
			return false
		}
		typed.Data = dataOf(typed)
		typed.Data[plan.KeyMetricPlugins] = "[]"
	case *networkingv1.NetworkPolicy:
		typed.Spec.Ingress = nil
	case *policyv1.PodDisruptionBudget:
		typed.Spec.MaxUnavailable = new(intstr.FromInt32(5))
	case *rbacv1.Role:
		typed.Rules = append(typed.Rules, rule)
	case *rbacv1.ClusterRole:
		typed.Rules = []rbacv1.PolicyRule{rule}
	case *rbacv1.RoleBinding:
		typed.Subjects = append(typed.Subjects, subject)
	case *rbacv1.ClusterRoleBinding:
		typed.Subjects = append(typed.Subjects, subject)
	default:
		return false
	}
	return true
}

func (u *user) deleteObject(ctx context.Context) error {
	ref, object, err := u.chooseInstalled(ctx)
	switch {
	case err != nil:
		return err
	case hasUserData(object), ownerOf(object) != "" && !u.leavesTrace(ctx, ref, object):
		return errNoChance
	}
	return deleteUnchanged(ctx, u.client, object)
}

// leavesTrace reports whether the holder can still be told without this object. An install that
// has been deleted altogether is free for anyone to take.
func (u *user) leavesTrace(ctx context.Context, ref plan.Ref, object client.Object) bool {
	kinds := []plan.Kind{plan.Deployment, plan.Service}
	if ref.Namespace == "" {
		kinds = []plan.Kind{plan.ClusterRole, plan.ClusterRoleBinding}
	}
	for _, kind := range kinds {
		other := plan.Ref{Kind: kind, Namespace: ref.Namespace, Name: render.Names[kind][0]}
		trace, err := u.read(ctx, other)
		if err == nil && other != ref && ownerOf(trace) == ownerOf(object) {
			return true
		}
	}
	return false
}
