package reload

import (
	"context"
	"fmt"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// settings are those of the RolloutManager whose controller serves a Rollout.
type settings struct {
	v1alpha1.ReloadSpec
	// activation changes each time that reload is turned on. It is empty if reload is off for the Rollout.
	activation string
	hashing    rollout.Hashing
}

func (s settings) isOn() bool { return s.activation != "" }

func (r *Reconciler) settingsFor(ctx context.Context, subject *reload.Subject) (settings, error) {
	managers, err := r.Managers.ListReloadingIn(ctx, subject.Namespace)
	var found *stored.RolloutManager
	for _, manager := range managers {
		// Two controllers serve one Rollout only by mistake. The lowest UID wins, so that the choice is stable.
		if manager.Status.Reload.InstanceID == subject.InstanceID && (found == nil || manager.UID < found.UID) {
			found = manager
		}
	}
	if found == nil {
		return settings{ReloadSpec: v1alpha1.ReloadSpec{Pin: new(false)}}, err
	}
	return settings{
		ReloadSpec: found.Status.Reload.ReloadSpec, hashing: rollout.HashingOf(found.Status.Version),
		activation: fmt.Sprintf("%s/%d", found.UID, found.Status.Reload.SinceGeneration),
	}, err
}
