// Package metricsauth lets Kubernetes decide who may read the metrics.
//
// controller-runtime has a filter for this, but it links in the API server's libraries, gRPC among
// them, which add 5.7 MiB to the binary and 5.4 MiB to its resident memory before any request.
package metricsauth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	// A decision is kept for a minute, so a token that is revoked works for that much longer.
	decisionTTL   = time.Minute
	maxDecisions  = 256
	reviewTimeout = 10 * time.Second
	// Anyone who reaches the port can ask for a review, so the API server is spared a flood of them.
	reviewsPerSecond = 20
)

type reviewer struct {
	tokens    authentication.TokenReviewInterface
	access    authorization.SubjectAccessReviewInterface
	decisions *cache.LRUExpireCache
}

// Filter passes on the requests whose bearer token may use their method on their path.
func Filter(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = reviewsPerSecond, reviewsPerSecond
	tokens, err := authentication.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	access, err := authorization.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	r := reviewer{tokens.TokenReviews(), access.SubjectAccessReviews(), cache.NewLRUExpireCache(maxDecisions)}

	return func(log logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			code, err := r.authorize(request)
			if err != nil {
				log.Error(err, "Cannot tell whether a request for the metrics is allowed")
				code = http.StatusInternalServerError
			}
			if code != http.StatusOK {
				http.Error(w, http.StatusText(code), code)
				return
			}
			next.ServeHTTP(w, request)
		}), nil
	}, nil
}

// authorize returns the HTTP status code for a request, which is 200 if it may pass.
func (r reviewer) authorize(request *http.Request) (int, error) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	wanted := authorizationv1.NonResourceAttributes{Verb: strings.ToLower(request.Method), Path: request.URL.Path}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", token, wanted.Verb, wanted.Path))
	cached, _ := r.decisions.Get(key)
	if code, known := cached.(int); known {
		return code, nil
	}

	ctx, cancel := context.WithTimeout(request.Context(), reviewTimeout)
	defer cancel()
	code, err := r.review(ctx, token, wanted)
	if err == nil {
		r.decisions.Add(key, code, decisionTTL)
	}
	return code, err
}

func (r reviewer) review(ctx context.Context, token string, wanted authorizationv1.NonResourceAttributes) (int, error) {
	identity, err := r.tokens.Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil || !identity.Status.Authenticated {
		return http.StatusUnauthorized, err
	}
	user, extra := identity.Status.User, map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	access, err := r.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		NonResourceAttributes: &wanted, User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
	}}, metav1.CreateOptions{})
	if err != nil || !access.Status.Allowed {
		return http.StatusForbidden, err
	}
	return http.StatusOK, nil
}
