package login_test

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
)

// standInPage takes the place of the dashboard's page, which its Go module does not have.
//
//go:embed testdata/index.html
var standInPage string

// standIn plays the dashboard, and records what reaches it.
type standIn struct {
	*httptest.Server

	mu       sync.Mutex
	requests []received
	// api, if set, answers in place of the stand-in.
	api http.Handler
}

type received struct {
	// Line is the method and the URI.
	Line   string
	Header http.Header
	Body   string
}

func startStandIn() *standIn {
	s := &standIn{}
	s.Server = httptest.NewServer(s)
	DeferCleanup(s.Close)
	return s
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	s.mu.Lock()
	s.requests = append(s.requests, received{r.Method + " " + r.RequestURI, r.Header.Clone(), string(body)})
	api := s.api
	s.mu.Unlock()
	switch {
	case !strings.Contains(r.URL.Path, "/api/v1/"):
		_, _ = io.WriteString(w, standInPage)
	case api != nil:
		api.ServeHTTP(w, r)
	case strings.HasSuffix(r.URL.Path, "/namespace"):
		reply(w, claims{"namespace": "argo-rollouts", "availableNamespaces": []string{"blog", "shop", "vault"}})
	default:
		reply(w, claims{})
	}
}

func (s *standIn) answerWith(api http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.api = api
}

func (s *standIn) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests, s.api = nil, nil
}

func (s *standIn) received() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *standIn) transcript() string { return fmt.Sprint(s.received()) }
