package image_test

import (
	"strings"
	"testing"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

func FuzzParse(f *testing.F) {
	digest := "sha256:" + strings.Repeat("0", 64)
	f.Add("localhost:5000/a/b:v1", "v2")
	f.Add("[::1]:5000/a@"+digest, digest)
	f.Add("a", "5000/b")
	f.Fuzz(func(t *testing.T, text, version string) {
		parsed, err := image.Parse(text)
		if err != nil {
			return
		}
		if parsed.String() != text {
			t.Errorf("%q came back as %q", text, parsed)
		}
		if moved, err := parsed.At(version); err == nil && moved.Repository != parsed.Repository {
			t.Errorf("version %q moved %q to %q", version, text, moved)
		}
	})
}
