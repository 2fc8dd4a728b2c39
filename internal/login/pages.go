package login

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
)

var (
	//go:embed pages.html
	pagesText string
	// The binary's other commands should not pay for these at their start.
	templates = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pagesText)) })

	//go:embed assets
	assets embed.FS
)

// page is what the templates show.
type page struct {
	Title, Message string
	// Next is the path to go to afterwards.
	Next         string
	User         string
	LoggedOut    bool
	SingleSignOn bool
	Missing      *authorizationv1.ResourceAttributes
}

func (s *server) show(w http.ResponseWriter, status int, name string, content page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	// This has no form-action, which a browser would also apply to the redirect to the issuer.
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src data:; base-uri 'none'")
	w.WriteHeader(status)
	// The templates are fixed, so only a browser that has gone away makes this fail.
	_ = templates().ExecuteTemplate(w, name, content)
}

func serveAsset(w http.ResponseWriter, r *http.Request) error {
	name := "assets/" + r.PathValue("file")
	if _, err := fs.Stat(assets, name); err != nil {
		return errUnknownPath
	}
	http.ServeFileFS(w, r, assets, name)
	return nil
}

func redirect(w http.ResponseWriter, r *http.Request, location string) error {
	http.Redirect(w, r, location, http.StatusSeeOther)
	return nil
}
