package main

import (
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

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

// subscribedSpec leaves the scope to the Subscription, which can set a variable but not unset one.
func subscribedSpec(deployment *appsv1.Deployment, r release) appsv1.DeploymentSpec {
	spec := deployment.Spec.DeepCopy()
	container := &spec.Template.Spec.Containers[0]
	container.Image = r.operatorImage
	container.Env = slices.DeleteFunc(container.Env, func(variable corev1.EnvVar) bool {
		return slices.Contains([]string{
			settings.EnvNamespaceScoped, settings.EnvClusterScopedNamespaces, settings.EnvImage, settings.EnvDashboardImage,
		}, variable.Name)
	})
	container.Env = append(container.Env,
		corev1.EnvVar{Name: settings.EnvImage, Value: r.rolloutsImage},
		corev1.EnvVar{Name: settings.EnvDashboardImage, Value: r.dashboardImage})
	return *spec
}

// unboundRoles are for users to bind, so they are shipped as objects of their own.
func (in *sources) unboundRoles() []*rbacv1.ClusterRole {
	return slices.DeleteFunc(slices.Clone(in.roles), func(role *rbacv1.ClusterRole) bool {
		return slices.ContainsFunc(in.bindings, func(binding *rbacv1.ClusterRoleBinding) bool { return binds(binding, role) })
	})
}

func binds(binding *rbacv1.ClusterRoleBinding, role *rbacv1.ClusterRole) bool {
	return binding.RoleRef.Kind == role.Kind && binding.RoleRef.Name == role.Name
}
