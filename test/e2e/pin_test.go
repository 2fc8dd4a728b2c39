//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("Pinned config", Ordered, framework.Local, func() {
	var manager *framework.Manager
	var apps []*pinnedApp
	// unpinned shows that the stable pods would otherwise get the bad file in the time that the specs allow.
	var unpinned *pinnedApp

	identities := func(ctx context.Context) (all []any) {
		for _, a := range apps {
			all = append(all, a.Revision(ctx), servingPods(ctx, a.Rollout))
		}
		return all
	}
	// change sets a colour, and waits for each app's pause.
	change := func(ctx context.Context, stable, next string) {
		GinkgoHelper()
		for _, a := range apps {
			a.setColour(ctx, next)
		}
		for _, a := range apps {
			a.awaitCanary(ctx, stable, next)
		}
	}
	promote := func(ctx context.Context, colour string) {
		GinkgoHelper()
		for _, a := range apps {
			a.EndPause(ctx)
		}
		for _, a := range apps {
			a.awaitColours(ctx, colour, colour)
			a.AwaitHealthy(ctx)
		}
	}
	// changeBack sets the stable colour. A revision with steps would stop at their pause, and never be healthy.
	changeBack := func(ctx context.Context, colour string) {
		GinkgoHelper()
		var hashes []string
		for _, a := range apps {
			hashes = append(hashes, a.stableHash(ctx))
			a.setColour(ctx, colour)
		}
		for i, a := range apps {
			a.AwaitHealthy(ctx)
			a.awaitColours(ctx, colour, colour)
			Expect(a.stableHash(ctx)).To(Equal(hashes[i]))
		}
	}

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = installPinning(ctx)
		for _, s := range shapes {
			apps = append(apps, createPinnedApp(ctx, s, "", ""))
		}
		unpinned = createPinnedApp(ctx, shape{}, `metadata: {annotations: {rolloutmanager.argoproj.io/pin: "false"}}`, "")
		for _, a := range append(apps, unpinned) {
			a.AwaitHealthy(ctx)
			a.kubectl(ctx, "apply", "--filename", a.manifests)
		}
	})

	It("keeps a bad ConfigMap in the canary, and is left alone by an apply of the manifests", func(ctx SpecContext) {
		unpinned.setColour(ctx, "bad")
		change(ctx, "good", "bad")
		before := identities(ctx)
		for _, a := range append(apps, unpinned) {
			a.kubectl(ctx, "apply", "--filename", a.manifests)
			a.kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--filename", a.manifests)
			a.refreshFiles(ctx)
		}
		Eventually(ctx, unpinned.colours).Should(ConsistOf("good/bad", "bad/bad"))
		Consistently(ctx, identities).Should(Equal(before))
		for _, a := range apps {
			a.awaitCanary(ctx, "good", "bad")
			Expect(a.warnings(ctx)).NotTo(ContainElement(HavePrefix("ConfigNotPinned")))
		}
	})

	It("gives the good config to the pods that deletion, an abort and scaling start, "+
		"with the operator stopped", func(ctx SpecContext) {
		cluster.Operator.Stop(ctx)
		for _, a := range apps {
			a.kubectl(ctx, "delete", "pods", "--wait=false", "--selector", "rollouts-pod-template-hash="+a.stableHash(ctx))
		}
		for _, a := range apps {
			a.awaitCanary(ctx, "good", "bad")
			a.kubectl(ctx, "patch", "rollout/app", "--subresource=status", "--type=merge", `--patch={"status":{"abort":true}}`)
			a.kubectl(ctx, "scale", "rollout/app", "--replicas=3")
		}
		for _, a := range apps {
			a.awaitColours(ctx, "good", "good", "good")
			a.kubectl(ctx, "scale", "rollout/app", "--replicas=2")
		}
	})

	It("returns to the stable ReplicaSet when the config is changed back", func(ctx SpecContext) {
		changeBack(ctx, "good")
	})

	It("brings back a revision's config with undo, and still follows the source", func(ctx SpecContext) {
		change(ctx, "good", "better")
		promote(ctx, "better")
		for _, a := range apps {
			framework.ToolAt("ROLLOUTS_DASHBOARD").Run(ctx, "undo", "app", "--namespace", a.namespace)
		}
		for _, a := range apps {
			a.awaitCanary(ctx, "better", "good")
		}
		promote(ctx, "good")
		Consistently(ctx, identities).Should(Equal(identities(ctx)))

		change(ctx, "good", "worse")
		changeBack(ctx, "good")
		change(ctx, "good", "best")
		promote(ctx, "best")
	})

	It("puts the live names back when it is turned off, and leaves a copy to its last pod", func(ctx SpecContext) {
		By("deleting one Rollout")
		apps[0].kubectl(ctx, "delete", "rollout/app")
		Eventually(ctx, apps[0].pins).Should(BeEmpty())
		apps = apps[1:]

		before := identities(ctx)
		manager.Edit(ctx, `{"spec": {"reload": null}}`)
		cluster.AwaitGone(ctx, testenv.WebhookObjects()...)
		Expect(identities(ctx)).To(Equal(before))
		for _, a := range apps {
			Expect(a.mounted(ctx)).To(HaveEach("settings"))
			// A Deployment keeps an old ReplicaSet from the time when the undo had put a pin into its template.
			a.kubectl(ctx, "delete", "replicasets", "--selector", "!rollouts-pod-template-hash")
			Eventually(ctx, a.pins).Should(HaveLen(1))
			a.kubectl(ctx, "delete", "pods", "--all", "--wait=false")
		}
		for _, a := range apps {
			Eventually(ctx, a.pins).Should(BeEmpty())
			a.awaitColours(ctx, "best", "best")
		}
	})
})
