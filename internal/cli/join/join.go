// Package join connects a cluster to a hub and undoes that, with a user's rights on both. Either command checks before
// it writes, and can be interrupted at any write and run again. Neither prints a credential.
package join

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/config"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// DefaultTokenLifetime lets a hub or a cluster be down for twenty days without a new join.
const DefaultTokenLifetime = 30 * 24 * time.Hour

// Options say how a cluster joins.
type Options struct {
	// Secret is the cluster's on the hub. With an agent, its name is also that of the cluster's namespace there.
	Secret client.ObjectKey
	// Labels are added to those that the Secret has.
	Labels map[string]string
	Choices
	// Wait is how long to wait for the operator and the agent to show that they reach their clusters.
	Wait time.Duration
}

// A run is one run of either command.
type run struct {
	hub, cluster *Cluster
	out          io.Writer
	// secret is the cluster's on the hub. It has only its name if it is missing.
	secret *corev1.Secret
	record record
	// renewals are those that have been asked for so far.
	renewals []renewal
}

func (r *run) say(format string, args ...any) {
	_, _ = fmt.Fprintln(r.out, printable.Line(fmt.Sprintf(format, args...)))
}

// start reads the hub's Secret and its record, or makes up the record that a first join would store.
func start(ctx context.Context, hub, cluster *Cluster, secret client.ObjectKey, out io.Writer) (*run, error) {
	r := &run{hub: hub, cluster: cluster, out: out}
	r.secret = &corev1.Secret{ObjectMeta: named(secret.Namespace, secret.Name)}
	hubID, err := hub.id(ctx)
	if err == nil {
		_, err = hub.find(ctx, r.secret)
	}
	r.record = cmp.Or(recordOn(r.secret), record{Account: accountFor(hubID, secret)})
	return r, err
}

// isForeign reports whether the hub has the Secret, and no join made it.
func (r *run) isForeign() bool { return r.secret.UID != "" && recordOn(r.secret) == record{} }

func (r *run) account() *corev1.ServiceAccount {
	return serviceAccount(metav1.NamespaceSystem, r.record.Account)
}

func (r *run) tokenLifetime() time.Duration {
	return cmp.Or(r.record.TokenLifetime.Duration, DefaultTokenLifetime)
}

// Join gives the hub an account on the cluster, and with an agent the cluster one on the hub.
func Join(ctx context.Context, hub, cluster *Cluster, options Options, out io.Writer) error {
	r, err := start(ctx, hub, cluster, options.Secret, out)
	if err != nil {
		return err
	}
	if err := r.checkSecret(ctx); err != nil {
		return err
	}
	hadAgent, known := r.record.Agent, r.record.Choices
	r.record.Choices = Choices{
		Server: cmp.Or(options.Server, known.Server), TokenLifetime: cmp.Or(options.TokenLifetime, known.TokenLifetime),
		Agent: options.Agent || known.Agent, HubServer: cmp.Or(options.HubServer, known.HubServer),
		Image: cmp.Or(options.Image, known.Image),
	}
	endpoint, err := endpointFor(cluster, r.record.Server, r.secret)
	if err != nil {
		return fmt.Errorf("the cluster's context %w", err)
	}
	var agent *agentPlan
	if r.record.Agent {
		if agent, err = r.planAgent(ctx, hadAgent); err != nil {
			return err
		}
	}

	if err := r.connect(ctx, endpoint, options.Labels); err != nil {
		return err
	}
	if agent != nil {
		if err := r.installAgent(ctx, agent); err != nil {
			return err
		}
	}
	return errors.Join(r.mentionLastingToken(ctx), r.verify(ctx, options.Wait))
}

// checkSecret refuses to join a cluster twice, and to write over a Secret that is not known to lead to it.
func (r *run) checkSecret(ctx context.Context) error {
	if _, err := r.hub.RESTMapper().RESTMapping(plan.RolloutManager.GVK().GroupKind()); meta.IsNoMatchError(err) {
		return fmt.Errorf("the hub at %s has no RolloutManager CRD; install the operator there, or pass --hub-context",
			r.hub.endpoint.Server)
	}
	id, err := r.cluster.id(ctx)
	if err != nil {
		return err
	}
	var joined corev1.SecretList
	err = r.hub.List(ctx, &joined, client.InNamespace(r.secret.Namespace), client.HasLabels{v1alpha1.LabelRenew})
	if err != nil {
		return fmt.Errorf("listing the hub's Secrets: %w", err)
	}
	for _, other := range joined.Items {
		if other.Name != r.secret.Name && recordOn(&other).ClusterID == id {
			return fmt.Errorf("this cluster has joined as %s; pass --name %[1]s to update that", other.Name)
		}
	}

	if r.isForeign() {
		if err := r.takeOver(ctx, id); err != nil {
			return err
		}
	}
	if r.record.ClusterID != "" && r.record.ClusterID != id {
		return fmt.Errorf("the Secret %s is that of another cluster, with ID %s; pass another --name, or if that "+
			"cluster is gone, run manager leave --hub-only first", r.secret.Name, r.record.ClusterID)
	}
	r.record.ClusterID = id
	return nil
}

// takeOver accepts a Secret that was made by hand for this cluster, and keeps its address.
func (r *run) takeOver(ctx context.Context, id string) error {
	users, err := usersOf(ctx, r.hub, r.secret)
	if err != nil {
		return err
	}
	server := endpointIn(r.secret).Server
	isPinned := slices.ContainsFunc(users, func(manager unstructured.Unstructured) bool {
		pinned, _, _ := unstructured.NestedString(manager.Object, "status", "clusterID")
		return pinned == id
	})
	switch {
	case len(r.secret.OwnerReferences) > 0, server == "", server != r.cluster.endpoint.Server && !isPinned:
		return fmt.Errorf("the hub has a Secret %s that is another tool's, or has no kubeconfig for this cluster; "+
			"pass another --name", r.secret.Name)
	case server != r.cluster.endpoint.Server:
		r.record.Server = server
	}
	return nil
}

// endpointFor returns how others reach a cluster. A proxy that someone has put into their Secret stays.
func endpointFor(c *Cluster, server string, present *corev1.Secret) (clientcmdapi.Cluster, error) {
	endpoint, before := c.endpoint, endpointIn(present)
	endpoint.Server, endpoint.ProxyURL = cmp.Or(server, endpoint.Server), before.ProxyURL
	if server != "" && server == before.Server {
		// The context may know this cluster by another address, with another certificate.
		endpoint.TLSServerName = cmp.Or(before.TLSServerName, endpoint.TLSServerName)
	}
	_, err := kubeconfigFor(endpoint, "")
	return endpoint, err
}

// connect makes the hub's account on the cluster, and stores its kubeconfig on the hub.
func (r *run) connect(ctx context.Context, endpoint clientcmdapi.Cluster, added map[string]string) error {
	namespace := &corev1.Namespace{ObjectMeta: named("", r.secret.Namespace)}
	found, err := r.hub.find(ctx, namespace)
	if err == nil && !found {
		err = r.hub.describe("creating", namespace, r.hub.Create(ctx, namespace))
	}
	if err != nil {
		return err
	}
	if err := r.cluster.apply(ctx, slices.Concat(shipped(config.RemoteRole), remoteObjects(r.account()))...); err != nil {
		return err
	}
	kubeconfig, err := r.cluster.issue(ctx, r.account(), endpoint, r.tokenLifetime())
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(r.record)
	if err != nil {
		return err
	}
	added = labels.Merge(added, labels.Set{v1alpha1.LabelCluster: "true"})
	if err := r.hub.storeKubeconfig(ctx, r.secret, kubeconfig, func() {
		r.secret.Labels = labels.Merge(r.secret.Labels, added)
		metav1.SetMetaDataAnnotation(&r.secret.ObjectMeta, annotationJoin, string(encoded))
	}); err != nil {
		return err
	}
	r.say("The Secret %s on the hub leads to %s, as the account %s.",
		client.ObjectKeyFromObject(r.secret), endpoint.Server, client.ObjectKeyFromObject(r.account()))
	r.renewals = append(r.renewals, renewal{
		cluster: r.hub, secret: r.secret, who: "operator", whom: "the cluster", flag: "--server",
		otherwise: fmt.Sprintf("check that it runs, with %s in %s", r.secret.Namespace, settings.EnvRemoteNamespaces),
	})
	return nil
}

// storeKubeconfig keeps all else that the Secret has. It asks for a renewal at once, which shows whether that works.
func (c *Cluster) storeKubeconfig(ctx context.Context, secret *corev1.Secret, kubeconfig []byte, edit func()) error {
	_, err := controllerutil.CreateOrPatch(ctx, c, secret, func() error {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[remote.Key] = kubeconfig
		edit()
		metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.LabelRenew, "true")
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.AnnotationRenewNow, "true")
		return nil
	})
	return c.describe("writing", secret, err)
}

// mentionLastingToken leaves the account of config/remote in place, because another hub may use it.
func (r *run) mentionLastingToken(ctx context.Context) error {
	found, err := r.cluster.find(ctx, &corev1.Secret{ObjectMeta: named(metav1.NamespaceSystem, remoteRole)})
	if found {
		r.say("The cluster also has the token of config/remote, which never expires. If nothing else uses it, "+
			"run there: kubectl -n kube-system delete serviceaccount/%[1]s secret/%[1]s clusterrolebinding/%[1]s", remoteRole)
	}
	return err
}
