package status

import (
	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// describeReload puts reload in force for an accepted spec. A holder whose spec is refused keeps what it had.
func (o Outcome) describeReload(next *v1alpha1.RolloutManagerStatus) {
	spec := &o.Manager.Spec
	switch {
	case spec.Reload == nil, spec.HostCluster != nil, o.Manager.DeletionTimestamp != nil:
		next.Reload = nil
	case o.Refusal == nil:
		since := o.Manager.Generation
		if next.Reload != nil {
			since = next.Reload.SinceGeneration
		}
		next.Reload = &v1alpha1.ReloadStatus{
			ReloadSpec: *spec.Reload.DeepCopy(), SinceGeneration: since, Scope: next.Scope, InstanceID: render.InstanceID(spec),
		}
	case o.Controller.Deployment == nil:
		next.Reload = nil
	}
}
