package adopt

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const pollInterval = 500 * time.Millisecond

func managerRef(manager *v1alpha1.RolloutManager) plan.Ref {
	return plan.Ref{Kind: plan.OwnerKind, Namespace: manager.Namespace, Name: manager.Name}
}

// existingManager returns the name and spec of the RolloutManager to reuse, or nil if one is to be created.
func (a *adoption) existingManager(ctx context.Context, namespace string) (*v1alpha1.RolloutManager, error) {
	var managers v1alpha1.RolloutManagerList
	if err := a.client.List(ctx, &managers, client.InNamespace(namespace)); meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the cluster has no CRD %s; install the operator first", plan.OwnerCRD)
	} else if err != nil {
		return nil, fmt.Errorf("listing RolloutManagers: %w", err)
	}
	var existing *v1alpha1.RolloutManager
	for _, manager := range managers.Items {
		ref := managerRef(&manager)
		remote := manager.Spec.HostCluster != nil
		switch {
		case manager.Name != a.Name && remote:
		case manager.Name != a.Name:
			return nil, fmt.Errorf("the %s exists, and a namespace has room for one install; "+
				"pass --name %s to use it, or delete it", ref, manager.Name)
		case remote:
			return nil, fmt.Errorf("the %s installs on another cluster; pass another --name", ref)
		case manager.DeletionTimestamp != nil:
			return nil, fmt.Errorf("the %s is being deleted; run this again once it is gone", ref)
		case !manager.Spec.Adopt:
			return nil, fmt.Errorf("the %s exists without spec.adopt; set that to true, or delete it", ref)
		default:
			existing = &v1alpha1.RolloutManager{
				TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: plan.OwnerKind},
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: manager.Name}, Spec: manager.Spec,
			}
		}
	}
	return existing, nil
}

// install creates the RolloutManager if it is missing, and waits until it is ready.
func (a *adoption) install(ctx context.Context, p *proposal) error {
	ref := managerRef(p.manager)
	if p.exists {
		a.say("using the existing %s as it is", ref)
	} else {
		// The CRD of an older operator would otherwise drop fields without a word.
		if err := a.client.Create(ctx, p.manager, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
			return fmt.Errorf("creating the %s: %w", ref, err)
		}
		a.say("created %s", ref)
	}
	return a.awaitReady(ctx, ref)
}

func (a *adoption) awaitReady(ctx context.Context, ref plan.Ref) error {
	shown := map[string]v1alpha1.StepStatus{}
	cause := "the operator has not reported on it, so check that the operator runs"
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		var manager v1alpha1.RolloutManager
		if err := a.client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &manager); err != nil {
			return false, fmt.Errorf("reading the %s: %w", ref, err)
		}
		ready := meta.FindStatusCondition(manager.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != manager.Generation {
			return false, nil
		}
		for _, step := range manager.Status.Steps {
			if shown[step.Name] != step {
				shown[step.Name] = step
				a.say("%s", strings.TrimSuffix(fmt.Sprintf("step %s: %s: %s", step.Name, step.State, step.Message), ": "))
			}
		}
		if stalled := meta.FindStatusCondition(manager.Status.Conditions, v1alpha1.ConditionStalled); stalled != nil {
			return false, fmt.Errorf("the %s is stalled, so the release is not retired: %s: %s",
				ref, stalled.Reason, stalled.Message)
		}
		cause = ready.Message
		return ready.Status == metav1.ConditionTrue, nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the %s is not ready: %s", ref, cause)
	}
	return err
}
