package remote

import (
	"testing"

	. "github.com/onsi/gomega"
)

func argoCDSecret(server, config string) map[string][]byte {
	return map[string][]byte{"name": []byte("prod"), "server": []byte(server), "config": []byte(config)}
}

func TestArgoCDsSecretsAreRefusedAsKubeconfigsAre(t *testing.T) {
	const server = "https://192.0.2.1"
	for _, c := range []struct{ server, config, message string }{
		{server, `{"awsAuthConfig": {"clusterName": "hush"}}`, "awsAuthConfig, which needs Argo CD's own identity at AWS; " +
			"run manager join"},
		{server, `{"bearerToken": "hush", "execProviderConfig": {"command": "hush"}}`, "a program; run manager join"},
		{server, `{"bearerToken": "hush", "tlsClientConfig": {"insecure": true}}`, "tlsClientConfig.insecure"},
		{"https://kubernetes.default.svc", `{"tlsClientConfig": {"insecure": false}}`, "has no token or client certificate"},
		{"http://192.0.2.1", `{"bearerToken": "hush"}`, "has a server that is not an https URL"},
		{"https://me:hush@192.0.2.1", `{"bearerToken": "hush"}`, "with a user or a query"},
		{server, `{"bearerToken": "hush", "proxyUrl": "file:///hush"}`, "config.proxyUrl"},
		{server, `{"bearerToken": "hush\nhush"}`, "line breaks"},
		{server, `{"bearerToken": "hush", "password": "hush"}`, "keep one"},
		{server, `{"bearerToken": hush}`, "not Argo CD's JSON"},
		{server, `{"bearerToken": "hush", "tlsClientConfig": {"caData": "aHVzaA=="}}`, "must be PEM"},
	} {
		_, err := ParseArgoCDCluster(argoCDSecret(c.server, c.config))
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(c.message), Not(ContainSubstring("hush")))), c.config)
	}
}

func TestArgoCDsSecretGivesItsFields(t *testing.T) {
	g := NewWithT(t)
	kubeconfig, err := ParseArgoCDCluster(argoCDSecret("https://192.0.2.1:6443\n",
		`{"bearerToken": "hush\n", "awsAuthConfig": null, "disableCompression": true,
		"proxyUrl": "http://192.0.2.2", "tlsClientConfig": {"serverName": "api"}}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(kubeconfig.config).To(And(HaveField("Host", "https://192.0.2.1:6443"), HaveField("BearerToken", "hush"),
		HaveField("TLSClientConfig.ServerName", "api"), HaveField("Proxy", Not(BeNil()))))
	g.Expect(kubeconfig.secrets).To(ConsistOf("hush"))
}

func TestOnlyClusterCredentialsCountAsSuch(t *testing.T) {
	g := NewWithT(t)
	g.Expect(HoldsCluster(argoCDSecret("https://192.0.2.1", "{}"))).To(BeTrue())
	g.Expect(HoldsCluster(map[string][]byte{"any": []byte("users: [{name: a, user: {token: hush}}]")})).To(BeTrue())
	g.Expect(HoldsCluster(map[string][]byte{"slack-token": []byte("xoxb-1"), "key": []byte(`{"users": 1}`), "none": {}})).
		To(BeFalse())
}
