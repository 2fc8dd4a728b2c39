package reload

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// errOvertaken is a patch of an object that has changed since.
var errOvertaken = errors.New("the object has changed")

// act carries a decision out, and returns when to look again.
func (p *pass) act(ctx context.Context, s reload.Situation, d reload.Decision) (time.Time, error) {
	p.memory.waitingSince = d.WaitingSince
	p.announceHold(d)
	if d.Reload {
		return time.Time{}, p.reload(ctx, s, d)
	}

	stored := p.subject.Record(s.Epoch)
	if (d.Record == nil && !p.subject.HasRecord()) || (d.Record != nil && stored != nil && d.Record.Serial == stored.Serial) {
		p.memory.unwritten = nil
		return d.RequeueAt, nil
	}
	if stored == nil {
		// Until it is written, the baseline must outlast a patch that fails or has to wait.
		p.memory.unwritten = d.Record
	}
	if next := p.memory.nextRestore(p.subject); s.Now.Before(next) {
		p.warn(reasonStripped, "the annotation "+reload.AnnotationRecord+" keeps being removed or overwritten, so it is restored only once an hour, "+
			"and a change made while the operator is down goes unnoticed; tell your GitOps tool to ignore it")
		if d.RequeueAt.IsZero() || next.Before(d.RequeueAt) {
			return next, nil
		}
		return d.RequeueAt, nil
	}

	body, err := p.subject.RecordPatch(d.Record)
	if err == nil {
		err = p.patchRollout(ctx, body)
	}
	if err == nil {
		p.memory.wrote(p.subject, d.Record, s.Now)
	}
	return d.RequeueAt, err
}

// reload makes one patch. If that went to a workload, it brings the pass that copies the record to the Rollout.
func (p *pass) reload(ctx context.Context, s reload.Situation, d reload.Decision) error {
	body, err := s.ReloadPatch(d)
	if err != nil {
		return err
	}
	if p.subject.Workload == nil || s.Policy.Effect == reload.EffectRestart {
		err = p.patchRollout(ctx, body)
	} else {
		err = p.patchWorkload(ctx, body)
	}
	if err == nil {
		p.memory.waitingSince, p.memory.unwritten = time.Time{}, d.Record
		p.announceReload(s.Policy.Effect, d.Changed)
	}
	return err
}

func (p *pass) patchRollout(ctx context.Context, body []byte) error {
	patched, err := p.patch(ctx, rollout.Resource, p.subject.Name, body)
	if err == nil {
		p.w.rollouts.Record(patched)
	}
	return err
}

func (p *pass) patchWorkload(ctx context.Context, body []byte) error {
	ref := p.subject.Workload
	resource, _ := ref.Resource()
	patched, err := p.patch(ctx, resource, ref.Name, body)
	if err == nil {
		p.w.workloadsOf(ref.Kind, resource).Record(patched)
	}
	return err
}

func (p *pass) patch(ctx context.Context, resource schema.GroupVersionResource, name string, body []byte) (*unstructured.Unstructured, error) {
	patched, err := p.Dynamic.Objects.Resource(resource).Namespace(p.subject.Namespace).
		Patch(ctx, name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: reload.FieldManager})
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return nil, errOvertaken
	case err != nil:
		return nil, fmt.Errorf("patching %s %s: %w", resource.Resource, name, err)
	}
	return patched, nil
}
