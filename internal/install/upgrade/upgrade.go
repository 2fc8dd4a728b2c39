// Package upgrade decides whether an install follows the operator's default version, and says what
// an upgrade risks. It is pure.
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
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Gaps lists, for each CRD that is not the operator's to update, the embedded fields that it lacks.
type Gaps map[string][]string

// Hold keeps an install on its running image.
type Hold struct {
	Image image.Reference
	// Available is the version that would run otherwise.
	Available string
	Why       string
	// ForPins says that the hold ends when no ReplicaSet is pinned.
	ForPins bool
}

// Decide returns a hold, or nil if the spec's or the default image applies.
func Decide(spec *v1alpha1.RolloutManagerSpec, running string, standard image.Reference, gaps Gaps) *Hold {
	if spec.Version != "" || spec.Image != "" {
		return nil
	}
	current, err := image.Parse(running)
	from, to := current.Release(), standard.Release()
	if err != nil || from == nil || to == nil || from.Equal(to) {
		return nil
	}
	hold := &Hold{Image: current, Available: standard.Tag}
	lacking, _ := gaps.of(to)
	switch {
	case to.LessThan(from):
		hold.Why = "it is older; set spec.version to go back"
	case to.Major() != from.Major():
		hold.Why = "it is a major release; set spec.version to upgrade"
	case len(lacking) > 0:
		hold.Why = "the cluster's CRDs lack its fields; update them first"
	case to.Minor() != from.Minor() && spec.AutoUpgrade != v1alpha1.AutoUpgradeMinor:
		hold.Why = "it is a minor release; set spec.autoUpgrade to Minor, or spec.version, to upgrade"
	default:
		return nil
	}
	hold.Why = fmt.Sprintf("%s keeps running in place of the default %s, because %s", current.Tag, standard.Tag, hold.Why)
	return hold
}

// HoldForPins returns the hold that applies while any ReplicaSet is pinned, or nil. Where the hashes change, Argo
// Rollouts spares a Rollout a new revision by comparing its template with the ReplicaSet's, which pins make unequal. A
// change that is already deployed is not turned back.
func HoldForPins(running, deployed, target image.Reference) *Hold {
	before := rollout.HashingOf(running.Tag)
	if running.Release() == nil || target.Release() == nil ||
		before == rollout.HashingOf(target.Tag) || before != rollout.HashingOf(deployed.Tag) {
		return nil
	}
	why := fmt.Sprintf("%s keeps running in place of %s, because that would give each Rollout with pinned config a new "+
		"revision; set spec.reload.pin to false until the version has changed", running.Tag, target.Tag)
	return &Hold{Image: running, Available: target.Tag, ForPins: true, Why: why}
}

func minorOf(version *semver.Version) *semver.Version {
	return semver.New(version.Major(), version.Minor(), 0, "", "")
}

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
		if len(g[name]) > 1 {
			part += fmt.Sprintf(" and %d more", len(g[name])-1)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

// CRDsCurrent says whether the cluster's CRDs have every field of the image that is being run.
func CRDsCurrent(target image.Reference, gaps Gaps) metav1.Condition {
	condition := metav1.Condition{Type: v1alpha1.ConditionCRDsCurrent}
	lacking, complete := Gaps(nil), len(gaps) == 0
	version := target.Release()
	if version != nil {
		lacking, complete = gaps.of(version)
	}
	switch {
	case len(lacking) > 0:
		condition.Status, condition.Reason = metav1.ConditionFalse, v1alpha1.RolloutManagerReasonFieldsMissing
		condition.Message = fmt.Sprintf("the API server drops fields that %s uses; "+
			"update these CRDs with the tool that installed them: %s", target.Tag, lacking)
	case !complete:
		condition.Status, condition.Reason = metav1.ConditionUnknown, v1alpha1.RolloutManagerReasonVersionUnknown
		condition.Message = fmt.Sprintf("the operator has the CRDs of %s, and does not know the fields of %q; "+
			"make sure that the cluster has that release's CRDs, or its new fields are dropped",
			crds.Release(), target.Version())
	default:
		condition.Status, condition.Reason = metav1.ConditionTrue, v1alpha1.RolloutManagerReasonSuccess
	}
	return condition
}

// Hazards returns a warning for each known risk of going from one image to another.
func Hazards(spec *v1alpha1.RolloutManagerSpec, from, to image.Reference) []string {
	before, after := from.Release(), to.Release()
	if before == nil || after == nil {
		return nil
	}
	// Each risk comes with one minor release, and is the same in both directions.
	crosses := func(minor uint64) bool {
		release := semver.New(1, minor, 0, "", "")
		return minorOf(before).LessThan(release) != minorOf(after).LessThan(release)
	}
	var warnings []string
	if crosses(9) {
		warnings = append(warnings,
			"1.9 hashes pod templates differently from 1.8, which can give every Rollout a new revision")
	}
	if crosses(10) && render.InstanceID(spec) != "" {
		warnings = append(warnings, "1.10 puts the instance id into the Lease's name, "+
			"so an old and a new pod both lead until the old one is gone")
	}
	if crosses(10) && (!render.HasFlag(spec, "traefik-api-group") || !render.HasFlag(spec, "traefik-api-version")) {
		warnings = append(warnings, "1.10 changes the default Traefik group from traefik.containo.us to traefik.io; "+
			"if Rollouts use Traefik, pass --traefik-api-group and --traefik-api-version")
	}
	return warnings
}
