package webhook

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/cert"
)

const (
	// renewBefore leaves a third of the certificate's year for an operator that is down.
	renewBefore = 120 * 24 * time.Hour
	// bundleKey has the certificates that the API server trusts.
	bundleKey = "ca.crt"
	// tokenKey has the end of the URL that the API server calls. It shows no certificate of its own by default, and
	// any pod can reach the port.
	tokenKey = "token"
)

// certificate is the data of the Secret that all replicas serve from.
type certificate map[string][]byte

func (c certificate) keyPair() (tls.Certificate, error) {
	return tls.X509KeyPair(c[corev1.TLSCertKey], c[corev1.TLSPrivateKeyKey])
}

// renewAt is zero for a certificate that cannot serve the host.
func (c certificate) renewAt(host string) time.Time {
	pair, err := c.keyPair()
	if err != nil || pair.Leaf.VerifyHostname(host) != nil || len(c[bundleKey]) == 0 || c.token() == "" {
		return time.Time{}
	}
	return pair.Leaf.NotAfter.Add(-renewBefore)
}

// renewed returns a new certificate. Its bundle trusts the old one too, which a replica serves until it sees the new.
func (c certificate) renewed(host string) (certificate, error) {
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("making a certificate: %w", err)
	}
	bundle := slices.Clone(chain)
	if old, err := c.keyPair(); err == nil {
		for _, der := range old.Certificate {
			bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})...)
		}
	}
	return certificate{
		corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key, bundleKey: bundle,
		tokenKey: []byte(cmp.Or(c.token(), strings.ToLower(rand.Text()))),
	}, nil
}

// token is empty unless the API server would accept it in a path.
func (c certificate) token() string {
	if token := string(c[tokenKey]); len(validation.IsDNS1123Label(token)) == 0 {
		return token
	}
	return ""
}

// addTo completes the address that the API server is to call.
func (c certificate) addTo(target admissionv1.WebhookClientConfig) *admissionv1.WebhookClientConfig {
	target.CABundle = c[bundleKey]
	if target.Service != nil {
		target.Service.Path = new("/" + c.token())
	} else {
		target.URL = new(strings.TrimSuffix(*target.URL, "/") + "/" + c.token())
	}
	return &target
}
