package status

import (
	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// describeReload puts reload in force for an accepted spec. A holder whose spec is refused keeps what it had.
func (p Pass) describeReload(next *v1alpha1.RolloutManagerStatus) {
	spec := &p.Manager.Spec
	switch {
	case spec.Reload == nil, spec.HostCluster != nil, p.Manager.DeletionTimestamp != nil:
		next.Reload = nil
	case p.Refusal == nil:
		since := p.Manager.Generation
		if next.Reload != nil {
			since = next.Reload.SinceGeneration
		}
		next.Reload = &v1alpha1.ReloadStatus{
			ReloadSpec: *spec.Reload.DeepCopy(), SinceGeneration: since, Scope: next.Scope, InstanceID: render.InstanceID(spec),
		}
	case p.Controller.Deployment == nil:
		next.Reload = nil
	}
}
