package upgrade

import (
	"github.com/Masterminds/semver/v3"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// A hazard comes with one minor release, and bites in both directions.
type hazard struct {
	release *semver.Version
	applies func(*v1alpha1.RolloutManagerSpec) bool
	warning string
}

var hazards = []hazard{
	{
		release: semver.MustParse("1.9.0"),
		applies: func(*v1alpha1.RolloutManagerSpec) bool { return true },
		warning: "1.9 hashes pod templates differently from 1.8, which can give every Rollout a new revision",
	},
	{
		release: semver.MustParse("1.10.0"),
		applies: func(spec *v1alpha1.RolloutManagerSpec) bool { return render.InstanceID(spec) != "" },
		warning: "1.10 puts the instance id into the Lease's name, so an old and a new pod both lead until the old one is gone",
	},
	{
		release: semver.MustParse("1.10.0"),
		applies: func(spec *v1alpha1.RolloutManagerSpec) bool {
			return !render.HasFlag(spec, "traefik-api-group") || !render.HasFlag(spec, "traefik-api-version")
		},
		warning: "1.10 changes the default Traefik group from traefik.containo.us to traefik.io; " +
			"if Rollouts use Traefik, pass --traefik-api-group and --traefik-api-version",
	},
}

// Hazards returns a warning for each known risk of going from one image to another.
func Hazards(spec *v1alpha1.RolloutManagerSpec, from, to image.Reference) []string {
	before, after := versionOf(from), versionOf(to)
	if before == nil || after == nil {
		return nil
	}
	var warnings []string
	for _, h := range hazards {
		if minorOf(before).LessThan(h.release) != minorOf(after).LessThan(h.release) && h.applies(spec) {
			warnings = append(warnings, h.warning)
		}
	}
	return warnings
}
