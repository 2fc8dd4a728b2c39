package reload

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// pass is one look at one Rollout.
type pass struct {
	*Reconciler
	w       *watches
	subject *reload.Subject
	grant   Grant
	memory  *memory
}

func (p *pass) run(ctx context.Context) (reconcile.Result, error) {
	lookAgain, err := p.settle(ctx)
	switch {
	case errors.Is(err, errOvertaken):
		// The change that got in the way brings another pass. The wait is for a conflict that had none.
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case err != nil:
		p.warn(reasonFailed, err.Error())
		return reconcile.Result{}, err
	}
	p.warn(reasonFailed, "")
	if lookAgain.IsZero() {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: max(time.Until(lookAgain), time.Millisecond)}, nil
}

// settle returns when time alone will change the outcome, if ever.
func (p *pass) settle(ctx context.Context) (time.Time, error) {
	s := reload.Situation{Subject: p.subject, WaitingSince: p.memory.waitingSince}
	if s.Workload = p.findWorkload(); s.Workload == nil {
		return time.Time{}, nil
	}
	s.Policy = reload.NewPolicy(p.grant.ReloadSpec, p.subject.Annotations, &s.Workload.Template)
	existing, selected := p.selectConfigs(s.Policy)
	if !p.isWorkable(s, len(selected)) {
		return time.Time{}, nil
	}

	s.Contents = existing
	if len(selected) > 0 || p.subject.HasRecord() {
		key, err := p.w.key.get(ctx, p.w.configs[reload.Secret])
		if err != nil {
			return time.Time{}, err
		}
		s.Epoch = key.Epoch(p.grant.activation(), string(p.subject.UID))
		for _, ref := range selected {
			content, err := p.contentOf(ctx, key, ref)
			if err != nil {
				return time.Time{}, err
			}
			if s.Contents[ref] = content; content == nil {
				delete(s.Contents, ref)
			}
		}
	}
	if p.isOvertaken(s) {
		return time.Time{}, nil
	}
	s.Now, s.Record = time.Now(), p.memory.recordOf(p.subject, s.Epoch)
	return p.act(ctx, s, reload.Decide(s))
}

// isOvertaken reports whether the Rollout changed while its config was read. That brings another pass.
func (p *pass) isOvertaken(s reload.Situation) bool {
	return p.w.rollouts.Get(p.subject.Namespace, p.subject.Name) != s.Subject
}

// findWorkload returns nil while the workload is missing. Argo Rollouts reports that.
func (p *pass) findWorkload() *reload.Object {
	ref := p.subject.Workload
	if ref == nil {
		return &p.subject.Object
	}
	resource, ok := ref.Resource()
	if !ok {
		return nil
	}
	p.w.users.add(keyOf(p.subject), use{ref.Kind, p.subject.Namespace, ref.Name})
	return p.w.workloadsOf(ref.Kind, resource).Get(p.subject.Namespace, ref.Name)
}

// selectConfigs enters the Rollout into the index before it looks, so that no change falls in between.
func (p *pass) selectConfigs(policy *reload.Policy) (existing map[reload.Ref]*reload.Content, selected []reload.Ref) {
	namespace, candidates := p.subject.Namespace, policy.Candidates()
	var uses []use
	if ref := p.subject.Workload; ref != nil {
		uses = append(uses, use{ref.Kind, namespace, ref.Name})
	}
	for _, ref := range candidates {
		uses = append(uses, use{string(ref.Kind), namespace, ref.Name})
	}
	for _, kind := range reload.Kinds {
		if policy.HasPatterns(kind) {
			uses = append(uses, use{kind: string(kind), namespace: namespace})
		}
	}
	p.w.users.set(keyOf(p.subject), uses)

	existing = map[reload.Ref]*reload.Content{}
	consider := func(kind reload.Kind, config *reload.Config) {
		ref := reload.Ref{Kind: kind, Name: config.Name}
		if _, seen := existing[ref]; !seen && policy.Selects(kind, config) {
			selected = append(selected, ref)
		}
		existing[ref] = nil
	}
	for _, ref := range candidates {
		if config := p.w.configs[ref.Kind].Get(namespace, ref.Name); config != nil {
			consider(ref.Kind, config)
		}
	}
	for _, kind := range reload.Kinds {
		if policy.HasPatterns(kind) {
			for _, config := range p.w.configs[kind].In(namespace) {
				consider(kind, config)
			}
		}
	}
	return existing, selected
}

// isWorkable warns of what is wrong with the Rollout, and reports whether the rest can go on.
func (p *pass) isWorkable(s reload.Situation, selected int) bool {
	var fatal string
	switch err := s.Workload.Template.Err; {
	case err != nil && (p.grant.AutoReloadAll || len(p.subject.Annotations) > 0 || p.subject.HasRecord()):
		fatal = err.Error()
	case selected > reload.MaxConfigs:
		fatal = fmt.Sprintf("%d ConfigMaps and Secrets are selected; narrow the annotations to at most %d", selected, reload.MaxConfigs)
	}
	if fatal != "" {
		p.warn(reasonInvalid, "nothing is reloaded: "+fatal)
		return false
	}
	p.warn(reasonInvalid, strings.Join(s.Policy.Problems, "; "))
	return true
}
