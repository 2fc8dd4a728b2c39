package join

import (
	"context"
	"errors"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// An agentPlan is what the checks found for installing the agent.
type agentPlan struct {
	// secret is the agent's on the cluster, and namespace is the cluster's on the hub. Each may be missing.
	secret    *corev1.Secret
	namespace *corev1.Namespace
	endpoint  clientcmdapi.Cluster
	image     string
}

// planAgent refuses a name that another cluster has on the hub, and an agent that reports elsewhere.
func (r *run) planAgent(ctx context.Context, hadAgent bool) (*agentPlan, error) {
	name := r.secret.Name
	p := &agentPlan{
		secret:    &corev1.Secret{ObjectMeta: named(agentName, agentSecret)},
		namespace: &corev1.Namespace{ObjectMeta: named("", name)}, image: r.record.Image,
	}
	lease := &coordinationv1.Lease{ObjectMeta: named(name, v1alpha1.AgentLease)}
	hasRole, roleErr := r.hub.find(ctx, &rbacv1.ClusterRole{ObjectMeta: named("", agentHubRole)})
	_, namespaceErr := r.hub.find(ctx, p.namespace)
	_, leaseErr := r.hub.find(ctx, lease)
	hasAgent, secretErr := r.cluster.find(ctx, p.secret)
	err := errors.Join(roleErr, namespaceErr, leaseErr, secretErr)
	if err != nil {
		return nil, err
	}
	if p.endpoint, err = endpointFor(r.hub, r.record.HubServer, p.secret); err != nil {
		return nil, fmt.Errorf("the hub's context %w", err)
	}

	holders := sets.New(p.namespace.Annotations[v1alpha1.AnnotationClusterID],
		lease.Annotations[v1alpha1.AnnotationClusterID]).Delete("", r.record.ClusterID)
	server, as := endpointIn(p.secret).Server, string(p.secret.Data[agentNameKey])
	isOurs := hadAgent && p.secret.Annotations[annotationJoin] == r.record.Account
	switch {
	case !hasRole:
		return nil, fmt.Errorf("the hub has no ClusterRole %s; apply the operator's manifests there", agentHubRole)
	case holders.Len() > 0:
		return nil, fmt.Errorf("the hub's namespace %s is that of the cluster with ID %s; pass another --name",
			name, sets.List(holders)[0])
	case hasAgent && !isOurs && (as != name || server != p.endpoint.Server):
		return nil, fmt.Errorf("the cluster's agent already reports to %s as %q; pass those as --hub-server and --name, "+
			"or delete its Secret %s/%s", server, as, agentName, agentSecret)
	case p.image == "":
		p.image, err = r.operatorImage(ctx)
	}
	return p, err
}

// operatorImage returns the image that the hub runs, or "" if its operator is no pod there.
func (r *run) operatorImage(ctx context.Context) (string, error) {
	var deployments appsv1.DeploymentList
	if err := r.hub.List(ctx, &deployments, client.MatchingFields{metav1.ObjectNameField: operatorName}); err != nil {
		return "", fmt.Errorf("looking for the operator's image on the hub, which --image would spare: %w", err)
	}
	for _, deployment := range deployments.Items {
		// Anyone can give a Deployment this name, and must not so choose what runs on the cluster.
		pod := deployment.Spec.Template.Spec
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + deployment.Namespace + ":" + pod.ServiceAccountName,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: "patch", Group: v1alpha1.GroupVersion.Group, Resource: "rolloutmanagers", Subresource: "status",
			},
		}}
		if err := r.hub.Create(ctx, review); err != nil {
			return "", fmt.Errorf("checking the operator's Deployment on the hub, which --image would spare: %w", err)
		}
		for _, container := range pod.Containers {
			if review.Status.Allowed && container.Name == "manager" {
				return container.Image, nil
			}
		}
	}
	return "", nil
}

func (r *run) installAgent(ctx context.Context, p *agentPlan) error {
	name := r.secret.Name
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: maps.Clone(r.secret.Labels),
		Annotations: map[string]string{v1alpha1.AnnotationClusterID: r.record.ClusterID},
	}}
	delete(namespace.Labels, v1alpha1.LabelRenew)
	if (p.namespace.UID == "" && name != r.secret.Namespace) || p.namespace.Annotations[annotationJoin] != "" {
		namespace.Annotations[annotationJoin] = r.record.Account
	}
	// The namespace may be one that the hub has for other uses, so a label of someone else's is not replaced.
	err := r.hub.applyWith(ctx, namespace)
	if apierrors.IsConflict(err) {
		return fmt.Errorf("%w; give that label the same value on the namespace and in --label", err)
	}
	account := serviceAccount(name, agentName)
	if err == nil {
		err = r.hub.apply(ctx, agentHubObjects(account)...)
	}
	if err != nil {
		return err
	}

	kubeconfig, err := r.hub.issue(ctx, account, p.endpoint, r.tokenLifetime())
	if err != nil {
		return err
	}
	if err := r.cluster.apply(ctx, agentObjects()...); err != nil {
		return err
	}
	if err := r.cluster.storeKubeconfig(ctx, p.secret, kubeconfig, func() {
		p.secret.Data[agentNameKey] = []byte(name)
		metav1.SetMetaDataAnnotation(&p.secret.ObjectMeta, annotationJoin, r.record.Account)
	}); err != nil {
		return err
	}
	deployment := agentDeployment(p.image)
	if err := r.cluster.apply(ctx, deployment); err != nil {
		return err
	}
	r.say("The agent runs %s, and reports to the namespace %s at %s.",
		deployment.Spec.Template.Spec.Containers[0].Image, name, p.endpoint.Server)
	if p.image == "" {
		r.say("That is the image of a local build, since the hub runs no pod of the operator. For another, pass --image.")
	}
	r.renewals = append(r.renewals, renewal{
		cluster: r.cluster, secret: p.secret, who: "agent", whom: "the hub", flag: "--hub-server",
		otherwise: "look at its pod in the namespace " + agentName,
	})
	return nil
}
