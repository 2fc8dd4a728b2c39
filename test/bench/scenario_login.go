package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	loginWatches = 200
	// watchEvents, one a second, outlast three of the login's checks and its timeout for reading a request.
	watchEvents = 35
	peopleIn    = "people"
)

// rolloutInfo is about as large as what the dashboard says of a Rollout with a few pods.
var rolloutInfo = testenv.Kibibytes(8)

// measureLogin puts the login before a stand-in for the dashboard. The real one limits its own requests to the API
// server, and would hide the login's share of the time.
func measureLogin(ctx context.Context, r *runner) error {
	tokens, err := r.createPeople(ctx)
	if err != nil {
		return err
	}
	dashboard := httptest.NewServer(http.HandlerFunc(playDashboard))
	defer dashboard.Close()
	login, err := r.cluster.StartLogin(ctx, dashboard.Listener.Addr().String(), []string{"GOMAXPROCS=2"})
	if err != nil {
		return err
	}
	defer login.Kill()
	r.operator = &testenv.Operator{Process: login.Process}

	const info = "/rollouts/api/v1/rollouts/" + peopleIn + "/web/info"
	watches, watching := errgroup.WithContext(ctx)
	for _, token := range tokens {
		events, err := open(watching, login.URL+info+"/watch", token)
		if err != nil {
			return err
		}
		watches.Go(func() error { return readEvents(events) })
	}
	direct, directErr := timeRequests(ctx, dashboard.URL+info, tokens)
	proxied, proxiedErr := timeRequests(ctx, login.URL+info, tokens)
	if err := errors.Join(directErr, proxiedErr, watches.Wait()); err != nil {
		return err
	}
	name := fmt.Sprintf("the login with %d watches", loginWatches)
	usual := slices.Sorted(slices.Values(direct))[len(direct)/2]
	for i := range proxied {
		proxied[i] -= usual
	}
	r.report.addTimes(name+", added to a request", proxied, loginDelay, target{})
	return r.reportMemory(name, loginMemory)
}

// createPeople returns a token for each watch, all of different accounts.
func (r *runner) createPeople(ctx context.Context) ([]string, error) {
	meta, group := testenv.Named(peopleIn, "viewers"), "system:serviceaccounts:"+peopleIn
	read := rbacv1.PolicyRule{
		APIGroups: []string{"argoproj.io"}, Resources: []string{"rollouts"}, Verbs: []string{"get", "watch"},
	}
	err := r.cluster.Grant(ctx, "witness",
		authorizationv1.ResourceAttributes{Namespace: peopleIn, Verb: "get", Group: "argoproj.io", Resource: "rollouts"},
		testenv.Namespace(peopleIn), &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{read}},
		&rbacv1.RoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: group}, {Kind: rbacv1.UserKind, Name: "witness"}},
		})
	err = errors.Join(err, r.createAll(ctx, loginWatches, func(i int) client.Object {
		return &corev1.ServiceAccount{ObjectMeta: testenv.Named(peopleIn, fmt.Sprint("person-", i))}
	}))
	tokens := make([]string, loginWatches)
	for i := 0; i < loginWatches && err == nil; i++ {
		tokens[i], err = testenv.TokenFor(ctx, r.cluster.Client, peopleIn, fmt.Sprint("person-", i))
	}
	return tokens, err
}

func playDashboard(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/watch") {
		_, _ = io.WriteString(w, rolloutInfo)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for range watchEvents {
		_, _ = fmt.Fprintf(w, "data: %s\n", rolloutInfo)
		if errors.Join(http.NewResponseController(w).Flush(), testenv.Pause(r.Context(), time.Second)) != nil {
			return
		}
	}
}

func open(ctx context.Context, url, token string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("GET %s: %s", url, response.Status), response.Body.Close())
	}
	return response.Body, nil
}

// readEvents keeps a login that drops its watches from meeting the target.
func readEvents(events io.ReadCloser) error {
	defer events.Close()
	count, lines := 0, bufio.NewScanner(events)
	for lines.Scan() {
		count++
	}
	if count != watchEvents {
		return errors.Join(fmt.Errorf("a watch ended after %d of %d events", count, watchEvents), lines.Err())
	}
	return nil
}

// timeRequests makes five requests for each token, one at a time, and returns their times.
func timeRequests(ctx context.Context, url string, tokens []string) (times []time.Duration, _ error) {
	for _, token := range slices.Repeat(tokens, 5) {
		start := time.Now()
		body, err := open(ctx, url, token)
		if err != nil {
			return nil, err
		}
		if _, err := io.Copy(io.Discard, body); errors.Join(err, body.Close()) != nil {
			return nil, fmt.Errorf("reading %s: %w", url, err)
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}
