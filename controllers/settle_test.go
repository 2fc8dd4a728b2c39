package controllers_test

import (
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Every claim that something did not happen depends on this.
var _ = Describe("The helper settle", func() {
	It("returns only after a slow repair", func() {
		proxy, ns := useProxy(namespaceScoped), newNamespace()
		install(ns, tenant)
		settle()
		var delayed atomic.Int32
		proxy.SetHook(func(call *testenv.Call) {
			if call.IsWrite() && call.Resource != "events" {
				delayed.Add(1)
				time.Sleep(100 * time.Millisecond)
			}
			call.Pass()
		})
		for _, object := range tenantInstall(ns) {
			remove(object)
			settle()
			get(object)
		}
		Expect(delayed.Load()).To(BeNumerically(">=", len(tenantInstall(ns))))
	})
})
