package decode_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

func TestASpecIsRefusedJustPastItsLimits(t *testing.T) {
	// This has 9 keys and values before its arguments.
	const frame = `{"extraCommandArgs":[ARGS],"hostCluster":{"namespace":"there"},"namespaceScoped":true}`
	room := 1<<20 - len(frame) + len("ARGS") - len(`""`)
	for complaint, args := range map[string]func(over int) string{
		"spec: has 1048577 bytes as JSON, and the limit is 1024 KiB": func(over int) string {
			return `"` + strings.Repeat(",", room+over) + `"`
		},
		"spec: has more than 20000 keys and values": func(over int) string {
			return strings.Repeat(`"",`, 20_000-10+over) + `""`
		},
	} {
		g := NewWithT(t)
		_, err := decode.Spec([]byte(strings.Replace(frame, "ARGS", args(0), 1)))
		g.Expect(err).NotTo(HaveOccurred())

		tooLarge := strings.Replace(frame, "ARGS", args(1), 1)
		spec, err := decode.Spec([]byte(tooLarge))
		g.Expect(err).To(MatchError(complaint + "; shorten spec.extraCommandArgs"))
		g.Expect(spec).To(And(HaveField("NamespaceScoped", true), HaveField("HostCluster.Namespace", "there"),
			HaveField("ExtraCommandArgs", BeEmpty())))

		_, err = decode.Managers(strings.NewReader(head + "spec: " + tooLarge))
		g.Expect(err).To(MatchError(ContainSubstring(complaint)))
	}
}
