package main

import (
	"context"
	"log"
)

// measureRequests counts a cluster's first install apart, because it also brings the CRDs and the
// aggregate roles that all of them share.
func measureRequests(ctx context.Context, r *runner) error {
	if err := r.startOperator(ctx, namespaceScope); err != nil {
		return err
	}
	_, first, err := r.addInstalls(ctx, 1)
	if err != nil {
		return err
	}
	r.report.add("requests, a cluster's first install", float64(len(first.requests)), count, target{})

	_, further, err := r.addInstalls(ctx, 1)
	if err != nil {
		return err
	}
	for _, request := range further.requests {
		log.Printf("  %s", request)
	}
	r.report.add("requests, one further install", float64(len(further.requests)), count, installRequests)
	return nil
}
