package remote_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

const (
	secret = "very-secret-credential"
	server = "server: 'https://127.0.0.1:1'"
	token  = "token: " + secret
)

func kubeconfig(cluster, user string) string {
	return `{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
		clusters: [{name: a, cluster: {` + cluster + `}}], users: [{name: a, user: {` + user + `}}]}`
}

func TestParseAccepts(t *testing.T) {
	for _, content := range []string{
		kubeconfig(server, token),
		kubeconfig(server, `token: "`+secret+`\n"`),
		kubeconfig(server+", proxy-url: 'socks5://127.0.0.1:2', tls-server-name: other", "username: a, password: b, as: c"),
		"\ufeff" + strings.ReplaceAll(kubeconfig(server, token), "\n", "\r\n"),
		strings.Replace(kubeconfig(server, token), "current-context: a,", "", 1),
	} {
		_, err := remote.Parse([]byte(content))
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), content)
	}
}

func TestParseNamesTheCauseAndNoCredential(t *testing.T) {
	for content, want := range map[string]string{
		"users: [" + secret:                                                 "is not a kubeconfig",
		kubeconfig(server, "token: ["+secret+"]"):                           "is not a kubeconfig",
		kubeconfig(server, "client-key-data: "+secret):                      "is not a kubeconfig",
		kubeconfig(server+", certificate-authority-data: bm90IFBFTQ==", ""): "cannot be read",

		kubeconfig(server, token+", username: a"): "both a token and a password",

		kubeconfig(server, `token: "a\n`+secret+`"`):                                              "spaces or line breaks",
		kubeconfig("server: 'https://a:"+secret+"@127.0.0.1'", ""):                                "user or a query",
		kubeconfig("server: '127.0.0.1:1'", token):                                                "not an https URL",
		kubeconfig("server: 'unix:///socket'", token):                                             "not an https URL",
		kubeconfig(server+", proxy-url: 'ftp://a:"+secret+"@127.0.0.1'", ""):                      "proxy-url",
		strings.Replace(kubeconfig(server, token), "current-context: a", "current-context: b", 1): "no current-context",
		strings.Replace(kubeconfig(server, token), "{cluster: a", "{cluster: b", 1):               "lacks the cluster",
		strings.Replace(kubeconfig(server, token), "user: a}", "user: b}", 1):                     "lacks the user",
		// Also in an entry that the current context does not use.
		strings.Replace(kubeconfig(server, token), "users: [", "users: [{name: b, user: {exec: {command: x}}}, ", 1): "exec",
	} {
		_, err := remote.Parse([]byte(content))
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring(secret)))), content)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(kubeconfig(server, token))
	f.Add(kubeconfig(server+", certificate-authority: /"+secret, "exec: {command: "+secret+"}"))
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := remote.Parse([]byte(content)); err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("the error quotes the input: %v", err)
		}
	})
}
