// These specs run the dashboard's login as a process, against a real API server that trusts a local issuer. A stand-in
// for the dashboard records what reaches it. test/e2e has the specs with the real dashboard in its pod.
package login_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const api = "/rollouts/api/v1"

var (
	ctx       = context.Background()
	cluster   *testenv.Cluster
	idp       *issuer
	dashboard *standIn
	// login may write, and has single sign-on.
	login *testenv.Login
	// logins are all that were started. Their logs are searched for tokens after each spec.
	logins             []*testenv.Login
	caFile, secretFile string

	viewer, editor, stranger person
)

func TestLogin(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Login")
}

var _ = BeforeSuite(func() {
	log.SetLogger(GinkgoLogr)
	idp, dashboard = startIssuer(), startStandIn()
	caFile = writeFile(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: idp.Certificate().Raw}))
	secretFile = writeFile([]byte(clientSecret + "\n"))
	var err error
	cluster, err = testenv.Start("oidc-issuer-url="+idp.URL, "oidc-client-id="+clientID, "oidc-ca-file="+caFile,
		"oidc-username-claim=sub", "oidc-username-prefix=-")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	Expect(cluster.InstallRolloutCRDs("rollouts", "analysisruns", "experiments")).To(Succeed())
	create(testenv.Namespace("shop"), testenv.Namespace("blog"))
	create(testenv.Canary("shop", "web"), testenv.Canary("blog", "web"))

	viewer = newPerson("viewer").may("shop", "get,list,watch", "rollouts")
	editor = newPerson("editor").may("shop", "get,list,watch,patch,update", "rollouts,rollouts/status")
	stranger = newPerson("stranger").may("blog", "get,list,watch,patch,update", "rollouts,rollouts/status")
	login = startLogin(withSingleSignOn()...)
	// The API server fetches the issuer's keys in the background.
	Eventually(viewer.get).WithArguments(api + "/version").Should(beAnswered(http.StatusOK))
})

var _ = BeforeEach(func() { dashboard.reset() })

var _ = AfterEach(func() {
	seen := dashboard.transcript()
	for _, started := range logins {
		seen += started.Log()
	}
	for _, secret := range append(idp.secrets(), clientSecret, "rollouts_session") {
		Expect(strings.Contains(seen, secret)).To(BeFalse(), "a log or the dashboard has got %q", secret)
	}
})

func withSingleSignOn(more ...string) []string {
	return append([]string{
		"--oidc-issuer=" + idp.URL, "--oidc-client-id=" + clientID, "--oidc-client-secret-file=" + secretFile,
		"--oidc-ca-file=" + caFile, "--oidc-scope=profile",
	}, more...)
}

func startLogin(args ...string) *testenv.Login {
	GinkgoHelper()
	started, err := cluster.StartLogin(ctx, dashboard.Listener.Addr().String(), nil,
		append([]string{"--read-only=false", "--zap-log-level=10"}, args...)...)
	Expect(err).NotTo(HaveOccurred())
	logins = append(logins, started)
	DeferCleanup(started.Stop)
	return started
}

func writeFile(content []byte) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "file")
	Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
	return path
}

func create(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Client.Create(ctx, object)).To(Succeed())
	}
}

// A person has a token of the issuer. The zero value is nobody.
type person struct {
	name, token string
	// role is the one that was granted last.
	role *rbacv1.Role
}

func newPerson(name string) person {
	return person{name: name, token: idp.sign(claims{"sub": name})}
}

var roleCount int

// may grants verbs on resources in a namespace, and returns once the API server knows of that.
func (p person) may(namespace, verbs, resources string, names ...string) person {
	GinkgoHelper()
	roleCount++
	rule := rbacv1.PolicyRule{
		APIGroups: []string{"argoproj.io"}, Verbs: strings.Split(verbs, ","), Resources: strings.Split(resources, ","),
		ResourceNames: names,
	}
	if !strings.HasPrefix(resources, "rollouts") {
		rule.APIGroups = []string{"apps", ""}
	}
	meta := testenv.Named(namespace, fmt.Sprint("role-", roleCount))
	p.role = &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{rule}}
	resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
	Expect(cluster.Grant(ctx, p.name, authorizationv1.ResourceAttributes{
		Namespace: namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: resource, Subresource: subresource,
		Name: strings.Join(names, ""),
	}, p.role, &rbacv1.RoleBinding{
		ObjectMeta: p.role.ObjectMeta, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: p.name}},
		RoleRef: rbacv1.RoleRef{Kind: "Role", Name: p.role.Name},
	})).To(Succeed())
	return p
}
