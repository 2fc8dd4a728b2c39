//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/monitor"
)

const targetPause = 5 * time.Second

// numberFrom reads a variable that was given to make.
func numberFrom(variable string, otherwise int) int {
	GinkgoHelper()
	text := os.Getenv(variable)
	if text == "" {
		return otherwise
	}
	number, err := strconv.Atoi(text)
	Expect(err).NotTo(HaveOccurred(), "%s must be a number", variable)
	Expect(number).To(BeNumerically(">", 0), "%s must be positive", variable)
	return number
}

var _ = DescribeTable("A good change pauses Rollouts for five seconds at most", Label("bench"),
	func(ctx SpecContext, spec v1alpha1.RolloutManagerSpec, args ...string) {
		cluster.Operator.RunWith(ctx, framework.NamespaceScoped())
		spec.ExtraCommandArgs = args
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), spec)
		seen := manager.Observe(ctx)
		pulse := manager.StartPulse(ctx, 100*time.Millisecond)
		pulse.AwaitReconcile(ctx)

		var lengths []time.Duration
		var report strings.Builder
		for range numberFrom("CHANGES", 10) {
			start := time.Now()
			change := manager.Change(ctx, newPods())
			manager.AwaitAvailable(ctx)
			// With HA, a pod of the old template may be the last to lead.
			Eventually(ctx, podsOf).WithArguments(framework.Current(ctx, cluster, manager.Deployment())).
				Should(HaveEach(HaveField("Annotations", ContainElement(change.Template))))
			pulse.AwaitReconcile(ctx)
			seen.ExpectRight(change)

			pause := monitor.LongestPause(start, pulse.All(), seen.Leases.All(), seen.Exits.All())
			lengths = append(lengths, pause.Length())
			fmt.Fprintln(&report, pause)
		}

		slices.Sort(lengths)
		median, longest := (lengths[(len(lengths)-1)/2]+lengths[len(lengths)/2])/2, slices.Max(lengths)
		AddReportEntry("pauses", fmt.Sprintf("%smedian %.2f s, maximum %.2f s", &report, median.Seconds(), longest.Seconds()))
		Expect(longest).To(BeNumerically("<=", targetPause))
	},
	Entry("with one replica", tenant),
	Entry("with HA", tenantWithHA),
	Entry("with a retry period of a second", tenant, "--leader-election-retry-period=1s"),
)
