// Package join connects a cluster to a hub and undoes that, with a user's rights on both. Either command checks before
// it writes, and can be interrupted at any write and run again. Neither prints a credential.
//
// Whoever may edit the hub's Secret has fewer rights than this user. So nothing in it decides what is written, but for
// the kubeconfig that goes into that same Secret.
package join

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// These annotations are stored in users' clusters: renaming one needs a migration.
const (
	// annotationJoin is on the agent's namespaces, on the cluster and on the hub. It is the id of the join that has them.
	annotationJoin = plan.MarkPrefix + "join"
	// annotationMade is on each of those that a join has made.
	annotationMade = plan.MarkPrefix + "made-by-join"
	// annotationChosenImage is on an agent's Deployment whose image is from --image.
	annotationChosenImage = plan.MarkPrefix + "chosen-image"
)

// A run is one run of either command.
type run struct {
	// cluster is nil if only the hub is to be changed.
	hub, cluster *Cluster
	out          io.Writer
	// id stands for this hub and this Secret, and names the account on the cluster. Each join so has an account of its
	// own, and no leave cuts off another hub.
	id string
	// secret is the cluster's on the hub. It has only its name if it is missing.
	secret *corev1.Secret
	// clusterID and account are set by meet. The account has no namespace before the first join.
	clusterID string
	account   *corev1.ServiceAccount
	// renewals are those that have been asked for so far.
	renewals []renewal
}

func start(ctx context.Context, hub, cluster *Cluster, secret client.ObjectKey, out io.Writer) (*run, error) {
	hubID, err := hub.id(ctx)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(hubID + "/" + secret.String()))
	r := &run{
		hub: hub, cluster: cluster, out: out, id: fmt.Sprintf("%s-%x", remoteRole, digest[:5]),
		secret: &corev1.Secret{ObjectMeta: named(secret.Namespace, secret.Name)},
	}
	_, err = hub.find(ctx, r.secret)
	return r, err
}

// meet reads which cluster the context leads to, and where an earlier join has put the account.
func (r *run) meet(ctx context.Context) (err error) {
	if r.clusterID, err = r.cluster.id(ctx); err != nil {
		return err
	}
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: named("", r.id)}
	_, err = r.cluster.find(ctx, binding)
	r.account = serviceAccount("", r.id)
	if len(binding.Subjects) > 0 {
		r.account.Namespace = binding.Subjects[0].Namespace
	}
	return err
}

func (r *run) say(format string, args ...any) {
	_, _ = fmt.Fprintln(r.out, printable.Line(fmt.Sprintf(format, args...)))
}

// joinedAs returns the ID of the cluster that a join has made a Secret for, or "".
func joinedAs(secret *corev1.Secret) string { return secret.Annotations[v1alpha1.AnnotationClusterID] }

// isForeign reports whether the hub has the Secret, and no join made it.
func (r *run) isForeign() bool { return r.secret.UID != "" && joinedAs(r.secret) == "" }

// isOfAnotherCluster reports whether a join made the Secret for another cluster than the context's.
func (r *run) isOfAnotherCluster() bool {
	return joinedAs(r.secret) != "" && joinedAs(r.secret) != r.clusterID
}

// mentionFormerAccount is for a Secret that was restored from another hub, whose account is not this join's to delete.
func (r *run) mentionFormerAccount() {
	if former := tokenIn(r.secret).Account; joinedAs(r.secret) != "" && former.Name != "" && former.Name != r.id {
		r.say("The Secret had a token of the ServiceAccount %s, which another hub has made. "+
			"If that hub is gone, delete the account on the cluster.", former)
	}
}

// mentionOtherAgent is for an agent that a run neither updates nor removes, as after a restore onto a new hub.
func (r *run) mentionOtherAgent(ctx context.Context) error {
	agent := &appsv1.Deployment{ObjectMeta: named(agentName, agentName)}
	found, err := r.cluster.find(ctx, agent)
	if found && agent.DeletionTimestamp == nil {
		r.say("The agent in the cluster's namespace %s is not this join's, and stays as it is.", agentName)
	}
	return err
}

// users returns the RolloutManagers that have the Secret as their hostCluster. They are unstructured, because the CRD
// accepts some specs that do not decode into the Go type.
func (r *run) users(ctx context.Context) ([]unstructured.Unstructured, error) {
	var managers unstructured.UnstructuredList
	managers.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("RolloutManagerList"))
	err := r.hub.List(ctx, &managers, client.InNamespace(r.secret.Namespace))
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing the hub's RolloutManagers: %w", err)
	}
	return slices.DeleteFunc(managers.Items, func(manager unstructured.Unstructured) bool {
		name, _, _ := unstructured.NestedString(manager.Object, "spec", "hostCluster", "secretRef", "name")
		return name != r.secret.Name
	}), nil
}

// owns reads one of the agent's namespaces, and reports whether it is this join's.
func (r *run) owns(ctx context.Context, on *Cluster, name string) (*corev1.Namespace, bool, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := on.find(ctx, namespace)
	return namespace, namespace.Annotations[annotationJoin] == r.id && namespace.DeletionTimestamp == nil, err
}
