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
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Template is what matters of a pod template, or of a pod made from it.
type Template struct {
	// Image is the controller's image as it was rendered, or else as it is.
	Image string
	// ContainerImage is that image as it is, after any webhook or person has changed it.
	ContainerImage string
	// Digest identifies the rendered template. It is empty if this operator did not render it.
	Digest string
	// Plugins is the digest of the plugin lists that the template was rendered for.
	Plugins string
	// Namespaced says that the controller is limited to its namespace.
	Namespaced bool
	InstanceID string
}

// Deployment is the state of the controller's Deployment, or of the dashboard's.
type Deployment struct {
	Template
	Selector map[string]string
	// Args are the controller's, if this operator did not render them.
	Args []string
	// Loopback says that a dashboard's template binds only that address.
	Loopback bool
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

// Reach is that of a controller of this template in a namespace.
func (t Template) Reach(namespace string) plan.Reach {
	return plan.Reach{Namespace: namespace, ClusterWide: !t.Namespaced, InstanceID: t.InstanceID}
}

// Serves reports whether a controller of this template, in the given namespace, reconciles a Rollout.
func (t Template) Serves(ownNamespace string, object metav1.Object) bool {
	return object.GetLabels()[rollout.LabelInstanceID] == t.InstanceID &&
		(!t.Namespaced || object.GetNamespace() == ownNamespace)
}

// controllerOf returns the controller's container, or an empty one.
func controllerOf(spec *corev1.PodSpec) *corev1.Container {
	for i := range spec.Containers {
		if spec.Containers[i].Name == plan.AppName {
			return &spec.Containers[i]
		}
	}
	return &corev1.Container{}
}

func commandLine(container *corev1.Container) []string {
	return slices.Concat(container.Command, container.Args)
}

// ReachOf is that of a controller that is made from a pod template in a namespace.
func ReachOf(template *corev1.PodTemplateSpec, namespace string) plan.Reach {
	return templateOf(&template.ObjectMeta, &template.Spec).Reach(namespace)
}

func templateOf(metadata *metav1.ObjectMeta, spec *corev1.PodSpec) Template {
	container := controllerOf(spec)
	args := commandLine(container)
	return Template{
		Image:          cmp.Or(metadata.Annotations[plan.AnnotationImage], container.Image),
		ContainerImage: container.Image,
		Digest:         metadata.Annotations[plan.AnnotationTemplate],
		Plugins:        metadata.Annotations[plan.AnnotationPlugins],
		Namespaced:     flags.Last(args, "namespaced").Is(true),
		InstanceID:     flags.Last(args, "instance-id").Value,
	}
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
	if deployment.Digest == "" {
		deployment.Args = commandLine(controllerOf(&source.Spec.Template.Spec))
	}
	deployment.Loopback = slices.ContainsFunc(source.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == plan.DashboardName && slices.Contains(c.Args, plan.LoopbackArgument)
	})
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
