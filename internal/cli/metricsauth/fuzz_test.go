package metricsauth

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
)

type oneToken struct{}

func (oneToken) Create(
	_ context.Context, review *authenticationv1.TokenReview, _ metav1.CreateOptions,
) (*authenticationv1.TokenReview, error) {
	review.Status.Authenticated = review.Spec.Token == "123"
	return review, nil
}

type allAccess struct{}

func (allAccess) Create(
	_ context.Context, review *authorizationv1.SubjectAccessReview, _ metav1.CreateOptions,
) (*authorizationv1.SubjectAccessReview, error) {
	review.Status.Allowed = true
	return review, nil
}

func FuzzAuthorizationHeader(f *testing.F) {
	for _, header := range []string{"Bearer 123", "bEARER 123", "Bearer 123 4", "Basic 123", "Bearer ", "123", ""} {
		f.Add(header)
	}
	// All inputs share the cache, so a decision that is reused for another header fails the test.
	r := reviewer{oneToken{}, allAccess{}, cache.NewLRUExpireCache(maxDecisions)}
	f.Fuzz(func(t *testing.T, header string) {
		request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
		request.Header.Set("Authorization", header)
		want := http.StatusUnauthorized
		if strings.EqualFold(header, "Bearer 123") {
			want = http.StatusOK
		}
		NewWithT(t).Expect(r.authorize(request)).To(Equal(want))
	})
}
