package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// operatorProxy is the operator's way to the API server, in a spec that has called useProxy.
var operatorProxy *testenv.Proxy

// useProxy is useOperator with a proxy in between, for the rest of the spec and across restarts.
func useProxy(env ...string) *testenv.Proxy {
	GinkgoHelper()
	if operatorProxy == nil {
		stopOperator()
		var err error
		operatorProxy, err = cluster.StartProxy()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() {
			proxy := operatorProxy
			operatorProxy = nil
			defer proxy.Close()
			if operator != nil && CurrentSpecReport().Failed() {
				report(nil)
			}
			proxy.SetHook(nil)
			stopOperator()
		})
	}
	useOperator(env...)
	return operatorProxy
}

// A crashScenario is a piece of the operator's work that can be played many times, each with new objects.
type crashScenario struct {
	// counts selects the writes to crash at. Nil selects all.
	counts func(testenv.Request) bool
	// prepare makes the objects. No write is counted until it returns and the operator is at rest.
	prepare func()
	// begin sets the work off, and must not wait for the operator.
	begin func()
	// finished is polled. It may play the part of other controllers.
	finished func() bool
	// verify checks, with the operator at rest, that nothing was lost or doubled.
	verify func()
}

// killAtEveryWrite plays the scenario with a crash just before its first write, then just after, and so on,
// until it ends without one. It returns the number of writes. Each costs two restarts of the operator.
func killAtEveryWrite(s crashScenario) int {
	GinkgoHelper()
	const mostWrites = 30
	proxy := useProxy(operatorEnv...)
	for point := range 2 * mostWrites {
		wire := &testenv.Tripwire{Counts: s.counts, Write: point/2 + 1, After: point%2 == 1}
		By("crashing " + wire.String())
		if !s.play(proxy, wire) {
			return wire.Write - 1
		}
	}
	Fail("the scenario does not stop writing")
	return 0
}

func (s crashScenario) play(proxy *testenv.Proxy, wire *testenv.Tripwire) (crashed bool) {
	GinkgoHelper()
	s.prepare()
	settle()
	proxy.SetHook(wire.Hook)
	s.begin()
	Eventually(func() bool { return wire.Tripped() || s.finished() }).Should(BeTrue(), "the scenario does not finish")
	if !wire.Tripped() {
		settle()
	}
	crashed = wire.Tripped()
	if crashed {
		whileDown(func() { proxy.SetHook(nil) })
		awaitIdle()
		Eventually(s.finished).Should(BeTrue(), "the scenario does not finish after a crash %s", wire)
		settle()
	}
	proxy.SetHook(nil)
	s.verify()
	return crashed
}
