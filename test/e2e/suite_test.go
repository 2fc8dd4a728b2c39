//go:build e2e

package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

var cluster *framework.Cluster

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	// Without this, a wait that is given a context would last as long as the suite.
	EnforceDefaultTimeoutsWhenUsingContexts()
	SetDefaultEventuallyTimeout(framework.Timeout)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	SetDefaultConsistentlyDuration(framework.Quiet)
	SetDefaultConsistentlyPollingInterval(500 * time.Millisecond)
	RunSpecs(t, "End to end")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	cluster = framework.Connect()
	cluster.Claim(ctx)
	deployed := false
	defer func() {
		if !deployed {
			cluster.Dump(ctx)
		}
	}()
	cluster.Operator.Deploy(ctx)
	deployed = true
})

// The cluster roles outlast the last RolloutManager by a few seconds. A spec that stopped the operator
// in that time would meet them as another install's.
var _ = BeforeEach(OncePerOrdered, func(ctx SpecContext) { cluster.AwaitUninstalled(ctx) })

var _ = JustAfterEach(func(ctx SpecContext) {
	if CurrentSpecReport().Failed() {
		cluster.Dump(ctx)
	}
})
