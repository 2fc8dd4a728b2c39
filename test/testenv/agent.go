package testenv

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The agent's identity in its own cluster, as config/agent names it. On a hub its account has the same name.
const (
	AgentNamespace = "argo-rollouts-agent"
	AgentAccount   = "argo-rollouts-agent"
	AgentUser      = "system:serviceaccount:" + AgentNamespace + ":" + AgentAccount
)

// AgentHubRole is the role that config/default ships for agents.
const AgentHubRole = "argo-rollouts-manager-agent-hub"

// AgentUserOnHub is who the agent of a cluster is to a hub that has admitted it.
func AgentUserOnHub(clusterName string) string {
	return "system:serviceaccount:" + clusterName + ":" + AgentAccount
}

// AdmitAgent does on a hub what docs/fleet.md says, where that is missing, and returns the path of the agent's
// kubeconfig.
func (c *Cluster) AdmitAgent(ctx context.Context, clusterName string) (string, error) {
	role, err := c.shipped("rbac", "agent_hub_role.yaml")
	if err != nil {
		return "", err
	}
	role[0].SetName(AgentHubRole)
	named := Named(clusterName, AgentAccount)
	if err := c.Grant(ctx, AgentUserOnHub(clusterName), toList(clusterName, "workloadreports"), role[0],
		Namespace(clusterName),
		&corev1.ServiceAccount{ObjectMeta: named},
		&rbacv1.RoleBinding{
			ObjectMeta: named,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: AgentHubRole},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: clusterName, Name: AgentAccount}},
		},
	); err != nil {
		return "", err
	}
	return c.KubeconfigFor(ctx, clusterName, AgentAccount)
}

// StartAgent runs an agent for this cluster, under the roles of config/agent, and waits until it reports ready.
func (c *Cluster) StartAgent(
	ctx context.Context, hubKubeconfig, clusterName string, options OperatorOptions,
) (*Operator, error) {
	objects, err := c.shipped("agent", "account.yaml", "role.yaml")
	if err != nil {
		return nil, err
	}
	if err := c.Grant(ctx, AgentUser, toList("", "rollouts"), objects...); err != nil {
		return nil, err
	}
	kubeconfig, err := c.KubeconfigFor(ctx, AgentNamespace, AgentAccount)
	if err != nil {
		return nil, err
	}
	options.Env = append([]string{"POD_NAMESPACE=" + AgentNamespace}, options.Env...)
	agent, err := c.launch(ctx, []string{"agent", "--hub-kubeconfig=" + hubKubeconfig, "--cluster-name=" + clusterName},
		kubeconfig, options)
	if err != nil {
		return nil, err
	}
	return agent.awaitReady(ctx)
}

// Grant creates the objects that are missing, and waits until they give the user a right.
func (c *Cluster) Grant(
	ctx context.Context, user string, right authorizationv1.ResourceAttributes, objects ...client.Object,
) error {
	for _, object := range objects {
		err := c.Client.Create(ctx, object)
		if client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("setting up %s: %w", user, err)
		}
	}
	// The API server decides from a cache of the roles.
	return Await(ctx, shortPoll, "the rights of "+user, func() error {
		review := &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &right},
		}
		err := c.Client.Create(ctx, review)
		if err != nil || review.Status.Allowed {
			return err
		}
		return fmt.Errorf("it may not %s %s", right.Verb, right.Resource)
	})
}

func toList(namespace, resource string) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Group: "argoproj.io", Resource: resource}
}
