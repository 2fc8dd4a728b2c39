// Package token renews the tokens that manager join has put into Secrets: on a hub those for the joined clusters, and
// in an agent the one for its hub. Each token asks its own cluster for its successor.
package token

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;patch

const (
	fieldManager = "argo-rollouts-token"
	// longestRetry gives a token of the shortest life several tries.
	longestRetry = time.Minute
	// leastPause keeps a cluster whose clock is far behind from being asked for token after token.
	leastPause = time.Minute
	// maxMessageBytes is what an Event can hold.
	maxMessageBytes = 1024
)

// Reconciler keeps the token valid in each Secret that has v1alpha1.LabelRenew.
type Reconciler struct {
	// Namespaces are where the Secrets may be.
	Namespaces []string
	// Name, if set, is that of the only Secret. It is then in the first of the namespaces.
	Name string
	// Users, if set, returns the objects that depend on a Secret. They get its warnings too.
	Users func(context.Context, client.ObjectKey) ([]*corev1.ObjectReference, error)

	dynamic  informer.Client
	core     corev1client.CoreV1Interface
	recorder events.EventRecorder
	watched  *informer.Informer[string]
}

// SetupWithManager adds the controller to mgr. It watches the metadata of the labelled Secrets.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	r.dynamic, err = informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err == nil {
		r.core, err = corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	}
	if err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	r.recorder = mgr.GetEventRecorder(fieldManager)
	options := capability.Options()
	options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](time.Second, longestRetry)
	return ctrl.NewControllerManagedBy(mgr).
		Named("token").
		WatchesRawSource(source.Func(r.watchSecrets)).
		WithOptions(options).
		Complete(r)
}

func (r *Reconciler) watchSecrets(ctx context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	secrets := informer.Source{
		Resource:     corev1.SchemeGroupVersion.WithResource("secrets"),
		MetadataOnly: true, LabelSelector: v1alpha1.LabelRenew + "=true",
	}
	if r.Name != "" {
		secrets.Namespace, secrets.Name = r.Namespaces[0], r.Name
	}
	r.watched = informer.New(r.dynamic.ListWatch(secrets), informer.Options[string]{
		Summarize: func(secret metav1.Object) *string {
			if !slices.Contains(r.Namespaces, secret.GetNamespace()) {
				return nil
			}
			return new(secret.GetResourceVersion())
		},
		Changed: func(key types.NamespacedName, _, _ *string) { q.Add(ctrl.Request{NamespacedName: key}) },
	})
	r.watched.Start(ctx)
	return nil
}

// Reconcile renews one Secret's token if that is due, and comes back when the next renewal is.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if r.watched.Get(req.Namespace, req.Name) == nil {
		forgetMetrics(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	secret, err := r.core.Secrets(req.Namespace).Get(ctx, req.Name, metav1.GetOptions{})
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	token, err := r.renewIfDue(ctx, secret)
	if errors.Is(err, capability.ErrConflict) {
		return capability.Result(time.Time{}, 0, err)
	}
	setMetrics(req.NamespacedName, token, err)
	if err != nil {
		return ctrl.Result{}, errors.Join(err, r.warn(ctx, secret, token, err))
	}
	if wait := time.Until(token.RenewAt()); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	return ctrl.Result{RequeueAfter: leastPause}, nil
}

// renewIfDue returns the token that the Secret has afterwards. That is the zero value if it has none.
func (r *Reconciler) renewIfDue(ctx context.Context, secret *corev1.Secret) (remote.Token, error) {
	kubeconfig, token, err := parse(secret.Data[remote.Key])
	if err != nil {
		return token, fmt.Errorf("its key %s %w", remote.Key, err)
	}
	if !isDue(secret, token) {
		return token, nil
	}
	issued, err := kubeconfig.RequestToken(ctx, token)
	if err != nil {
		return token, err
	}
	renewed := secret.DeepCopy()
	delete(renewed.Annotations, v1alpha1.AnnotationRenewNow)
	renewed.Data[remote.Key], err = remote.WithToken(secret.Data[remote.Key], issued)
	if err != nil {
		return token, err
	}
	_, successor, err := parse(renewed.Data[remote.Key])
	if err != nil {
		return token, fmt.Errorf("the cluster's answer %w", err)
	}
	if err := r.store(ctx, secret, renewed); err != nil {
		return token, err
	}
	log.FromContext(ctx).Info("Renewed a token", "expiresAt", successor.ExpiresAt.UTC())
	return successor, nil
}

func parse(data []byte) (*remote.Kubeconfig, remote.Token, error) {
	kubeconfig, err := remote.Parse(data)
	if err != nil {
		return nil, remote.Token{}, err
	}
	token, err := kubeconfig.Token()
	return kubeconfig, token, err
}

// isDue spares a token that was stored a moment ago, since that write brings the next reconcile.
func isDue(secret *corev1.Secret, token remote.Token) bool {
	isFresh := slices.ContainsFunc(secret.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == fieldManager && entry.Time != nil && time.Since(entry.Time.Time).Abs() < leastPause
	})
	return metav1.HasAnnotation(secret.ObjectMeta, v1alpha1.AnnotationRenewNow) ||
		(!time.Now().Before(token.RenewAt()) && !isFresh)
}

// store conflicts if someone has changed the Secret meanwhile, so that their kubeconfig is not lost.
func (r *Reconciler) store(ctx context.Context, before, after *corev1.Secret) error {
	patch, err := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}).Data(after)
	if err != nil {
		return err
	}
	_, err = r.core.Secrets(after.Namespace).
		Patch(ctx, after.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	if err != nil {
		return capability.WriteError("storing the new token", err)
	}
	return nil
}

// warn also tells the Secret's users, because kubectl describe shows no Events for a Secret.
func (r *Reconciler) warn(ctx context.Context, secret *corev1.Secret, token remote.Token, cause error) (err error) {
	var regarding []*corev1.ObjectReference
	if r.Users != nil {
		regarding, err = r.Users(ctx, client.ObjectKeyFromObject(secret))
	}
	regarding = append(regarding, &corev1.ObjectReference{
		APIVersion: "v1", Kind: "Secret", Namespace: secret.Namespace, Name: secret.Name,
		UID: secret.UID, ResourceVersion: secret.ResourceVersion,
	})
	subject := fmt.Sprintf("the token in the Secret %q", secret.Name)
	if !token.ExpiresAt.IsZero() {
		subject += ", valid until " + token.ExpiresAt.UTC().Format(time.RFC3339) + ","
	}
	const advice = "; correct that, or run manager join again"
	message := printable.Cut(fmt.Sprintf("%s cannot be renewed: %v", subject, cause), maxMessageBytes-len(advice)) + advice
	for _, object := range regarding {
		r.recorder.Eventf(object, nil, corev1.EventTypeWarning, v1alpha1.ReasonTokenNotRenewed, "Renew", "%s", message)
	}
	return err
}
