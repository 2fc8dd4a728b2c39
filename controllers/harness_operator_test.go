package controllers_test

import (
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// The two ways to run the operator.
var (
	clusterScoped   = allowedNamespaces()
	namespaceScoped = "NAMESPACE_SCOPED_ARGO_ROLLOUTS=true"
)

// lazyCollector spends memory, which no spec measures, to save the suite much of its CPU time.
const lazyCollector = "GOGC=300"

// The running operator, if any. Specs share it for as long as they ask for the same environment.
var (
	operator    *testenv.Operator
	operatorEnv []string
	// timersSeen counts the retries and debounces of this process that awaitIdle has reported.
	timersSeen float64
)

func allowedNamespaces() string {
	names := make([]string, maxNamespaces)
	for i := range names {
		names[i] = namespaceName(i)
	}
	return "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=" + strings.Join(names, ",")
}

// useOperator makes sure that the operator runs, with this environment.
func useOperator(env ...string) {
	GinkgoHelper()
	if operator != nil && slices.Equal(env, operatorEnv) {
		return
	}
	stopOperator()
	var err error
	operator, err = cluster.StartOperator(ctx, testenv.OperatorOptions{
		Env: append([]string{lazyCollector}, env...), Args: []string{testenv.WebhookFlag()}, Proxy: operatorProxy,
	})
	Expect(err).NotTo(HaveOccurred())
	operatorEnv, timersSeen = env, 0
}

func stopOperator() {
	GinkgoHelper()
	running := operator
	if running != nil {
		operator = nil
		Expect(running.Stop()).To(Succeed(), running.Log)
	}
}

// whileDown crashes the operator, calls change, and starts the operator again.
func whileDown(change func()) {
	GinkgoHelper()
	operator.Kill()
	operator = nil
	change()
	useOperator(operatorEnv...)
}

// restartOperator returns once the new process has looked at everything.
func restartOperator() {
	GinkgoHelper()
	whileDown(func() {})
	settle()
}

// record returns a function that lists the operator's requests from now on.
func record() func() []testenv.Request {
	GinkgoHelper()
	return recordUser(cluster, testenv.OperatorUser)
}

func recordUser(target *testenv.Cluster, username string) func() []testenv.Request {
	GinkgoHelper()
	recording, err := target.Record(username)
	Expect(err).NotTo(HaveOccurred())
	return func() []testenv.Request {
		requests, err := recording.Requests()
		Expect(err).NotTo(HaveOccurred())
		return requests
	}
}

func recordOnly(wanted func(testenv.Request) bool) func() []testenv.Request {
	return keepOnly(record(), wanted)
}

func keepOnly(requests func() []testenv.Request, wanted func(testenv.Request) bool) func() []testenv.Request {
	return func() []testenv.Request {
		return slices.DeleteFunc(requests(), func(r testenv.Request) bool { return !wanted(r) })
	}
}

// recordInstallWrites leaves out the writes that only report or ask: status, Events and the probe.
func recordInstallWrites() func() []testenv.Request {
	return recordOnly(func(r testenv.Request) bool {
		return r.IsWrite() && !slices.Contains([]string{"rolloutmanagers", "events", "analysisruns"}, r.Resource)
	})
}

// firstRetry is a little longer than the operator's first wait after an error, and than the debounce of quickReload.
const firstRetry = 300 * time.Millisecond

// settle waits until the operator has finished reacting. Call it before claiming that something did not happen.
// It fails if the operator never stops.
//
// No metric shows when a scheduled reconcile is due, only that one was scheduled. So if the operator has met an
// error or begun a debounce since the last call, settle also lets that timer run out.
func settle() {
	GinkgoHelper()
	Eventually(func() bool {
		if !awaitIdle() {
			return true
		}
		time.Sleep(firstRetry)
		return false
	}).Should(BeTrue(), "the operator keeps scheduling reconciles")
}

// awaitIdle is settle without the timers. It reports whether the operator has set one since the last call.
func awaitIdle() (scheduled bool) {
	GinkgoHelper()
	var hosts []*testenv.Cluster
	if host != nil {
		hosts = append(hosts, host)
	}
	Expect(cluster.AwaitIdle(ctx, operator, hosts...)).To(Succeed())
	metrics, before := metricsOf(operator), timersSeen
	timersSeen = metrics.RetriedErrors() + metrics.Reconciles("controller=reload", "result=requeue_after")
	return timersSeen > before
}

// expectNoRequests checks that the operator neither polls nor retries. That is a claim about a span of time, so it
// is observed for one.
func expectNoRequests(span time.Duration) {
	GinkgoHelper()
	settle()
	Consistently(record(), span).Should(BeEmpty())
}

// expectBackoff checks that the operator pauses between its tries. That is a claim about a rate, so it counts for
// one second how often each request is repeated.
func expectBackoff() {
	GinkgoHelper()
	settle()
	requests := record()
	Consistently(func() map[string]int {
		counts := map[string]int{}
		for _, request := range requests() {
			counts[request.Verb+" "+request.URI]++
		}
		return counts
	}, time.Second).ShouldNot(ContainElement(BeNumerically(">", 4)))
}

func reconciles() float64 { return metricsOf(operator).Reconciles() }

// retries counts the reconciles that will be run again, because they failed or asked for it.
func retries() float64 {
	metrics := metricsOf(operator)
	return metrics.RetriedErrors() + metrics.Reconciles("result=requeue") + metrics.Reconciles("result=requeue_after")
}

// metric sums the series of a counter or gauge that have all the given name=value labels.
func metric(name string, labels ...string) float64 {
	GinkgoHelper()
	return metricsOf(operator).Sum(name, labels...)
}

func metricsOf(process *testenv.Operator) testenv.Metrics {
	GinkgoHelper()
	metrics, err := process.Metrics(ctx)
	Expect(err).NotTo(HaveOccurred())
	return metrics
}

func httpGet(url string) string {
	GinkgoHelper()
	return download(http.DefaultClient, url, "text/plain")
}

func download(connection *http.Client, url, mediaType string) string {
	GinkgoHelper()
	body, err := testenv.Download(ctx, connection, url, mediaType)
	Expect(err).NotTo(HaveOccurred())
	return body
}
