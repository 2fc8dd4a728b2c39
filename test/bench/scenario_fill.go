package main

import (
	"context"
	"fmt"
)

// measureFill makes the installs that the other scenarios at scale work on.
func measureFill(ctx context.Context, r *runner, size int) error {
	if err := r.startOperator(ctx, namespaceScope); err != nil {
		return err
	}
	took, cost, err := r.addInstalls(ctx, size)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%d new installs, ", size)
	r.report.add(name+"until all are Reconciled", took.Seconds(), seconds, target{})
	r.report.add(name+"the operator's CPU", cost.cpu.Seconds(), seconds, target{})
	r.report.add(name+"requests for each", float64(len(cost.requests))/float64(size), meanCount, target{})
	return nil
}
