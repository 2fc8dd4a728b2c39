// Package roots makes up for the image having no root certificates.
package roots

import (
	"crypto/x509"
	"sync"

	"golang.org/x/crypto/x509roots/fallback/bundle"
	"k8s.io/client-go/rest"
)

// ProvideFor must come before the first connection with a config, whose server a public authority may have
// signed. Importing package fallback would do the same, and keep 0.6 MiB of heap in every operator.
func ProvideFor(config *rest.Config) {
	if config.CAFile == "" && len(config.CAData) == 0 {
		provide()
	}
}

var provide = sync.OnceFunc(func() { x509.SetFallbackRoots(Public()) })

// Public returns a new pool of the public authorities.
func Public() *x509.CertPool {
	pool := x509.NewCertPool()
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil {
			pool.AddCertWithConstraint(certificate, root.Constraint)
		}
	}
	return pool
}
