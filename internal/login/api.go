package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

const (
	// recheckInterval is how long a watch can outlast its session, its token or its right.
	recheckInterval = 10 * time.Second
	// maxChangeBytes is far above the two names and one switch that a change can carry.
	maxChangeBytes = 8 << 10
)

// plainArguments has the characters of a revision, of a container's name or "*", and of an image.
var plainArguments = regexp.MustCompile(`^[\w.:@/*+-]*$`)

// apiRoutes are all that is known of the dashboard's API. Before v1.9 that is not under the root path.
func (s *server) apiRoutes() map[string]route {
	routes := map[string]route{}
	for _, api := range []string{"/api/v1", s.root + "/api/v1"} {
		all, one := api+"/rollouts/{namespace}", api+"/rollouts/{namespace}/{name}"
		for pattern, serve := range map[string]route{
			"GET " + api + "/version":    onlyGET(s.forAnyLogin),
			"GET " + api + "/namespace":  onlyGET(s.namespaces),
			"GET " + all + "/info":       onlyGET(s.ifReadable(s.forward)),
			"GET " + one + "/info":       onlyGET(s.ifReadable(s.forward)),
			"GET " + all + "/info/watch": onlyGET(s.watch),
			"GET " + one + "/info/watch": onlyGET(s.watch),

			"PUT " + one + "/abort":                      s.change("abort", changesStatus),
			"PUT " + one + "/retry":                      s.change("retry", changesStatus),
			"PUT " + one + "/promote":                    s.change("promote", changesStatusAndSpec),
			"PUT " + one + "/restart":                    s.change("restart", changesSpec),
			"PUT " + one + "/undo/{revision}":            s.change("undo", changesTemplate(rollout.Workload.Resource)),
			"PUT " + one + "/set/{container}/{image...}": s.change("set image", changesTemplate(alwaysDeployment)),
		} {
			routes[pattern] = s.withLogin(serve)
		}
	}
	return routes
}

// onlyGET refuses HEAD, which a pattern for GET also matches.
func onlyGET(serve route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		if r.Method != http.MethodGet {
			return errUnknownPath
		}
		return serve(w, r)
	}
}

// forAnyLogin forwards what says nothing about any Rollout.
func (s *server) forAnyLogin(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.cluster.whoAmI(r.Context()); err != nil {
		return err
	}
	return s.forward(w, r)
}

// ifReadable serves only those who may read what the path names.
func (s *server) ifReadable(serve route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		t, err := s.targetOf(r)
		if err == nil {
			err = s.cluster.require(r.Context(), t.toRead())
		}
		if err != nil {
			return err
		}
		return serve(w, r)
	}
}

func (s *server) forward(w http.ResponseWriter, r *http.Request) error {
	return s.dashboard.forward(w, r, forwarding{path: r.URL.Path})
}

// watch also ends when the API server cannot be asked. A browser then opens it again.
func (s *server) watch(w http.ResponseWriter, r *http.Request) error {
	t, err := s.targetOf(r)
	check := func() error {
		if s.tokenOf(r) == "" {
			// The session has expired, or its key has been replaced.
			return errNoLogin
		}
		return s.cluster.require(r.Context(), t.toRead(), t.toRollout("watch"))
	}
	if err == nil {
		err = check()
	}
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(r.Context())
	defer end()
	recheck(ctx, end, check)
	// Otherwise nginx holds events back until its buffer is full.
	w.Header().Set("X-Accel-Buffering", "no")
	return s.dashboard.forward(w, r.WithContext(ctx), forwarding{path: r.URL.Path, filter: endWith(ctx)})
}

// recheck calls end once check fails. It uses timers, because a goroutine for each watch would keep its grown stack.
func recheck(ctx context.Context, end context.CancelFunc, check func() error) {
	time.AfterFunc(recheckInterval, func() {
		if ctx.Err() != nil || check() != nil {
			end()
			return
		}
		recheck(ctx, end, check)
	})
}

// changeBody is what the dashboard reads from a body, apart from the fields that only repeat the end of the path.
type changeBody struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Rollout   string `json:"rollout,omitempty"`
	// Full makes a promotion skip all steps.
	Full bool `json:"full,omitempty"`
}

// change logs before it forwards, because releases before v1.11 carry out an undo or a new image and never answer.
func (s *server) change(action string, needs policy) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		user, err := s.cluster.whoAmI(r.Context())
		if err != nil {
			return err
		}
		t, err := s.targetOf(r)
		if err != nil {
			return err
		}
		arguments := strings.Trim(r.PathValue("revision")+r.PathValue("container")+"/"+r.PathValue("image"), "/")
		if !plainArguments.MatchString(arguments) || strings.Contains(r.PathValue("revision")+r.PathValue("container"), "/") {
			return errUnknownPath
		}
		full, err := readChange(http.MaxBytesReader(w, r.Body, maxChangeBytes), t)
		if err != nil {
			return err
		}
		log := s.log.WithValues("user", user, "action", action, "namespace", t.namespace, "rollout", t.name,
			"arguments", arguments, "full", full)
		if err := s.allowChange(r.Context(), t, needs); err != nil {
			log.Info("Refused a change", "reason", err.Error())
			return err
		}
		log.Info("Allowed a change")
		body, err := json.Marshal(changeBody{Full: full})
		if err != nil {
			return err
		}
		return s.dashboard.forward(w, r, forwarding{path: r.URL.Path, body: body})
	}
}

func (s *server) allowChange(ctx context.Context, t target, needs policy) error {
	if s.ReadOnly {
		return refuse(http.StatusForbidden, "This dashboard is read-only. Its RolloutManager's spec.dashboard.readOnly "+
			"decides that.")
	}
	rights, err := needs(ctx, s.cluster, t)
	if err != nil {
		return err
	}
	return s.cluster.require(ctx, rights...)
}

// readChange returns the one thing that a body can add to the path.
func readChange(source io.Reader, t target) (full bool, _ error) {
	var body changeBody
	if err := json.NewDecoder(source).Decode(&body); err != nil && !errors.Is(err, io.EOF) {
		return false, refuse(http.StatusBadRequest, `The body must be a small JSON object, such as {} or {"full": true}.`)
	}
	named := []target{{body.Namespace, body.Name}, {body.Namespace, body.Rollout}}
	for _, other := range named {
		if (target{cmp.Or(other.namespace, t.namespace), cmp.Or(other.name, t.name)}) != t {
			return false, refuse(http.StatusBadRequest, "The body names another Rollout than the path. Leave the names out.")
		}
	}
	return body.Full, nil
}
