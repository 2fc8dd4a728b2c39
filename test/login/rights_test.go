package login_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	shop = api + "/rollouts/shop"
	web  = shop + "/web"
)

var _ = DescribeTable("A request needs the rights that kubectl needs", func(line string, rights ...string) {
	method, path, _ := strings.Cut(line, " ")
	someone := newPerson(CurrentSpecReport().LeafNodeText)
	Expect(nobody.do(method, path, "")).To(beAnswered(http.StatusUnauthorized, "Log in at /login"))
	Expect(person{token: "made.up.token"}.do(method, path, "")).To(beAnswered(http.StatusUnauthorized, "does not accept"))
	for _, right := range rights {
		verb, resource, _ := strings.Cut(right, " ")
		Expect(someone.do(method, path, "")).To(beAnswered(http.StatusForbidden, verb, resource, "in the namespace shop"))
		Expect(stranger.do(method, path, "")).To(beAnswered(http.StatusForbidden))
		someone.may("shop", verb, resource)
	}
	Expect(dashboard.received()).To(BeEmpty())
	Expect(someone.do(method, path, "")).To(beAnswered(http.StatusOK))
	Expect(dashboard.received()).To(HaveExactElements(HaveField("Line", line)))
},
	func(line string, _ ...string) string { return line },
	Entry(nil, "GET "+api+"/version"),
	Entry(nil, "GET "+api+"/namespace"),
	Entry(nil, "GET "+shop+"/info", "list rollouts"),
	Entry(nil, "GET "+shop+"/info/watch", "list rollouts", "watch rollouts"),
	Entry(nil, "GET "+web+"/info", "get rollouts"),
	Entry(nil, "GET "+shop+"/info/info", "get rollouts"),
	Entry(nil, "GET "+web+"/info/watch", "get rollouts", "watch rollouts"),
	Entry(nil, "PUT "+web+"/abort", "patch rollouts/status"),
	Entry(nil, "PUT "+web+"/retry", "patch rollouts/status"),
	Entry(nil, "PUT "+web+"/promote", "patch rollouts/status", "patch rollouts"),
	Entry(nil, "PUT "+web+"/restart", "patch rollouts"),
	Entry(nil, "PUT "+web+"/undo/2", "get rollouts", "patch rollouts"),
	Entry(nil, "PUT "+web+"/set/app/registry.test:5000/team/app/v2", "get rollouts", "update rollouts"),
	Entry(nil, "PUT /api/v1/rollouts/shop/web/abort", "patch rollouts/status"),
)

var _ = Describe("The check", func() {
	It("follows a role that names one Rollout", func() {
		someone := newPerson("owner of web").may("shop", "get,patch", "rollouts", "web")
		Expect(someone.put(web + "/restart")).To(beAnswered(http.StatusOK))
		Expect(someone.put(shop + "/till/restart")).To(beAnswered(http.StatusForbidden, "rollouts till"))
		Expect(someone.get(shop + "/info")).To(beAnswered(http.StatusForbidden))
	})

	DescribeTable("asks for the right to the workload of a workloadRef", func(kind, action, resource string) {
		name := strings.ToLower(kind) + "-" + action[:3]
		rollout := testenv.Rollout("shop", name)
		testenv.Merge(rollout, "spec: {workloadRef: {apiVersion: apps/v1, kind: %s, name: behind}}", kind)
		create(rollout)
		someone := newPerson(name).may("shop", "get,patch,update", "rollouts").may("shop", "patch", resource, "another")
		path := shop + "/" + name + "/" + action
		Expect(someone.put(path)).To(beAnswered(http.StatusForbidden, "patch or update "+resource+" behind in the namespace"))
		Expect(dashboard.received()).To(BeEmpty())
		Expect(someone.may("shop", "patch", resource, "behind").put(path)).To(beAnswered(http.StatusOK))
	},
		Entry(nil, "Deployment", "undo/1", "deployments"),
		Entry(nil, "ReplicaSet", "undo/1", "replicasets"),
		Entry(nil, "PodTemplate", "undo/1", "podtemplates"),
		Entry(nil, "Deployment", "set/app/app/2", "deployments"),
		Entry(nil, "PodTemplate", "set/app/app/2", "deployments"),
	)

	It("does not pass on an undo of a Rollout that could yet be created with a workloadRef", func() {
		Expect(editor.put(shop + "/missing/undo/1")).To(beAnswered(http.StatusNotFound, "no Rollout missing"))
		Expect(dashboard.received()).To(BeEmpty())
	})

	It("caps everyone when the dashboard is read-only, and keeps to its namespace", func() {
		capped := startLogin("--read-only=true", "--namespace=shop")
		Expect(editor.put(capped.URL + web + "/abort")).To(beAnswered(http.StatusForbidden, "read-only"))
		Expect(stranger.get(capped.URL + api + "/rollouts/blog/info")).
			To(beAnswered(http.StatusForbidden, "only the namespace shop"))
		Expect(dashboard.received()).To(BeEmpty())
		Expect(editor.get(capped.URL + web + "/info")).To(beAnswered(http.StatusOK))
	})

	It("lists only the namespaces that a person may see, and opens one of those", func() {
		list := func(p person) string { return p.get(api + "/namespace").Body }
		Expect(list(viewer)).To(MatchJSON(`{"namespace": "shop", "availableNamespaces": ["shop"]}`))
		Expect(list(newPerson("newcomer"))).To(MatchJSON(`{"namespace": "argo-rollouts"}`))

		admin := newPerson("admin")
		Expect(cluster.Grant(ctx, admin.name, authorizationv1.ResourceAttributes{Verb: "list", Resource: "pods"},
			&rbacv1.ClusterRoleBinding{
				ObjectMeta: testenv.Named("", "login-admin"), Subjects: []rbacv1.Subject{{Kind: "User", Name: admin.name}},
				RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			})).To(Succeed())
		Expect(list(admin)).To(MatchJSON(`{"namespace": "argo-rollouts", "availableNamespaces": ["blog", "shop", "vault"]}`))
	})

	It("logs each change with the person's name", func() {
		logging := startLogin()
		for path, action := range map[string]string{
			"promote": "promote", "abort": "abort", "retry": "retry", "restart": "restart", "undo/3": "undo",
			"set/app/app/2": "set image",
		} {
			Expect(editor.put(logging.URL + web + "/" + path)).To(beAnswered(http.StatusOK))
			_, arguments, _ := strings.Cut(path, "/")
			Expect(logging.Log()).To(ContainSubstring(fmt.Sprintf(`"msg":"Allowed a change","user":"editor","action":%q,`+
				`"namespace":"shop","rollout":"web","arguments":%q`, action, arguments)))
		}
		Expect(viewer.put(logging.URL + web + "/abort")).To(beAnswered(http.StatusForbidden))
		Expect(logging.Log()).To(ContainSubstring(`"msg":"Refused a change","user":"viewer"`))
	})

	It("lets nothing through while the API server cannot be asked", func() {
		proxy, err := cluster.StartProxy()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(proxy.Close)
		proxy.SetHook(func(call *testenv.Call) { call.Refuse(http.StatusInternalServerError) })
		kubeconfig, err := proxy.Reroute(cluster.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		cut := startLogin("--kubeconfig=" + kubeconfig)
		Expect(editor.get(cut.URL + web + "/info")).To(beAnswered(http.StatusServiceUnavailable, "cannot be asked"))
		Expect(editor.put(cut.URL + web + "/abort")).To(beAnswered(http.StatusServiceUnavailable))
		Expect(dashboard.received()).To(BeEmpty())
	})

	It("serves another root path, and is not ready without its dashboard", func() {
		moved := startLogin("--root-path=/team/ui/")
		Expect(viewer.get(moved.URL + "/team/ui/api/v1/rollouts/shop/info")).To(beAnswered(http.StatusOK))
		Expect(viewer.get(moved.URL + "/")).To(leadTo("/team/ui/"))
		Expect(viewer.get(moved.URL + shop + "/info")).To(beAnswered(http.StatusNotFound))
		Expect(nobody.get(moved.URL + "/login/healthz")).To(beAnswered(http.StatusOK))

		free, err := testenv.FreeAddresses(ctx, 1)
		Expect(err).NotTo(HaveOccurred())
		alone := startLogin("--root-path=", "--dashboard="+free[0])
		Expect(nobody.get(alone.URL + "/login/healthz")).To(beAnswered(http.StatusBadGateway))
		Expect(viewer.get(alone.URL + "/shop")).To(beAnswered(http.StatusBadGateway, "does not answer"))
	})
})
