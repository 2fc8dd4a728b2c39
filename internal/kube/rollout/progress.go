package rollout

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Progress is how far a Rollout's pods and traffic have moved.
type Progress struct {
	// Weight is the new revision's share of the traffic. It is nil unless the strategy is a canary.
	Weight *int32
	// Desired, Updated and Available count pods.
	Desired, Updated, Available int32
}

// ReadProgress prefers the weight that a traffic router was given to the one that the steps ask for.
func ReadProgress(object *unstructured.Unstructured, r Rollout) Progress {
	content := fieldsOf(object.Object)
	spec, status := content.object("spec"), content.object("status")
	progress := Progress{
		Desired: spec.numberOr("replicas", 1), Updated: status.number("updatedReplicas"), Available: status.number("availableReplicas"),
	}
	canary := spec.object("strategy").object("canary")
	if canary == nil {
		return progress
	}

	var weight int32
	routed := status.object("canary").object("weights").object("canary")
	switch {
	case r.Released():
		weight = canary.object("trafficRouting").numberOr("maxTrafficWeight", 100)
	case routed != nil:
		weight = routed.number("weight")
	case r.Aborted:
	case r.Step >= r.Steps:
		weight = 100
	default:
		for _, step := range stepsOf(spec)[:r.Step+1] {
			weight = step.numberOr("setWeight", weight)
		}
	}
	progress.Weight = &weight
	return progress
}
