package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/config"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// Options say how a cluster joins. What is left empty stays as an earlier join had it, or else has its default.
type Options struct {
	// Secret is the cluster's on the hub. With an agent, its name is also that of the cluster's namespace there.
	Secret client.ObjectKey
	// Labels are added to the Secret, and to that namespace.
	Labels map[string]string
	// Server is the cluster's address for the hub, and HubServer the hub's for the agent.
	Server, HubServer string
	AccountNamespace  string
	TokenLifetime     time.Duration
	Agent             *bool
	Image             string
	// Wait is how long to wait for the operator and the agent to show that they reach their clusters.
	Wait time.Duration
}

// Join gives the hub an account on the cluster, and with an agent the cluster one on the hub.
func Join(ctx context.Context, hub, cluster *Cluster, options Options, out io.Writer) error {
	r, err := start(ctx, hub, cluster, options.Secret, out)
	if err != nil {
		return err
	}
	if err := r.checkJoining(ctx, options); err != nil {
		return err
	}
	endpoint, err := endpointFor(cluster, options.Server, r.secret)
	if err != nil {
		return fmt.Errorf("the cluster's context %w", err)
	}
	options.Labels = labels.Merge(options.Labels, labels.Set{v1alpha1.LabelCluster: "true"})
	agent, err := r.planAgent(ctx, options)
	if err != nil {
		return err
	}

	if err := r.connect(ctx, endpoint, options); err != nil {
		return err
	}
	switch {
	case agent != nil:
		err = r.installAgent(ctx, agent, options)
	case options.Agent != nil:
		err = r.removeAgent(ctx)
	default:
		err = r.mentionOtherAgent(ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(r.mentionLastingToken(ctx), r.verify(ctx, options.Wait))
}

// checkJoining refuses to join a cluster twice, and to write over a Secret that is not known to lead to it.
func (r *run) checkJoining(ctx context.Context, options Options) error {
	if _, err := r.hub.RESTMapper().RESTMapping(plan.RolloutManager.GVK().GroupKind()); meta.IsNoMatchError(err) {
		return fmt.Errorf("the hub at %s has no RolloutManager CRD; install the operator there, or pass --hub-context",
			r.hub.endpoint.Server)
	}
	if err := r.meet(ctx); err != nil {
		return err
	}
	var joined corev1.SecretList
	err := r.hub.List(ctx, &joined, client.InNamespace(r.secret.Namespace), client.HasLabels{v1alpha1.LabelRenew})
	if err != nil {
		return fmt.Errorf("listing the hub's Secrets: %w", err)
	}
	for _, other := range joined.Items {
		if other.Name != r.secret.Name && joinedAs(&other) == r.clusterID {
			return fmt.Errorf("this cluster has joined as %s; pass --name %[1]s to update that", other.Name)
		}
	}

	r.account.Namespace = cmp.Or(r.account.Namespace, options.AccountNamespace, metav1.NamespaceSystem)
	switch {
	case options.AccountNamespace != "" && options.AccountNamespace != r.account.Namespace:
		return fmt.Errorf("the account is in %s, and cannot move; leave out --account-namespace", r.account.Namespace)
	case r.isOfAnotherCluster():
		return fmt.Errorf("the Secret %s is that of another cluster, with ID %s; pass another --name, or if that "+
			"cluster is gone, run manager leave --hub-only first", r.secret.Name, joinedAs(r.secret))
	case r.isForeign():
		return r.checkTakeover(ctx)
	default:
		return nil
	}
}

// checkTakeover accepts a Secret that was made by hand for this cluster.
func (r *run) checkTakeover(ctx context.Context) error {
	users, err := r.users(ctx)
	if err != nil {
		return err
	}
	isPinned := slices.ContainsFunc(users, func(manager unstructured.Unstructured) bool {
		pinned, _, _ := unstructured.NestedString(manager.Object, "status", "clusterID")
		return pinned == r.clusterID
	})
	server := serverIn(r.secret)
	if len(r.secret.OwnerReferences) > 0 || server == "" || (server != r.cluster.endpoint.Server && !isPinned) {
		return fmt.Errorf("the hub has a Secret %s that is another tool's, or has no kubeconfig for this cluster; "+
			"pass another --name", r.secret.Name)
	}
	return nil
}

// connect makes the hub's account on the cluster, and stores its kubeconfig on the hub.
func (r *run) connect(ctx context.Context, endpoint clientcmdapi.Cluster, options Options) error {
	err := errors.Join(r.hub.ensureNamespace(ctx, r.secret.Namespace), r.cluster.ensureNamespace(ctx, r.account.Namespace))
	if err != nil {
		return err
	}
	if err := r.cluster.apply(ctx, slices.Concat(shipped(config.RemoteRole), remoteObjects(r.account))...); err != nil {
		return err
	}
	kubeconfig, err := r.issue(ctx, r.cluster, r.account, endpoint, options.TokenLifetime, r.secret)
	if err != nil {
		return err
	}
	r.mentionFormerAccount()
	if err := r.hub.storeKubeconfig(ctx, r.secret, kubeconfig, func() {
		r.secret.Labels = labels.Merge(r.secret.Labels, options.Labels)
		metav1.SetMetaDataAnnotation(&r.secret.ObjectMeta, v1alpha1.AnnotationClusterID, r.clusterID)
	}); err != nil {
		return err
	}
	r.say("The Secret %s on the hub leads to %s, as the account %s.",
		client.ObjectKeyFromObject(r.secret), endpoint.Server, client.ObjectKeyFromObject(r.account))
	r.renewals = append(r.renewals, renewal{
		cluster: r.hub, secret: r.secret, who: "operator", whom: "the cluster", flag: "--server",
		otherwise: fmt.Sprintf("check that it runs, with %s in %s", r.secret.Namespace, settings.EnvRemoteNamespaces),
	})
	return nil
}

// mentionLastingToken leaves the account of config/remote in place, because another hub may use it. Where kube-system
// is closed to the user, there is no such account.
func (r *run) mentionLastingToken(ctx context.Context) error {
	found, err := r.cluster.find(ctx, &corev1.Secret{ObjectMeta: named(metav1.NamespaceSystem, remoteRole)})
	if found {
		r.say("The cluster also has the token of config/remote, which never expires. If nothing else uses it, "+
			"run there: kubectl -n kube-system delete serviceaccount/%[1]s secret/%[1]s clusterrolebinding/%[1]s", remoteRole)
	}
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
