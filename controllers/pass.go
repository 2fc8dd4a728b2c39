package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// A pass is the reconciliation of one RolloutManager. Its phases fill in the outcome.
type pass struct {
	*RolloutManagerReconciler
	status.Pass

	// stored is the RolloutManager as the API server has it.
	stored *storedManager
	// cluster is where the install goes. It is nil until a host cluster has answered.
	cluster *cluster
	facts   render.Facts
	wanted  plan.Plan
	// denial is the API server's objection to the new Deployment, if it may yet be lifted.
	denial error
	// safetyErr is a failure to protect something, or to rescue the old pod. It is retried, and holds up nothing.
	safetyErr error
	// endTurn is called once the status is written, which is where rivals read who has the install.
	endTurn func()
	// mountFailures keeps a pod's Events from being read twice.
	mountFailures map[types.UID]string
	// lookAgain holds the times at which something may have changed without an event.
	lookAgain []time.Time
}

// run goes through the phases. An error from one before the writes refuses the spec.
func (p *pass) run(ctx context.Context) error {
	var refusal *status.Failure
	if p.Manager, refusal = p.examine(p.stored); p.Manager.Spec.HostCluster == nil {
		p.cluster = p.home
	}
	if p.stored.DeletionTimestamp != nil && p.cluster == nil {
		return p.uninstall(ctx)
	}
	if err := p.reach(ctx, refusal); err != nil {
		return err
	}
	// No refusal may stand between a user's data and its safety.
	p.safetyErr = errors.Join(p.cluster.spareUserData(ctx, p.Manager), p.applyDeletionPolicy(ctx))
	switch {
	case p.stored.DeletionTimestamp != nil:
		// The garbage collector takes a local install.
		return p.release(ctx)
	case refusal != nil:
		return refusal
	}

	p.endTurn = p.takeTurn()
	phases := []func(context.Context) error{p.prepare, p.planChange, p.preflight, p.addFinalizer, p.install, p.retirePredecessors}
	for _, phase := range phases {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	return nil
}

// reach connects, also for a holder with a bad spec, whose status must still say what is running.
func (p *pass) reach(ctx context.Context, refusal *status.Failure) error {
	mayConnect := refusal == nil || (refusal.Reason == v1alpha1.RolloutManagerReasonInvalidSpec && p.Manager.Status.ClusterID != "")
	if p.cluster == nil && !mayConnect {
		p.disconnect(client.ObjectKeyFromObject(p.Manager))
		return refusal
	}
	return p.connect(ctx)
}

func (p *pass) prepare(ctx context.Context) error {
	if err := p.compete(ctx, p.cluster, p.Manager); err != nil {
		return err
	}
	if !p.cluster.followOwn(p.Manager) {
		// A plan made without them could replace the pods. The watches bring another pass.
		return errOvertaken
	}
	if err := p.reclaimRestored(ctx); err != nil {
		return err
	}
	return cmp.Or(p.cluster.checkForeignControllers(ctx, p.Manager), p.checkUserPlugins())
}

func (p *pass) render() (err error) {
	p.wanted, err = render.Plan(p.Manager, p.Settings, p.facts)
	return err
}

// preflight finds the reasons for which a plan would end half applied.
func (p *pass) preflight(ctx context.Context) error {
	if err := p.cluster.applier.Conflict(p.wanted); err != nil || p.Manager.Spec.Suspend {
		return err
	}
	p.denial = p.cluster.rehearse(ctx, p.Manager, p.wanted)
	if fallback := p.facts.Fallback; p.denial != nil && fallback != nil && fallback.Template != nil {
		// A policy that came later may forbid the old template. The old list must go back all the same.
		fallback.Template = nil
		if err := p.render(); err != nil {
			return err
		}
		p.denial = p.cluster.rehearse(ctx, p.Manager, p.wanted)
	}
	if rejectedDeployment(p.denial) != "" {
		return p.denial
	}
	return nil
}

func (p *pass) install(ctx context.Context) (err error) {
	p.protect(ctx)
	p.cluster.shared.Lock()
	p.Steps, err = p.cluster.applyShared(ctx, p.Manager)
	p.cluster.shared.Unlock()
	p.Version.Gaps = p.cluster.crdGaps()

	for i := 0; err == nil && i < len(p.wanted.Steps); i++ {
		step := p.wanted.Steps[i]
		if step.Name == render.StepPlugins && p.denial != nil && p.cluster.changesPlugins(p.wanted, p.Manager.InstallNamespace()) {
			// No new pod would try the list before an old one that restarts does.
			p.Steps = append(p.Steps, status.Step{Name: step.Name, Failure: failureOf(p.Manager, p.denial)})
			continue
		}
		p.Steps = applyStep(ctx, p.cluster, p.Manager, p.wanted.Owner, step, p.Steps)

		// The pods record their account's UID, which is only known once it exists.
		controller := p.cluster.accountUID(p.Manager.InstallNamespace(), render.Name)
		dashboard := p.cluster.accountUID(p.Manager.InstallNamespace(), render.DashboardName)
		if controller != p.facts.AccountUID || dashboard != p.facts.DashboardAccountUID {
			p.facts.AccountUID, p.facts.DashboardAccountUID = controller, dashboard
			err = p.render()
		}
	}
	return err
}

// nextLook returns how long until time alone changes the outcome, or zero if it never does.
func (p *pass) nextLook() time.Duration {
	_, doubt := p.Controller.Trouble(p.Now)
	times := append(slices.Clone(p.lookAgain), doubt)
	if rollback := p.Manager.Status.Rollback; rollback.IsInForce() {
		times = append(times, rollback.RetryAt.Time)
	}
	if times = slices.DeleteFunc(times, func(at time.Time) bool { return !at.After(p.Now) }); len(times) == 0 {
		return 0
	}
	return slices.MinFunc(times, time.Time.Compare).Sub(p.Now)
}

// retryable returns the failures that may pass by themselves. The others wait for a watch event.
func retryable(outcome status.Pass) error {
	failures := []*status.Failure{outcome.Refusal}
	for _, step := range outcome.Steps {
		failures = append(failures, step.Failure)
	}
	var errs []error
	for _, failure := range failures {
		if failure != nil && failure.Retryable() {
			errs = append(errs, failure)
		}
	}
	return errors.Join(errs...)
}
