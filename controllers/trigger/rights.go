package trigger

import (
	"context"
	"path"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// Nothing announces that a right has changed, so the API server is asked again: seldom while all is well, and at
// growing intervals while a right is missing.
const (
	reviewInterval                  = 5 * time.Minute
	shortestRecheck, longestRecheck = time.Second, 30 * time.Second
	reviewTimeout                   = 10 * time.Second
)

// rightsReview is the last answer about an account's rights, for one generation of a trigger.
type rightsReview struct {
	missing string
	due     time.Time
	recheck time.Duration
	// failedRuns makes a new failure count as a reason to ask.
	failedRuns int64
}

// missingRight asks only when that is due. Without an answer, what the status says stays.
func (r *Reconciler) missingRight(ctx context.Context, t *cachedTrigger, a *account, rollouts []*trigger.View) string {
	review := t.rights
	if t.program().Err != nil || !a.isAllowed() {
		*review = rightsReview{}
		return ""
	}
	if time.Now().Before(review.due) && review.failedRuns == t.Status.Failed {
		return review.missing
	}
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	missing, err := t.program().MissingRight(ctx, reviewer{a, r.mgr.GetConfig()}, rollouts)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot check the account's rights")
		ready := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionReady)
		if ready != nil && ready.Reason == v1alpha1.TriggerReasonAccountLacksRights {
			missing = ready.Message
		}
	}
	recheck := min(max(2*review.recheck, shortestRecheck), longestRecheck)
	*review = rightsReview{missing: missing, due: time.Now().Add(recheck), recheck: recheck, failedRuns: t.Status.Failed}
	if missing == "" && err == nil {
		review.due, review.recheck = time.Now().Add(reviewInterval), 0
	}
	return missing
}

type reviewer struct {
	*account
	config *rest.Config
}

func (r reviewer) Lacks(ctx context.Context, right trigger.Right) (string, error) {
	mapping, err := r.mapper.RESTMapping(right.Kind.GroupKind(), right.Kind.Version)
	if meta.IsNoMatchError(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	client, err := authorization.NewForConfigAndClient(r.config, r.httpClient)
	if err != nil {
		return "", err
	}
	resource := mapping.Resource.GroupResource()
	review, err := client.SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: r.namespace, Verb: right.Verb, Group: resource.Group, Resource: resource.Resource,
			Subresource: right.Subresource, Name: right.Name,
		}},
	}, metav1.CreateOptions{})
	if err != nil || review.Status.Allowed {
		return "", err
	}
	return strings.TrimSpace(right.Verb + " " + path.Join(resource.String(), right.Subresource) + " " + right.Name), nil
}
