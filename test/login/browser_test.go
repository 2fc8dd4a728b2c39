//go:build browser

package login_test

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A tab is a page of a headless Chromium that can reach only loopback.
type tab struct{ ctx context.Context }

func openBrowser() tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.IgnoreCertErrors, chromedp.WindowSize(900, 700),
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-component-update", true))
	limited, cancel := context.WithTimeout(ctx, 3*time.Minute)
	DeferCleanup(cancel)
	allocator, stop := chromedp.NewExecAllocator(limited, options...)
	DeferCleanup(stop)
	page, _ := chromedp.NewContext(allocator)
	return tab{page}
}

func (t tab) run(actions ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(chromedp.Do(t.ctx, actions...)).To(Succeed())
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

// evaluate fails while the page changes, so it is for Eventually.
func (t tab) evaluate(expression string) func() (string, error) {
	return func() (string, error) { return chromedp.Run(t.ctx, chromedp.Evaluate[string](expression)) }
}

func (t tab) awaitText(selector string, matcher OmegaMatcher) {
	GinkgoHelper()
	Eventually(t.evaluate(`document.querySelector("` + selector + `").textContent`)).Should(matcher)
}

func (t tab) submit(field, text, button string) {
	GinkgoHelper()
	t.run(chromedp.SetValue(chromedp.CSS(field), text), click(button))
}

func (t tab) screenshot(name string) {
	GinkgoHelper()
	image, err := chromedp.Run(t.ctx, chromedp.CaptureScreenshot())
	Expect(err).NotTo(HaveOccurred())
	dir := filepath.Join(cluster.Root, "bin", "screenshots")
	Expect(os.MkdirAll(dir, 0o755)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(dir, name+".png"), image, 0o644)).To(Succeed())
}

func proxyTo(address string) *httputil.ReverseProxy {
	GinkgoHelper()
	target, err := url.Parse(address)
	Expect(err).NotTo(HaveOccurred())
	return httputil.NewSingleHostReverseProxy(target)
}

var _ = Describe("In a browser", Ordered, Label("browser"), func() {
	var realAPI http.Handler
	// site ends TLS and takes turns between two replicas. Its name makes it another site than the issuer.
	var site string
	var browser tab

	BeforeAll(func() {
		addresses, err := testenv.FreeAddresses(ctx, 1)
		Expect(err).NotTo(HaveOccurred())
		_, port, _ := net.SplitHostPort(addresses[0])
		process, err := cluster.StartProcess(os.Getenv("ROLLOUTS_DASHBOARD"),
			[]string{"dashboard", "--kubeconfig=" + cluster.Kubeconfig, "--address=127.0.0.1", "--port=" + port}, nil)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(process.Kill)
		Eventually(testenv.Download).WithArguments(ctx, http.DefaultClient, "http://"+addresses[0]+api+"/version", "*/*").
			Should(ContainSubstring("rolloutsVersion"))
		realAPI = proxyTo("http://" + addresses[0])

		replicas := []http.Handler{proxyTo(login.URL), proxyTo(startLogin(withSingleSignOn()...).URL)}
		var turn atomic.Int32
		balancer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			replicas[turn.Add(1)%2].ServeHTTP(w, r)
		}))
		DeferCleanup(balancer.Close)
		site = strings.Replace(balancer.URL, "127.0.0.1", "localhost", 1)
	})

	BeforeEach(func() {
		dashboard.answerWith(realAPI)
		browser = openBrowser()
	})

	version := func() string {
		rollout, err := testenv.Fetch(ctx, cluster.Client, testenv.Rollout("shop", "web"))
		Expect(err).NotTo(HaveOccurred())
		return rollout.GetResourceVersion()
	}

	It("a pasted token shows what the viewer may see, and says what they may not do", func() {
		browser.run(chromedp.Navigate(site + "/rollouts/shop"))
		browser.awaitText("h1", Equal("Log in"))
		browser.screenshot("login")
		browser.submit("#token", "made.up.token", "#with-token")
		browser.awaitText(".problem", ContainSubstring("does not accept this token"))
		browser.screenshot("wrong-token")

		browser.submit("#token", viewer.token, "#with-token")
		before := version()
		browser.awaitText("#version", Equal(before))
		browser.awaitText("#namespaces", Equal("shop"))
		Expect(browser.evaluate("location.href + document.cookie")()).To(Equal(site + "/rollouts/shop"))
		browser.run(click("#abort"))
		browser.awaitText("#login-problem", Equal("You may not patch rollouts/status web in the namespace shop."))
		browser.screenshot("refused-change")
		Expect(version()).To(Equal(before))

		browser.run(chromedp.Navigate(site + "/rollouts/blog"))
		browser.awaitText("h1", Equal("A right is missing"))
		browser.screenshot("missing-right")
		browser.run(click("#log-out"))
		browser.awaitText(".notice", Equal("You are logged out."))
		browser.screenshot("logged-out")
		browser.run(chromedp.Navigate(site + "/rollouts/shop"))
		browser.awaitText("h1", Equal("Log in"))
	})

	It("single sign-on lets an editor abort, and a page of another origin cannot do it for them", func() {
		name := `<img src=x onerror="document.title='run'">`
		newPerson(name).may("shop", "get,list,watch,patch", "rollouts,rollouts/status")
		browser.run(chromedp.Navigate(site), click("#single-sign-on"))
		browser.submit("#name", name, "#agree")
		browser.awaitText("#user", Equal(name))
		Expect(browser.evaluate("document.title")()).To(Equal("Stand-in"))

		before := version()
		// Another port is the same site, so the browser sends the cookie along.
		sibling := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte(`<!DOCTYPE html><h1></h1><script>
				const options = {credentials: "include"};
				Promise.allSettled([
					fetch("` + site + web + `/abort", {...options, method: "PUT"}),
					fetch("` + site + web + `/info", options),
					fetch("` + site + `/logout", {...options, method: "POST"}),
				]).then((all) => { document.querySelector("h1").textContent = all.map((one) => one.status); });
			</script>`))
		}))
		DeferCleanup(sibling.Close)
		browser.run(chromedp.Navigate(strings.Replace(sibling.URL, "127.0.0.1", "localhost", 1)))
		browser.awaitText("h1", Equal("rejected,rejected,rejected"))
		Expect(version()).To(Equal(before))

		browser.run(chromedp.Navigate(site))
		browser.awaitText("#version", Equal(before))
		browser.run(click("#abort"))
		Eventually(version).ShouldNot(Equal(before))
		browser.awaitText("#version", Equal(version()))
		browser.screenshot("single-sign-on")

		By("logging everyone out while the page does nothing but watch")
		Expect(os.WriteFile(cluster.SessionKeyFile(), []byte("another key for the sessions"), 0o600)).To(Succeed())
		browser.awaitText("h1", Equal("Log in"))
	})

	It("a page whose watch is refused says why", func() {
		browser.run(chromedp.Navigate(site))
		browser.submit("#token", newPerson("reader").may("shop", "get,list", "rollouts").token, "#with-token")
		browser.awaitText("#login-problem", Equal("You may not watch rollouts web in the namespace shop."))
	})
})
