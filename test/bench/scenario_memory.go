package main

import (
	"context"
	"fmt"
)

// measureMemory reads the process that has just made all the installs.
func measureMemory(_ context.Context, r *runner) error {
	size := len(r.installs)
	return r.reportMemory(fmt.Sprintf("%d installs", size), installsMemory[size])
}
