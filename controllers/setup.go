package controllers

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload/webhook"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// setupTimeout bounds the few requests that are made before the manager starts.
const setupTimeout = time.Minute

func (r *RolloutManagerReconciler) initialize(mgr ctrl.Manager) error {
	ctx, cancel := context.WithTimeout(context.Background(), setupTimeout)
	defer cancel()

	var err error
	r.settings, err = r.readSettings()
	if err != nil {
		return err
	}
	mgr.GetLogger().Info("Read the settings", "namespaceScoped", r.settings.NamespaceScoped,
		"clusterScopedNamespaces", r.settings.ClusterScopedNamespaces, "tenantNamespaces", r.settings.TenantNamespaces,
		"defaultImage", r.settings.Image.String(), "fromConfigMap", r.settings.Origin.Overridden)
	r.notificationSources = lru.New(maxNotificationSources)
	r.recorder = mgr.GetEventRecorder(plan.FieldManager)
	r.managers, err = stored.NewStore(ctx, mgr, cmp.Or(r.Client, mgr.GetClient()))
	if err != nil {
		return err
	}
	r.reload = &reload.Reconciler{Managers: r.managers, Webhook: &webhook.Reconciler{
		Options: r.Webhook, Namespace: r.settings.PodNamespace, PodName: r.settings.PodName,
	}}
	r.clusters, err = cluster.NewSet(ctx, mgr)
	return err
}

// readSettings lets each exported field that is set stand in for its environment variable.
func (r *RolloutManagerReconciler) readSettings() (settings.Settings, error) {
	environ := os.Environ()
	if location := r.OpenShiftRoutePluginLocation; location != "" {
		environ = append(environ, settings.EnvRoutePluginLocation+"="+location)
	}
	if r.NamespaceScopedArgoRolloutsController {
		environ = append(environ, settings.EnvNamespaceScoped+"=true")
	}
	operator, err := settings.WithOverrides(environ)
	if isEmbedded() && os.Getenv(settings.EnvPodNamespace) == "" && os.Getenv(settings.EnvClusterScopedNamespaces) == "" {
		// The default of POD_NAMESPACE is not this program's namespace, so anyone might create it and own the cluster.
		operator.ClusterScopedNamespaces = nil
	}
	hostname, _ := os.Hostname() // Without one, the status of what needs the pod asks for POD_NAME.
	operator.PodName, operator.ResourceLabels = cmp.Or(operator.PodName, hostname), r.ResourceLabels
	invalid := metav1validation.ValidateLabels(r.ResourceLabels, field.NewPath("ResourceLabels"))
	return operator, errors.Join(err, invalid.ToAggregate())
}
