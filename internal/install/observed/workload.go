package observed

import (
	"cmp"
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
		if container.Name == plan.AppName {
			template.Image = cmp.Or(template.Image, container.Image)
			template.Namespaced = slices.Contains(container.Args, "--namespaced")
		}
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

// Controller is what runs of one install.
type Controller struct {
	Deployment *Deployment
	// Pods are the Deployment's, sorted by name.
	Pods []*Object
	// Finished are those of its pods that will never run again.
	Finished []*Object
	// LeaseHolder is nil while the Lease has not been listed.
	LeaseHolder *string
	// PredecessorServing says that a controller which is being adopted under another name is still at work.
	PredecessorServing bool
}

// Serving returns the pods that are ready and not on their way out.
func (c Controller) Serving() []*Object {
	return slices.DeleteFunc(slices.Clone(c.Pods), func(pod *Object) bool { return pod.Deleting || !pod.Pod.Ready })
}

// Patience is how long a pod may be refused or unscheduled before that counts: an old pod that is
// shutting down still holds its quota and its node.
const Patience = 15 * time.Second

// Trouble returns why the pods of the Deployment's present template cannot start, or nil. If that
// is too early to say, it returns the time at which to check again.
func (c Controller) Trouble(now time.Time) (*Problem, time.Time) {
	deployment := c.Deployment
	if deployment == nil || deployment.Complete() {
		return nil, time.Time{}
	}
	var problems []*Problem
	for _, pod := range c.Pods {
		if problem := pod.Pod.Problem; problem != nil && !pod.Deleting && pod.Pod.Digest == deployment.Digest {
			problems = append(problems, problem)
		}
	}
	if problem := c.rejection(now); problem != nil {
		return problem, time.Time{}
	}
	if deployment.Observed && deployment.Refusal != nil {
		problems = append(problems, deployment.Refusal)
	}

	makingRoom := slices.ContainsFunc(c.Pods, func(pod *Object) bool { return pod.Deleting })
	var recheckAt time.Time
	for _, problem := range problems {
		due := problem.Since.Add(Patience)
		if makingRoom {
			// Time for the grace period, yet the failure is still reported within a minute.
			due = problem.Since.Add(3 * Patience)
		}
		if !now.Before(due) {
			return problem, time.Time{}
		}
		if recheckAt.IsZero() || due.Before(recheckAt) {
			recheckAt = due
		}
	}
	if deployment.Observed && deployment.DeadlineExceeded {
		return cannotStart("did not become ready within the Deployment's progress deadline"), time.Time{}
	}
	return nil, recheckAt
}

// rejection returns why nodes are turning the present template's pods away, if that is still going on.
func (c Controller) rejection(now time.Time) *Problem {
	ofTemplate := func(pod *Object) bool { return pod.Pod.Digest == c.Deployment.Digest }
	if slices.ContainsFunc(c.Serving(), ofTemplate) {
		return nil
	}
	var recent []*Problem
	for _, pod := range c.Finished {
		problem := pod.Pod.Problem
		if ofTemplate(pod) && problem != nil && problem.Kind == Rejected && now.Sub(problem.Since) < Patience {
			recent = append(recent, problem)
		}
	}
	// One may be a race with another pod for the node.
	if len(recent) < 2 {
		return nil
	}
	return recent[0]
}
