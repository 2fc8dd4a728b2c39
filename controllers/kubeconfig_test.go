package controllers_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("A kubeconfig", func() {
	const credential = "very-secret-credential"
	var (
		ns, pipe, program, evidence string
		server                      *httptest.Server
		respond                     atomic.Pointer[http.HandlerFunc]
		connections                 atomic.Int32
	)

	// submitWith stores a kubeconfig for the server, with the given YAML added to its cluster and as its user.
	submitWith := func(cluster, user string) *v1alpha1.RolloutManager {
		GinkgoHelper()
		authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		content := strings.NewReplacer(
			"$SERVER", server.URL, "$ADDRESS", server.Listener.Addr().String(), "$PIPE", pipe, "$PROGRAM", program,
			"$CA", "certificate-authority-data: "+base64.StdEncoding.EncodeToString(authority),
		).Replace(`{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
			clusters: [{name: a, cluster: {` + cluster + `}}], users: [{name: a, user: {` + user + `}}]}`)
		create(&corev1.Secret{ObjectMeta: named(ns, "target"), StringData: map[string]string{"kubeconfig": content}})
		return submit(ns, "main", "{hostCluster: {secretRef: {name: target}}}")
	}

	expectNoLeak := func() {
		GinkgoHelper()
		Eventually(func() []string { return events(ns) }).Should(ContainElement(HavePrefix("Warning")))
		status, err := json.Marshal(get(rolloutManager(ns, "main")).Object["status"])
		Expect(err).NotTo(HaveOccurred())
		Expect([]string{string(status), fmt.Sprint(events(ns)), operator.Log()}).
			To(HaveEach(Not(ContainSubstring(credential))))
	}

	BeforeEach(func() {
		useOperator(strings.Replace(clusterScoped, "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES", "REMOTE_CLUSTER_NAMESPACES", 1))
		ns = newNamespace()

		// Whoever reads a pipe that has no writer blocks. So a reconcile that reports anything has not read this one.
		dir := GinkgoT().TempDir()
		pipe, program, evidence = filepath.Join(dir, "pipe"), filepath.Join(dir, "program"), filepath.Join(dir, "ran")
		Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
		Expect(os.WriteFile(program, []byte("#!/bin/sh\n: >"+evidence+"\n"), 0o700)).To(Succeed())

		connections.Store(0)
		respond.Store(new(http.HandlerFunc(http.NotFoundHandler().ServeHTTP)))
		server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			(*respond.Load())(w, r)
		}))
		server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
		server.StartTLS()
		DeferCleanup(server.Close)
	})

	DescribeTable("is refused before a program is run, a file read or a connection made, if it has",
		func(cluster, user, named string) {
			Expect(awaitFailure(submitWith(cluster, user), "InvalidKubeconfig", `Secret "target"`, named)).
				To(haveController(v1alpha1.PhaseFailure))
			settle()
			Expect(evidence).NotTo(BeAnExistingFile())
			// Opening a pipe for writing without waiting fails unless someone has it open for reading.
			_, err := os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			Expect(err).To(MatchError(syscall.ENXIO))
			Expect(connections.Load()).To(BeZero())
			expectNoLeak()
		},
		Entry("exec", "server: '$SERVER', $CA",
			"exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: $PROGRAM, args: ["+
				credential+"]}", "exec"),
		Entry("auth-provider", "server: '$SERVER', $CA",
			"auth-provider: {name: gcp, config: {cmd-path: $PROGRAM, access-token: "+credential+"}}", "auth-provider"),
		Entry("a token file", "server: '$SERVER', $CA", "tokenFile: $PIPE", "tokenFile"),
		Entry("a certificate file", "server: '$SERVER', $CA", "client-certificate: $PIPE, client-key-data: YQ==",
			"client-certificate"),
		Entry("a key file", "server: '$SERVER', $CA", "client-certificate-data: YQ==, client-key: $PIPE", "client-key"),
		Entry("an authority's file", "server: '$SERVER', certificate-authority: $PIPE", "token: "+credential,
			"certificate-authority"),
		Entry("insecure-skip-tls-verify", "server: '$SERVER', insecure-skip-tls-verify: true", "token: "+credential,
			"insecure-skip-tls-verify"),
		Entry("a server that is not https", "server: 'http://$ADDRESS'", "token: "+credential, "https"),
		Entry("broken YAML", "server: '$SERVER'", "token: ["+credential, "is not a kubeconfig"),
	)

	It("is named in the status while its Secret or its key is missing, and read once it is there", func() {
		rm := submit(ns, "main", "{hostCluster: {secretRef: {name: target, key: config}}}")
		awaitFailure(rm, "InvalidKubeconfig", "spec.hostCluster.secretRef.name", `"target" does not exist`)
		secret := create(&corev1.Secret{
			ObjectMeta: named(ns, "target"), StringData: map[string]string{"kubeconfig": credential},
		})
		awaitStatus(rm,
			HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring(`none of the keys ["config"]`)))))
		patch(secret, "stringData: {config: "+credential+"}")
		awaitStatus(rm,
			HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("is not a kubeconfig")))))
		expectNoLeak()
	})

	It("keeps its token out of every report when the server echoes it", func() {
		respond.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Warning", `299 - "`+r.Header.Get("Authorization")+`"`)
			http.Error(w, "who is "+r.Header.Get("Authorization"), http.StatusInternalServerError)
		})))
		awaitStatus(submitWith("server: '$SERVER', $CA", "token: "+credential), havePhase(v1alpha1.PhaseUnknown),
			HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("who is Bearer ***")))))
		expectNoLeak()
	})

	It("does not follow a redirect, which would carry its token elsewhere", func() {
		var followed atomic.Bool
		respond.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				followed.Store(true)
			}
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		})))
		awaitStatus(submitWith("server: '$SERVER', $CA", "token: "+credential), havePhase(v1alpha1.PhaseUnknown))
		Expect(followed.Load()).To(BeFalse())
	})

	It("has its token renewed when a third of its life is over, and only once if the cluster's clock is behind", func() {
		tokenFrom := func(issuedAt time.Time) string {
			claims := fmt.Appendf(nil, `{"iat": %d, "exp": %d,
				"kubernetes.io": {"namespace": "a", "serviceaccount": {"name": "b"}}}`, issuedAt.Unix(), issuedAt.Unix()+600)
			return "header." + base64.RawURLEncoding.EncodeToString(claims) + ".signature"
		}
		due, successor := time.Now().Truncate(time.Second).Add(3*time.Second), tokenFrom(time.Now().Add(-time.Hour))
		asked := make(chan time.Time, 100)
		respond.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/v1/namespaces/a/serviceaccounts/b/token" {
				asked <- time.Now()
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"status": {"token": %q}}`, successor)
		})))
		remove(submitWith("server: $SERVER, $CA", "token: "+tokenFrom(due.Add(-200*time.Second))))
		secret := &corev1.Secret{ObjectMeta: named(ns, "target")}
		DeferCleanup(remove, secret)
		patch(secret, "metadata: {labels: {rolloutmanager.argoproj.io/renew: 'true'}}")

		Eventually(asked).Should(Receive(BeTemporally(">=", due)))
		Eventually(read(secret)).Should(HaveField("Data", HaveKeyWithValue("kubeconfig", ContainSubstring(successor))))
		settle()
		Expect(asked).NotTo(Receive())
	})
})
