package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheAgentNamesABadFlag(t *testing.T) {
	for args, cause := range map[string]string{
		"--cluster-name=east":                                         "--hub-kubeconfig is missing",
		"--hub-kubeconfig=missing":                                    `--cluster-name is ""`,
		"--hub-kubeconfig=missing --cluster-name=East_1":              `--cluster-name is "East_1"`,
		"--hub-kubeconfig=missing --cluster-name=east --heartbeat=0s": "--heartbeat is 0s; give at least 100ms",

		"--hub-kubeconfig=missing --cluster-name=east": "the hub's kubeconfig missing: open missing: no such file",
	} {
		got := run(t, nil, "", strings.Fields("agent "+args)...)
		g := NewWithT(t)
		g.Expect(got.code).To(Equal(1), args)
		g.Expect(got.stderr).To(ContainSubstring(cause))
	}
}
