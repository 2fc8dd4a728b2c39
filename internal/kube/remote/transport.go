package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/roots"
)

const (
	dialTimeout = 10 * time.Second
	// callTimeout bounds every request but a watch, and the wait for a watch to begin.
	callTimeout   = 20 * time.Second
	maxErrorBytes = 64 << 10
	// maxResponseBytes holds the list of one kind for some thousands of installs.
	maxResponseBytes = 32 << 20
)

// httpClient returns a client whose requests and connections all end with ctx. It has a transport
// of its own, because client-go keeps those that it makes for as long as the process lives.
func (k *Kubeconfig) httpClient(ctx context.Context) (*http.Client, error) {
	roots.ProvideFor(k.config)
	dialer := connrotation.NewDialer((&net.Dialer{Timeout: dialTimeout, KeepAlive: 30 * time.Second}).DialContext)
	transport := utilnet.SetTransportDefaults(&http.Transport{
		Proxy:                 k.config.Proxy,
		DialContext:           dialer.DialContext,
		TLSClientConfig:       k.tls.Clone(),
		TLSHandshakeTimeout:   dialTimeout,
		ResponseHeaderTimeout: callTimeout,
	})
	// The connection ends with ctx. An idle timer would keep its buffers in memory for a while after that.
	transport.IdleConnTimeout = 0
	context.AfterFunc(ctx, func() {
		transport.CloseIdleConnections()
		dialer.CloseAll()
	})
	bounded := &boundedTransport{next: transport, closed: ctx.Err, secrets: k.secrets}
	authenticated, err := rest.HTTPWrappersForConfig(k.config, bounded)
	return &http.Client{
		Transport: authenticated,
		// The credentials would go along, to a server that the kubeconfig does not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, err
}

// NoAnswerError is the failure of a call that the cluster did not answer.
type NoAnswerError string

func (e NoAnswerError) Error() string { return string(e) }

const errClosed = NoAnswerError("the connection to the cluster is closed")

// boundedTransport gives each call its deadline, and keeps a server from echoing credentials into our errors.
type boundedTransport struct {
	next    http.RoundTripper
	closed  func() error
	secrets []string
}

func (t *boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.closed() != nil {
		return nil, errClosed
	}
	ctx, cancel := request.Context(), func() {}
	watch := request.URL.Query().Get("watch") == "true"
	if !watch {
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
	}
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, NoAnswerError(t.scrubbed([]byte(err.Error())))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		if !watch {
			// A watch's decoder limits each event itself.
			response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
		}
		response.Body = &endingBody{response.Body, cancel}
		return response, nil
	}

	defer cancel()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(t.scrubbed(body)))
	return response, nil
}

// scrubbed keeps the length, so that a protobuf body stays readable.
func (t *boundedTransport) scrubbed(text []byte) []byte {
	for _, secret := range t.secrets {
		text = bytes.ReplaceAll(text, []byte(secret), bytes.Repeat([]byte("*"), len(secret)))
	}
	return text
}

// endingBody releases a call's deadline when its response has been read.
type endingBody struct {
	io.ReadCloser
	end func()
}

func (b *endingBody) Close() error {
	defer b.end()
	return b.ReadCloser.Close()
}
