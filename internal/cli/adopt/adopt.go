// Package adopt moves a Helm release to the operator, with a user's rights. It keeps no state but
// what is in the cluster, so that it can be interrupted at any write and run again.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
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
