package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// An agentPlan is what the checks found for installing the agent. Each of its objects may be missing.
type agentPlan struct {
	// secret, deployment and home are the agent's on the cluster, and namespace is the cluster's on the hub.
	secret          *corev1.Secret
	deployment      *appsv1.Deployment
	home, namespace *corev1.Namespace
	endpoint        clientcmdapi.Cluster
	// chosenImage is from this or an earlier --image. hubImage is empty unless the hub's operator is a pod there.
	chosenImage, hubImage string
}

// planAgent returns nil unless an agent is asked for, or both clusters say that this join has one. It refuses a name
// that another cluster has on the hub, and an agent that reports elsewhere.
func (r *run) planAgent(ctx context.Context, options Options) (*agentPlan, error) {
	name := r.secret.Name
	namespace, ownsName, hubErr := r.owns(ctx, r.hub, name)
	home, ownsAgent, clusterErr := r.owns(ctx, r.cluster, agentName)
	if err := errors.Join(hubErr, clusterErr); err != nil || !ptr.Deref(options.Agent, ownsName && ownsAgent) {
		return nil, err
	}

	p := &agentPlan{
		home: home, namespace: namespace, secret: &corev1.Secret{ObjectMeta: named(agentName, agentSecret)},
		deployment: &appsv1.Deployment{ObjectMeta: named(agentName, agentName)},
	}
	lease := &coordinationv1.Lease{ObjectMeta: named(name, v1alpha1.AgentLease)}
	hasRole, roleErr := r.hub.find(ctx, &rbacv1.ClusterRole{ObjectMeta: named("", agentHubRole)})
	_, leaseErr := r.hub.find(ctx, lease)
	hasSecret, secretErr := r.cluster.find(ctx, p.secret)
	hasAgent, agentErr := r.cluster.find(ctx, p.deployment)
	err := errors.Join(roleErr, leaseErr, secretErr, agentErr)
	if err != nil {
		return nil, err
	}

	holders := sets.New(namespace.Annotations[v1alpha1.AnnotationClusterID],
		lease.Annotations[v1alpha1.AnnotationClusterID]).Delete("", r.clusterID)
	server, as := serverIn(p.secret), string(p.secret.Data[agentNameKey])
	reportsHere := as == name && server == cmp.Or(options.HubServer, r.hub.endpoint.Server)
	switch {
	case !hasRole:
		return nil, fmt.Errorf("the hub has no ClusterRole %s; apply the operator's manifests there", agentHubRole)
	case holders.Len() > 0:
		return nil, fmt.Errorf("the hub's namespace %s is that of the cluster with ID %s; pass another --name",
			name, sets.List(holders)[0])
	case hasAgent && !hasSecret && !ownsAgent:
		return nil, errors.New("the cluster has an agent that another tool has set up; remove that, or leave out --agent")
	case hasSecret && !ownsAgent && !reportsHere:
		return nil, fmt.Errorf("the cluster's agent already reports to %s as %q; if that is this hub and it still "+
			"answers there, pass those as --hub-server and --name, and otherwise delete its namespace %s", server, as, agentName)
	}
	if p.endpoint, err = endpointFor(r.hub, options.HubServer, p.secret); err != nil {
		return nil, fmt.Errorf("the hub's context %w", err)
	}
	if p.chosenImage = cmp.Or(options.Image, p.deployment.Annotations[annotationChosenImage]); p.chosenImage == "" {
		p.hubImage, err = r.operatorImage(ctx)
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
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + deployment.Namespace + ":" + deployment.Spec.Template.Spec.ServiceAccountName,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: "patch", Group: v1alpha1.GroupVersion.Group, Resource: "rolloutmanagers", Subresource: "status",
			},
		}}
		if err := r.hub.Create(ctx, review); err != nil {
			return "", fmt.Errorf("checking the operator's Deployment on the hub, which --image would spare: %w", err)
		}
		if container := managerIn(&deployment); container != nil && review.Status.Allowed {
			return container.Image, nil
		}
	}
	return "", nil
}

// admitAgent makes the cluster's namespace on the hub, and the agent's account there.
func (r *run) admitAgent(ctx context.Context, p *agentPlan, account *corev1.ServiceAccount, added labels.Set) error {
	namespace, err := corev1ac.ExtractNamespace(p.namespace, fieldManager)
	if err != nil {
		return err
	}
	namespace.WithLabels(added).
		WithAnnotations(map[string]string{v1alpha1.AnnotationClusterID: r.clusterID, annotationJoin: r.id})
	if p.namespace.UID == "" && p.namespace.Name != r.secret.Namespace {
		namespace.WithAnnotations(map[string]string{annotationMade: "true"})
	}
	// The hub may have this namespace for other uses, so a label of someone else's is not replaced.
	err = r.hub.describe("writing", p.namespace, r.hub.Apply(ctx, namespace))
	if apierrors.IsConflict(err) {
		return fmt.Errorf("%w; give that label the same value on the namespace and in --label", err)
	}
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(r.secret.Labels)) {
		if _, has := namespace.Labels[key]; !has && p.namespace.UID == "" && !strings.HasPrefix(key, plan.MarkPrefix) {
			r.say("The Secret's label %s is not on the namespace that fleets select. Pass it as --label if they should.", key)
		}
	}
	return r.hub.apply(ctx, agentHubObjects(account)...)
}

func (r *run) installAgent(ctx context.Context, p *agentPlan, options Options) error {
	name := r.secret.Name
	account := serviceAccount(name, agentName)
	if err := r.admitAgent(ctx, p, account, options.Labels); err != nil {
		return err
	}
	kubeconfig, err := r.issue(ctx, r.hub, account, p.endpoint, options.TokenLifetime, p.secret)
	if err != nil {
		return err
	}
	objects := agentObjects()
	marks := map[string]string{annotationJoin: r.id}
	if p.home.UID == "" || p.home.Annotations[annotationMade] != "" {
		marks[annotationMade] = "true"
	}
	objects[0].SetAnnotations(marks)
	if err := r.cluster.apply(ctx, objects...); err != nil {
		return err
	}
	err = r.cluster.storeKubeconfig(ctx, p.secret, kubeconfig, func() { p.secret.Data[agentNameKey] = []byte(name) })
	if err != nil {
		return err
	}

	deployment := agentDeployment(p.deployment)
	container := managerIn(deployment)
	container.Image = cmp.Or(p.chosenImage, p.hubImage, container.Image)
	if p.chosenImage != "" {
		deployment.Annotations = map[string]string{annotationChosenImage: p.chosenImage}
	}
	if err := r.cluster.apply(ctx, deployment); err != nil {
		return err
	}
	r.say("The agent runs %s, and reports to the namespace %s at %s.", container.Image, name, p.endpoint.Server)
	if p.chosenImage+p.hubImage == "" {
		r.say("The hub has no pod of the operator to take an image from. For another, pass --image.")
	}
	r.renewals = append(r.renewals, renewal{
		cluster: r.cluster, secret: p.secret, who: "agent", whom: "the hub", flag: "--hub-server",
		otherwise: "look at its pod in the namespace " + agentName,
	})
	return nil
}
