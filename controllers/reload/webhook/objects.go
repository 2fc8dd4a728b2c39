package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,resourceNames=argo-rollouts-manager-webhook,verbs=get;list;watch;create;patch;delete

var (
	configurations = admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations")
	secrets        = corev1.SchemeGroupVersion.WithResource("secrets")
	services       = corev1.SchemeGroupVersion.WithResource("services")
	pods           = corev1.SchemeGroupVersion.WithResource("pods")
	replicaSets    = appsv1.SchemeGroupVersion.WithResource("replicasets")

	errNoAddress = errors.New("the operator does not find its own pod, so the API server has no way to call it; " +
		"outside the cluster set --webhook-url, and in a pod set POD_NAME and POD_NAMESPACE")
)

// register brings the three objects to what they should be, and returns when the certificate is due. It returns
// errNoAddress once it has written a configuration with no webhook.
func (r *Reconciler) register(ctx context.Context, reach Reach) (renewAt time.Time, err error) {
	target, host, err := r.reconcileTarget(ctx)
	if errors.Is(err, errNoAddress) {
		err = cmp.Or(r.reconcileConfiguration(ctx, configuration(nil, reach)), err)
	}
	if err != nil {
		return renewAt, err
	}
	secret, err := get[corev1.Secret](ctx, r.client, secrets, r.Namespace, objectName)
	if client.IgnoreNotFound(err) != nil {
		return renewAt, err
	}
	serving := certificate(secret.Data)
	isDue := time.Now().After(serving.renewAt(host))
	if isDue {
		if time.Now().After(r.unsaved.renewAt(host)) {
			if r.unsaved, err = serving.renewed(host); err != nil {
				return renewAt, err
			}
		}
		serving = r.unsaved
	}

	// The API server must trust a new certificate before any replica serves it.
	if err := r.reconcileConfiguration(ctx, configuration(serving.addTo(target), reach)); err != nil || !isDue {
		return serving.renewAt(host), err
	}
	err = r.apply(ctx, secrets, &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metadata(r.Namespace), Data: serving,
	})
	if err == nil {
		r.unsaved = nil
	}
	return serving.renewAt(host), err
}

// reconcileConfiguration leaves what others add, such as the namespaces that AKS exempts from every webhook.
func (r *Reconciler) reconcileConfiguration(
	ctx context.Context, wanted *admissionv1.MutatingWebhookConfiguration,
) error {
	live, err := get[admissionv1.MutatingWebhookConfiguration](ctx, r.client, configurations, "", objectName)
	isCurrent := live.Annotations[annotationDigest] == wanted.Annotations[annotationDigest] &&
		equality.Semantic.DeepDerivative(wanted.Webhooks, live.Webhooks)
	if client.IgnoreNotFound(err) == nil && !isCurrent {
		err = r.apply(ctx, configurations, wanted)
	}
	if err == nil {
		r.update(func(state *State) { state.Registration = Present })
	}
	return err
}

// reconcileTarget returns what the API server is to call, and the name that it expects in the certificate.
func (r *Reconciler) reconcileTarget(ctx context.Context) (admissionv1.WebhookClientConfig, string, error) {
	if url := r.server.address.url; url != nil {
		return admissionv1.WebhookClientConfig{URL: new(url.String())}, url.Hostname(), nil
	}
	target := admissionv1.WebhookClientConfig{
		Service: &admissionv1.ServiceReference{Namespace: r.Namespace, Name: objectName},
	}
	return target, objectName + "." + r.Namespace + ".svc", r.reconcileService(ctx)
}

func (r *Reconciler) reconcileService(ctx context.Context) error {
	replicas, err := r.labelsOfReplicas(ctx)
	if err != nil {
		return err
	}
	wanted := &corev1.Service{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}, ObjectMeta: metadata(r.Namespace),
		Spec: corev1.ServiceSpec{Selector: replicas, Ports: []corev1.ServicePort{{
			Name: "https", Protocol: corev1.ProtocolTCP, Port: 443, TargetPort: intstr.FromInt(r.server.address.bindPort),
		}}},
	}
	live, err := get[corev1.Service](ctx, r.client, services, r.Namespace, objectName)
	if client.IgnoreNotFound(err) != nil || equality.Semantic.DeepEqual(wanted.Spec.Selector, live.Spec.Selector) &&
		equality.Semantic.DeepEqual(wanted.Spec.Ports, live.Spec.Ports) {
		return err
	}
	return r.apply(ctx, services, wanted)
}

// labelsOfReplicas reads them from the operator's own pod, so that they hold however it was installed or embedded.
func (r *Reconciler) labelsOfReplicas(ctx context.Context) (map[string]string, error) {
	pod, err := get[corev1.Pod](ctx, r.client, pods, r.Namespace, r.PodName)
	if apierrors.IsNotFound(err) {
		return nil, errNoAddress
	}
	owner := metav1.GetControllerOf(pod)
	if err != nil || owner == nil || owner.Kind != "ReplicaSet" {
		return pod.Labels, err
	}
	// A pod can have labels that the other replicas lack, such as its zone.
	rs, err := get[appsv1.ReplicaSet](ctx, r.client, replicaSets, r.Namespace, owner.Name)
	delete(rs.Spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return rs.Spec.Template.Labels, err
}

// get returns an empty object along with an error. client-go's typed clientset would add 13 MB to the binary.
func get[T any](
	ctx context.Context, from informer.Client, resource schema.GroupVersionResource, namespace, name string,
) (*T, error) {
	typed := new(T)
	object, err := from.Objects.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return typed, err
	}
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

func (r *Reconciler) apply(ctx context.Context, resource schema.GroupVersionResource, object client.Object) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	r.RequestCheck(time.Now())
	_, err = r.client.Metadata.Resource(resource).Namespace(object.GetNamespace()).Patch(ctx, objectName,
		types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: reload.FieldManager, Force: new(true)})
	return err
}

// unregister deletes the configuration last, since that is what brings a restarted operator back here.
func (r *Reconciler) unregister(ctx context.Context) error {
	for _, object := range r.objects() {
		err := r.client.Metadata.Resource(object.Resource).Namespace(object.Namespace).
			Delete(ctx, objectName, metav1.DeleteOptions{})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
