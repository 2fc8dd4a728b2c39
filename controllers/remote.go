package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

// remoteSyncTimeout is generous: the watches list one after another, over a link of any length.
const remoteSyncTimeout = time.Minute

const namespaceProbe = "namespace-probe"

var errSecretMissing = errors.New("does not exist")

// attachRemote gives another cluster the same cache and applier as this one has.
func (r *RolloutManagerReconciler) attachRemote(ctx context.Context, direct client.WithWatch, id string, changed func(string)) (*cluster, error) {
	var c *cluster
	var following sync.Mutex
	c = newCluster(ctx, direct, id, r.home.id, func(ref plan.Ref) {
		if slices.Contains(slices.Collect(maps.Values(optionalKinds)), ref) {
			following.Lock()
			c.followOptional()
			following.Unlock()
		}
		changed(ref.Namespace)
	})
	c.followCore()
	// Each install watches its namespace. This one shows at once whether the account may.
	c.cache.Follow(namespaceProbe, observed.Watch{Kind: plan.Namespace, Name: metav1.NamespaceSystem})
	defer c.cache.Follow(namespaceProbe)
	limited, cancel := context.WithTimeout(ctx, remoteSyncTimeout)
	defer cancel()
	if err := cmp.Or(c.waitForSync(limited), c.cache.WaitForSync(limited, namespaceProbe)); err != nil {
		return nil, fmt.Errorf("%w; check that the account is bound to the role in config/remote", err)
	}
	return c, nil
}

// connect finds the pass's cluster. It never waits for one: the connection brings another pass.
func (p *pass) connect(ctx context.Context) error {
	if p.Manager.Spec.HostCluster == nil {
		return nil
	}
	key := client.ObjectKeyFromObject(p.Manager)
	if err := p.joinPool(ctx); err != nil {
		return err
	}
	state, _ := p.remotes.State(key)
	pinned := p.Manager.Status.ClusterID
	switch {
	case state.Err != nil:
		return status.Fail(v1alpha1.RolloutManagerReasonHostClusterUnreachable, "cannot use the cluster at %w", state.Err)
	case state.Cluster == nil && pinned == "":
		return status.Fail(v1alpha1.RolloutManagerReasonProgressing, "connecting to the host cluster")
	case state.Cluster == nil:
		// After a restart or a rotation, the last status stands until the cluster answers or does not.
		return errOvertaken
	case pinned != "" && pinned != state.ClusterID:
		return status.Fail(v1alpha1.RolloutManagerReasonHostClusterChanged,
			"spec.hostCluster.secretRef: the Secret %q now points at the cluster with ID %q, but status.clusterID is %q; point it back, "+
				"or delete this RolloutManager with spec.deletionPolicy Orphan and make a new one",
			p.Manager.Spec.HostCluster.SecretRef.Name, state.ClusterID, pinned)
	}
	p.cluster = state.Cluster
	if pinned != "" {
		return nil
	}
	// Before any write, so that an uninstall knows where to look, and rivals find each other.
	p.Manager.Status.ClusterID = state.ClusterID
	decided := *p.stored.Status.DeepCopy()
	decided.ClusterID = state.ClusterID
	return p.storeStatus(ctx, decided)
}

// noticeSilence reports a cluster that went away during the pass as unreachable, and not as a failed
// install. The connection's own probe may take some seconds longer to find out.
func (p *pass) noticeSilence() {
	err := retryable(p.Pass)
	if _, silent := errors.AsType[remote.NoAnswerError](err); silent {
		p.Refusal = status.Fail(v1alpha1.RolloutManagerReasonHostClusterUnreachable, "the host cluster has stopped answering")
		// If only one call was lost, no event will bring another pass.
		p.Steps, p.cluster, p.safetyErr = nil, nil, errors.Join(p.safetyErr, err)
	}
}

// joinPool reads the kubeconfig, if its Secret has changed since the last time.
func (p *pass) joinPool(ctx context.Context) error {
	key, reference := client.ObjectKeyFromObject(p.Manager), p.Manager.Spec.HostCluster.SecretRef
	ref := plan.Ref{Kind: plan.Secret, Namespace: p.Manager.Namespace, Name: reference.Name}
	p.home.cache.Follow(key.String(), watchOf(ref))
	if !p.home.cache.Knows(ref) {
		return errOvertaken
	}

	user := remote.User{Namespace: p.Manager.InstallNamespace()}
	if secret := p.home.cache.Get(ref); secret != nil {
		user.Source = fmt.Sprint(p.Manager.UID, secret.UID, secret.ResourceVersion)
		if _, joined := p.remotes.State(key); joined == user {
			return nil
		}
	}
	kubeconfig, err := p.readKubeconfig(ctx, reference)
	before, _ := p.remotes.State(key)
	if err == nil {
		p.remotes.Join(key, user, kubeconfig)
	} else if failure, ok := errors.AsType[*status.Failure](err); ok && failure.Terminal() {
		// Credentials that were withdrawn must not stay in use.
		p.remotes.Leave(key)
	}
	if after, _ := p.remotes.State(key); before.Cluster != nil && before.Cluster != after.Cluster {
		// Others may keep the old connection open.
		before.Cluster.cache.Follow(key.String())
	}
	return err
}

func (p *pass) readKubeconfig(ctx context.Context, reference v1alpha1.KubeconfigReference) (*remote.Kubeconfig, error) {
	path := field.NewPath("spec", "hostCluster", "secretRef")
	invalid := func(format string, args ...any) error {
		return status.Fail(v1alpha1.RolloutManagerReasonInvalidKubeconfig, format, args...)
	}
	var secret corev1.Secret
	switch err := p.apiReader.Get(ctx, client.ObjectKey{Namespace: p.Manager.Namespace, Name: reference.Name}, &secret); {
	case apierrors.IsNotFound(err):
		return nil, invalid("%s: the Secret %q %w; create it in this namespace", path.Child("name"), reference.Name, errSecretMissing)
	case err != nil:
		return nil, fmt.Errorf("reading the Secret %q: %w", reference.Name, err)
	}

	keys := remote.DefaultKeys
	if reference.Key != "" {
		keys = []string{reference.Key}
	}
	at := slices.IndexFunc(keys, func(key string) bool { return len(secret.Data[key]) > 0 })
	if at < 0 {
		return nil, invalid("%s: the Secret %q has none of the keys %q; put the kubeconfig there", path.Child("key"), reference.Name, keys)
	}
	kubeconfig, err := remote.Parse(secret.Data[keys[at]])
	if err != nil {
		return nil, invalid("%s: the key %q of the Secret %q %w", path, keys[at], reference.Name, err)
	}
	return kubeconfig, nil
}

// disconnect drops what was kept for a RolloutManager on its clusters.
func (r *RolloutManagerReconciler) disconnect(key client.ObjectKey) {
	r.home.cache.Follow(key.String())
	if state, _ := r.remotes.State(key); state.Cluster != nil {
		state.Cluster.cache.Follow(key.String())
	}
	r.remotes.Leave(key)
}
