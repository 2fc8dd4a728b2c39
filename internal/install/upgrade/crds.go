package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// of returns the gaps that matter to a version, and whether those are known to be all.
func (g Gaps) of(version *semver.Version) (Gaps, bool) {
	order := minorOf(version).Compare(minorOf(semver.MustParse(crds.Release())))
	if order >= 0 {
		return g, order == 0
	}
	needed := Gaps{}
	for name, gaps := range g {
		fields, known := crds.NeededBy(fmt.Sprintf("%d.%d", version.Major(), version.Minor()), name, gaps)
		if !known {
			return nil, false
		}
		if len(fields) > 0 {
			needed[name] = fields
		}
	}
	return needed, true
}

func (g Gaps) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(g)) {
		// The shortest path makes the clearest example.
		part := name + " lacks " + slices.MinFunc(g[name], func(a, b string) int { return len(a) - len(b) })
		if more := len(g[name]) - 1; more > 0 {
			part += fmt.Sprintf(" and %d more", more)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

// CRDsCurrent says whether the cluster's CRDs have every field of the image that is being run.
func CRDsCurrent(target image.Reference, gaps Gaps) metav1.Condition {
	condition := metav1.Condition{Type: v1alpha1.ConditionCRDsCurrent}
	lacking, complete := Gaps(nil), len(gaps) == 0
	if version := versionOf(target); version != nil {
		lacking, complete = gaps.of(version)
	}
	switch {
	case len(lacking) > 0:
		condition.Status, condition.Reason = metav1.ConditionFalse, v1alpha1.RolloutManagerReasonFieldsMissing
		condition.Message = fmt.Sprintf("the API server drops fields that %s uses; update these CRDs with the tool that installed them: %s",
			target.Tag, lacking)
	case !complete:
		condition.Status, condition.Reason = metav1.ConditionUnknown, v1alpha1.RolloutManagerReasonVersionUnknown
		condition.Message = fmt.Sprintf("the operator has the CRDs of %s, and does not know the fields of %q; "+
			"make sure that the cluster has that release's CRDs, or its new fields are dropped", crds.Release(), target.Version())
	default:
		condition.Status, condition.Reason = metav1.ConditionTrue, v1alpha1.RolloutManagerReasonSuccess
	}
	return condition
}
