package join

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/config"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// These names are those of config/remote, config/agent and config/default.
const (
	remoteRole   = "argo-rollouts-manager-remote"
	agentName    = "argo-rollouts-agent"
	agentSecret  = "hub"
	agentNameKey = "cluster-name"
	agentHubRole = "argo-rollouts-manager-agent-hub"
	operatorName = "argo-rollouts-manager-controller-manager"
)

var partOf = map[string]string{plan.LabelPartOf: "argo-rollouts-manager"}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func labelled(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: partOf}
}

func serviceAccount(namespace, name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: labelled(namespace, name)}
}

func subjects(account *corev1.ServiceAccount) []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}}
}

func roleRef(kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
}

// renewalRole returns the Role and the binding that give an account its part in renewing a token.
func renewalRole(account *corev1.ServiceAccount, suffix string, rules ...rbacv1.PolicyRule) []client.Object {
	name := labelled(account.Namespace, account.Name+suffix)
	return []client.Object{
		&rbacv1.Role{ObjectMeta: name, Rules: rules},
		&rbacv1.RoleBinding{ObjectMeta: name, RoleRef: roleRef("Role", name.Name), Subjects: subjects(account)},
	}
}

// selfRenewal lets an account ask for tokens of its own, and of no other.
func selfRenewal(account *corev1.ServiceAccount) []client.Object {
	return renewalRole(account, "-token", rbacv1.PolicyRule{
		APIGroups: []string{""}, Resources: []string{"serviceaccounts/token"},
		ResourceNames: []string{account.Name}, Verbs: []string{"create"},
	})
}

// remoteObjects are the hub's account on the cluster, and all of its rights but the shared remoteRole.
func remoteObjects(account *corev1.ServiceAccount) []client.Object {
	return append(selfRenewal(account), account, &rbacv1.ClusterRoleBinding{
		ObjectMeta: labelled("", account.Name), RoleRef: roleRef("ClusterRole", remoteRole), Subjects: subjects(account),
	})
}

// agentHubObjects are the agent's account on the hub, and its rights there.
func agentHubObjects(account *corev1.ServiceAccount) []client.Object {
	return append(selfRenewal(account), account, &rbacv1.RoleBinding{
		ObjectMeta: account.ObjectMeta, RoleRef: roleRef("ClusterRole", agentHubRole), Subjects: subjects(account),
	})
}

// agentObjects are those of config/agent but its Deployment, and the right to store a renewed token.
func agentObjects() []client.Object {
	store := renewalRole(serviceAccount(agentName, agentName), "-secret", rbacv1.PolicyRule{
		APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{agentSecret},
		Verbs: []string{"get", "list", "watch", "patch"},
	}, rbacv1.PolicyRule{
		APIGroups: []string{"events.k8s.io"}, Resources: []string{"events"}, Verbs: []string{"create", "patch"},
	})
	return slices.Concat(shipped(config.AgentAccount), shipped(config.AgentRole), store)
}

// agentDeployment keeps the shipped image if it is given none.
func agentDeployment(image string) *appsv1.Deployment {
	deployment := &appsv1.Deployment{}
	utilruntime.Must(yaml.UnmarshalStrict([]byte(config.AgentDeployment), deployment))
	maps.Copy(deployment.Labels, partOf)
	maps.Copy(deployment.Spec.Template.Labels, partOf)
	container := &deployment.Spec.Template.Spec.Containers[0]
	container.Image = cmp.Or(image, container.Image)
	container.Args = append(container.Args, "--renew-secret="+agentSecret)
	return deployment
}

// shipped returns the objects of an embedded file.
func shipped(file string) (objects []client.Object) {
	for document := range strings.SplitSeq(strings.TrimPrefix(file, "---\n"), "\n---\n") {
		object := &unstructured.Unstructured{}
		utilruntime.Must(yaml.UnmarshalStrict([]byte(document), object))
		object.SetLabels(labels.Merge(object.GetLabels(), partOf))
		objects = append(objects, object)
	}
	return objects
}
