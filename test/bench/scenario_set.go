package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	setAtOnce  = 5
	setPoll    = 200 * time.Millisecond
	setTimeout = 30 * time.Minute
)

// A setRunner is a runner whose operator has one set. The benchmark plays the pods of its targets.
type setRunner struct {
	*runner
	host  *testenv.Cluster
	prism *prism
	set   *v1alpha1.RolloutManagerSet
	// mostAtOnce is the most targets that were seen changing together.
	mostAtOnce int
}

func measureSet(ctx context.Context, r *runner) error {
	return withRunner(ctx, r.options, r.report, func(ctx context.Context, host *runner) (err error) {
		s := &setRunner{runner: r, host: host.cluster}
		s.set = &v1alpha1.RolloutManagerSet{ObjectMeta: testenv.Named(targetsNamespace, "all")}
		if s.prism, err = startPrism(ctx, host.cluster); err != nil {
			return err
		}
		defer s.prism.Close()
		if err := r.startOperator(ctx, namespaceScope, hubEnv(r.options.members)...); err != nil {
			return err
		}
		// The prism and the host's API server are stopped first, and would wait for the operator's watches to end.
		defer func() { r.operator.Kill() }()
		return s.measure(ctx)
	})
}

func (s *setRunner) measure(ctx context.Context) error {
	n := s.options.members
	manifest := testenv.Manifest(`{apiVersion: argoproj.io/v1alpha1, kind: RolloutManagerSet,
		metadata: {namespace: %s, name: all}, spec: {clusterSelector: {matchExpressions: [{key: env, operator: Exists}]},
		targetNamespace: %s, template: {spec: {namespaceScoped: true, version: v1.10.1}}, waves: [
		{name: staging, selector: {matchLabels: {env: "0"}}, soak: 1s}, {name: production, maxConcurrent: %d}]}}`,
		targetsNamespace, prismNamespace, setAtOnce)
	hub := s.cluster.Client
	if err := errors.Join(hub.Create(ctx, testenv.Namespace(targetsNamespace)), hub.Create(ctx, manifest)); err != nil {
		return err
	}
	// The first target brings the CRDs, and what the operator allocates only once.
	if err := s.grow(ctx, 0, 1); err != nil {
		return err
	}
	before, err := s.footprint(ctx)
	if err != nil {
		return err
	}
	if err := s.grow(ctx, 1, n); err != nil {
		return err
	}

	log.Printf("  changing the version on %d targets", n)
	s.mostAtOnce = 0
	start := time.Now()
	if err := testenv.MergePatch(ctx, hub, s.set, "spec: {template: {spec: {version: v1.10.2}}}"); err != nil {
		return err
	}
	if err := s.serveUntilAvailable(ctx, n); err != nil {
		return err
	}
	name := fmt.Sprintf("a set of %d targets, ", n)
	s.report.add(name+"time for a change", time.Since(start).Seconds(), seconds, target{})
	s.report.add(name+"most that changed at once", float64(s.mostAtOnce), count, must(setAtOnce))
	after, err := s.footprint(ctx)
	if err != nil {
		return err
	}
	log.Printf("  before: %+v; after: %+v", before, after)
	each := (after.resident - before.resident) / float64(max(n-1, 1))
	s.report.add(name+"resident memory for each", each, fineMebibytes, targetMemory)
	limit := must(float64(hubMemoryLimit(n)))
	if err := s.reportMemory(name+"after a change", limit); err != nil {
		return err
	}

	if err := s.countWrites(name+"writes at rest", func() error { return testenv.Pause(ctx, idlePeriod) }); err != nil {
		return err
	}
	if err := s.countWrites(name+"writes in a restart", func() error { return s.restart(ctx) }); err != nil {
		return err
	}
	return s.reportMemory(name+"after a restart", limit)
}

// grow joins targets, a few at a time so that their one API server keeps up.
func (s *setRunner) grow(ctx context.Context, from, to int) error {
	for batch := from; batch < to; batch += setAtOnce {
		end := min(batch+setAtOnce, to)
		for i := batch; i < end; i++ {
			secret := &corev1.Secret{ObjectMeta: testenv.Named(targetsNamespace, targetName(i))}
			kubeconfig, err := s.prism.kubeconfig(secret.Name)
			secret.Data = map[string][]byte{"kubeconfig": kubeconfig}
			secret.Labels = map[string]string{"env": fmt.Sprint(i % 20)}
			if err := errors.Join(err, s.cluster.Client.Create(ctx, secret)); err != nil {
				return err
			}
		}
		if err := s.serveUntilAvailable(ctx, end); err != nil {
			return err
		}
	}
	return nil
}

func (s *setRunner) serveUntilAvailable(ctx context.Context, total int) error {
	var last string
	err := wait.PollUntilContextTimeout(ctx, setPoll, setTimeout, true, func(ctx context.Context) (bool, error) {
		set, err := testenv.Fetch(ctx, s.cluster.Client, s.set)
		if err != nil || set.Status.ObservedGeneration != set.Generation {
			return false, err
		}
		last = fmt.Sprint(set.Status.Conditions)
		changing := slices.DeleteFunc(slices.Clone(set.Status.Clusters), func(c v1alpha1.SetCluster) bool {
			return c.State != v1alpha1.ClusterUpdating && c.State != v1alpha1.ClusterFailed
		})
		s.mostAtOnce = max(s.mostAtOnce, len(changing))
		for _, cluster := range changing {
			key := &appsv1.Deployment{ObjectMeta: testenv.Named(namespaceOf(cluster.Name), testenv.AppName)}
			deployment, err := testenv.Fetch(ctx, s.host.Client, key)
			if err == nil {
				err = testenv.PlayDeployment(ctx, s.host.Client, deployment)
			}
			if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				return false, err
			}
		}
		return set.Status.Phase == v1alpha1.SetAvailable && len(set.Status.Clusters) == total, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the set, whose conditions are %s: %w", last, err)
	}
	return nil
}

// restart returns once the new process has reached every target, and has come to rest.
func (s *setRunner) restart(ctx context.Context) error {
	if err := s.operator.Stop(); err != nil {
		return err
	}
	if err := s.startOperator(ctx, s.scope, hubEnv(s.options.members)...); err != nil {
		return err
	}
	if err := testenv.Await(ctx, setPoll, "the connections", func() error {
		metrics, err := s.operator.Metrics(ctx)
		if up := int(metrics.Sum("rolloutmanager_remote_connections", "state=up")); err == nil && up < s.options.members {
			err = fmt.Errorf("%d are up", up)
		}
		return err
	}); err != nil {
		return err
	}
	return s.awaitRest(ctx)
}

// countWrites counts those on the hub and on the targets.
func (s *setRunner) countWrites(name string, during func() error) error {
	onHub, hubErr := s.cluster.Record(testenv.OperatorUser)
	onHost, hostErr := s.host.Record(testenv.RemoteUser)
	if err := errors.Join(hubErr, hostErr); err != nil {
		return err
	}
	if err := during(); err != nil {
		return err
	}
	hubRequests, hubErr := onHub.Requests()
	hostRequests, hostErr := onHost.Requests()
	writes := slices.DeleteFunc(append(hubRequests, hostRequests...), func(r testenv.Request) bool { return !r.IsWrite() })
	for _, write := range writes[:min(len(writes), 10)] {
		log.Printf("  %s", write)
	}
	s.report.add(name, float64(len(writes)), count, restartWrites)
	return errors.Join(hubErr, hostErr)
}
