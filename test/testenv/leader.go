package testenv

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// longLease outlasts any test, so that nobody has to renew it.
const longLease = 24 * time.Hour

// ControllerLease names the Lease of a controller that has no instance id.
func ControllerLease(ns string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: Named(ns, "argo-rollouts-controller-lock")}
}

// Probe names the AnalysisRun that a new leader has to answer.
func Probe(ns string) *unstructured.Unstructured {
	probe := &unstructured.Unstructured{}
	probe.SetAPIVersion("argoproj.io/v1alpha1")
	probe.SetKind("AnalysisRun")
	probe.SetNamespace(ns)
	probe.SetName("argo-rollouts-probe")
	return probe
}

// TakeLease plays a controller that has won its election. It leaves a Lease alone that names the pod already.
func TakeLease(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	lease := ControllerLease(pod.Namespace)
	_, err := controllerutil.CreateOrUpdate(ctx, c, lease, func() error {
		if !strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), pod.Name+"_") {
			lease.Spec = coordinationv1.LeaseSpec{
				HolderIdentity:       new(pod.Name + "_" + string(uuid.NewUUID())),
				LeaseDurationSeconds: new(int32(longLease.Seconds())),
				AcquireTime:          new(metav1.NowMicro()),
				RenewTime:            new(metav1.NowMicro()),
			}
		}
		return nil
	})
	return err
}

// AnswerProbe plays a leader that reconciles. It fails if there is no probe.
func AnswerProbe(ctx context.Context, c client.Client, ns string) error {
	return MergePatch(ctx, c, Probe(ns), `{"status": {"phase": "Running"}}`)
}

// PlayDeployment takes one turn for Kubernetes, and reports every replica as ready. For the controller's Deployment it
// also plays Argo Rollouts: a pod of the present template replaces all others, leads, and answers the probe if that has
// come. Repeat it until the operator has seen enough.
func PlayDeployment(ctx context.Context, c client.Client, deployment *appsv1.Deployment) error {
	if deployment.Name == AppName {
		if err := playLeader(ctx, c, deployment); err != nil {
			return err
		}
	}
	return ReportReplicas(ctx, c, deployment, *deployment.Spec.Replicas)
}

func playLeader(ctx context.Context, c client.Client, deployment *appsv1.Deployment) error {
	var pods corev1.PodList
	selector := client.MatchingLabels(deployment.Spec.Selector.MatchLabels)
	if err := c.List(ctx, &pods, client.InNamespace(deployment.Namespace), selector); err != nil {
		return err
	}
	leader, err := ensureReadyPod(ctx, c, deployment, pods.Items)
	if err != nil {
		return err
	}
	if err := TakeLease(ctx, c, leader); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if pod.Name != leader.Name {
			if err := c.Delete(ctx, &pod); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return client.IgnoreNotFound(AnswerProbe(ctx, c, deployment.Namespace))
}

func ensureReadyPod(
	ctx context.Context, c client.Client, deployment *appsv1.Deployment, pods []corev1.Pod,
) (*corev1.Pod, error) {
	// The operator's annotations hold a digest of the rest.
	annotations := deployment.Spec.Template.Annotations
	for _, pod := range pods {
		if maps.Equal(pod.Annotations, annotations) && len(pod.Status.Conditions) > 0 {
			return &pod, nil
		}
	}
	hash := fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, annotations)))
	return RunPod(ctx, c, deployment, hash, ReadyPod)
}
