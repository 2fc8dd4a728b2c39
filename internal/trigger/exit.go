package trigger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// maxTerminationBytes leaves room in a run's message for the names and the Job's own reason.
const maxTerminationBytes = 256

func asJob(object *unstructured.Unstructured) (job *batchv1.Job, ok bool) {
	job = &batchv1.Job{}
	return job, object.GroupVersionKind() == batchv1.SchemeGroupVersion.WithKind("Job") &&
		runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, job) == nil
}

// explain puts how a container ended before a Job's or a Pod's own words, which say only that it failed.
func (m *Machine) explain(ctx context.Context, object *unstructured.Unstructured, detail string) string {
	pods := make([]corev1.Pod, 1)
	var err error
	if job, isJob := asJob(object); isJob {
		pods, err = m.Client.Pods(ctx, job)
	} else if object.GroupVersionKind() == corev1.SchemeGroupVersion.WithKind("Pod") {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pods[0])
	}
	// No error holds the run up, since an abort matters more than its wording.
	if isTerminal(err) {
		return detail + " (for the exit code, let the account list pods)"
	}
	if exit := lastBadExit(pods); exit != "" {
		return fmt.Sprintf("%s (%s)", exit, detail)
	}
	return detail
}

// lastBadExit looks at a pod's init containers last, because the sidecars among them are killed at its end.
func lastBadExit(pods []corev1.Pod) string {
	pods = slices.SortedStableFunc(slices.Values(pods), func(a, b corev1.Pod) int {
		return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	})
	for _, pod := range pods {
		for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
			if ended == nil || ended.ExitCode == 0 {
				continue
			}
			exit := fmt.Sprintf("container %s exited with code %d", status.Name, ended.ExitCode)
			if ended.Reason != "" && ended.Reason != "Error" {
				exit += ", " + ended.Reason
			}
			if message := strings.Join(strings.Fields(ended.Message), " "); message != "" {
				exit += ": " + clip(printable.Line(message), maxTerminationBytes)
			}
			return exit
		}
	}
	return ""
}
