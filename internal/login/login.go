// Package login is the reverse proxy in front of an exposed dashboard. The dashboard acts with its own account for
// whoever reaches it, so this lets a request through only if the API server would allow it for the person's own token.
package login

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
)

// These paths are the login's own. The others are the dashboard's.
const (
	loginPath    = "/login"
	logoutPath   = "/logout"
	startPath    = loginPath + "/oidc"
	callbackPath = loginPath + "/callback"
	healthPath   = loginPath + "/healthz"
)

// plainPath has no character that needs escaping, or that means something in a pattern of http.ServeMux.
var plainPath = regexp.MustCompile(`^(/[\w.~-]+)*/?$`)

// Options configure the login.
type Options struct {
	// Dashboard is the dashboard's host and port.
	Dashboard string
	// RootPath is the dashboard's --root-path.
	RootPath string
	// Namespace is the only one that the dashboard may read, or empty if it may read all.
	Namespace string
	// ReadOnly refuses every change, whoever asks.
	ReadOnly bool
	// KeyFile seals the cookies. Replicas that have the same key share their sessions.
	KeyFile string
	// OIDC adds single sign-on, unless its issuer is empty.
	OIDC OIDCOptions
}

type server struct {
	Options
	log       logr.Logger
	cluster   *cluster
	dashboard *dashboard
	// root is RootPath with a slash before it and none after it, or empty.
	root    string
	session cookie[string]
	// sso is nil without an issuer.
	sso *singleSignOn
}

// New returns the login's handler. Of the config it uses only the API server's address and authority.
func New(options Options, config *rest.Config, log logr.Logger) (http.Handler, error) {
	s := &server{
		Options: options, log: log, dashboard: newDashboard(options.Dashboard),
		root:    strings.TrimSuffix(path.Join("/", options.RootPath), "/"),
		session: cookie[string]{name: "rollouts_session", lifetime: sessionLifetime, keyFile: options.KeyFile},
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(s.root, "/"), "/")
	if !plainPath.MatchString(s.root) || slices.Contains([]string{loginPath, logoutPath, "/api"}, "/"+first) {
		return nil, fmt.Errorf("the root path %q cannot be served; use letters, digits and slashes, "+
			"and begin with none of api, login and logout", options.RootPath)
	}
	_, err := s.session.cipher()
	if err == nil {
		s.cluster, err = newCluster(config)
	}
	if err == nil && options.OIDC.Issuer != "" {
		s.sso, err = newSingleSignOn(options.OIDC, options.KeyFile)
	}
	if err != nil {
		return nil, err
	}
	return s.handler(), nil
}

// A route answers a request, or returns why it does not.
type route func(http.ResponseWriter, *http.Request) error

func (s *server) handler() http.Handler {
	mux, origins := http.NewServeMux(), http.NewCrossOriginProtection()
	for _, routes := range []map[string]route{s.ownRoutes(), s.pageRoutes(), s.apiRoutes()} {
		for pattern, serve := range routes {
			mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.refuse(w, r, serve(w, r)) })
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		// With no-referrer a browser would leave the origin out of our own forms.
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		switch {
		case !isClean(r.URL.Path):
			s.refuse(w, r, errUnknownPath)
		case origins.Check(r) != nil:
			s.refuse(w, r, errOtherOrigin)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// isClean reports whether a path has no dots or doubled slashes, which the dashboard would resolve after our check.
func isClean(decoded string) bool {
	return decoded == "/" || (decoded != "//" && path.Clean(decoded) == strings.TrimSuffix(decoded, "/"))
}

// ownRoutes need no login.
func (s *server) ownRoutes() map[string]route {
	routes := map[string]route{
		"/":                            s.unknownPath,
		"GET " + loginPath:             s.showLogin,
		"POST " + loginPath:            s.logInWithToken,
		"POST " + logoutPath:           s.logOut,
		"GET " + healthPath:            s.checkHealth,
		"GET " + loginPath + "/{file}": serveAsset,
	}
	if s.sso != nil {
		routes["POST "+startPath], routes["GET "+callbackPath] = s.startSingleSignOn, s.finishSingleSignOn
	}
	return routes
}

// unknownPath takes the slash off the end of a page's path, which the dashboard itself would accept.
func (s *server) unknownPath(w http.ResponseWriter, r *http.Request) error {
	page, hadSlash := strings.CutSuffix(r.URL.Path, "/")
	if r.Method == http.MethodGet && hadSlash && s.localPage(page) == page {
		return redirect(w, r, page)
	}
	return errUnknownPath
}

// checkHealth stands in for the dashboard's own probe, since the kubelet cannot reach its loopback address.
func (s *server) checkHealth(_ http.ResponseWriter, r *http.Request) error {
	connection, err := new(net.Dialer).DialContext(r.Context(), "tcp", s.Dashboard)
	if err != nil {
		return dashboardError(err)
	}
	return connection.Close()
}

type tokenKey struct{}

// withToken makes the requests to the API server go out as the token's owner.
func withToken(ctx context.Context, token string) context.Context {
	return context.WithValue(ctx, tokenKey{}, token)
}
