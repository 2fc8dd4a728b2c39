package plan

import "strings"

// Reach says which Rollouts a controller serves.
type Reach struct {
	// Namespace is where it runs. Unless it is ClusterWide, it serves no other.
	Namespace   string
	ClusterWide bool
	InstanceID  string
}

// Competes reports whether two controllers of one cluster need the same namespace, or could serve the same Rollout.
func (r Reach) Competes(other Reach) bool {
	// The kubelet expands $(NAME) in an argument, so an id with that may turn out to be any.
	mayBeEqual := r.InstanceID == other.InstanceID || strings.Contains(r.InstanceID+other.InstanceID, "$(")
	return r.Namespace == other.Namespace || (mayBeEqual && (r.ClusterWide || other.ClusterWide))
}
