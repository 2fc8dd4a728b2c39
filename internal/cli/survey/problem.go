package survey

import (
	"errors"
	"fmt"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/overview"
)

// problem returns nil while the kind can be read.
func (k kind) problem() *overview.Problem {
	err := k.informer.Err()
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		err = answer
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		// The URL differs from one try to the next.
		err = request.Err
	}
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return overview.NewProblem(overview.NotInstalled, fmt.Sprintf("not installed: the cluster has no CRD %s", k.source.Resource.GroupResource()))
	case apierrors.IsForbidden(err) && k.source.Namespace == "" && !k.clusterScoped:
		return overview.NewProblem(overview.Forbidden, fmt.Sprintf("not permitted in all namespaces, so try -n NAMESPACE: %v", err))
	case apierrors.IsForbidden(err):
		return overview.NewProblem(overview.Forbidden, fmt.Sprintf("not permitted: %v", err))
	case apierrors.IsUnauthorized(err):
		return overview.NewProblem(overview.Failed, fmt.Sprintf("the cluster does not accept the kubeconfig's credentials, so log in again: %v", err))
	default:
		return overview.NewProblem(overview.Failed, fmt.Sprintf("cannot read %s: %v", k.plural, err))
	}
}
