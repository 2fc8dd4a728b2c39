package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	coordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	reportsPerCluster = 100
	heartbeatPeriod   = 20 * time.Second
	// summarySamples is small because each takes a second.
	summarySamples = 30
)

// measureFleet plays the agents itself, and measures the hub's operator.
func measureFleet(ctx context.Context, r *runner) error {
	clusters, err := r.createNamespaces(ctx, r.options.clusters)
	if err != nil {
		return err
	}
	total := len(clusters) * reportsPerCluster
	err = r.createAll(ctx, total, func(i int) client.Object {
		return healthyReport(clusters[i/reportsPerCluster], i%reportsPerCluster)
	})
	if err != nil {
		return err
	}
	if err := r.startOperator(ctx, namespaceScope); err != nil {
		return err
	}
	for _, cluster := range clusters {
		if err := r.sendHeartbeat(ctx, cluster); err != nil {
			return err
		}
	}

	name := fmt.Sprintf("a hub with %d clusters of %d reports", len(clusters), reportsPerCluster)
	first, err := r.timeSummary(ctx, "healthy", total, func() error {
		return r.cluster.Client.Create(ctx, &v1alpha1.RolloutFleet{ObjectMeta: metav1.ObjectMeta{Name: "all"}})
	})
	if err != nil {
		return err
	}
	r.report.add(name+", first summary", first.Seconds(), seconds, target{})

	start := time.Now()
	var times []time.Duration
	cost, err := r.usageDuring(func() (err error) {
		times, err = r.timeSummariesUnderLoad(ctx, clusters)
		return err
	})
	if err != nil {
		return err
	}
	took := time.Since(start).Seconds()
	r.report.addTimes(name+", from a report to the summary", times, target{}, summaryLag)
	r.report.add(name+", CPU for each second of that", inMilliseconds(cost.cpu)/took, milliseconds, target{})
	r.report.add(name+", status writes in each second", cost.count(testenv.Request.IsWrite)/took, meanCount, target{})
	return r.reportMemory(name, hubMemory[len(clusters)])
}

// timeSummariesUnderLoad degrades one report after another, while each cluster beats and changes another report every
// 20 seconds.
func (r *runner) timeSummariesUnderLoad(ctx context.Context, clusters []string) (times []time.Duration, err error) {
	group, ctx := errgroup.WithContext(ctx)
	sampling, done := context.WithCancel(ctx)
	group.Go(func() error {
		ticker := time.NewTicker(heartbeatPeriod / time.Duration(len(clusters)))
		defer ticker.Stop()
		for i := 0; sampling.Err() == nil; i++ {
			cluster := clusters[i%len(clusters)]
			if err := r.sendHeartbeat(ctx, cluster); err != nil {
				return err
			}
			change := fmt.Sprintf(`{"report": {"phase": "Progressing", "message": "change %d"}}`, i)
			if err := r.mergePatch(ctx, healthyReport(cluster, summarySamples), change); err != nil {
				return err
			}
			<-ticker.C
		}
		return nil
	})
	group.Go(func() error {
		defer done()
		for i := range summarySamples {
			took, err := r.timeSummary(ctx, "degraded", i+1, func() error {
				return r.mergePatch(ctx, healthyReport(clusters[i%len(clusters)], i), `{"report": {"phase": "Degraded"}}`)
			})
			if err != nil {
				return err
			}
			times = append(times, took)
		}
		return nil
	})
	err = group.Wait()
	return times, err
}

func (r *runner) timeSummary(ctx context.Context, field string, want int, act func() error) (time.Duration, error) {
	return r.timeReaction(ctx, ref{v1alpha1.GroupVersion.String(), "RolloutFleet", "", "all"}, act,
		func(fleet *unstructured.Unstructured) bool {
			counted, _, _ := unstructured.NestedInt64(fleet.Object, "status", "summary", field)
			return counted == int64(want)
		})
}

func (r *runner) sendHeartbeat(ctx context.Context, cluster string) error {
	lease := coordinationv1.Lease(v1alpha1.AgentLease, cluster).
		WithSpec(coordinationv1.LeaseSpec().WithRenewTime(metav1.NowMicro()))
	return r.cluster.Client.Apply(ctx, lease, client.FieldOwner("bench"))
}

// healthyReport has a label that differs on each cluster, so that the hub can share nothing between reports.
func healthyReport(cluster string, app int) *v1alpha1.WorkloadReport {
	name := fmt.Sprintf("app-%d", app)
	return &v1alpha1.WorkloadReport{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: "rollout." + appNamespace(app) + "." + name},
		Source: v1alpha1.WorkloadSource{Kind: "Rollout", Namespace: appNamespace(
			app), Name: name, Labels: map[string]v1alpha1.LabelValue{
			"app.kubernetes.io/name":       v1alpha1.LabelValue(name),
			"app.kubernetes.io/instance":   v1alpha1.LabelValue(name + "-" + cluster),
			"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/version": "1.2.3",
		}},
		Report: v1alpha1.WorkloadState{
			Phase: "Healthy", Revision: 7, Step: new(int32(4)), Steps: 4, Weight: new(int32(100)),
			Images: []string{"registry.example.com/shop/" + name + ":1.2.3"}, Replicas: new(int32(3)), Progress: "3/3",
		},
	}
}
