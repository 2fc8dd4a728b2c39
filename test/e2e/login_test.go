//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A visitor of the dashboard has a ServiceAccount with one of Kubernetes' own roles, or no token.
type visitor struct {
	token   string
	binding *rbacv1.RoleBinding
}

func newVisitor(ctx context.Context, namespace, name, role string) visitor {
	GinkgoHelper()
	meta := testenv.Named(namespace, name)
	binding := &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}},
	}
	Expect(cluster.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta})).To(Succeed())
	Expect(cluster.Create(ctx, binding)).To(Succeed())
	token, err := testenv.TokenFor(ctx, cluster, namespace, name)
	Expect(err).NotTo(HaveOccurred())
	return visitor{token, binding}
}

// call returns once the response has begun. Its body grows until the stream or ctx ends, and is closed then.
func (v visitor) call(ctx context.Context, method, url string) (int, *gbytes.Buffer, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "text/event-stream")
	if v.token != "" {
		request.Header.Set("Authorization", "Bearer "+v.token)
	}
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // The goroutine closes it.
	if err != nil {
		return 0, nil, err
	}
	body := gbytes.NewBuffer()
	go func() {
		_, _ = io.Copy(body, response.Body)
		_, _ = response.Body.Close(), body.Close()
	}()
	return response.StatusCode, body, nil
}

func (v visitor) expect(ctx context.Context, status int, method, url string) *gbytes.Buffer {
	GinkgoHelper()
	got, body, err := v.call(ctx, method, url)
	Expect(err).NotTo(HaveOccurred())
	Expect(got).To(Equal(status), "%s %s", method, url)
	return body
}

var _ = Describe("The dashboard's login", Ordered, framework.Local, func() {
	var (
		manager                          *framework.Manager
		rollout                          *framework.Rollout
		nobody, viewer, editor, stranger visitor
		leaver                           visitor
		pods                             corev1.PodList
		team, other, api, app            string
	)

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{
			Dashboard: &v1alpha1.DashboardSpec{
				Enabled: true, ReadOnly: new(false), Replicas: new(int32(2)),
				Service: &v1alpha1.DashboardService{Type: corev1.ServiceTypeNodePort, Port: new(int32(80))},
			},
		})
		Expect(cluster.List(ctx, &pods, client.InNamespace(manager.Namespace),
			client.MatchingLabels{"app.kubernetes.io/name": "argo-rollouts-dashboard"})).To(Succeed())
		Expect(pods.Items).To(HaveLen(2))
		team, other = cluster.NewNamespace(ctx), cluster.NewNamespace(ctx)
		viewer, editor = newVisitor(ctx, team, "viewer", "view"), newVisitor(ctx, team, "editor", "edit")
		stranger, leaver = newVisitor(ctx, other, "stranger", "edit"), newVisitor(ctx, team, "leaver", "view")
		cluster.CreateRollout(ctx, other, func(r *unstructured.Unstructured) { testenv.Merge(r, "spec: {replicas: 0}") })
		rollout = cluster.CreateRollout(ctx, team)
		rollout.AwaitHealthy(ctx)
		rollout.StartCanary(ctx)

		service := framework.Current(ctx, cluster,
			&corev1.Service{ObjectMeta: testenv.Named(manager.Namespace, "argo-rollouts-dashboard")})
		api = "http://" + service.Spec.ClusterIP + "/rollouts/api/v1"
		app = api + "/rollouts/" + team + "/app"
	})

	DescribeTable("answers nobody, a viewer, an editor and an editor of another namespace",
		func(ctx SpecContext, method, path, shows string, statuses ...int) {
			for i, status := range statuses {
				who := []visitor{nobody, viewer, stranger, editor}[i]
				body := who.expect(ctx, status, method, api+strings.Replace(path, "TEAM", team, 1))
				Eventually(body).Should(gbytes.Say(map[int]string{
					200: shows, 401: "Log in", 403: "You may not .* in the namespace " + team,
				}[status]))
			}
			Expect(rollout.Live(ctx).Object["status"]).To(HaveKeyWithValue("phase", "Paused"))
		},
		func(method, path, _ string, _ ...int) string { return method + " " + path },
		// The statuses are for nobody, the viewer, the stranger and the editor, whose changes the next spec makes.
		Entry(nil, "GET", "/version", "rolloutsVersion", 401, 200, 200, 200),
		Entry(nil, "GET", "/namespace", `"availableNamespaces":\["[^"]+"\]`, 401, 200, 200, 200),
		Entry(nil, "GET", "/rollouts/TEAM/info", `"status":"Paused"`, 401, 200, 403, 200),
		Entry(nil, "GET", "/rollouts/TEAM/info/watch", `data: .*"status":"Paused"`, 401, 200, 403, 200),
		Entry(nil, "GET", "/rollouts/TEAM/app/info", `"status":"Paused"`, 401, 200, 403, 200),
		Entry(nil, "GET", "/rollouts/TEAM/app/info/watch", `data: .*"status":"Paused"`, 401, 200, 403, 200),
		Entry(nil, "PUT", "/rollouts/TEAM/app/abort", "", 401, 403, 403),
		Entry(nil, "PUT", "/rollouts/TEAM/app/retry", "", 401, 403, 403),
		Entry(nil, "PUT", "/rollouts/TEAM/app/promote", "", 401, 403, 403),
		Entry(nil, "PUT", "/rollouts/TEAM/app/restart", "", 401, 403, 403),
		Entry(nil, "PUT", "/rollouts/TEAM/app/undo/1", "", 401, 403, 403),
		Entry(nil, "PUT", "/rollouts/TEAM/app/set/app/other/1", "", 401, 403, 403),
	)

	It("lets the editor make each change to a real canary, under their name, while the viewer watches",
		func(ctx SpecContext) {
			watch := viewer.expect(ctx, http.StatusOK, http.MethodGet, app+"/info/watch")
			leaversWatch := leaver.expect(ctx, http.StatusOK, http.MethodGet, app+"/info/watch")
			editor.expect(ctx, http.StatusOK, http.MethodPut, app+"/abort")
			rollout.AwaitAborted(ctx)
			Eventually(watch).Should(gbytes.Say(`"status":"Degraded"`))
			editor.expect(ctx, http.StatusOK, http.MethodPut, app+"/retry")
			rollout.AwaitPause(ctx)
			editor.expect(ctx, http.StatusOK, http.MethodPut, app+"/promote")
			rollout.AwaitPromoted(ctx)

			By("taking the viewer's right away, and the account behind another token")
			Expect([]bool{watch.Closed(), leaversWatch.Closed()}).To(HaveEach(BeFalse()))
			Expect(cluster.Delete(ctx, viewer.binding)).To(Succeed())
			Expect(cluster.Delete(ctx, &corev1.ServiceAccount{ObjectMeta: testenv.Named(team, "leaver")})).To(Succeed())

			// This release of the dashboard makes these two changes, and then never answers.
			spec := func() string { return fmt.Sprint(rollout.Live(ctx).Object["spec"]) }
			send := func(path string) { _, _, _ = editor.call(ctx, http.MethodPut, app+path) }
			go send("/set/app/cluster.test%2Fother/7")
			Eventually(spec).Should(ContainSubstring("image:cluster.test/other:7"))
			go send("/undo/2")
			Eventually(spec).ShouldNot(ContainSubstring("cluster.test/other"))
			// This comes last, since the dashboard gives up setting an image if the controller writes at the same time.
			editor.expect(ctx, http.StatusOK, http.MethodPut, app+"/restart")
			Expect(rollout.Live(ctx).Object["spec"]).To(HaveKey("restartAt"))
			Eventually(watch.Closed).Should(BeTrue())
			Eventually(leaversWatch.Closed).Should(BeTrue())

			logsOf := func(container string) string {
				return cluster.Kubectl(ctx, "--namespace", manager.Namespace, "logs", "--selector",
					"app.kubernetes.io/name=argo-rollouts-dashboard", "--container", container, "--tail", "-1")
			}
			logs := logsOf("login")
			for _, action := range []string{"abort", "retry", "promote", "restart", "set image", "undo"} {
				Expect(logs).To(ContainSubstring(`"user":"system:serviceaccount:%s:editor","action":%q`, team, action))
			}
			Expect(logs + logsOf("argo-rollouts-dashboard")).NotTo(ContainSubstring(editor.token[len(editor.token)-20:]))
		})

	It("is the only way to the pods, and shares its sessions between them", func(ctx SpecContext) {
		jar, err := cookiejar.New(nil)
		Expect(err).NotTo(HaveOccurred())
		browser := &http.Client{Jar: jar, Timeout: framework.Timeout}
		first := &url.URL{Scheme: "http", Host: pods.Items[0].Status.PodIP + ":3101"}
		Expect(browser.PostForm(first.String()+"/login", url.Values{"token": {stranger.token}})).
			To(HaveHTTPBody(ContainSubstring(other + ":stranger")))
		for _, pod := range pods.Items {
			expectClosed(ctx, &pod)
			replica := &url.URL{Scheme: "http", Host: pod.Status.PodIP + ":3101"}
			jar.SetCookies(replica, jar.Cookies(first))
			Expect(browser.Get(replica.String() + "/rollouts/api/v1/namespace")).
				To(HaveHTTPBody(MatchJSON(fmt.Sprintf(`{"namespace": %[1]q, "availableNamespaces": [%[1]q]}`, other))))
		}
	})

	It("lets everyone in with the mode None", func(ctx SpecContext) {
		manager.Edit(ctx, `{"spec": {"dashboard": {"replicas": 1, "login": {"mode": "None"}}}}`)
		manager.AwaitAvailable(ctx)
		Eventually(func() (int, error) {
			// The Service may still lead to a pod that is gone, whose address does not answer.
			attempt, cancel := context.WithTimeout(ctx, 3*time.Second)
			defer cancel()
			status, _, err := nobody.call(attempt, http.MethodGet, app+"/info")
			return status, err
		}).Should(Equal(http.StatusOK))
	})
})
