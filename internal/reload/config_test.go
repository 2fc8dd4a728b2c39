package reload_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

func TestADigestDependsOnTheKeyTheObjectAndEachBoundary(t *testing.T) {
	key, data := reload.Key("key"), map[string][]byte{"ab": []byte("c")}
	NewWithT(t).Expect([]string{
		reload.Key("other").Digest("shop", refA, data),
		key.Digest("other", refA, data),
		key.Digest("shop", reload.Ref{Kind: reload.ConfigMap, Name: "b"}, data),
		key.Digest("shop", reload.Ref{Kind: reload.Secret, Name: "a"}, data),
		key.Digest("shop", refA, map[string][]byte{"a": []byte("bc")}),
		key.Digest("shop", refA, map[string][]byte{"ab": []byte("c"), "empty": nil}),
	}).NotTo(ContainElement(key.Digest("shop", refA, data)))
}
