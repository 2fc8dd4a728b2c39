package login

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	// sessionLifetime ends a session whose token lasts longer.
	sessionLifetime = 12 * time.Hour
	// maxTokenBytes has room for an ID token with 200 groups, which is where Microsoft Entra stops listing them.
	maxTokenBytes = 16 << 10
)

// tokenSyntax is wider than RFC 6750, because Rancher's tokens have a colon, and OpenShift's a tilde.
var tokenSyntax = regexp.MustCompile(`^[[:graph:]]+$`)

// tokenOf returns a request's bearer token, or else its session's, or "".
func (s *server) tokenOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return s.session.get(r)
}

// withLogin hands a request's token on. Only the route's first question to the API server shows that it is valid.
func (s *server) withLogin(serve route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		token := s.tokenOf(r)
		if !tokenSyntax.MatchString(token) {
			return errNoLogin
		}
		return serve(w, r.WithContext(withToken(r.Context(), token)))
	}
}

func (s *server) showLogin(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	s.show(w, http.StatusOK, "login", page{
		Title: "Log in", Next: s.localPage(query.Get("next")), SingleSignOn: s.sso != nil, LoggedOut: query.Has("out"),
	})
	return nil
}

// showLoginAgain says why a login has failed.
func (s *server) showLoginAgain(w http.ResponseWriter, next string, err error) error {
	refused := s.report(err)
	s.show(w, refused.status, "login", page{
		Title: "Log in", Next: s.localPage(next), SingleSignOn: s.sso != nil, Message: refused.message,
	})
	return nil
}

func (s *server) logInWithToken(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err == nil {
		err = s.logIn(w, r, pasted(form.Get("token")), originOf(r), form.Get("next"))
	}
	if err != nil {
		return s.showLoginAgain(w, form.Get("next"), err)
	}
	return nil
}

var errTokenTooLong = refuse(http.StatusRequestEntityTooLarge,
	"A token can have at most %d KiB. Paste only the token, or get one with fewer groups.", maxTokenBytes>>10)

// readForm leaves out the query, so that a token in a URL never works.
func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	r.Body = http.MaxBytesReader(w, r.Body, 4*maxTokenBytes)
	if err := r.ParseForm(); err != nil {
		return nil, errTokenTooLong
	}
	return r.PostForm, nil
}

// pasted undoes what copying from a terminal, a header or a kubeconfig adds to a token.
func pasted(text string) string {
	words := strings.Fields(strings.TrimPrefix(text, "\ufeff"))
	if len(words) > 1 && (strings.EqualFold(words[0], "Bearer") || words[0] == "token:") {
		words = words[1:]
	}
	return strings.Trim(strings.Join(words, ""), `"'`)
}

// logIn starts a session for a token that the API server accepts.
func (s *server) logIn(w http.ResponseWriter, r *http.Request, token, origin, next string) error {
	if len(token) > maxTokenBytes {
		return errTokenTooLong
	}
	if !tokenSyntax.MatchString(token) {
		return refuse(http.StatusBadRequest, "That is not a token. Paste what kubectl create token prints.")
	}
	user, err := s.cluster.whoAmI(withToken(r.Context(), token))
	if err == nil {
		err = s.session.set(w, r, origin, token)
	}
	if err != nil {
		return err
	}
	s.log.Info("Logged in", "user", user)
	return redirect(w, r, s.localPage(next))
}

func (s *server) logOut(w http.ResponseWriter, r *http.Request) error {
	s.session.clear(w, r, originOf(r))
	return redirect(w, r, loginPath+"?out")
}

// localPage returns a URL if it is a path of the dashboard, and otherwise the first page.
func (s *server) localPage(next string) string {
	path, query, _ := strings.Cut(next, "?")
	if !strings.HasPrefix(path, s.root+"/") || !plainPath.MatchString(path) || !isClean(path) {
		return s.root + "/"
	}
	// What does not parse is left out.
	filters, _ := url.ParseQuery(query)
	return (&url.URL{Path: path, RawQuery: filters.Encode()}).String()
}

// originOf returns the scheme and host that the browser sees. With a form it says so itself, which also holds behind a
// load balancer that ends TLS and adds no header.
func originOf(r *http.Request) string {
	if origin, err := url.Parse(r.Header.Get("Origin")); err == nil && origin.Host != "" {
		return origin.Scheme + "://" + origin.Host
	}
	scheme, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	return cmp.Or(strings.ToLower(strings.TrimSpace(scheme)), "http") + "://" + r.Host
}
