package controllers_test

import (
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// These are the cases that test/soak meets by chance.
var _ = Describe("After a fault", func() {
	// A webhook or a proxy can answer 409 though the object has not changed, and then no event follows.
	Context("a status that met a conflict is written all the same", func() {
		var conflicts atomic.Int32

		BeforeEach(func() {
			conflicts.Store(0)
			useProxy(namespaceScoped).SetHook(func(call *testenv.Call) {
				if call.Subresource == "status" && conflicts.Add(1) <= 3 {
					call.Refuse(http.StatusConflict)
				} else {
					call.Pass()
				}
			})
			settle()
		})

		It("for a RolloutManager", func() {
			awaitFailure(submit(newNamespace(), "main", "{namespaceScoped: true, image: 'Not An Image'}"), "InvalidSpec")
			Expect(conflicts.Load()).To(BeNumerically(">", 3))
		})

		It("for a RolloutTrigger", func() {
			ns, _ := newShop()
			armTrigger(ns, "gate", jobOnPause)
			Expect(conflicts.Load()).To(BeNumerically(">", 3))
		})

		It("for a RolloutFleet", func() {
			Eventually(fleetStatus(createFleet("all", "staleAfter: 1h", newNamespace()))).
				Should(haveSummary("{clusters: 1, staleClusters: 1}"))
			Expect(conflicts.Load()).To(BeNumerically(">", 3))
		})
	})
})
