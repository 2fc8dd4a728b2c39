//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// killDuringChanges changes the config and the image of apps that release by themselves, and kills the operator at a
// random moment after each. They keep one old ReplicaSet, and colours recur, so that copies go and are needed again.
func killDuringChanges(ctx context.Context, kills int) {
	GinkgoHelper()
	seed := numberFrom("SEED", int(GinkgoRandomSeed()))
	By(fmt.Sprintf("drawing %d kills from the seed %d", kills, seed))
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
	installPinning(ctx)
	const unattended = "spec: {revisionHistoryLimit: 1, " +
		"strategy: {canary: {steps: [{setWeight: 50}, {pause: {duration: 1}}]}}}"
	apps := []*pinnedApp{
		createPinnedApp(ctx, shape{}, "", unattended), createPinnedApp(ctx, shape{}, "", unattended),
		createPinnedApp(ctx, shape{workloadRef: true}, "", unattended),
	}
	for _, a := range apps {
		a.AwaitHealthy(ctx)
	}

	for range kills {
		colours := make([]string, len(apps))
		change := func() {
			for i, a := range apps {
				colours[i] = []string{"red", "green", "blue", "good"}[random.IntN(4)]
				a.setColour(ctx, colours[i])
			}
		}
		change()
		Expect(testenv.Pause(ctx, time.Duration(random.IntN(5000))*time.Millisecond)).To(Succeed())
		cluster.Operator.Kill(ctx)
		if random.IntN(2) == 0 {
			change()
		}
		apps[0].ChangeImage(ctx)
		apps[0].AwaitPromoted(ctx)
		cluster.Operator.AwaitLeader(ctx)
		for i, a := range apps {
			a.awaitColours(ctx, colours[i], colours[i])
			a.AwaitHealthy(ctx)
			Eventually(ctx, a.mounted).Should(ContainElement(HavePrefix("settings-pin-")))
		}
	}

	for _, a := range apps {
		Eventually(ctx, func(g Gomega) {
			mounted, err := a.mounted(ctx)
			g.Expect(err).NotTo(HaveOccurred())
			mounted = slices.DeleteFunc(mounted, func(name string) bool { return name == a.settings.Name })
			g.Expect(a.pins(ctx)).To(ConsistOf(slices.Compact(slices.Sorted(slices.Values(mounted)))))
		}).Should(Succeed(), "each copy is in use, and each that is in use exists")
		Expect(a.warnings(ctx)).NotTo(ContainElement(MatchRegexp(`settings-pin-\w+" not found`)))
	}
}

var _ = Describe("Killing the operator during config changes", framework.Local, func() {
	It("blocks no release, loses no change and leaks no copy", func(ctx SpecContext) { killDuringChanges(ctx, 2) })

	It("does none of that in a long run", Label("soak"), func(ctx SpecContext) {
		killDuringChanges(ctx, numberFrom("FAULTS", 100)/2)
	})
})
