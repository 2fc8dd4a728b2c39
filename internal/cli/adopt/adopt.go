// Package adopt moves a Helm release to the operator, with a user's rights. It keeps no state but
// what is in the cluster, so that it can be interrupted at any write and run again.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/helm"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// fieldManager differs from the binary's name, "manager", because the operator takes that for upstream's v0.0.x.
const fieldManager = "argo-rollouts-adopt"

// Options say which release to adopt, and how far to go.
type Options struct {
	Release, Namespace string
	// Name is the RolloutManager's.
	Name                  string
	DryRun, AcceptChanges bool
}

// An adoption is one run of the command.
type adoption struct {
	Options
	client   client.Client
	progress io.Writer
	// target is the namespace in Helm's annotations. It is set once the release or the saved values have been read.
	target string
}

// NewClient returns a client that is fit for Run.
func NewClient(config *rest.Config, httpClient *http.Client) (client.Client, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(corev1.AddToScheme, rbacv1.AddToScheme, v1alpha1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme, HTTPClient: httpClient, FieldOwner: fieldManager})
}

// Run adopts a release. It writes the RolloutManager and what will be deleted to out, and all else to progress.
func Run(ctx context.Context, c client.Client, options Options, out, progress io.Writer) error {
	a := &adoption{Options: options, client: c, progress: progress}
	stored, err := a.readStorage(ctx)
	if err != nil {
		return err
	}
	if len(stored.revisions) == 0 {
		return a.finishEarlierRun(ctx, stored)
	}
	proposed, err := a.propose(ctx, stored)
	if err != nil {
		return err
	}
	if err := a.show(out, proposed); err != nil {
		return err
	}
	if len(proposed.changes) > 0 && !a.AcceptChanges {
		return errors.New("stopped at the changes of behaviour above, with nothing written; " +
			"see to them, or pass --accept-changes")
	}
	if a.DryRun {
		return nil
	}
	if err := a.install(ctx, proposed); err != nil {
		return err
	}
	return a.retire(ctx, proposed)
}

// say shows one line. Most of them quote the cluster, which must not reach the terminal as it is.
func (a *adoption) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.progress, printable.Line(fmt.Sprintf(format, args...)))
}

func (a *adoption) releaseName() string {
	return "release " + a.Namespace + "/" + a.Release
}

const pollInterval = 500 * time.Millisecond

func managerRef(manager *v1alpha1.RolloutManager) plan.Ref {
	return plan.Ref{Kind: plan.OwnerKind, Namespace: manager.Namespace, Name: manager.Name}
}

// existingManager returns the name and spec of the RolloutManager to reuse, or nil if one is to be created.
func (a *adoption) existingManager(ctx context.Context, namespace string) (*v1alpha1.RolloutManager, error) {
	var managers v1alpha1.RolloutManagerList
	err := a.client.List(ctx, &managers, client.InNamespace(namespace))
	if meta.IsNoMatchError(err) {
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
		// These go first: the operator takes the rules out of the release's role, and a later run reads no values.
		if err := a.grant(ctx, p.rights); err != nil {
			return err
		}
		// The CRD of an older operator would otherwise drop fields without a word.
		if err := a.client.Create(ctx, p.manager, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
			return fmt.Errorf("creating the %s: %w", ref, err)
		}
		a.say("created %s", ref)
	}

	shown := map[string]v1alpha1.StepStatus{}
	cause := "the operator has not reported on it, so check that the operator runs"
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		var manager v1alpha1.RolloutManager
		if err := a.client.Get(ctx, client.ObjectKeyFromObject(p.manager), &manager); err != nil {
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

// get reads an object in the version that the cluster prefers, since that of an old manifest may be gone.
// It reports whether there is one.
func (a *adoption) get(ctx context.Context, key helm.Object, into client.Object) (bool, error) {
	mapping, err := a.client.RESTMapper().RESTMapping(key.GroupKind)
	if err == nil {
		into.GetObjectKind().SetGroupVersionKind(mapping.GroupVersionKind)
		err = a.client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, into)
	}
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return false, fmt.Errorf("reading the %s %s: %w", key.Kind, key.Name, err)
	}
	return err == nil, nil
}

// member returns an object's metadata, or nil unless it exists and is still the release's.
func (a *adoption) member(ctx context.Context, key helm.Object) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{}
	if found, err := a.get(ctx, key, object); !found {
		return nil, err
	}
	if object.Annotations[plan.AnnotationHelmRelease] != a.Release ||
		object.Annotations[plan.AnnotationHelmNamespace] != a.target {
		return nil, nil
	}
	return object, nil
}
