package main

import "context"

// measureEmptyCluster gives the baseline of the other memory figures.
func measureEmptyCluster(ctx context.Context, r *runner) error {
	if err := r.startWithOneInstall(ctx, namespaceScope); err != nil {
		return err
	}
	return r.reportMemory("one install in an empty cluster", oneInstallMemory)
}
