package login_test

import (
	"math/rand/v2"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Nothing gets around the check", func() {
	const blog = api + "/rollouts/blog"

	// The stranger may do everything in blog, and nothing in shop.
	DescribeTable("by a request that never reaches the dashboard", func(status int, line, body string, headers ...string) {
		method, path, _ := strings.Cut(line, " ")
		Expect(stranger.do(method, path, body, headers...)).To(beAnswered(status))
		Expect(dashboard.received()).To(BeEmpty())
	},
		Entry("POST, which the dashboard takes for any method", 404, "POST "+blog+"/web/abort", "", asForm),
		Entry("a method override", 404, "POST "+blog+"/web/info", "", asForm, "X-HTTP-Method-Override: PUT"),
		Entry("GET for a change", 404, "GET "+blog+"/web/abort", ""),
		Entry("a method in lower case", 404, "put "+blog+"/web/abort", ""),
		Entry("HEAD", 404, "HEAD "+blog+"/web/info", ""),
		Entry("DELETE", 404, "DELETE "+blog+"/web/info", ""),
		Entry("a preflight", 404, "OPTIONS "+blog+"/web/abort", "", "Access-Control-Request-Method: PUT"),
		Entry("gRPC", 404, "POST /rollout.RolloutService/AbortRollout", "", "Content-Type: application/grpc"),
		Entry("an action that is not known", 404, "PUT "+blog+"/web/delete", ""),
		Entry("another version of the API", 404, "GET /rollouts/api/v2/rollouts/blog/info", ""),
		Entry("dots", 404, "PUT "+blog+"/../shop/web/abort", ""),
		Entry("encoded dots", 404, "PUT "+blog+"/web/set/app/%2e%2e/%2e%2e/%2e%2e/%2e%2e/shop/web/abort", ""),
		Entry("dots behind encoded slashes", 404, "PUT "+blog+"/web/set/app/..%2F..%2F..%2F..%2Fshop%2Fweb/abort", ""),
		Entry("dots that are encoded twice", 404, "PUT "+blog+"/web/set/app/%252e%252e/x", ""),
		Entry("dots in a file's path", 404, "GET /rollouts/assets/../api/v1/rollouts/shop/info", ""),
		Entry("the API as a file's name", 404, "GET /rollouts/api%2Fv1%2Frollouts%2Fshop%2Fweb.v2%2Finfo", ""),
		Entry("a slash in a namespace", 404, "GET "+blog+"%2Fweb/info", ""),
		Entry("a slash in a name", 404, "PUT "+blog+"/web%2Fset%2Fapp%2Fimage/abort", ""),
		Entry("a slash in a revision", 404, "PUT "+blog+"/web/undo/1%2F2", ""),
		Entry("an empty namespace, which means all", 404, "GET "+api+"/rollouts//info", ""),
		Entry("a namespace in capitals", 404, "GET "+api+"/rollouts/Blog/info", ""),
		Entry("a body with another namespace", 400, "PUT "+blog+"/web/abort", `{"namespace": "shop"}`),
		Entry("a body with another name", 400, "PUT "+blog+"/web/abort", `{"NAME": "other"}`),
		Entry("a body with another Rollout", 400, "PUT "+blog+"/web/undo/1", `{"rollout": "other"}`),
		Entry("a body that is no JSON", 400, "PUT "+blog+"/web/abort", "namespace=shop", asForm),
		Entry("a huge body", 400, "PUT "+blog+"/web/abort", strings.Repeat(" ", 9<<10)+"{}"),
		Entry("another site", 403, "PUT "+blog+"/web/abort", "", "Sec-Fetch-Site: cross-site"),
		Entry("a sibling site", 403, "PUT "+blog+"/web/abort", "", "Sec-Fetch-Site: same-site"),
		Entry("another origin, in an old browser", 403, "PUT "+blog+"/web/abort", "", "Origin: https://other.test"),
		Entry("a login that another site sends", 403, "POST /login", "token=x", asForm, "Origin: null"),
		Entry("a logout that another site sends", 403, "POST /logout", "", "Sec-Fetch-Site: cross-site"),
		Entry("impersonation", 403, "PUT "+web+"/abort", "", "Impersonate-User: editor"),
	)

	It("because the dashboard gets only the path, the switch for a full promotion and the Accept header", func() {
		Expect(nobody.do(http.MethodPut, blog+"/web/promote?namespace=shop",
			`{"name": "web", "full": true, "other": 1} {"namespace": "shop"}`, paste(stranger.token, "").session(),
			"Accept: */*", "X-HTTP-Method-Override: GET", "Connection: Upgrade", "Upgrade: h2c", "Grpc-Metadata-A: b", asForm,
		)).To(beAnswered(http.StatusOK))
		Expect(stranger.put(blog + "/web/set/*/registry.test%3A5000%2Fapp/v2")).To(beAnswered(http.StatusOK))
		Expect(dashboard.received()).To(Equal([]received{
			{"PUT " + blog + "/web/promote", http.Header{"Accept": {"*/*"}, "Content-Length": {"13"}}, `{"full":true}`},
			{"PUT " + blog + "/web/set/%2A/registry.test:5000/app/v2", http.Header{"Content-Length": {"2"}}, "{}"},
		}))
	})

	It("by HTTP/2, which gRPC needs", func() {
		transport := &http.Transport{Protocols: new(http.Protocols)}
		transport.Protocols.SetUnencryptedHTTP2(true)
		response, err := transport.RoundTrip(stranger.request(http.MethodPost, "/rollout.RolloutService/AbortRollout", ""))
		if err == nil {
			response.Body.Close()
		}
		Expect(err).To(HaveOccurred())
		Expect(dashboard.received()).To(BeEmpty())
	})

	It("by any mix of awkward path segments", func() {
		starts := []string{"", "/rollouts", "/rollouts/assets", "/api/v1/rollouts", api + "/rollouts", blog, blog + "/web"}
		segments := strings.Fields(`shop blog web web info info watch abort promote set undo 1 . .. %2e%2E ..%2Fshop %2F
			blog%2F..%2Fshop shop%2Fweb %5C.. ..; %00 info:x a.js api%2Fv1%2Frollouts%2Fshop%2Fa.b%2Finfo`)
		random := rand.New(rand.NewPCG(1, 2))
		for range 2000 {
			path := starts[random.IntN(len(starts))]
			for range 1 + random.IntN(4) {
				path += "/" + segments[random.IntN(len(segments))]
			}
			stranger.do([]string{http.MethodGet, http.MethodPut}[random.IntN(2)], path, "")
		}
		Expect(dashboard.received()).To(ContainElement(HaveField("Line", HavePrefix("PUT"))))
		Expect(dashboard.received()).To(HaveEach(HaveField("Line", MatchRegexp(
			`^(GET /rollouts/(assets/[\w./]+|\w+\.js)?|(GET|PUT) (/rollouts)?/api/v1/rollouts/blog(/\w[\w.:]*)+)$`))))
	})

	DescribeTable("by a redirect after the login", func(next, want string) {
		Expect(paste(viewer.token, next)).To(leadTo(want))
	},
		Entry(nil, "/rollouts/rollout/shop/web.v2?name=a b", "/rollouts/rollout/shop/web.v2?name=a+b"),
		Entry(nil, "", "/rollouts/"),
		Entry(nil, "https://other.test/rollouts/", "/rollouts/"),
		Entry(nil, "//other.test/rollouts/", "/rollouts/"),
		Entry(nil, `/\other.test`, "/rollouts/"),
		Entry(nil, "/rollouts/..//other.test", "/rollouts/"),
		Entry(nil, `/rollouts/../\other.test`, "/rollouts/"),
		Entry(nil, "/rollouts/\r\nSet-Cookie: a=b", "/rollouts/"),
		Entry(nil, "javascript:alert(1)", "/rollouts/"),
	)
})
