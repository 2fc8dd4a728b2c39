package main

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// clusterServiceVersion completes the hand-written base.
func (in *sources) clusterServiceVersion(r release, icon []byte) (*operatorsv1alpha1.ClusterServiceVersion, error) {
	csv := in.bases[0].DeepCopy()
	csv.Name = fmt.Sprintf("%s.v%s", packageName, r.version)
	csv.Spec.Version.Version = r.version
	csv.Spec.Icon = []operatorsv1alpha1.Icon{{Data: base64.StdEncoding.EncodeToString(icon), MediaType: "image/svg+xml"}}
	csv.Spec.RelatedImages = []operatorsv1alpha1.RelatedImage{
		{Name: "manager", Image: r.operatorImage},
		{Name: "argo-rollouts", Image: r.rolloutsImage},
		{Name: "dashboard", Image: r.dashboardImage},
	}

	examples, err := json.MarshalIndent(in.samples, "", "  ")
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, "alm-examples", string(examples))
	// OpenShift's console offers to create this one, in the operator's namespace, as soon as the operator is installed.
	first, err := json.Marshal(in.samples[0])
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, "operatorframework.io/initialization-resource", string(first))
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, "containerImage", r.operatorImage)
	// Every earlier version, v0.0.x included, upgrades in one step, so a catalog needs only this bundle.
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, operatorsv1alpha1.SkipRangeAnnotationKey,
		fmt.Sprintf(">=0.0.0 <%s", r.version))

	csv.Spec.InstallStrategy, err = in.installStrategy(r)
	if err != nil {
		return nil, err
	}
	csv.Spec.CustomResourceDefinitions.Owned, err = ownedCRDs(csv.Spec.CustomResourceDefinitions.Owned, in.crds)
	return csv, err
}

// ownedCRDs completes the written entries, and adds one for each CRD that has none.
func ownedCRDs(
	written []operatorsv1alpha1.CRDDescription, crds []*apiextensionsv1.CustomResourceDefinition,
) ([]operatorsv1alpha1.CRDDescription, error) {
	owned := slices.Clone(written)
	for _, crd := range crds {
		at := slices.IndexFunc(owned, func(entry operatorsv1alpha1.CRDDescription) bool { return entry.Name == crd.Name })
		if at < 0 {
			at, owned = len(owned), append(owned, operatorsv1alpha1.CRDDescription{Name: crd.Name})
		}
		if err := describeCRD(&owned[at], crd); err != nil {
			return nil, fmt.Errorf("the owned CRD %s: %w", crd.Name, err)
		}
	}
	for _, entry := range owned {
		if entry.Kind == "" {
			return nil, fmt.Errorf("the owned CRD %s does not exist", entry.Name)
		}
	}
	return owned, nil
}

func describeCRD(entry *operatorsv1alpha1.CRDDescription, crd *apiextensionsv1.CustomResourceDefinition) error {
	if count := len(crd.Spec.Versions); count != 1 {
		return fmt.Errorf("has %d versions, and only one can be described", count)
	}
	version := crd.Spec.Versions[0]
	schema := version.Schema.OpenAPIV3Schema
	entry.Kind, entry.Version = crd.Spec.Names.Kind, version.Name
	entry.DisplayName = cmp.Or(entry.DisplayName, displayName(entry.Kind))
	entry.Description = cmp.Or(entry.Description, oneLine(schema.Description))

	var err error
	entry.SpecDescriptors, err = descriptors(entry.SpecDescriptors, schema.Properties["spec"], inputWidgets)
	if err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	entry.StatusDescriptors, err = descriptors(entry.StatusDescriptors, schema.Properties["status"], outputWidgets)
	if err != nil {
		return fmt.Errorf("status: %w", err)
	}
	return nil
}

// installStrategy restates the operator's Deployment, and the roles bound to its account, for OLM.
func (in *sources) installStrategy(r release) (operatorsv1alpha1.NamedInstallStrategy, error) {
	deployment := in.deployments[0]
	account := deployment.Spec.Template.Spec.ServiceAccountName
	strategy := operatorsv1alpha1.NamedInstallStrategy{StrategyName: operatorsv1alpha1.InstallStrategyNameDeployment}
	details := &strategy.StrategySpec
	details.DeploymentSpecs = []operatorsv1alpha1.StrategyDeploymentSpec{
		{Name: deployment.Name, Label: deployment.Labels, Spec: subscribedSpec(deployment, r)},
	}

	for _, binding := range in.bindings {
		role := slices.IndexFunc(in.roles, func(role *rbacv1.ClusterRole) bool { return binds(binding, role) })
		subjects := binding.Subjects
		if role < 0 || len(subjects) != 1 || subjects[0].Kind != rbacv1.ServiceAccountKind || subjects[0].Name != account {
			return strategy, fmt.Errorf("%s %s: OLM can only bind a role from the manifests to the account %s",
				binding.Kind, binding.Name, account)
		}
		permission := operatorsv1alpha1.StrategyDeploymentPermissions{
			ServiceAccountName: account, Rules: in.roles[role].Rules,
		}
		if binding.Kind == "ClusterRoleBinding" {
			details.ClusterPermissions = append(details.ClusterPermissions, permission)
		} else {
			details.Permissions = append(details.Permissions, permission)
		}
	}
	return strategy, nil
}

// subscribedSpec sets no scope, so that only the operator's own namespace is admitted. OLM lets every editor write
// RolloutManagers, so whoever created a namespace that the bundle named would control the cluster.
func subscribedSpec(deployment *appsv1.Deployment, r release) appsv1.DeploymentSpec {
	spec := deployment.Spec.DeepCopy()
	container := &spec.Template.Spec.Containers[0]
	container.Image = r.operatorImage
	container.Env = slices.DeleteFunc(container.Env, func(variable corev1.EnvVar) bool {
		return slices.Contains([]string{
			settings.EnvNamespaceScoped, settings.EnvClusterScopedNamespaces, settings.EnvImage, settings.EnvDashboardImage,
			settings.EnvInstalledBy,
		}, variable.Name)
	})
	container.Env = append(container.Env,
		corev1.EnvVar{Name: settings.EnvInstalledBy, Value: string(settings.Bundle)},
		corev1.EnvVar{Name: settings.EnvImage, Value: r.rolloutsImage},
		corev1.EnvVar{Name: settings.EnvDashboardImage, Value: r.dashboardImage})
	return *spec
}

func binds(binding *rbacv1.ClusterRoleBinding, role *rbacv1.ClusterRole) bool {
	return binding.RoleRef.Kind == role.Kind && binding.RoleRef.Name == role.Name
}

const widgetPrefix = "urn:alm:descriptor:com.tectonic.ui:"

// descriptors describes every top-level field of a schema, and the nested ones that were written.
// What was written wins over what follows from the schema. The two types of D have the same fields.
func descriptors[D operatorsv1alpha1.SpecDescriptor | operatorsv1alpha1.StatusDescriptor](
	written []D, schema apiextensionsv1.JSONSchemaProps, widgets func(apiextensionsv1.JSONSchemaProps) []string,
) ([]D, error) {
	byPath := map[string]operatorsv1alpha1.SpecDescriptor{}
	for name := range schema.Properties {
		byPath[name] = operatorsv1alpha1.SpecDescriptor{Path: name}
	}
	for _, entry := range written {
		d := operatorsv1alpha1.SpecDescriptor(entry)
		byPath[d.Path] = d
	}

	var all []D
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		d, field, name := byPath[path], schema, ""
		for _, name = range strings.Split(path, ".") {
			var found bool
			field, found = field.Properties[name]
			if !found {
				return nil, fmt.Errorf("a descriptor names the missing field %q", path)
			}
		}
		d.DisplayName = cmp.Or(d.DisplayName, displayName(name))
		d.Description = cmp.Or(d.Description, oneLine(field.Description))
		if d.XDescriptors == nil {
			d.XDescriptors = widgets(field)
		}
		all = append(all, D(d))
	}
	return all, nil
}

// inputWidgets leaves objects and lists to the console, which builds their form from the schema.
func inputWidgets(field apiextensionsv1.JSONSchemaProps) []string {
	var choices []string
	for _, value := range field.Enum {
		choices = append(choices, widgetPrefix+"select:"+strings.Trim(string(value.Raw), `"`))
	}
	widgets := map[string]string{"boolean": "booleanSwitch", "integer": "number", "string": "text"}
	if widget, found := widgets[field.Type]; found && choices == nil {
		return []string{widgetPrefix + widget}
	}
	return choices
}

func outputWidgets(field apiextensionsv1.JSONSchemaProps) []string {
	if field.Type == "object" || field.Type == "array" {
		return nil
	}
	return []string{"urn:alm:descriptor:text"}
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// displayName turns imagePullPolicy into Image Pull Policy.
func displayName(name string) string {
	return strings.ToUpper(name[:1]) + wordBoundary.ReplaceAllString(name, "$1 $2")[1:]
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
