package observed

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Template is what matters of a pod template, or of a pod made from it.
type Template struct {
	// Image is the controller's image as it was rendered, or else as it is.
	Image string
	// Digest identifies the rendered template. It is empty if this operator did not render it.
	Digest string
	// Plugins is the digest of the plugin lists that the template was rendered for.
	Plugins string
	// Namespaced says that the controller is limited to its namespace.
	Namespaced bool
}

// Deployment is the state of the controller's Deployment.
type Deployment struct {
	Template
	Selector map[string]string
	// Args are the controller's, if this operator did not render them.
	Args []string
	// Observed says that the counts and conditions describe the present spec.
	Observed bool

	Wanted, Total, Updated, Ready, Available int32

	// DeadlineExceeded says that the update has made no progress for too long.
	DeadlineExceeded bool
	// Refusal is why a pod could not even be created.
	Refusal *Problem
}

// Complete reports whether every pod is from the present template, and ready.
func (d *Deployment) Complete() bool {
	return d.Observed && d.Wanted > 0 && d.Total == d.Wanted && d.Updated == d.Wanted &&
		d.Ready >= d.Wanted && d.Available >= d.Wanted
}

// Pod is the state of a pod that carries the controller's name label.
type Pod struct {
	Template
	// ReplicaSet is set if the pod comes from the controller's Deployment.
	ReplicaSet string
	Ready      bool
	// Finished says that the pod will never run again, as after an eviction.
	Finished bool
	// Problem is why it is not ready, if that is more than a matter of time.
	Problem *Problem
	// CreatingSince is zero unless the pod IsCreating.
	CreatingSince time.Time
}

// IsCreating reports whether a pod is on a node but not yet running, for no reason that its status gives.
func (o *Object) IsCreating() bool {
	return !o.Deleting && !o.Pod.CreatingSince.IsZero()
}

func templateOf(metadata *metav1.ObjectMeta, spec *corev1.PodSpec) Template {
	template := Template{
		Image:   metadata.Annotations[plan.AnnotationImage],
		Digest:  metadata.Annotations[plan.AnnotationTemplate],
		Plugins: metadata.Annotations[plan.AnnotationPlugins],
	}
	for i := range spec.Containers {
		container := &spec.Containers[i]
		if container.Name != plan.AppName {
			continue
		}
		if template.Image == "" {
			template.Image = container.Image
		}
		template.Namespaced = slices.Contains(container.Args, "--namespaced")
	}
	return template
}

func deploymentOf(source *appsv1.Deployment) *Deployment {
	deployment := &Deployment{
		Template:  templateOf(&source.Spec.Template.ObjectMeta, &source.Spec.Template.Spec),
		Observed:  source.Status.ObservedGeneration >= source.Generation,
		Wanted:    ptr.Deref(source.Spec.Replicas, 1),
		Total:     source.Status.Replicas,
		Updated:   source.Status.UpdatedReplicas,
		Ready:     source.Status.ReadyReplicas,
		Available: source.Status.AvailableReplicas,
	}
	for i := range source.Spec.Template.Spec.Containers {
		if container := &source.Spec.Template.Spec.Containers[i]; container.Name == plan.AppName && deployment.Digest == "" {
			deployment.Args = slices.Concat(container.Command, container.Args)
		}
	}
	if source.Spec.Selector != nil {
		deployment.Selector = source.Spec.Selector.MatchLabels
	}
	var progressed time.Time
	for _, condition := range source.Status.Conditions {
		switch {
		case condition.Type == appsv1.DeploymentProgressing:
			deployment.DeadlineExceeded = condition.Reason == "ProgressDeadlineExceeded"
			progressed = condition.LastUpdateTime.Time
		case condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue:
			cause := brief(refusedPodName.ReplaceAllString(condition.Message, ""))
			deployment.Refusal = &Problem{Refused, "cannot be created: " + cause, condition.LastTransitionTime.Time}
		}
	}
	if refusal := deployment.Refusal; refusal != nil && !deployment.DeadlineExceeded && progressed.After(refusal.Since) {
		// For a moment, a new template inherits the condition from the one before.
		refusal.Since = progressed
	}
	return deployment
}

func podOf(source *corev1.Pod) *Pod {
	pod := &Pod{
		Template: templateOf(&source.ObjectMeta, &source.Spec),
		Finished: source.Status.Phase == corev1.PodFailed || source.Status.Phase == corev1.PodSucceeded,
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
	return pod
}
