package printable_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

func TestCut(t *testing.T) {
	for given, want := range map[string]string{
		"":          "",
		"12345678":  "12345678",
		"123456789": "12345...",
		"日本語":       "日...",
	} {
		NewWithT(t).Expect(printable.Cut(given, 8)).To(Equal(want))
	}
}
