package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	targetsNamespace = "targets"
	// targetsAtOnce is how many targets are being added or removed at any moment.
	targetsAtOnce = 4
	targetPoll    = 50 * time.Millisecond
)

// A remoteRunner is a runner whose operator installs on a second control plane. That one stands in for every
// target: each has a kubeconfig of its own, and so its own connection and cache.
type remoteRunner struct {
	*runner
	// host has no operator.
	host       *runner
	kubeconfig []byte
	// used counts the targets so far. No number comes twice, so whatever is kept by name adds up.
	used int
}

// withTargets gives measure a remoteRunner with one target, which has brought the CRDs and the aggregate roles.
func withTargets(measure func(context.Context, *remoteRunner) error) func(context.Context, *runner) error {
	return func(ctx context.Context, r *runner) error {
		return withRunner(ctx, r.options, r.report, func(ctx context.Context, host *runner) (err error) {
			f := &remoteRunner{runner: r, host: host}
			f.kubeconfig, err = remoteKubeconfig(ctx, host.cluster)
			if err != nil {
				return err
			}
			if err := r.cluster.Client.Create(ctx, testenv.Namespace(targetsNamespace)); err != nil {
				return err
			}
			if err := r.startOperator(ctx, namespaceScope, hubEnv(r.options.targets)...); err != nil {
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

// hubMemoryLimit is what docs/limits.md advises, in MiB.
func hubMemoryLimit(targets int) int { return 128 + 3*max(targets-20, 0) }

func hubEnv(targets int) []string {
	goLimit := fmt.Sprintf("GOMEMLIMIT=%dMiB", hubMemoryLimit(targets)*4/5)
	return []string{goLimit, "REMOTE_CLUSTER_NAMESPACES=" + targetsNamespace}
}

func remoteKubeconfig(ctx context.Context, host *testenv.Cluster) ([]byte, error) {
	if _, err := host.CreateRemoteAccount(ctx); err != nil {
		return nil, err
	}
	path, err := host.KubeconfigFor(ctx, metav1.NamespaceSystem, testenv.RemoteAccount)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// forNewTargets calls do with each of n names that no target has had.
func (r *remoteRunner) forNewTargets(
	ctx context.Context, n int, do func(ctx context.Context, name string) error,
) error {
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
func (r *remoteRunner) addTargets(ctx context.Context, n int) error {
	for i := range n {
		r.host.installs = append(r.host.installs, namespaceName(r.used+i))
	}
	return r.forNewTargets(ctx, n, r.addTarget)
}

// addTarget returns once the install is Reconciled. The Secret, the RolloutManager and the
// namespace on the host all get the name.
func (r *remoteRunner) addTarget(ctx context.Context, name string) error {
	named := testenv.Named(targetsNamespace, name)
	secret := &corev1.Secret{
		ObjectMeta: named, Data: map[string][]byte{"kubeconfig": fmt.Appendf(nil, "# %s\n%s", name, r.kubeconfig)},
	}
	manager := &v1alpha1.RolloutManager{ObjectMeta: named, Spec: v1alpha1.RolloutManagerSpec{
		NamespaceScoped: true,
		HostCluster:     &v1alpha1.HostClusterSpec{SecretRef: v1alpha1.KubeconfigReference{Name: name}, Namespace: name},
	}}
	if err := errors.Join(r.cluster.Client.Create(ctx, secret), r.cluster.Client.Create(ctx, manager)); err != nil {
		return err
	}
	return testenv.Await(ctx, targetPoll, "the install of "+name, func() error {
		status, err := testenv.ManagerStatus(ctx, r.cluster.Client, targetsNamespace, name)
		if err != nil || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.RolloutManagerConditionType) {
			return err
		}
		return fmt.Errorf("its conditions are %v", status.Conditions)
	})
}

// removeTarget returns once the operator has uninstalled.
func (r *remoteRunner) removeTarget(ctx context.Context, name string) error {
	named := testenv.Named(targetsNamespace, name)
	manager := &v1alpha1.RolloutManager{ObjectMeta: named}
	if err := r.cluster.Client.Delete(ctx, manager); err != nil {
		return err
	}
	if err := testenv.Await(ctx, targetPoll, "the uninstall of "+name, func() error {
		live, err := testenv.Fetch(ctx, r.cluster.Client, manager)
		if err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("its conditions are %v", live.Status.Conditions)
	}); err != nil {
		return err
	}
	return r.cluster.Client.Delete(ctx, &corev1.Secret{ObjectMeta: named})
}

const (
	// pingTimerLife outlasts the timer with which HTTP/2 holds on to a closed connection for 30 seconds.
	pingTimerLife = 35 * time.Second
	// recordedEventLife outlasts client-go's recorder, which every six minutes drops the Events older than that.
	recordedEventLife = 12*time.Minute + 10*time.Second
)

// footprintAfter also checks that the operator has one connection for each target that stays.
func (r *remoteRunner) footprintAfter(ctx context.Context, settling time.Duration) (footprint, error) {
	log.Printf("  waiting %s for what expires by itself", settling)
	if err := testenv.Pause(ctx, settling); err != nil {
		return footprint{}, err
	}
	taken, err := r.footprint(ctx)
	if err == nil && int(taken.connections) != len(r.host.installs) {
		err = fmt.Errorf("the operator has %g connections for %d targets", taken.connections, len(r.host.installs))
	}
	return taken, err
}
