package login

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// A refusal is an answer in place of the dashboard's.
type refusal struct {
	status int
	// message is for the person, and cause for the log.
	message string
	cause   error
	// missing is the right that the person lacks, if that is the reason.
	missing *right
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

var (
	errUnknownPath  = refuse(http.StatusNotFound, "The dashboard has no such path, or not for this method.")
	errOtherOrigin  = refuse(http.StatusForbidden, "This request came from a page of another site.")
	errNoLogin      = refuse(http.StatusUnauthorized, "Log in at %s, or send a Kubernetes bearer token.", loginPath)
	errTokenRefused = refuse(http.StatusUnauthorized,
		"Kubernetes does not accept this token. It may have expired, or be for another cluster.")
)

// refuse answers a browser with a page, and a program with JSON. It does nothing for a nil error.
func (s *server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if err == nil || r.Context().Err() != nil {
		return
	}
	refused := s.report(err)
	if refused.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if !strings.Contains(r.Header.Get("Accept"), "text/html") {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(refused.status)
		// The dashboard's own errors have these two fields.
		_ = json.NewEncoder(w).Encode(map[string]string{"error": refused.message, "message": refused.message})
		return
	}
	content := page{Title: http.StatusText(refused.status), Message: refused.message, Next: s.root + "/"}
	if missing := refused.missing; missing != nil {
		content.Title, content.Missing = "A right is missing", missing.attributes(strings.Join(missing.verbs, " or "))
		// The page is of use without the name too.
		content.User, _ = s.cluster.whoAmI(withToken(r.Context(), s.tokenOf(r)))
	}
	s.show(w, refused.status, "refusal", content)
}

// report logs what is not the person's doing. It logs no path, query or header, any of which may hold a token.
func (s *server) report(err error) *refusal {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		refused = &refusal{status: http.StatusInternalServerError, message: "The login has failed.", cause: err}
	}
	if refused.cause != nil {
		s.log.Error(refused.cause, refused.message)
	}
	return refused
}
