package login_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const asBrowser = "Accept: text/html"

var _ = Describe("A session", func() {
	It("begins at the page that was asked for, and works with another replica", func() {
		Expect(nobody.get("/")).To(leadTo("/rollouts/"))
		Expect(nobody.get("/rollouts/shop?a=b")).To(leadTo("/login?next=%2Frollouts%2Fshop%3Fa%3Db"))
		Expect(nobody.get("/rollouts/rollout/shop/web/")).To(leadTo("/rollouts/rollout/shop/web"))
		Expect(nobody.get("/rollouts/main.js")).To(beAnswered(http.StatusSeeOther))
		Expect(dashboard.received()).To(BeEmpty())

		session := paste(viewer.token, "/rollouts/shop").session()
		Expect(nobody.get(startLogin().URL+"/rollouts/shop", session)).
			To(beAnswered(http.StatusOK, "stand-in", `<span id="user">viewer</span>`))
		Expect(nobody.put(web+"/abort", session)).To(beAnswered(http.StatusForbidden))
	})

	DescribeTable("has cookies that scripts and other sites do not get", func(isSecure bool, headers ...string) {
		Expect(paste(viewer.token, "", headers...).cookies()).To(HaveExactElements(And(
			HaveField("HttpOnly", true), HaveField("SameSite", http.SameSiteLaxMode), HaveField("Secure", isSecure),
			HaveField("Value", WithTransform(base64.RawURLEncoding.DecodeString, Not(ContainSubstring(viewer.token[:20])))))))
	},
		Entry("without TLS", false),
		Entry("behind a proxy that ends TLS", true, "X-Forwarded-Proto: https, http"),
		Entry("behind one that does not say so", true, "Origin: https://rollouts.test", "Sec-Fetch-Site: same-origin"),
	)

	It("ends when its cookie or the key is changed", func() {
		key := writeFile([]byte("the first of two session keys"))
		rotating := startLogin("--session-key-file=" + key)
		form := url.Values{"token": {viewer.token}}.Encode()
		session := nobody.do(http.MethodPost, rotating.URL+"/login", form, asForm).session()
		version := rotating.URL + api + "/version"
		Expect(nobody.get(version, session)).To(beAnswered(http.StatusOK))
		Expect(nobody.get(version, strings.Replace(session, "=", "=AAAA", 1))).To(beAnswered(http.StatusUnauthorized))
		Expect(os.WriteFile(key, []byte("the second of two session keys"), 0o600)).To(Succeed())
		Expect(nobody.get(version, session)).To(beAnswered(http.StatusUnauthorized))
	})

	It("holds a token with 200 groups, gives way to a short one, and leaves nothing after a logout", func() {
		groups := strings.Fields(strings.Repeat("0f8fad5b-d9cb-469f-a165-70867728950e ", 200))
		browser := withCookies()
		logIn := func(token string) answer {
			return send(browser, nobody.request(http.MethodPost, "/login", url.Values{"token": {token}}.Encode(), asForm))
		}
		long := idp.sign(claims{"sub": "member", "groups": groups})
		Expect(paste(long, "").Header["Set-Cookie"]).To(And(HaveLen(4), HaveEach(WithTransform(
			func(line string) int { return len(line) }, BeNumerically("<", 4096)))))
		Expect(logIn(long)).To(beAnswered(http.StatusOK, ">member<"))
		Expect(logIn(viewer.token)).To(beAnswered(http.StatusOK, ">viewer<"))
		Expect(logIn(long)).To(beAnswered(http.StatusOK, ">member<"))

		Expect(send(browser, nobody.request(http.MethodPost, "/logout", ""))).To(beAnswered(http.StatusOK, "logged out"))
		Expect(browser.Jar.Cookies(nobody.request(http.MethodGet, "/", "").URL)).To(BeEmpty())
	})

	It("takes a token however it was copied", func() {
		token := viewer.token
		for _, text := range []string{
			" " + token + "\r\n", "Bearer " + token, "\ufeff" + token, `"` + token + `"`, "    token: " + token,
			token[:80] + "\n" + token[80:160] + " " + token[160:], token + "\u00a0",
		} {
			Expect(paste(text, "")).To(leadTo("/rollouts/"), "%q", text)
		}
	})

	It("says what is wrong with a token, and does not repeat it", func() {
		for text, want := range map[string]string{
			"":                           "not a token",
			"jeton-à-moi":                "not a token",
			"made.up.token":              "does not accept this token",
			testenv.Kibibytes(17):        "at most 16 KiB",
			testenv.Kibibytes(100):       "at most 16 KiB",
			idp.sign(claims{"exp": 100}): "may have expired",
		} {
			refused := paste(text, "/rollouts/shop")
			Expect(refused.Status).To(BeNumerically(">=", http.StatusBadRequest))
			Expect(refused.Body).To(ContainSubstring(want))
			Expect(text != "" && strings.Contains(refused.Body, text)).To(BeFalse())
			Expect(refused.cookies()).To(BeEmpty())
		}
	})

	It("takes no token from a URL", func() {
		Expect(nobody.do(http.MethodPost, "/login?token="+viewer.token, "", asForm)).To(beAnswered(http.StatusBadRequest))
		Expect(nobody.get(shop + "/info?access_token=" + viewer.token)).To(beAnswered(http.StatusUnauthorized))
	})

	It("leads to a page that names the missing right, in which a name stays text", func() {
		someone := newPerson(`<img src=x onerror="alert(1)">`)
		const asText = "&lt;img src=x onerror=&#34;alert(1)&#34;&gt;"
		Expect(someone.get("/rollouts/rollout/shop/web", asBrowser)).
			To(beAnswered(http.StatusForbidden, "You may not get rollouts web in the namespace shop.", asText))
		Expect(someone.get("/rollouts/", asBrowser)).To(beAnswered(http.StatusOK, asText))
	})
})

var _ = Describe("Single sign-on", func() {
	// signOn fills in the issuer's form, and returns where the browser ends up.
	signOn := func(at *testenv.Login, form string) answer {
		GinkgoHelper()
		browser := withCookies()
		asked := send(browser, nobody.request(http.MethodPost, at.URL+"/login/oidc", "next=/rollouts/shop", asForm))
		if !strings.HasPrefix(asked.URL, idp.URL) {
			return asked
		}
		return send(browser, nobody.request(http.MethodPost, asked.URL, form, asForm))
	}

	It("ends at the page that was asked for, for a public client too", func() {
		for _, at := range []*testenv.Login{login, startLogin(withSingleSignOn("--oidc-client-secret-file=")...)} {
			Expect(signOn(at, "sub=viewer")).
				To(And(beAnswered(http.StatusOK, ">viewer<"), HaveField("URL", at.URL+"/rollouts/shop")))
		}
	})

	It("is not offered without an issuer", func() {
		plain := startLogin()
		Expect(nobody.get(plain.URL + "/login").Body).NotTo(ContainSubstring("single sign-on"))
		Expect(nobody.do(http.MethodPost, plain.URL+"/login/oidc", "")).To(beAnswered(http.StatusNotFound))
	})

	DescribeTable("refuses an answer that is not for this login", func(form, want string) {
		Expect(signOn(login, "sub=viewer&"+form).Body).To(ContainSubstring(want))
		Expect(dashboard.received()).To(BeEmpty())
	},
		Entry(nil, "state=other", "was not started in this browser"),
		Entry(nil, "state=", "was not started in this browser"),
		Entry(nil, "nonce=other", "no valid ID token"),
		Entry(nil, "client_id=other", "no valid ID token"),
		Entry(nil, "code_challenge=other", "gave no token"),
		Entry(nil, "deny=<b>No</b>", "access_denied. &lt;b&gt;No&lt;/b&gt;"),
	)

	It("refuses an answer in a browser that has asked for none", func() {
		Expect(nobody.get("/login/callback?code=x&state=")).To(beAnswered(http.StatusBadRequest, "not started"))
	})

	It("names what is wrong with its settings, while tokens go on working", func() {
		wrongSecret := writeFile([]byte("wrong-" + clientSecret))
		for flag, want := range map[string]string{
			"--oidc-client-secret-file=" + wrongSecret: "Check the client&#39;s secret",
			"--oidc-client-id=other":                   "must trust the issuer " + idp.URL + " with the audience other",
			"--oidc-ca-file=":                          "cannot be reached",
			"--oidc-issuer=" + idp.URL + "/":           "is not at " + idp.URL + "/",
		} {
			wrong := startLogin(withSingleSignOn(flag)...)
			Expect(signOn(wrong, "sub=viewer").Body).To(ContainSubstring(want))
			Expect(viewer.get(wrong.URL + shop + "/info")).To(beAnswered(http.StatusOK))
		}
	})
})
