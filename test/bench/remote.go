package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/pause"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	targetsNamespace = "targets"
	// targetsAtOnce is how many targets are being added or removed at any moment.
	targetsAtOnce = 4
	targetPoll    = 50 * time.Millisecond
)

// A remoteRig is a rig whose operator installs on a second control plane. That one stands in for every
// target: each has a kubeconfig of its own, and so its own connection and cache.
type remoteRig struct {
	*rig
	// host has no operator.
	host       *rig
	kubeconfig []byte
	// used counts the targets so far. No number comes twice, so whatever is kept by name adds up.
	used int
}

// withTargets gives measure a remoteRig with one target, which has brought the CRDs and the aggregate roles.
func withTargets(measure func(context.Context, *remoteRig) error) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		return withRig(ctx, r.options, r.report, func(ctx context.Context, host *rig) (err error) {
			f := &remoteRig{rig: r, host: host}
			if f.kubeconfig, err = remoteKubeconfig(ctx, host.cluster); err != nil {
				return err
			}
			if err := r.cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: targetsNamespace}}); err != nil {
				return err
			}
			if err := r.startOperator(ctx, namespaceScope, "REMOTE_CLUSTER_NAMESPACES="+targetsNamespace); err != nil {
				return err
			}
			// The host's API server is stopped first, and would wait for the operator's watches to end.
			defer r.operator.Kill()
			if err := f.addTargets(ctx, 1); err != nil {
				return err
			}
			return measure(ctx, f)
		})
	}
}

// remoteKubeconfig makes an account with the role in config/remote.
func remoteKubeconfig(ctx context.Context, host *testenv.Cluster) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(host.Root, "config", "remote", "role.yaml"))
	if err != nil {
		return nil, err
	}
	role := &rbacv1.ClusterRole{}
	if err := yaml.UnmarshalStrict(content, role); err != nil {
		return nil, err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: role.Name}}
	for _, object := range []client.Object{role, account, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
	}} {
		if err := host.Client.Create(ctx, object); err != nil {
			return nil, err
		}
	}
	path, err := host.KubeconfigFor(ctx, account.Namespace, account.Name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// forNewTargets calls do with each of n names that no target has had.
func (r *remoteRig) forNewTargets(ctx context.Context, n int, do func(ctx context.Context, name string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(targetsAtOnce)
	for range n {
		name := namespaceName(r.used)
		r.used++
		group.Go(func() error { return do(ctx, name) })
	}
	return group.Wait()
}

// addTargets adds n targets that stay.
func (r *remoteRig) addTargets(ctx context.Context, n int) error {
	for i := range n {
		r.host.installs = append(r.host.installs, namespaceName(r.used+i))
	}
	return r.forNewTargets(ctx, n, r.addTarget)
}

// addTarget returns once the install is Reconciled. The Secret, the RolloutManager and the
// namespace on the host all get the name.
func (r *remoteRig) addTarget(ctx context.Context, name string) error {
	named := metav1.ObjectMeta{Namespace: targetsNamespace, Name: name}
	secret := &corev1.Secret{ObjectMeta: named, Data: map[string][]byte{"kubeconfig": fmt.Appendf(nil, "# %s\n%s", name, r.kubeconfig)}}
	manager := &v1alpha1.RolloutManager{ObjectMeta: named, Spec: v1alpha1.RolloutManagerSpec{
		NamespaceScoped: true,
		HostCluster:     &v1alpha1.HostClusterSpec{SecretRef: v1alpha1.KubeconfigReference{Name: name}, Namespace: name},
	}}
	if err := errors.Join(r.cluster.Client.Create(ctx, secret), r.cluster.Client.Create(ctx, manager)); err != nil {
		return err
	}
	return r.awaitManager(ctx, manager, "Reconciled", func(err error) (bool, error) {
		return meta.IsStatusConditionTrue(manager.Status.Conditions, v1alpha1.RolloutManagerConditionType), err
	})
}

// removeTarget returns once the operator has uninstalled.
func (r *remoteRig) removeTarget(ctx context.Context, name string) error {
	named := metav1.ObjectMeta{Namespace: targetsNamespace, Name: name}
	manager := &v1alpha1.RolloutManager{ObjectMeta: named}
	if err := r.cluster.Client.Delete(ctx, manager); err != nil {
		return err
	}
	if err := r.awaitManager(ctx, manager, "gone", func(err error) (bool, error) {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}); err != nil {
		return err
	}
	return r.cluster.Client.Delete(ctx, &corev1.Secret{ObjectMeta: named})
}

// awaitManager reads into manager until reached, which gets the error of each read, says so.
func (r *remoteRig) awaitManager(ctx context.Context, manager *v1alpha1.RolloutManager, state string, reached func(error) (bool, error)) error {
	key := client.ObjectKeyFromObject(manager)
	if err := wait.PollUntilContextTimeout(ctx, targetPoll, reactionTimeout, false, func(ctx context.Context) (bool, error) {
		return reached(r.cluster.Client.Get(ctx, key, manager))
	}); err != nil {
		return fmt.Errorf("RolloutManager %s is not %s: %w; its conditions are %v", key, state, err, manager.Status.Conditions)
	}
	return nil
}

const (
	// pingTimerLife outlasts the timer with which HTTP/2 holds on to a closed connection for 30 seconds.
	pingTimerLife = 35 * time.Second
	// recordedEventLife outlasts client-go's recorder, which every six minutes drops the Events older than that.
	recordedEventLife = 12*time.Minute + 10*time.Second
)

// footprintAfter also checks that the operator has one connection for each target that stays.
func (r *remoteRig) footprintAfter(ctx context.Context, settling time.Duration) (footprint, error) {
	log.Printf("  waiting %s for what expires by itself", settling)
	if err := pause.For(ctx, settling); err != nil {
		return footprint{}, err
	}
	taken, err := r.footprint(ctx)
	if err == nil && int(taken.connections) != len(r.host.installs) {
		err = fmt.Errorf("the operator has %g connections for %d targets", taken.connections, len(r.host.installs))
	}
	return taken, err
}
