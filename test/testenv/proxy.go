package testenv

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

var requestParser = apirequest.RequestInfoFactory{
	APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api"),
}

// Proxy stands between a process and the API server, on loopback. It has no credentials of its own:
// it passes the caller's token on, so rights and the audit log are as without it.
type Proxy struct {
	dir      string
	server   *httptest.Server
	upstream *httputil.ReverseProxy
	hook     atomic.Pointer[Hook]
}

// Hook decides what becomes of a request, by calling one method of the Call. If it calls none, the
// request is dropped. Hooks run concurrently.
type Hook func(*Call)

// StartProxy returns a proxy that passes everything, until it is given a hook.
func (c *Cluster) StartProxy() (*Proxy, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(c.Dir, "proxy-")
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0) // Broken connections are what it is for.
	p := &Proxy{dir: dir, upstream: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1,
		ErrorLog: quiet,
	}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, quiet
	p.server.StartTLS()
	return p, nil
}

// Close cuts every connection, and waits for the hooks that are running.
func (p *Proxy) Close() {
	_ = p.server.Config.Close() // The listener is ours, and closing it twice does no harm.
	p.server.Close()
}

// SetHook applies to the requests that arrive from now on. With nil, all pass.
func (p *Proxy) SetHook(hook Hook) { p.hook.Store(&hook) }

// Reroute copies a kubeconfig that holds a token, so that it leads through the proxy, and returns the copy's path.
func (p *Proxy) Reroute(kubeconfig string) (string, error) {
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return "", err
	}
	for _, cluster := range config.Clusters {
		cluster.Server = p.server.URL
		cluster.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{
			Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw,
		})
	}
	path := filepath.Join(p.dir, filepath.Base(kubeconfig))
	return path, clientcmd.WriteToFile(*config, path)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	info, err := requestParser.NewRequestInfo(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	call := &Call{upstream: p.upstream, writer: w, request: r, Request: Request{
		Verb: info.Verb, URI: r.RequestURI, Resource: info.Resource, Subresource: info.Subresource, Namespace: info.Namespace,
		Name: info.Name,
	}}
	hook := p.hook.Load()
	if hook != nil && *hook != nil && call.Namespace != SentinelNamespace {
		(*hook)(call)
	} else {
		call.Pass()
	}
	if !call.answered {
		panic(http.ErrAbortHandler)
	}
}

// Call is a request that has reached the proxy. Its Name is empty for a create, whose name is in the body.
type Call struct {
	Request

	upstream http.Handler
	writer   http.ResponseWriter
	request  *http.Request
	answered bool
}

// MetadataOnly reports whether the caller asks for objects without their content.
func (c *Call) MetadataOnly() bool {
	return strings.Contains(c.request.Header.Get("Accept"), "as=PartialObjectMetadata")
}

// Pass sends the request on, and the answer back. For a watch it lasts as long as that does.
func (c *Call) Pass() {
	c.answered = true
	c.upstream.ServeHTTP(c.writer, c.request)
}

// PassUntil is Pass, but cuts the connection when ctx ends. It may then not return.
func (c *Call) PassUntil(ctx context.Context) {
	limited, cancel := context.WithCancel(c.request.Context())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	c.request = c.request.WithContext(limited)
	c.Pass()
}

// PassWatchUntil is Pass, but when ctx ends so does the watch, in the orderly way that makes its caller resume it.
func (c *Call) PassWatchUntil(ctx context.Context) {
	defer func() {
		cause := recover()
		if cause != nil && ctx.Err() == nil {
			panic(cause)
		}
	}()
	c.PassUntil(ctx)
}

// ResumesWatch reports whether the caller asks for the changes since a version that it has seen.
func (c *Call) ResumesWatch() bool {
	query := c.request.URL.Query()
	return c.Verb == "watch" && !query.Has("sendInitialEvents") && strings.Trim(query.Get("resourceVersion"), "0") != ""
}

// Expire answers a watch as the API server does when it no longer has that version: with one event, a 410.
func (c *Call) Expire() {
	c.answered = true
	status := apierrors.NewResourceExpired("too old resource version").Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	c.writer.Header().Set("Content-Type", "application/json")
	event := metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Object: &status}}
	_ = json.NewEncoder(c.writer).Encode(event) // The caller may be gone.
}

// LoseAnswer has the server carry the request out, even if the caller dies meanwhile, and sets Code.
// The caller learns nothing: its connection breaks when the hook returns. It is not for watches.
func (c *Call) LoseAnswer() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.request.Context()), time.Minute)
	defer cancel()
	answer := httptest.NewRecorder()
	c.upstream.ServeHTTP(answer, c.request.WithContext(ctx))
	c.Code = int32(answer.Code)
}

// Refuse answers with an HTTP status, as the API server would word it. The server sees nothing.
func (c *Call) Refuse(code int) {
	c.answered = true
	// Only to a POST does 409 mean AlreadyExists.
	status := apierrors.NewGenericServerResponse(code, http.MethodPut, schema.GroupResource{
		Resource: c.Resource,
	}, c.Name, "refused by the proxy", 0, false).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	c.writer.Header().Set("Content-Type", "application/json")
	c.writer.WriteHeader(code)
	_ = json.NewEncoder(c.writer).Encode(status) // The caller may be gone.
}
