package roots_test

import (
	"crypto/x509"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/roots"
)

func TestRootsAreLoadedOnlyForAConfigWithoutItsOwn(t *testing.T) {
	// The fallback then counts even on a machine that has roots.
	t.Setenv("GODEBUG", "x509usefallbackroots=1")
	t.Setenv("SSL_CERT_FILE", "/dev/null")
	t.Setenv("SSL_CERT_DIR", t.TempDir())
	hasRoots := func() bool {
		pool, err := x509.SystemCertPool()
		return err == nil && len(pool.Subjects()) > 0 //nolint:staticcheck // On Linux it lists every root.
	}

	roots.ProvideFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: "ca.crt"}})
	if hasRoots() {
		t.Fatal("roots were loaded for a config that names its own")
	}
	roots.ProvideFor(&rest.Config{})
	if !hasRoots() {
		t.Fatal("no roots were loaded")
	}
}
