package controllers_test

import (
	"slices"
	"strings"
	"sync"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// isAlwaysWatched reports whether a watch is one that the operator has with no capability in use.
// Those may open again at any time.
func isAlwaysWatched(call *testenv.Call) bool {
	if strings.Contains(call.URI, "Selector=") {
		return call.Resource != "jobs" && !strings.Contains(call.URI, v1alpha1.AgentLease)
	}
	ownKinds := []string{"rolloutmanagers", "rolloutmanagersets", "rollouttriggers", "rolloutfleets"}
	return slices.Contains(ownKinds, call.Resource)
}

// trackWatches lists the resources of the capabilities' watches that have opened from now on, and are still open.
func trackWatches(proxy *testenv.Proxy) func() []string {
	var open sync.Map
	proxy.SetHook(func(call *testenv.Call) {
		if call.Verb == "watch" && !isAlwaysWatched(call) {
			open.Store(call, call.Resource)
			defer open.Delete(call)
		}
		call.Pass()
	})
	return func() (resources []string) {
		for _, resource := range open.Range {
			resources = append(resources, resource.(string))
		}
		return resources
	}
}
