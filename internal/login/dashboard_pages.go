package login

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

const barScript = `<script src="` + loginPath + `/bar.js"></script>`

// pageRoutes are the places that the dashboard's one page can show, and the files that it loads.
func (s *server) pageRoutes() map[string]route {
	routes := map[string]route{}
	for pattern, serve := range map[string]route{
		"/{$}":                        s.index,
		"/{namespace}":                s.namespaceOrFile,
		"/rollout/{name}":             s.index,
		"/rollout/{namespace}/{name}": s.ifReadable(s.index),
		"/assets/{file...}":           s.file,
	} {
		routes["GET "+s.root+pattern] = s.orLogin(s.withLogin(serve))
	}
	if s.root != "" {
		home := func(w http.ResponseWriter, r *http.Request) error { return redirect(w, r, s.root+"/") }
		routes["GET /{$}"], routes["GET "+s.root] = home, home
	}
	return routes
}

// orLogin leads to the login where the API would answer 401.
func (s *server) orLogin(serve route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := serve(w, r)
		if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusUnauthorized {
			return redirect(w, r, loginPath+"?"+url.Values{"next": {s.localPage(r.URL.RequestURI())}}.Encode())
		}
		return err
	}
}

// namespaceOrFile goes by the dot, which no namespace has.
func (s *server) namespaceOrFile(w http.ResponseWriter, r *http.Request) error {
	if strings.Contains(r.PathValue("namespace"), ".") {
		return s.file(w, r)
	}
	return s.ifReadable(s.index)(w, r)
}

func (s *server) file(w http.ResponseWriter, r *http.Request) error {
	// A raw path has an encoded slash, so the dashboard would see other segments than the pattern did.
	if r.URL.RawPath != "" || !plainPath.MatchString(r.URL.Path) {
		return errUnknownPath
	}
	return s.forAnyLogin(w, r)
}

// index adds a bar with the person's name and a button to log out, since the dashboard has none.
func (s *server) index(w http.ResponseWriter, r *http.Request) error {
	user, err := s.cluster.whoAmI(r.Context())
	if err != nil {
		return err
	}
	addBar := func(index []byte) ([]byte, error) {
		// The script must run before the dashboard's, which keeps the fetch function that it finds.
		whole := bytes.NewBuffer(bytes.Replace(index, []byte("<head>"), []byte("<head>"+barScript), 1))
		// A browser moves what follows </html> into the body.
		err := templates().ExecuteTemplate(whole, "bar", page{User: user})
		return whole.Bytes(), err
	}
	return s.dashboard.forward(w, r, forwarding{path: s.root + "/", filter: rewrite(addBar)})
}
