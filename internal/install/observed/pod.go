package observed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
)

// Pod is the state of a pod that carries the controller's name label.
type Pod struct {
	Template
	// ReplicaSet is set if the pod comes from the controller's Deployment.
	ReplicaSet string
	Ready      bool
	// Finished says that the pod will never run again, as after an eviction.
	Finished bool
	// Repels says that it has a required anti-affinity.
	Repels bool
	// Problem is why it is not ready, if that is more than a matter of time.
	Problem *Problem
	// CreatingSince is zero unless the pod IsCreating.
	CreatingSince time.Time

	// These describe the controller's container.
	Election Election
	Running  bool
	// StartedAt is zero unless it is Running.
	StartedAt time.Time
	Restarts  int32
	// Exit is nil unless the kubelet has reported that the container ended, now or before its last restart.
	Exit *Exit
}

// Exit is how a container ended.
type Exit struct {
	// At is by the node's clock, in whole seconds.
	At        time.Time
	OOMKilled bool
	// OverLimit says that the kubelet has evicted the pod for using more storage than it was given.
	OverLimit bool
	// Latest says that the kubelet has not begun a restart since.
	Latest bool
	// Cause completes a sentence that begins with the pod.
	Cause string
}

// Election says how to tell whether a pod leads.
type Election int

const (
	// ByPodName is the usual way: the Lease names the pod.
	ByPodName Election = iota
	// ByHostName is for a pod whose host name, which is what the Lease names, is not its own name.
	ByHostName
	// Elsewhere is for a pod whose Lease is in another namespace, or has a name that a variable gives.
	Elsewhere
	// NoElection is for a pod that works without a Lease.
	NoElection
)

// IsCreating reports whether a pod is on a node but not yet running, for no reason that its status gives.
func (o *Object) IsCreating() bool {
	return !o.Deleting && !o.Pod.CreatingSince.IsZero()
}

func podOf(source *corev1.Pod) *Pod {
	pod := &Pod{
		Template: templateOf(&source.ObjectMeta, &source.Spec),
		Finished: source.Status.Phase == corev1.PodFailed || source.Status.Phase == corev1.PodSucceeded,
		Election: electionOf(source),
		Repels:   plan.RepelsPods(&source.Spec),
	}
	replicaSet := plan.AppName + "-" + source.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	if owner := metav1.GetControllerOfNoCopy(source); owner != nil && owner.Name == replicaSet {
		pod.ReplicaSet = replicaSet
	}
	for _, condition := range source.Status.Conditions {
		if condition.Type == corev1.PodReady {
			pod.Ready = condition.Status == corev1.ConditionTrue
		}
	}
	if !pod.Ready {
		pod.Problem = problemOf(source)
	}
	if pod.Problem == nil && source.Status.Phase == corev1.PodPending && source.Status.StartTime != nil {
		pod.CreatingSince = source.Status.StartTime.Time
	}
	pod.readContainer(source)
	return pod
}

func (p *Pod) readContainer(source *corev1.Pod) {
	p.Running = p.Ready
	for _, status := range source.Status.ContainerStatuses {
		if status.Name != plan.AppName {
			continue
		}
		p.Running, p.Restarts = status.State.Running != nil, status.RestartCount
		if p.Running {
			p.StartedAt = status.State.Running.StartedAt.Time
		}
		if ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); ended != nil {
			p.Exit = &Exit{
				At: ended.FinishedAt.Time, OOMKilled: ended.Reason == reasonOOMKilled, Latest: status.State.Terminated != nil,
				Cause: describeExit(controllerOf(&source.Spec), ended),
			}
		}
	}
	if p.Exit != nil && source.Status.Reason == "Evicted" && storageEviction.MatchString(source.Status.Message) {
		p.Exit.OverLimit, p.Exit.Cause = true, "is evicted: "+brief(source.Status.Message)
	}
}

// storageEviction matches the kubelet's three messages for a pod's own limits, and not those for a node's pressure.
var storageEviction = regexp.MustCompile(`exceeds the (total )?limit|exceeded its local ephemeral storage limit`)

func electionOf(source *corev1.Pod) Election {
	container := controllerOf(&source.Spec)
	args := commandLine(container)
	namesOtherNamespace := func(variable corev1.EnvVar) bool {
		return variable.Name == "POD_NAMESPACE" && variable.Value != "" && variable.Value != source.Namespace
	}
	switch {
	case flags.Last(args, "leader-elect").Is(false):
		return NoElection
	case slices.ContainsFunc(container.Env, namesOtherNamespace),
		strings.Contains(flags.Last(args, "instance-id").Value, "$("):
		return Elsewhere
	case source.Spec.HostNetwork, source.Spec.Hostname != "", source.Spec.HostnameOverride != nil,
		source.Spec.Subdomain != "" && source.Spec.SetHostnameAsFQDN != nil && *source.Spec.SetHostnameAsFQDN:
		return ByHostName
	default:
		return ByPodName
	}
}
