package login

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
)

// parallelReviews is how many namespaces are asked about at once.
const parallelReviews = 16

// namespaceList is the dashboard's answer. Namespace is the one that its page opens first.
type namespaceList struct {
	Namespace string   `json:"namespace,omitempty"`
	Available []string `json:"availableNamespaces,omitempty"`
}

// namespaces leaves out those whose Rollouts the person may not list.
func (s *server) namespaces(w http.ResponseWriter, r *http.Request) error {
	seesAll, err := s.cluster.has(r.Context(), target{}.toRead())
	if err != nil {
		return err
	}
	f := forwarding{path: r.URL.Path}
	if !seesAll {
		f.filter = rewrite(func(body []byte) ([]byte, error) { return s.filterNamespaces(r.Context(), body) })
	}
	return s.dashboard.forward(w, r, f)
}

func (s *server) filterNamespaces(ctx context.Context, body []byte) (_ []byte, err error) {
	var list namespaceList
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, fmt.Errorf("reading its namespaces: %w", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReviews)
	for i, namespace := range list.Available {
		group.Go(func() error {
			allowed, err := s.cluster.has(ctx, target{namespace: namespace}.toRead())
			if !allowed {
				list.Available[i] = ""
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	list.Available = slices.DeleteFunc(list.Available, func(namespace string) bool { return namespace == "" })
	// With no namespace at all the page stays blank. With the dashboard's own, it learns which right is missing.
	if len(list.Available) > 0 && !slices.Contains(list.Available, list.Namespace) {
		list.Namespace = list.Available[0]
	}
	return json.Marshal(list)
}
