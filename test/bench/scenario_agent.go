package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const memberName = "member"

// An agentRunner is a runner whose process under measurement is an agent. Its hub has no operator.
type agentRunner struct {
	*runner
	hub           *runner
	hubKubeconfig string
}

func measureAgent(ctx context.Context, r *runner) error {
	if err := r.cluster.InstallRolloutCRDs("rollouts"); err != nil {
		return err
	}
	if err := r.createAppNamespaces(ctx, 0, r.options.reported); err != nil {
		return err
	}
	rollout := func(app int) client.Object { return reloadingRollout(app) }
	if err := r.createAll(ctx, r.options.reported, rollout); err != nil {
		return err
	}
	return withRunner(ctx, r.options, r.report, func(ctx context.Context, hub *runner) error {
		kubeconfig, err := hub.cluster.AdmitAgent(ctx, memberName)
		if err != nil {
			return err
		}
		err = (&agentRunner{runner: r, hub: hub, hubKubeconfig: kubeconfig}).measure(ctx)
		if r.operator != nil {
			// Its watch would keep the hub from stopping.
			r.operator.Kill()
		}
		return err
	})
}

func (r *agentRunner) measure(ctx context.Context) error {
	size := r.options.reported
	name := fmt.Sprintf("an agent with %d Rollouts", size)
	took, writes, err := r.startAgent(ctx)
	if err != nil {
		return err
	}
	if int(writes) != size {
		return fmt.Errorf("the agent wrote %.0f reports before its first heartbeat, not %d", writes, size)
	}
	r.report.add(name+", until all are on an empty hub", took.Seconds(), seconds, target{})

	times := make([]time.Duration, r.options.samples)
	for i := range times {
		times[i], err = r.timeReport(ctx, i*max(1, size/len(times))%size, int64(i+1))
		if err != nil {
			return err
		}
	}
	r.report.addTimes(name+", from a change to the hub", times, target{}, reportLag)
	if err := r.reportMemory(name, agentMemory[size]); err != nil {
		return err
	}

	r.operator.Kill()
	took, writes, err = r.startAgent(ctx)
	if err != nil {
		return err
	}
	r.report.add(name+", restart, until its heartbeat", took.Seconds(), seconds, target{})
	r.report.add(name+", restart, reports written", writes, count, restartWrites)
	return r.reportMemory(name+", after a restart", agentMemory[size])
}

// startAgent returns at the new process's first heartbeat, and counts the reports that it wrote until then.
func (r *agentRunner) startAgent(ctx context.Context) (took time.Duration, writes float64, err error) {
	env, err := podEnvironment(filepath.Join(r.cluster.Root, "config", "agent", "deployment.yaml"))
	if err != nil {
		return 0, 0, err
	}
	recording, err := r.hub.cluster.Record(testenv.AgentUserOnHub(memberName))
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	r.operator, err = r.cluster.StartAgent(ctx, r.hubKubeconfig, memberName,
		testenv.OperatorOptions{Env: append(env, r.options.env...)})
	if err != nil {
		return 0, 0, err
	}
	isReportWrite := func(r testenv.Request) bool { return r.IsWrite() && r.Resource != "leases" }
	for time.Since(start) < restTimeout && testenv.Pause(ctx, 100*time.Millisecond) == nil {
		requests, err := recording.Requests()
		if err != nil {
			return 0, 0, err
		}
		beat := slices.IndexFunc(requests, testenv.Request.IsHeartbeat)
		if beat >= 0 {
			return time.Since(start), usage{requests: requests[:beat]}.count(isReportWrite), nil
		}
	}
	return 0, 0, fmt.Errorf("the agent sent no heartbeat in %s", time.Since(start))
}

func (r *agentRunner) timeReport(ctx context.Context, app int, revision int64) (time.Duration, error) {
	rollout := reloadingRollout(app)
	report := ref{
		v1alpha1.GroupVersion.String(), "WorkloadReport", memberName,
		"rollout." + rollout.GetNamespace() + "." + rollout.GetName(),
	}
	return r.hub.timeReaction(ctx, report, func() error {
		return r.mergePatch(ctx, rollout,
			fmt.Sprintf(`{"metadata": {"annotations": {"rollout.argoproj.io/revision": "%d"}}}`, revision))
	}, func(report *unstructured.Unstructured) bool {
		reported, _, _ := unstructured.NestedInt64(report.Object, "report", "revision")
		return reported == revision
	})
}
