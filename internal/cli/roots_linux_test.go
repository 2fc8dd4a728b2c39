package cli

import (
	"crypto/x509"
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
)

// The roots are chosen once for each process, so the test runs itself again where the system has none.
func TestThereAreRootCertificatesWithoutTheSystems(t *testing.T) {
	g := NewWithT(t)
	if os.Getenv("SSL_CERT_FILE") == os.DevNull {
		pool, err := x509.SystemCertPool()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(pool.Equal(x509.NewCertPool())).To(BeFalse())
		return
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "SSL_CERT_FILE="+os.DevNull, "SSL_CERT_DIR="+t.TempDir())
	output, err := again.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
}
