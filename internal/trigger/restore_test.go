package trigger

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// eachRestore tries backups with and without status and ReplicaSets. The operator starts first or last.
func eachRestore(t *testing.T, test func(t *testing.T, restore func(*world), isWhole bool)) {
	for i := range 8 {
		withStatus, withReplicaSets, controllerLast := i&1 != 0, i&2 != 0, i&4 != 0
		name := fmt.Sprintf("status %t, ReplicaSets %t, controller last %t", withStatus, withReplicaSets, controllerLast)
		t.Run(name, func(t *testing.T) {
			test(t, func(w *world) {
				w.restore(withStatus, withReplicaSets)
				if controllerLast {
					w.Expect(w.advance()).To(Succeed())
				} else {
					w.reconcile()
					w.restartOperator()
				}
				w.converge()
				w.sleep(time.Minute)
			}, withStatus && withReplicaSets)
		})
	}
}

func TestARestoreRepeatsNoRelease(t *testing.T) {
	eachRestore(t, func(t *testing.T, restore func(*world), _ bool) {
		w := started(t, on("Completed")+noteEvent)
		w.do(w.web.promote, w.web.promote)
		w.Expect(w.noted()).To(Equal("2/4"))
		restore(w)
		w.Expect(w.noted()).To(Equal("2/4"))

		w.deploy("v3")
		w.do(w.web.promote, w.web.promote)
		w.Expect(w.created).To(HaveLen(2), "the next release counts")
	})
}

func TestARestoredPauseGetsANewRun(t *testing.T) {
	eachRestore(t, func(t *testing.T, restore func(*world), isWhole bool) {
		w := started(t, gate)
		restore(w)
		if !isWhole {
			w.Expect(w.web.stable).To(Equal("v2"), "the controller has no earlier release to go by")
			return
		}
		w.Expect(w.objects).To(HaveLen(1))
		w.do(w.passJob, w.passJob)
		w.Expect(w.web.stable).To(Equal("v2"))
	})
}

func TestARunFromABackupDoesNotGoOn(t *testing.T) {
	w := started(t, on("Completed")+"actions: [{name: migrate, "+job+", wait: {}, retry: {limit: 1}}]\n"+
		"onFailure: [{name: page, "+configMap+"}]")
	w.do(w.web.promote, w.web.promote, func() { w.restore(true, true) })
	w.sleep(time.Hour)
	w.expectRuns("2 Superseded: migrate Skipped")
	w.Expect(w.objects).To(BeEmpty())
}

func TestARestoreKeepsAHoldAfterAFailureAsItWas(t *testing.T) {
	const strict = gate + "suspendOnFailure: true\n"
	restore := func(w *world) func() { return func() { w.restore(true, true) } }
	w := started(t, strict)
	w.do(w.failJob)
	w.edit(strict + "when: d")
	w.do(restore(w))
	w.expectCondition("Ready", "True", "Success", "")

	w.edit(strict)
	w.do(w.retry, w.failJob, restore(w))
	w.expectCondition("Ready", "False", "SuspendedOnFailure", "")
}

func TestAClockThatIsBehindIsNoRestore(t *testing.T) {
	w := newWorld(t)
	w.apply(gate)
	w.trigger().CreationTimestamp.Time = w.now.Add(time.Hour)
	w.converge()
	w.deploy("v2")
	w.expectRuns("2 Running: test Running")
}

func TestARolloutThatIsRestoredAloneRepeatsNoRelease(t *testing.T) {
	w := started(t, on("Completed")+noteEvent)
	w.do(w.web.promote, w.web.promote)
	kept := *w.trigger()
	w.restore(false, false)
	*w.trigger() = kept
	// The controller takes the revision's annotation over before the trigger's next reconcile.
	w.do(w.reconcile)
	w.Expect(w.noted()).To(Equal("2/4"))
}

func TestWhoseAnnotationCameWithItsObject(t *testing.T) {
	const annotation = `"f:metadata": {"f:annotations": {"f:a": {}}}`
	for entry, want := range map[string]bool{
		`operation: Update, fieldsV1: {` + annotation + `, "f:spec": {".": {}}}`:        true,
		`operation: Apply, fieldsV1: {` + annotation + `}`:                              true,
		`time: "2025-12-31T23:59:59Z", fieldsV1: {` + annotation + `}`:                  true,
		`time: "2026-01-01T00:00:00Z", fieldsV1: {` + annotation + `}`:                  false,
		`operation: Update, fieldsV1: {` + annotation + `, "f:spec": {"f:paused": {}}}`: false,
		`operation: Apply, fieldsV1: {"f:spec": {".": {}}}`:                             false,
	} {
		g, object := NewWithT(t), &unstructured.Unstructured{}
		manifest := `metadata: {creationTimestamp: "2026-01-01T00:00:00Z", managedFields: [{` + entry + `}]}`
		g.Expect(yaml.Unmarshal([]byte(manifest), &object.Object)).To(Succeed())
		g.Expect(cameWith(object, "a")).To(Equal(want), entry)
	}
}
