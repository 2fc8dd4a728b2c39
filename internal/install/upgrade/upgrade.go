// Package upgrade decides whether an install follows the operator's default version, and says what
// an upgrade risks. It is pure.
package upgrade

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// Gaps lists, for each CRD that is not the operator's to update, the embedded fields that it lacks.
type Gaps map[string][]string

// Hold keeps an install on its running image in place of the default.
type Hold struct {
	Image image.Reference
	// Available is the default's version.
	Available string
	Why       string
}

// Decide returns a hold, or nil if the spec's or the default image applies.
func Decide(spec *v1alpha1.RolloutManagerSpec, running string, standard image.Reference, gaps Gaps) *Hold {
	if spec.Version != "" || spec.Image != "" {
		return nil
	}
	current, err := image.Parse(running)
	from, to := versionOf(current), versionOf(standard)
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

// versionOf returns nil unless the tag is a whole semantic version: "v1.9" or "2" may move.
func versionOf(reference image.Reference) *semver.Version {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(reference.Tag, "v"))
	if err != nil {
		return nil
	}
	return version
}

func minorOf(version *semver.Version) *semver.Version {
	return semver.New(version.Major(), version.Minor(), 0, "", "")
}
