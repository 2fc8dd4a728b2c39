package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// prismNamespace is as long as each name from namespaceOf, so that replacing one with the other keeps protobuf whole.
const prismNamespace = "target-xxxx"

func targetName(i int) string { return fmt.Sprintf("%04d", i) }

// namespaceOf returns a target's namespace on the host. It is replaced wherever it occurs, so no name may hold it.
func namespaceOf(target string) string { return "target-" + target }

// A prism makes one API server look like many clusters. A kubeconfig's token names its target. Each target has a
// cluster ID of its own, and sees no namespace of the others. It knows its own as prismNamespace.
type prism struct {
	*httptest.Server
	host      *url.URL
	hostID    string
	transport http.RoundTripper
}

func startPrism(ctx context.Context, host *testenv.Cluster) (*prism, error) {
	kubeconfig, err := remoteKubeconfig(ctx, host)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.DisableCompression = true
	kubeSystem, err := testenv.Fetch(ctx, host.Client, testenv.Namespace("kube-system"))
	p := &prism{hostID: string(kubeSystem.UID)}
	var urlErr, transportErr error
	p.host, urlErr = url.Parse(config.Host)
	p.transport, transportErr = rest.TransportFor(config)
	if err := cmp.Or(err, urlErr, transportErr); err != nil {
		return nil, err
	}
	p.Server = httptest.NewUnstartedServer(p)
	p.EnableHTTP2 = true
	p.StartTLS()
	return p, nil
}

func (p *prism) kubeconfig(target string) ([]byte, error) {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate().Raw})
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{target: {Server: p.URL, CertificateAuthorityData: authority}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{target: {Token: "token-" + target}},
		Contexts:  map[string]*clientcmdapi.Context{target: {Cluster: target, AuthInfo: target}},
	})
}

var (
	inAllNamespaces = regexp.MustCompile(`^(/api/v1|/apis/[^/]+/[^/]+)/([a-z]+)$`)
	clusterKinds    = []string{
		"apiservices", "clusterrolebindings", "clusterroles", "customresourcedefinitions", "namespaces",
		"validatingadmissionpolicies", "validatingadmissionpolicybindings",
	}
)

func (p *prism) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	namespace := namespaceOf(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer token-"))
	proxy := httputil.ReverseProxy{
		Transport: p.transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			out := request.Out
			request.SetURL(p.host)
			out.Header.Del("Authorization")
			out.Header.Del("Accept-Encoding")
			parts := inAllNamespaces.FindStringSubmatch(out.URL.Path)
			if parts != nil && !slices.Contains(clusterKinds, parts[2]) {
				out.URL.Path = parts[1] + "/namespaces/" + namespace + "/" + parts[2]
			}
			out.URL.Path = strings.ReplaceAll(out.URL.Path, prismNamespace, namespace)
			out.URL.RawQuery = strings.ReplaceAll(out.URL.RawQuery, prismNamespace, namespace)
			if out.Body != nil {
				out.Body = &replacing{ReadCloser: out.Body, old: []byte(prismNamespace), with: []byte(namespace)}
			}
		},
		ModifyResponse: func(response *http.Response) error {
			old, with := namespace, prismNamespace
			if r.URL.Path == "/api/v1/namespaces/kube-system" {
				old, with = p.hostID, namespace+p.hostID[len(namespace):]
			}
			response.Body = &replacing{ReadCloser: response.Body, old: []byte(old), with: []byte(with)}
			return nil
		},
	}
	proxy.ServeHTTP(w, r)
}

// replacing swaps a text for one of the same length in a stream. It holds back only an end that may begin that text,
// which the end of a watch's event never does.
type replacing struct {
	io.ReadCloser
	old, with, held []byte
}

func (r *replacing) Read(buffer []byte) (int, error) {
	kept := copy(buffer, r.held)
	n, err := r.ReadCloser.Read(buffer[kept:])
	n = copy(buffer, bytes.ReplaceAll(buffer[:kept+n], r.old, r.with))
	hold := min(len(r.old)-1, n)
	for hold > 0 && (err != nil || !bytes.HasSuffix(buffer[:n], r.old[:hold])) {
		hold--
	}
	r.held = append(r.held[:0], buffer[n-hold:n]...)
	return n - hold, err
}
