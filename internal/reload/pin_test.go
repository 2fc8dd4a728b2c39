package reload_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

func TestOnlyTheNameOfAPinIsParsed(t *testing.T) {
	g, digest := NewWithT(t), digestOf(refA, "0")
	for _, name := range []string{
		"", "a", digest, "-pin-" + digest, "a-pin-", "a-pin-" + digest[1:], "a-pin-" + digest + "0", "a-pin-" + digest + "-b",
		"a-pin-" + digest[:3] + "g" + digest[4:], "a-pin-" + strings.Repeat("A", len(digest)),
	} {
		_, _, ok := reload.ParsePinName(name)
		g.Expect(ok).To(BeFalse(), name)
	}
}
