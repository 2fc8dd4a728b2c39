package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	appName = testenv.AppName
	// creators is how many objects are being created at any moment.
	creators = 8
	// An install takes about a tenth of this.
	timePerInstall = time.Second
)

func namespaceName(i int) string { return fmt.Sprintf("tenant-%05d", i) }

// startWithOneInstall returns once the operator has come to rest.
func (r *runner) startWithOneInstall(ctx context.Context, admitted scope) error {
	if err := r.startOperator(ctx, admitted); err != nil {
		return err
	}
	_, _, err := r.addInstalls(ctx, 1)
	return err
}

// addInstalls returns how long n new installs took, and what they cost.
func (r *runner) addInstalls(ctx context.Context, n int) (took time.Duration, cost usage, err error) {
	namespaces, err := r.createNamespaces(ctx, n)
	if err != nil {
		return 0, usage{}, err
	}
	cost, err = r.costOf(ctx, func() (err error) {
		took, err = r.install(ctx, namespaces)
		return err
	})
	return took, cost, err
}

// createNamespaces makes the namespaces for the next n installs.
func (r *runner) createNamespaces(ctx context.Context, n int) ([]string, error) {
	names := make([]string, n)
	for i := range names {
		names[i] = namespaceName(len(r.installs) + i)
	}
	return names, r.createAll(ctx, n, func(i int) client.Object {
		return testenv.Namespace(names[i])
	})
}

// install puts a RolloutManager into each namespace, and returns the time from the first request
// until the last of them is Reconciled.
func (r *runner) install(ctx context.Context, namespaces []string) (time.Duration, error) {
	return r.installWith(ctx, namespaces, func(ctx context.Context, manager *v1alpha1.RolloutManager) error {
		return r.cluster.Client.Create(ctx, manager)
	})
}

// installWith is install with another way to create each RolloutManager.
func (r *runner) installWith(
	ctx context.Context, namespaces []string, create func(context.Context, *v1alpha1.RolloutManager) error,
) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, restTimeout+time.Duration(len(namespaces))*timePerInstall)
	defer cancel()
	managers, err := r.watchManagers(ctx)
	if err != nil {
		return 0, err
	}

	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return inParallel(ctx, len(namespaces), func(ctx context.Context, i int) error {
			return create(ctx, &v1alpha1.RolloutManager{
				ObjectMeta: testenv.Named(namespaces[i], appName),
				Spec:       v1alpha1.RolloutManagerSpec{NamespaceScoped: r.scope == namespaceScope},
			})
		})
	})
	group.Go(func() error { return awaitReconciled(ctx, managers, sets.New(namespaces...)) })
	if err := group.Wait(); err != nil {
		return 0, err
	}
	r.installs = append(r.installs, namespaces...)
	return time.Since(start), nil
}

// watchManagers reports changes from now on. It reconnects, because a busy API server drops a
// watch that falls behind.
func (r *runner) watchManagers(ctx context.Context) (watch.Interface, error) {
	var present v1alpha1.RolloutManagerList
	if err := r.cluster.Client.List(ctx, &present, client.Limit(1)); err != nil {
		return nil, err
	}
	return watchtools.NewRetryWatcherWithContext(ctx, present.ResourceVersion, &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, from metav1.ListOptions) (watch.Interface, error) {
			return r.cluster.Client.Watch(ctx, &v1alpha1.RolloutManagerList{}, &client.ListOptions{Raw: &from})
		},
	})
}

func awaitReconciled(ctx context.Context, managers watch.Interface, pending sets.Set[string]) error {
	_, err := watchtools.UntilWithoutRetry(ctx, managers, func(event watch.Event) (bool, error) {
		manager, ok := event.Object.(*v1alpha1.RolloutManager)
		if ok && meta.IsStatusConditionTrue(manager.Status.Conditions, v1alpha1.RolloutManagerConditionType) {
			pending.Delete(manager.Namespace)
		}
		return pending.Len() == 0, nil
	})
	if err != nil {
		return fmt.Errorf("%d RolloutManagers are not Reconciled: %w", pending.Len(), err)
	}
	return nil
}

func (r *runner) createAll(ctx context.Context, n int, object func(i int) client.Object) error {
	return inParallel(ctx, n, func(ctx context.Context, i int) error { return r.cluster.Client.Create(ctx, object(i)) })
}

func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(creators)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// sample picks the install for the i-th of the samples, spreading them evenly over all installs.
func (r *runner) sample(i int) string {
	stride := max(1, len(r.installs)/r.options.samples)
	return r.installs[i*stride%len(r.installs)]
}
