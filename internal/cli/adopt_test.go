package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAdoptChecksItsArgumentsBeforeItConnects(t *testing.T) {
	for args, want := range map[string]string{
		"-n a":               `adopt needs the name of one release: run "manager adopt RELEASE -n NAMESPACE"`,
		"a b -n a":           `adopt needs the name of one release: run "manager adopt RELEASE -n NAMESPACE"`,
		"a":                  "adopt needs the release's namespace: pass -n NAMESPACE",
		"a/b -n a":           `"a/b" is not a release's name`,
		"a -n A":             `--namespace: "A" is not a namespace's name`,
		"a -n a --name a_b":  `--name: "a_b" is not a Kubernetes name`,
		"a -n a --timeout 0": "--timeout: must be more than zero",
	} {
		got := run(t, nil, "", strings.Fields("adopt --kubeconfig absent "+args)...)
		NewWithT(t).Expect(got).To(Equal(result{code: 1, stderr: "manager: " + want + "\n"}))
	}
}
