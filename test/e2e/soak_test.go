//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/monitor"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// settleTimeout allows for the slowest bad edit together with the kubelet's longest back-off.
const settleTimeout = 8 * time.Minute

// A victim is an install of the fault run, in a namespace that suits its one bad edit.
type victim struct {
	subject
	edit  badEdit
	pulse framework.Pulse
	// frozen is the leader that must be thawed in this round.
	frozen *corev1.Pod
	// mayHaveExited is true once a fault may have ended a leader of the present spec. A second exit would rightly
	// undo a good change.
	mayHaveExited bool
}

func (v *victim) hit(ctx context.Context, random *rand.Rand) {
	GinkgoHelper()
	switch draw := random.IntN(10); {
	case draw < 3:
		By("making a bad edit in " + v.Namespace + ": " + v.edit.name)
		v.change(ctx, v.edit.fields)
		v.changes[len(v.changes)-1].Bad = true
	case draw < 4:
		cluster.Evict(ctx, v.Leader(ctx))
	case draw < 6 && !v.mayHaveExited:
		v.frozen, v.mayHaveExited = v.Leader(ctx), true
		cluster.Signal(ctx, v.frozen, "STOP")
	case draw < 8 && !v.mayHaveExited:
		v.mayHaveExited = true
		v.StealLease(ctx)
	default:
		By("making a good edit in " + v.Namespace)
		v.change(ctx, v.edit.correction)
		v.mayHaveExited = false
	}
}

// await waits for a status, and gives up as soon as Ready has been wrong for too long.
func (v *victim) await(ctx context.Context, status OmegaMatcher) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		if err := monitor.HonestReady(v.seen.Statuses.All(), v.pulse.All()); err != nil {
			StopTrying(v.Namespace).Wrap(err).Now()
		}
		g.Expect(v.Status(ctx)).To(status)
	}).Within(settleTimeout).Should(Succeed())
}

// thaw leaves a leader frozen until the status has noticed, so that an operator which never does fails the run.
func (v *victim) thaw(ctx context.Context) {
	GinkgoHelper()
	if v.frozen == nil {
		return
	}
	v.await(ctx, Or(Not(beServing()), HaveField("Leader", And(Not(BeEmpty()), Not(Equal(v.frozen.Name))))))
	// The liveness probe may have replaced the container by now, and the signal does a running one no harm.
	pod := framework.Current(ctx, cluster, v.frozen)
	if pod.Status.ContainerStatuses[0].State.Running != nil {
		cluster.Signal(ctx, pod, "CONT")
	}
	v.frozen = nil
}

// settle waits until the install serves and its last change has a verdict, and then has the monitor judge it.
func (v *victim) settle(ctx context.Context) {
	GinkgoHelper()
	By("waiting for " + v.Namespace + " to settle")
	verdict := HaveField("Rollback", Not(BeNil()))
	if len(v.changes) == 0 || !v.changes[len(v.changes)-1].Bad {
		verdict = Or(verdict, HaveField("Phase", v1alpha1.PhaseAvailable))
	}
	v.await(ctx, And(verdict, beServing()))
	v.pulse.AwaitReconcile(ctx)
	Expect(monitor.HonestReady(v.seen.Statuses.All(), v.pulse.All())).To(Succeed())
	v.seen.ExpectRight(v.changes...)
}

// hitCluster lets up to half a minute pass around a fault that reaches every install, and returns how many it caused.
func hitCluster(ctx context.Context, random *rand.Rand) (faults int) {
	GinkgoHelper()
	upTo := func(seconds int) {
		Expect(testenv.Pause(ctx, time.Duration(random.IntN(seconds*1000))*time.Millisecond)).To(Succeed())
	}
	upTo(20)
	switch random.IntN(3) {
	case 0:
		cluster.Operator.Kill(ctx)
	case 1:
		cluster.StopAPIServer(ctx)
		upTo(10)
		cluster.StartAPIServer(ctx)
	default:
		upTo(10)
		return 0
	}
	return 1
}

var _ = It("Real controllers keep serving through random faults", Label("soak"), framework.Local,
	func(ctx SpecContext) {
		seed, wanted := numberFrom("SEED", int(GinkgoRandomSeed())), numberFrom("FAULTS", 100)
		By(fmt.Sprintf("drawing %d faults from the seed %d", wanted, seed))
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		cluster.Operator.RunWith(ctx, tenantsAndHosts())
		var victims []*victim
		for _, edit := range badEdits {
			victims = append(victims, &victim{subject: subject{Manager: createInstall(ctx, edit.spec)}, edit: edit})
		}
		for _, v := range victims {
			v.AwaitAvailable(ctx)
			if v.edit.prepare != nil {
				v.edit.prepare(ctx, v.Namespace)
			}
			v.seen, v.pulse = v.Observe(ctx), v.StartPulse(ctx, time.Second)
		}

		faults := 0
		defer func() { AddReportEntry("fault run", fmt.Sprintf("seed %d, %d faults", seed, faults)) }()
		for faults < wanted {
			for _, v := range victims {
				v.hit(ctx, random)
				faults++
			}
			faults += hitCluster(ctx, random)
			for _, v := range victims {
				v.thaw(ctx)
			}
			cluster.Operator.AwaitLeader(ctx)
			for _, v := range victims {
				v.settle(ctx)
			}
			By(fmt.Sprintf("passing the checks after %d faults", faults))
		}
	})
