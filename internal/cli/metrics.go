package cli

import (
	"crypto/tls"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/metricsauth"
)

type metricsFlags struct {
	address  string
	secure   bool
	certPath string
	http2    bool
}

func (f *metricsFlags) bind(set *pflag.FlagSet) {
	set.StringVar(&f.address, "metrics-bind-address", ":8080", "Address of the metrics endpoint. 0 turns it off.")
	set.BoolVar(&f.secure, "metrics-secure", false,
		"Serve metrics over TLS, only to those whom Kubernetes allows to get /metrics.")
	set.StringVar(&f.certPath, "metrics-cert-path", "",
		"Directory with tls.crt and tls.key for --metrics-secure. The default is self-signed.")
	set.BoolVar(&f.http2, "enable-http2", false, "Offer HTTP/2 on the metrics endpoint.")
}

func (f *metricsFlags) options() (metricsserver.Options, error) {
	options := metricsserver.Options{
		BindAddress: f.address, SecureServing: f.secure || f.certPath != "", CertDir: f.certPath,
	}
	if options.SecureServing {
		options.FilterProvider = metricsauth.Filter
	}
	if !f.http2 {
		// Scrapes gain nothing from HTTP/2, and its stream resets are a way to exhaust a server.
		disableHTTP2 := func(config *tls.Config) { config.NextProtos = []string{"http/1.1"} }
		options.TLSOpts = append(options.TLSOpts, disableHTTP2)
	}
	if f.certPath != "" {
		// The server would fall back to a self-signed certificate without a word.
		_, err := tls.LoadX509KeyPair(filepath.Join(f.certPath, "tls.crt"), filepath.Join(f.certPath, "tls.key"))
		if err != nil {
			return options, fmt.Errorf("--metrics-cert-path: %w", err)
		}
	}
	return options, nil
}
