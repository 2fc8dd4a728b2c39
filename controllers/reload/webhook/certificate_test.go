package webhook

import (
	"crypto/x509"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestACertificateIsRenewedEarlyAndTrustedOnceMore(t *testing.T) {
	const host = "webhook.operators.svc"
	g := NewWithT(t)
	generations := []certificate{nil}
	for i := range 3 {
		next, err := generations[i].renewed(host)
		g.Expect(err).NotTo(HaveOccurred())
		generations = append(generations, next)
	}
	newest := generations[3]
	verify := func(served certificate, at time.Time) error {
		pair, err := served.keyPair()
		g.Expect(err).NotTo(HaveOccurred())
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(newest[bundleKey])
		_, err = pair.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: at})
		return err
	}

	g.Expect(newest.renewAt(host)).To(BeTemporally(">", time.Now().AddDate(0, 7, 0)))
	g.Expect(verify(newest, newest.renewAt(host).AddDate(0, 3, 0))).To(Succeed())
	g.Expect(verify(generations[2], time.Now())).To(Succeed(), "a replica may still serve the one before")
	g.Expect(verify(generations[1], time.Now())).NotTo(Succeed(), "the bundle must not grow")

	g.Expect(newest.renewAt("another.host")).To(BeZero())
	g.Expect(certificate(nil).renewAt(host)).To(BeZero())
}
