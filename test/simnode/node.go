// Package simnode stands in for a kubelet. It keeps one Node ready, and reports each pod that is
// bound to it as running, without running anything. It needs no privileges on the host.
package simnode

import (
	"context"
	"fmt"
	"runtime"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// heartbeat is a kubelet's. The controller manager evicts the pods of a node that falls silent.
const heartbeat = 10 * time.Second

// Run registers a Node of that name and serves its pods until ctx ends.
func Run(ctx context.Context, cluster *rest.Config, name string) error {
	mgr, err := ctrl.NewManager(cluster, ctrl.Options{
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultFieldSelector: fields.OneTermEqualSelector("spec.nodeName", name)},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	c := mgr.GetClient()

	if err := c.Create(ctx, readyNode(name)); err != nil {
		return fmt.Errorf("registering node %s: %w", name, err)
	}
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &name},
	}
	if err := c.Create(ctx, lease); err != nil {
		return fmt.Errorf("creating the lease of node %s: %w", name, err)
	}

	if err := mgr.Add(renewer(c, lease)); err != nil {
		return err
	}
	if err := ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(podReconciler{c}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func renewer(c client.Client, lease *coordinationv1.Lease) manager.RunnableFunc {
	return func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			patch := client.MergeFrom(lease.DeepCopy())
			lease.Spec.RenewTime = new(metav1.NowMicro())
			err := c.Patch(ctx, lease, patch)
			if err != nil && ctx.Err() == nil {
				ctrl.Log.Error(err, "Renewing the node's lease", "node", lease.Name)
			}
		}, heartbeat)
		return nil
	}
}

func readyNode(name string) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("64"),
		corev1.ResourceMemory:           resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
		corev1.ResourcePods:             resource.MustParse("250"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname:   name,
			corev1.LabelOSStable:   string(corev1.Linux),
			corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			NodeInfo:    corev1.NodeSystemInfo{KubeletVersion: "simulated"},
			Conditions: []corev1.NodeCondition{{
				Type:               corev1.NodeReady,
				Status:             corev1.ConditionTrue,
				Reason:             "Simulated",
				LastHeartbeatTime:  metav1.Now(),
				LastTransitionTime: metav1.Now(),
			}},
		},
	}
}
