package join

import (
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

// remoteObjects are the hub's account on the cluster, and all of its rights but the shared remoteRole. The binding
// is last, because a leave that is cut short finds the account by it.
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

// agentObjects are those of config/agent but its Deployment, and the right to store a renewed token. The first is the
// namespace.
func agentObjects() []client.Object {
	store := renewalRole(serviceAccount(agentName, agentName), "-secret", rbacv1.PolicyRule{
		APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{agentSecret},
		Verbs: []string{"get", "list", "watch", "patch"},
	}, rbacv1.PolicyRule{
		APIGroups: []string{"events.k8s.io"}, Resources: []string{"events"}, Verbs: []string{"create", "patch"},
	})
	return slices.Concat(shipped(config.AgentAccount), shipped(config.AgentRole), store)
}

// agentDeployment keeps what a person may have tuned on the present one: its memory, and further flags.
func agentDeployment(present *appsv1.Deployment) *appsv1.Deployment {
	deployment := &appsv1.Deployment{}
	utilruntime.Must(yaml.UnmarshalStrict([]byte(config.AgentDeployment), deployment))
	maps.Copy(deployment.Labels, partOf)
	maps.Copy(deployment.Spec.Template.Labels, partOf)
	container := managerIn(deployment)
	container.Args = append(container.Args, "--renew-secret="+agentSecret)
	before := managerIn(present)
	if before == nil {
		return deployment
	}
	container.Image, container.Resources = before.Image, before.Resources
	for _, variable := range before.Env {
		at := slices.IndexFunc(container.Env, func(ours corev1.EnvVar) bool { return ours.Name == variable.Name })
		if at >= 0 && variable.Name == "GOMEMLIMIT" {
			container.Env[at] = variable
		}
	}
	// A word without a dash is the value of the flag before it, or the command.
	ours, keep := slices.Clone(container.Args), false
	for _, arg := range before.Args {
		if flag, _, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "-") {
			keep = !slices.ContainsFunc(ours, func(own string) bool { return strings.HasPrefix(own+"=", flag+"=") })
		}
		if keep {
			container.Args = append(container.Args, arg)
		}
	}
	return deployment
}

// managerIn returns the container that runs our binary, or nil.
func managerIn(deployment *appsv1.Deployment) *corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	if at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "manager" }); at >= 0 {
		return &containers[at]
	}
	return nil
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
