package rollback_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// A flaw is what the pods of a template do wrong.
type flaw string

const (
	none        flaw = "none"
	noLease     flaw = "takes no Lease"
	hangs       flaw = "leads and hangs"
	outOfMemory flaw = "is killed for its memory as it leads"
	exitsLater  flaw = "exits after a minute"
	leaks       flaw = "is killed for its memory after three minutes"
	starves     flaw = "stops renewing its Lease, and is slow to exit"
	fillsDisk   flaw = "is evicted after a minute"
	cannotStart flaw = "exits at its start"
)

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
)

// A cluster plays Kubernetes and Argo Rollouts, a second at a time, for an operator that consists of the pure packages.
type cluster struct {
	now     time.Time
	manager v1alpha1.RolloutManager
	// wanted is the spec's template, and deployed the Deployment's.
	wanted, deployed string
	flaws            map[string]flaw
	pods             []*pod
	podsMade         int
	lease            observed.Lease
	probed           string

	steadySince                     time.Time
	apiDownUntil, operatorDownUntil time.Time
	cordonedUntil                   time.Time
	pullTime                        time.Duration

	// lastServed is when a Rollout could last have been reconciled.
	lastServed time.Time
}

type pod struct {
	name, template string
	// startAt is when the container starts, or last started.
	startAt, leadsSince        time.Time
	running, deleting, evicted bool
	restarts                   int32
	exit                       *observed.Exit
}

func newCluster() *cluster {
	c := &cluster{now: start, flaws: map[string]flaw{}}
	c.edit(none)
	c.run(time.Minute, func() {})
	return c
}

// edit gives the spec a new template, and returns its digest.
func (c *cluster) edit(f flaw) string {
	c.manager.Generation++
	c.wanted = fmt.Sprint("template-", c.manager.Generation)
	c.flaws[c.wanted] = f
	return c.wanted
}

// run calls check after each second.
func (c *cluster) run(span time.Duration, check func()) {
	for range span / time.Second {
		c.now = c.now.Add(time.Second)
		for _, p := range c.pods {
			c.runContainer(p)
		}
		switch {
		case c.now.Before(c.apiDownUntil):
			c.steadySince = c.apiDownUntil
		case c.now.Before(c.operatorDownUntil):
			c.steadySince = c.operatorDownUntil
			c.rollOut()
		default:
			c.reconcile()
			c.rollOut()
		}
		check()
	}
}

func (c *cluster) runContainer(p *pod) {
	apiDown, f := c.now.Before(c.apiDownUntil), c.flaws[p.template]
	leads := !p.leadsSince.IsZero()
	switch {
	case p.evicted:
	case p.deleting:
		c.end(p, false)
	case leads && f == starves && c.now.Sub(p.leadsSince) > 10*time.Second:
		if c.now.Sub(p.leadsSince) > 35*time.Second {
			c.end(p, false)
		}
	case leads && f == fillsDisk && c.now.Sub(p.leadsSince) > time.Minute:
		c.end(p, false)
		p.evicted, p.exit.OverLimit, p.exit.Latest = true, true, true
	case !p.running && !c.now.Before(p.startAt):
		p.running = true
		if p.exit != nil {
			p.restarts++
		}
	case !p.running:
	case f == cannotStart, apiDown && !c.isReady(p), f == exitsLater && c.now.Sub(p.startAt) > time.Minute,
		leads && (c.lease.HolderName() != p.name || c.now.Sub(c.lease.RenewedAt) > renewDeadline):
		c.end(p, false)
	case leads && f == outOfMemory && c.now.Sub(p.leadsSince) > time.Second,
		leads && f == leaks && c.now.Sub(p.leadsSince) > 3*time.Minute:
		c.end(p, true)
	case apiDown:
	case leads:
		c.renew(c.lease.Holder, p.leadsSince)
		if f != hangs && f != outOfMemory {
			c.lastServed = c.now
		}
	case f != noLease && !c.lease.IsHeld(c.now):
		p.leadsSince = c.now
		c.renew(p.name+"_uuid", c.now)
	}
}

func (c *cluster) renew(holder string, acquiredAt time.Time) {
	c.lease = observed.Lease{
		Holder: holder, AcquiredAt: acquiredAt, RenewedAt: c.now, ExpiresAt: c.now.Add(leaseDuration), Recent: true,
	}
}

// end restarts a container with the kubelet's backoff.
func (c *cluster) end(p *pod, oomKilled bool) {
	backoff := min(5*time.Second<<min(p.restarts, 6), 5*time.Minute)
	p.running, p.leadsSince, p.startAt = false, time.Time{}, c.now.Add(backoff)
	p.exit = &observed.Exit{At: c.now, OOMKilled: oomKilled, Cause: "exits"}
}

func (c *cluster) isReady(p *pod) bool {
	return p.running && c.now.Sub(p.startAt) >= 2*time.Second
}

// rollOut is the Deployment controller, with a surge of one.
func (c *cluster) rollOut() {
	c.pods = slices.DeleteFunc(c.pods, func(p *pod) bool { return p.deleting && !p.running })
	i := slices.IndexFunc(c.pods, func(p *pod) bool { return p.template == c.deployed && !p.deleting && !p.evicted })
	if i < 0 {
		c.podsMade++
		startAt := slices.MaxFunc([]time.Time{c.now, c.cordonedUntil}, time.Time.Compare).Add(c.pullTime + time.Second)
		c.pods = append(c.pods, &pod{name: fmt.Sprint("pod-", c.podsMade), template: c.deployed, startAt: startAt})
		return
	}
	for _, p := range c.pods {
		p.deleting = p.deleting || (p.template != c.deployed && c.isReady(c.pods[i]))
	}
}

func templateOf(digest string) observed.Template {
	return observed.Template{Digest: digest, Plugins: render.PluginDigest(nil)}
}

func (c *cluster) observe() observed.Controller {
	deployment := &observed.Deployment{Template: templateOf(c.deployed), Observed: true, Wanted: 1}
	lease := &observed.Object{Ref: serving.LeaseRef("", ""), Details: observed.Details{Lease: new(c.lease)}}
	controller := observed.Controller{Deployment: deployment, SteadySince: c.steadySince}
	controller.Leases = []*observed.Object{lease}
	for _, p := range c.pods {
		summary := &observed.Pod{
			Template: templateOf(p.template), ReplicaSet: p.template,
			Ready: c.isReady(p), Running: p.running, Restarts: p.restarts, Exit: p.exit, Finished: p.evicted,
		}
		if p.running {
			summary.StartedAt = p.startAt
		}
		if p.exit != nil && !summary.Ready {
			summary.Problem = &observed.Problem{Kind: observed.CannotStart, Message: "cannot start"}
		}
		object := &observed.Object{Ref: plan.Ref{Name: p.name}, Deleting: p.deleting, Details: observed.Details{Pod: summary}}
		if p.evicted {
			controller.Finished = append(controller.Finished, object)
			continue
		}
		controller.Pods = append(controller.Pods, object)
		if !p.deleting {
			deployment.Total++
			deployment.Updated += count(p.template == c.deployed)
			deployment.Ready += count(summary.Ready)
		}
	}
	deployment.Available = deployment.Ready
	return controller
}

func count(yes bool) int32 {
	if yes {
		return 1
	}
	return 0
}

// reconcile remembers nothing but the status, so each is that of an operator which has just been restarted.
func (c *cluster) reconcile() {
	state := serving.State{Controller: c.observe(), Previous: &c.manager.Status, Now: c.now}
	if slices.ContainsFunc(slices.Concat(state.Controller.Pods, state.Controller.Finished), c.lease.EndedWith) {
		c.lease.Holder = ""
	}
	verdict := state.Judge(c.probe(state.Unproven()), "")
	seen := rollback.Observation{Controller: state.Controller, Verdict: verdict, Now: c.now}
	history := rollback.HistoryOf(&c.manager.Status).Record(seen)
	change := rollback.Change{Generation: c.manager.Generation, Template: c.wanted, Plugins: render.PluginDigest(nil)}
	next := rollback.Next(c.manager.Status.Rollback, change, history, seen)

	c.deployed = c.wanted
	if next.IsInForce() {
		c.deployed = history.FallbackFor(c.wanted).Template
	}
	c.manager.Status = status.Derive(status.Outcome{
		Manager: &c.manager, Now: c.now, History: history, Serving: &verdict, Controller: c.observe(),
		Decision: &status.Decision{Rollback: next}, Steps: []status.Step{{Name: render.StepController}},
	})
}

func (c *cluster) probe(leader *observed.Object) serving.Probe {
	switch {
	case leader == nil:
		return serving.Probe{}
	case c.probed != serving.Term(leader):
		c.probed = serving.Term(leader)
		return serving.Probe{State: serving.Sent}
	case c.lastServed.Equal(c.now):
		c.probed = ""
		return serving.Probe{State: serving.Answered}
	default:
		return serving.Probe{State: serving.Unanswered}
	}
}
