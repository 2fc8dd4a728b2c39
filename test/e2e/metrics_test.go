//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The operator's metrics", Ordered, ContinueOnFailure, func() {
	var address, namespace string

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		namespace = cluster.NewNamespace(ctx)
	})

	// A forward ends with the first connection that is reset, so each spec has its own.
	BeforeEach(func() {
		address = cluster.Forward(cluster.Operator.Deployment().Namespace,
			"argo-rollouts-manager-controller-manager-metrics-service", 8443)
	})

	// The certificate is self-signed, and made anew at each start.
	scraper := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

	scrape := func(ctx context.Context, scheme, token string) (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+address+"/metrics", nil)
		if err != nil {
			return nil, err
		}
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		return scraper.Do(request)
	}

	newToken := func(ctx context.Context, account string) string {
		GinkgoHelper()
		cluster.Kubectl(ctx, "create", "serviceaccount", account, "--namespace", namespace)
		return strings.TrimSpace(cluster.Kubectl(ctx, "create", "token", account, "--namespace", namespace))
	}

	It("are not served without TLS", func(ctx SpecContext) {
		Eventually(ctx, scrape).WithArguments("http", "").Should(HaveHTTPStatus(http.StatusBadRequest))
	})

	It("are refused without a token", func(ctx SpecContext) {
		Eventually(ctx, scrape).WithArguments("https", "").Should(HaveHTTPStatus(http.StatusUnauthorized))
	})

	It("are refused to an account that has no role", func(ctx SpecContext) {
		Eventually(ctx, scrape).WithArguments("https", newToken(ctx, "stranger")).Should(HaveHTTPStatus(http.StatusForbidden))
	})

	It("are served to an account that has the shipped reader role", func(ctx SpecContext) {
		cluster.Kubectl(ctx, "create", "clusterrolebinding", namespace,
			"--clusterrole", "argo-rollouts-manager-metrics-reader", "--serviceaccount", namespace+":reader")
		DeferCleanup(func(ctx SpecContext) { cluster.Kubectl(ctx, "delete", "clusterrolebinding", namespace) })

		Eventually(ctx, scrape).WithArguments("https", newToken(ctx, "reader")).Should(And(
			HaveHTTPStatus(http.StatusOK),
			HaveHTTPBody(And(
				ContainSubstring("controller_runtime_reconcile_total"),
				// 100MiB: the runtime has taken GOMEMLIMIT.
				ContainSubstring("go_gc_gomemlimit_bytes 1.048576e+08"),
			)),
		))
	})
})
