package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestJoinAndLeaveNameBadInputBeforeTheyConnect(t *testing.T) {
	// No case may fall back on the cluster that the test runs in.
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	kubeconfig := serveKinds(t, nil)
	for want, args := range map[string]string{
		"--context is missing":                      "join -n fleet",
		"-n is missing":                             "leave --context here",
		`"Fleet" is not a namespace's name`:         "join --context here -n Fleet",
		`"a.b" cannot name a cluster; pass --name`:  "join --context here -n fleet --name a.b",
		`"" cannot name a cluster`:                  "join --context 東京 -n fleet",
		`context "there" does not exist`:            "join --context there -n fleet",
		"for the hub, which is the current context": "join --context here -n fleet --hub-context there",
		"must be formatted as key=value":            "join --context here -n fleet --label env",
		`--label: Invalid value: "a/b/c"`:           "join --context here -n fleet --label a/b/c=d",
		"give between 10m and 8784h":                "join --context here -n fleet --token-lifetime 9m",
		"--server is not an address":                "join --context here -n fleet --server https://me:hush@192.0.2.1",
		"--hub-server is not an address":            "join --context here -n fleet --hub-server 192.0.2.1:6443",
		"--image: ":                                 "join --context here -n fleet --image Not:An:Image",
		"--wait is -1s":                             "join --context here -n fleet --wait -1s",
	} {
		got := run(t, nil, "", append(strings.Fields(args), kubeconfig)...)
		NewWithT(t).Expect(got).To(Equal(result{code: 1, stderr: got.stderr}))
		NewWithT(t).Expect(got.stderr).To(And(ContainSubstring(want), Not(ContainSubstring("hush"))))
	}
}

func TestAKubeconfigWithARepeatedUserIsNotPrinted(t *testing.T) {
	kubeconfig := kubeconfigFlag(t, "users: [{name: me, user: {token: hush}}, {name: me, user: {token: hush}}]")
	for _, args := range []string{"join --context a -n fleet", "status"} {
		got := run(t, nil, "", append(strings.Fields(args), kubeconfig)...)
		NewWithT(t).Expect(got.stderr).To(And(ContainSubstring(`duplicate name "me"`), Not(ContainSubstring("hush"))))
	}
}
