package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

var errSecretMissing = errors.New("does not exist")

// connect returns the cluster that the install goes to. It never waits for a host cluster: the connection is made in
// the background, and its outcome brings the next reconcile.
func (r *RolloutManagerReconciler) connect(
	ctx context.Context, manager *v1alpha1.RolloutManager, refusal *status.Failure,
) (*cluster.Cluster, error) {
	if manager.Spec.HostCluster == nil {
		return r.clusters.Home, nil
	}
	key, pinned := client.ObjectKeyFromObject(manager), manager.Status.ClusterID
	// A holder whose spec has become invalid stays connected, because its status must still say what is running.
	if refusal != nil && (refusal.Reason != v1alpha1.RolloutManagerReasonInvalidSpec || pinned == "") {
		r.disconnect(key)
		return nil, refusal
	}
	if err := r.joinPool(ctx, manager); err != nil {
		return nil, err
	}

	state, _ := r.clusters.Remotes.State(key)
	switch {
	case state.Err != nil:
		return nil, status.Fail(v1alpha1.RolloutManagerReasonHostClusterUnreachable,
			"cannot use the cluster at %w", state.Err)
	case state.Cluster == nil && pinned == "":
		return nil, status.Fail(v1alpha1.RolloutManagerReasonProgressing, "connecting to the host cluster")
	case state.Cluster == nil:
		// After a restart or a rotation, the last status stands until the connection has succeeded or failed.
		return nil, errAwaitingEvent
	case pinned != "" && pinned != state.ClusterID:
		return nil, status.Fail(v1alpha1.RolloutManagerReasonHostClusterChanged,
			"spec.hostCluster.secretRef: the Secret %q now points at the cluster with ID %q, but status.clusterID is %q; "+
				"point it back, or delete this RolloutManager with spec.deletionPolicy Orphan and make a new one",
			manager.Spec.HostCluster.SecretRef.Name, state.ClusterID, pinned)
	default:
		return state.Cluster, nil
	}
}

// joinPool gives the pool of connections the RolloutManager's kubeconfig, if its Secret is new or has changed.
func (r *RolloutManagerReconciler) joinPool(ctx context.Context, manager *v1alpha1.RolloutManager) error {
	home, pool, key := r.clusters.Home, r.clusters.Remotes, client.ObjectKeyFromObject(manager)
	ref := plan.Ref{Kind: plan.Secret, Namespace: manager.Namespace, Name: manager.Spec.HostCluster.SecretRef.Name}
	if err := watch(home, manager, append(notificationSourceRefs(manager), ref)...); err != nil {
		return err
	}
	before, joined := pool.State(key)
	user := remote.User{Namespace: manager.InstallNamespace()}
	if secret := home.Cache.Get(ref); secret != nil {
		user.Source = fmt.Sprint(manager.UID, secret.UID, secret.ResourceVersion)
		if user == joined {
			return nil
		}
	}

	kubeconfig, err := readKubeconfig(ctx, home.Reader, manager)
	if err == nil {
		pool.Join(key, user, kubeconfig)
	} else if failureOf(manager, err).Terminal() {
		// Credentials that were withdrawn must not stay in use.
		pool.Leave(key)
	}
	if after, _ := pool.State(key); before.Cluster != nil && before.Cluster != after.Cluster {
		// Other RolloutManagers may keep the old connection open, so this one's watches there must be ended.
		before.Cluster.Cache.Watch(key.String())
	}
	return err
}

func readKubeconfig(
	ctx context.Context, reader client.Reader, manager *v1alpha1.RolloutManager,
) (*remote.Kubeconfig, error) {
	const reason = v1alpha1.RolloutManagerReasonInvalidKubeconfig
	reference := manager.Spec.HostCluster.SecretRef

	var secret corev1.Secret
	err := reader.Get(ctx, client.ObjectKey{Namespace: manager.Namespace, Name: reference.Name}, &secret)
	if apierrors.IsNotFound(err) {
		return nil, status.Fail(reason, "spec.hostCluster.secretRef.name: the Secret %q %w; create it in this namespace",
			reference.Name, errSecretMissing)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the Secret %q: %w", reference.Name, err)
	}

	keys := remote.DefaultKeys
	if reference.Key != "" {
		keys = []string{reference.Key}
	}
	for _, key := range keys {
		if len(secret.Data[key]) == 0 {
			continue
		}
		kubeconfig, err := remote.Parse(secret.Data[key])
		if err != nil {
			return nil, status.Fail(reason, "spec.hostCluster.secretRef: the key %q of the Secret %q %w", key, secret.Name, err)
		}
		return kubeconfig, nil
	}
	if reference.Key == "" && remote.IsArgoCDCluster(secret.Data) {
		kubeconfig, err := remote.ParseArgoCDCluster(secret.Data)
		if err != nil {
			return nil, status.Fail(reason, "spec.hostCluster.secretRef: Argo CD's cluster Secret %q %w", secret.Name, err)
		}
		return kubeconfig, nil
	}
	return nil, status.Fail(reason,
		"spec.hostCluster.secretRef.key: the Secret %q has none of the keys %q; put the kubeconfig there", secret.Name, keys)
}

// disconnect ends the watches and the connection that were kept for a RolloutManager.
func (r *RolloutManagerReconciler) disconnect(key client.ObjectKey) {
	r.clusters.Home.Cache.Watch(key.String())
	if state, _ := r.clusters.Remotes.State(key); state.Cluster != nil {
		state.Cluster.Cache.Watch(key.String())
	}
	r.clusters.Remotes.Leave(key)
}

// watchOwnObjects watches the objects whose names come from this RolloutManager's spec or pods.
func watchOwnObjects(target *cluster.Cluster, manager *v1alpha1.RolloutManager) error {
	isWatchedEverywhere := func(ref plan.Ref) bool { return ref.Name == plan.LeaseName }
	refs := slices.DeleteFunc(leaseRefs(target, manager), isWatchedEverywhere)
	if manager.Spec.TrustedCA != nil {
		refs = append(refs, trustedCARef(manager))
	}
	if !target.IsHome() {
		refs = append(refs, plan.Ref{Kind: plan.Namespace, Name: manager.InstallNamespace()})
	}
	return watch(target, manager, refs...)
}

// watch replaces a RolloutManager's own watches on one cluster, and returns nil once the cache can be trusted. Until
// then an object would seem to be missing, and a plan that is made without the trusted CA replaces the pods.
func watch(c *cluster.Cluster, manager *v1alpha1.RolloutManager, refs ...plan.Ref) error {
	user := client.ObjectKeyFromObject(manager).String()
	var selectors []observed.Selector
	for _, ref := range refs {
		selectors = append(selectors, observed.ByName(ref))
	}
	c.Cache.Watch(user, selectors...)
	err := c.CheckWatches(user)
	if errors.Is(err, observed.ErrNotSynced) {
		return errAwaitingEvent
	}
	return err
}
