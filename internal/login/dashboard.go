package login

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
)

// copyBufferBytes is an eighth of ReverseProxy's own, since each open watch holds one.
const copyBufferBytes = 4 << 10

// dashboard is the way to Argo Rollouts' dashboard.
type dashboard struct {
	address   string
	transport http.Transport
	buffers   sync.Pool
}

func newDashboard(address string) *dashboard {
	return &dashboard{address: address, transport: http.Transport{DisableCompression: true, WriteBufferSize: 1 << 10}}
}

// forwarding is all that the dashboard gets of a request, apart from its method and its Accept header.
type forwarding struct {
	path   string
	body   []byte
	filter filter
}

// A filter replaces the body of a successful response.
type filter func(io.ReadCloser) (io.ReadCloser, error)

func (f filter) apply(response *http.Response) (err error) {
	if f != nil && response.StatusCode == http.StatusOK {
		response.Header.Del("Content-Length")
		response.Body, err = f(response.Body)
	}
	return err
}

// forward builds the request anew. So no token or cookie reaches the dashboard, and neither does anything that it
// would read otherwise than the check did: a method override, a query, an upgrade or an encoding of the path.
func (d *dashboard) forward(w http.ResponseWriter, r *http.Request, f forwarding) (failure error) {
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out = (&http.Request{
				Method: r.Method, URL: &url.URL{Scheme: "http", Host: d.address, Path: f.path},
				Header: http.Header{"Accept": r.Header.Values("Accept")},
			}).WithContext(p.Out.Context())
			if f.body != nil {
				p.Out.Body, p.Out.ContentLength = io.NopCloser(bytes.NewReader(f.body)), int64(len(f.body))
			}
		},
		Transport: &d.transport, BufferPool: d, ModifyResponse: f.filter.apply,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
		// What is left to log is a browser that has gone away.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	proxy.ServeHTTP(w, r)
	if _, isRefusal := errors.AsType[*refusal](failure); failure == nil || isRefusal {
		return failure
	}
	return dashboardError(failure)
}

func dashboardError(cause error) error {
	return &refusal{status: http.StatusBadGateway, message: "The dashboard does not answer.", cause: cause}
}

// Get is a part of httputil.BufferPool.
func (d *dashboard) Get() []byte {
	if buffer, ok := d.buffers.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, copyBufferBytes)
}

// Put is a part of httputil.BufferPool.
func (d *dashboard) Put(buffer []byte) { d.buffers.Put(&buffer) }

// endWith lets a stream end in good order when ctx does. ReverseProxy would break the connection.
func endWith(ctx context.Context) filter {
	return func(body io.ReadCloser) (io.ReadCloser, error) { return stream{body, ctx}, nil }
}

type stream struct {
	io.ReadCloser
	ctx context.Context
}

func (s stream) Read(buffer []byte) (int, error) {
	n, err := s.ReadCloser.Read(buffer)
	if s.ctx.Err() != nil {
		return 0, io.EOF
	}
	return n, err
}

// rewrite changes a body as a whole.
func rewrite(change func([]byte) ([]byte, error)) filter {
	return func(body io.ReadCloser) (io.ReadCloser, error) {
		content, err := io.ReadAll(body)
		if err = errors.Join(err, body.Close()); err == nil {
			content, err = change(content)
		}
		return io.NopCloser(bytes.NewReader(content)), err
	}
}
