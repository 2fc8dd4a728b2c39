package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"
)

func kubeconfigWith(user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: hub
contexts: [{name: hub, context: {cluster: hub, user: agent}}]
clusters: [{name: hub, cluster: {server: "https://127.0.0.1:1"}}]
users: [{name: agent, user: {%s}}]
`, user)
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// This is the layout of the Secret that Open Cluster Management gives an add-on.
func TestACertificateRotatesOnceItsKeyHasToo(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	renewCertificate := func() (key string) {
		certificate, private, err := cert.GenerateSelfSignedCertKey("agent", nil, nil)
		g.Expect(err).NotTo(HaveOccurred())
		writeFile(t, dir, "tls.crt", string(certificate))
		return string(private)
	}
	writeFile(t, dir, "tls.key", renewCertificate())
	first, err := LoadCredential(writeFile(t, dir, "kubeconfig",
		kubeconfigWith("client-certificate: tls.crt, client-key: tls.key")))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(first.reloadIfChanged()).To(BeNil())

	key := renewCertificate()
	g.Expect(first.reloadIfChanged()).Error().To(MatchError(ContainSubstring("private key does not match")))
	writeFile(t, dir, "tls.key", key)
	second, err := first.reloadIfChanged()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(second).NotTo(BeNil())
	g.Expect(second.reloadIfChanged()).To(BeNil())
}

func TestABadKubeconfigIsExplainedAndNotQuoted(t *testing.T) {
	good := kubeconfigWith("token: s3cret")
	for content, cause := range map[string]string{
		"":                                "current-context",
		"s3cret":                          "not a kubeconfig",
		good + "token: [s3cret":           "not a kubeconfig",
		good + strings.Repeat("#", 1<<20): "larger than 1 MiB",
		strings.Replace(good, "current-context: hub", "current-context: gone", 1): "current-context",
		strings.Replace(good, "cluster: hub", "cluster: gone", 1):                 `cluster "gone"`,
		strings.Replace(good, "user: agent", "user: gone", 1):                     `user "gone"`,
		strings.Replace(good, "https", "http", 1):                                 "https://",
		kubeconfigWith("tokenFile: missing"):                                      "no such file",
		kubeconfigWith(`token: "s3cret\nmore"`):                                   "token has",
	} {
		path := writeFile(t, t.TempDir(), "kubeconfig", content)
		NewWithT(t).Expect(LoadCredential(path)).Error().To(MatchError(
			And(ContainSubstring(path), ContainSubstring(cause), Not(ContainSubstring("s3cret")))), "%.300s", content)
	}
}
