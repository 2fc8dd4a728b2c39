package main

import (
	"context"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/pause"
)

// betweenRepairs keeps the passes that follow one repair out of the next one's time.
const betweenRepairs = 500 * time.Millisecond

const crdKind = "CustomResourceDefinition"

// measureEachObject deletes every object of one install in turn.
func measureEachObject(ctx context.Context, r *rig, admitted scope) error {
	if err := r.cluster.Client.Create(ctx, serviceMonitorCRD()); err != nil {
		return err
	}
	if err := r.startWithOneInstall(ctx, admitted); err != nil {
		return err
	}
	for _, object := range installedObjects(r.installs[0], admitted) {
		if object.kind == crdKind {
			if err := r.allowDeleting(ctx, object); err != nil {
				return err
			}
		}
		took, err := r.timeRepair(ctx, object)
		if err != nil {
			return err
		}
		r.report.add(fmt.Sprintf("repair, %s, %s", admitted, object), inMilliseconds(took), milliseconds, anyRepair)
		if err := pause.For(ctx, betweenRepairs); err != nil {
			return err
		}
	}
	return nil
}

// allowDeleting lifts the guard for one object.
func (r *rig) allowDeleting(ctx context.Context, object ref) error {
	allow := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "true"}}}`, plan.AnnotationAllowDelete)
	if err := r.cluster.Client.Patch(ctx, object.object(), client.RawPatch(types.MergePatchType, allow)); err != nil {
		return err
	}
	return pause.For(ctx, betweenRepairs)
}

func installedObjects(namespace string, admitted scope) []ref {
	const rbac = "rbac.authorization.k8s.io/v1"
	role, roleNamespace := "Role", namespace
	if admitted == clusterScope {
		role, roleNamespace = "ClusterRole", ""
	}
	objects := []ref{
		{"v1", "ServiceAccount", namespace, appName},
		{rbac, role, roleNamespace, appName},
		{rbac, role + "Binding", roleNamespace, appName},
		{rbac, role, roleNamespace, appName + "-extra"},
		{rbac, role + "Binding", roleNamespace, appName + "-extra"},
		{"v1", "ConfigMap", namespace, appName + "-config"},
		{"v1", "Secret", namespace, appName + "-notification-secret"},
		deploymentIn(namespace),
		{"v1", "Service", namespace, appName + "-metrics"},
		{"monitoring.coreos.com/v1", "ServiceMonitor", namespace, appName},
		{"networking.k8s.io/v1", "NetworkPolicy", namespace, appName + "-network-policy"},
	}
	for _, to := range []string{"admin", "edit", "view"} {
		objects = append(objects, ref{rbac, "ClusterRole", "", appName + "-aggregate-to-" + to})
	}
	for _, name := range crds.Names {
		objects = append(objects, ref{"apiextensions.k8s.io/v1", crdKind, "", name})
	}
	return objects
}

// serviceMonitorCRD stands in for the Prometheus operator's. It has no schema.
func serviceMonitorCRD() *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "servicemonitors.monitoring.coreos.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "monitoring.coreos.com",
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "ServiceMonitor", Plural: "servicemonitors"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}
