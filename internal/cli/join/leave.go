package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Leave removes what Join made. cluster is nil if only the hub is to forget it. The Secret goes last, so that a run
// which is cut short can be repeated.
func Leave(ctx context.Context, hub, cluster *Cluster, secret client.ObjectKey, out io.Writer) error {
	r, err := start(ctx, hub, cluster, secret, out)
	if err != nil {
		return err
	}
	if err := r.checkLeaving(ctx); err != nil {
		return err
	}
	if err := r.removeAgent(ctx); err != nil {
		return err
	}
	if cluster != nil {
		if err := r.removeAccount(ctx); err != nil {
			return err
		}
		r.mentionFormerAccount()
	}
	if r.secret.UID == "" {
		r.say("The hub has no Secret %s. If you expected one, check -n and --name.", secret)
		return nil
	}
	if err := hub.remove(ctx, r.secret); err != nil {
		return err
	}
	r.say("%s has left.", secret.Name)
	if cluster == nil {
		r.say("If the cluster still exists, run this again without --hub-only, which revokes its tokens.")
	}
	return nil
}

func (r *run) checkLeaving(ctx context.Context) error {
	name, namespace := r.secret.Name, r.secret.Namespace
	if r.isForeign() {
		return fmt.Errorf("manager join did not make the Secret %s; delete it and its account as you made them", name)
	}
	users, err := r.users(ctx)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		advice := fmt.Sprintf("kubectl -n %s delete rolloutmanager %s", namespace, users[0].GetName())
		if users[0].GetLabels()[v1alpha1.LabelSet] != "" {
			// The set would otherwise make the RolloutManager again.
			advice = fmt.Sprintf("kubectl -n %s label secret %s %s=true && %s", namespace, name, v1alpha1.LabelSkip, advice)
		}
		return fmt.Errorf("the RolloutManager %s uses this cluster. Give it deletionPolicy: Orphan if its install is to "+
			"stay, and then run: %s", users[0].GetName(), advice)
	}
	if r.cluster == nil {
		return nil
	}
	switch err := r.meet(ctx); {
	case err != nil:
		return fmt.Errorf("%w; if the cluster is gone for good, pass --hub-only", err)
	case r.isOfAnotherCluster():
		return fmt.Errorf("the Secret %s is that of another cluster than this context's; correct --context or --name, "+
			"or if that cluster is gone, pass --hub-only", name)
	default:
		return nil
	}
}

// removeAccount revokes every token of the account. The role stays for as long as anyone else is bound to it.
func (r *run) removeAccount(ctx context.Context) error {
	isBound := r.account.Namespace != ""
	r.account.Namespace = cmp.Or(r.account.Namespace, metav1.NamespaceSystem)
	// With no binding left, kube-system is only a guess, and may be closed to the user.
	if err := r.cluster.remove(ctx, remoteObjects(r.account)...); err != nil && (isBound || !apierrors.IsForbidden(err)) {
		return err
	}
	var wide rbacv1.ClusterRoleBindingList
	var narrow rbacv1.RoleBindingList
	if err := errors.Join(r.cluster.List(ctx, &wide), r.cluster.List(ctx, &narrow)); err != nil {
		return fmt.Errorf("listing the cluster's bindings: %w", err)
	}
	role := roleRef("ClusterRole", remoteRole)
	if slices.ContainsFunc(wide.Items, func(b rbacv1.ClusterRoleBinding) bool { return b.RoleRef == role }) ||
		slices.ContainsFunc(narrow.Items, func(b rbacv1.RoleBinding) bool { return b.RoleRef == role }) {
		return nil
	}
	return r.cluster.remove(ctx, &rbacv1.ClusterRole{ObjectMeta: named("", remoteRole)})
}

// removeAgent leaves alone what another join has since taken over. On each side the namespace, which says whose that
// is, goes last.
func (r *run) removeAgent(ctx context.Context) error {
	if r.cluster != nil {
		if err := r.removeAgentFromCluster(ctx); err != nil {
			return err
		}
	}
	return r.removeAgentFromHub(ctx)
}

func (r *run) removeAgentFromCluster(ctx context.Context) error {
	namespace, owned, err := r.owns(ctx, r.cluster, agentName)
	if !owned {
		return cmp.Or(err, r.mentionOtherAgent(ctx))
	}
	objects := slices.Concat(agentObjects()[1:], []client.Object{
		&corev1.Secret{ObjectMeta: named(agentName, agentSecret)},
		&appsv1.Deployment{ObjectMeta: named(agentName, agentName)},
	})
	slices.Reverse(objects)
	if err := r.cluster.remove(ctx, objects...); err != nil {
		return err
	}
	return r.releaseNamespace(ctx, r.cluster, namespace, false)
}

// releaseNamespace deletes a namespace that a join has made, unless it is in use. Any other loses the join's marks.
func (r *run) releaseNamespace(ctx context.Context, on *Cluster, namespace *corev1.Namespace, inUse bool) error {
	if !inUse && namespace.Annotations[annotationMade] != "" {
		return on.remove(ctx, namespace)
	}
	r.say("At %s, the namespace %s stays.", on.endpoint.Server, namespace.Name)
	return on.describe("writing", namespace, on.Apply(ctx, corev1ac.Namespace(namespace.Name)))
}

func (r *run) removeAgentFromHub(ctx context.Context) error {
	name := r.secret.Name
	namespace, owned, err := r.owns(ctx, r.hub, name)
	if !owned {
		return err
	}
	lease := &coordinationv1.Lease{ObjectMeta: named(name, v1alpha1.AgentLease)}
	if err := r.hub.remove(ctx, append(agentHubObjects(serviceAccount(name, agentName)), lease)...); err != nil {
		return err
	}
	if err := r.hub.DeleteAllOf(ctx, &v1alpha1.WorkloadReport{}, client.InNamespace(name)); err != nil {
		return fmt.Errorf("deleting the cluster's reports: %w", err)
	}
	inUse, err := r.isInUse(ctx, name)
	if err != nil {
		return err
	}
	return r.releaseNamespace(ctx, r.hub, namespace, inUse)
}

// isInUse is for the hub, where a namespace with the name of a cluster may well find other uses.
func (r *run) isInUse(ctx context.Context, namespace string) (bool, error) {
	for _, kind := range []string{"PodList", "SecretList", "ConfigMapList", "ServiceList", "PersistentVolumeClaimList"} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
		// Kubernetes itself puts this ConfigMap into every namespace.
		others := client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("metadata.name", "kube-root-ca.crt")}
		if err := r.hub.List(ctx, &list, client.InNamespace(namespace), others); err != nil || len(list.Items) > 0 {
			return true, err
		}
	}
	return false, nil
}
