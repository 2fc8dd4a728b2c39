package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

const (
	reviewTimeout = 10 * time.Second
	// Anyone can make the login ask about a token, so these bound what that does to the API server. The burst has room
	// for a question about each of 2,000 namespaces.
	reviewsPerSecond, reviewBurst = 500, 2000
)

// cluster asks the API server as the person whose token is in the context. It remembers no answer, so a right that is
// taken away is gone with the next request.
type cluster struct {
	identities authentication.SelfSubjectReviewInterface
	access     authorization.SelfSubjectAccessReviewInterface
	rollouts   dynamic.NamespaceableResourceInterface
}

func newCluster(own *rest.Config) (*cluster, error) {
	// With the pod's own credentials, every answer would be for the dashboard's account.
	config := rest.AnonymousClientConfig(own)
	config.Timeout, config.QPS, config.Burst = reviewTimeout, reviewsPerSecond, reviewBurst
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return asPerson{next} })
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("creating a client: %w", err)
	}
	identities, identitiesErr := authentication.NewForConfigAndClient(config, httpClient)
	access, accessErr := authorization.NewForConfigAndClient(config, httpClient)
	objects, objectsErr := dynamic.NewForConfigAndClient(config, httpClient)
	if err := errors.Join(identitiesErr, accessErr, objectsErr); err != nil {
		return nil, fmt.Errorf("creating a client: %w", err)
	}
	return &cluster{
		identities: identities.SelfSubjectReviews(), access: access.SelfSubjectAccessReviews(),
		rollouts: objects.Resource(rollout.Resource),
	}, nil
}

type asPerson struct{ next http.RoundTripper }

func (t asPerson) RoundTrip(request *http.Request) (*http.Response, error) {
	token, _ := request.Context().Value(tokenKey{}).(string)
	if token == "" {
		// The API server would answer for system:anonymous.
		return nil, errors.New("a request to the API server has no token")
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	return t.next.RoundTrip(request)
}

// whoAmI returns the person's name.
func (c *cluster) whoAmI(ctx context.Context) (string, error) {
	review, err := c.identities.Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "", clusterError(err)
	}
	return review.Status.UserInfo.Username, nil
}

// has reports whether the person has a right.
func (c *cluster) has(ctx context.Context, wanted right) (bool, error) {
	for _, verb := range wanted.verbs {
		review, err := c.access.Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: wanted.attributes(verb)},
		}, metav1.CreateOptions{})
		if err != nil || review.Status.Allowed {
			return err == nil, clusterError(err)
		}
	}
	return false, nil
}

// require returns a refusal that names the first of the rights which the person lacks.
func (c *cluster) require(ctx context.Context, rights ...right) error {
	for _, wanted := range rights {
		allowed, err := c.has(ctx, wanted)
		if err != nil {
			return err
		}
		if !allowed {
			return &refusal{status: http.StatusForbidden, message: "You may not " + wanted.String() + ".", missing: &wanted}
		}
	}
	return nil
}

// workloadOf returns what a Rollout's workloadRef names, or nil.
func (c *cluster) workloadOf(ctx context.Context, t target) (*rollout.Workload, error) {
	if err := c.require(ctx, t.toRollout("get")); err != nil {
		return nil, err
	}
	object, err := c.rollouts.Namespace(t.namespace).Get(ctx, t.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, refuse(http.StatusNotFound, "The namespace %s has no Rollout %s.", t.namespace, t.name)
	}
	if err != nil {
		return nil, clusterError(err)
	}
	return rollout.Read(object).Workload, nil
}

func clusterError(err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsUnauthorized(err):
		return errTokenRefused
	default:
		return &refusal{
			status: http.StatusServiceUnavailable, message: "Kubernetes cannot be asked about your rights now.", cause: err,
		}
	}
}
