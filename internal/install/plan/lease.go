package plan

import "github.com/Masterminds/semver/v3"

// LeaseName is that of the controller's Lease. From Argo Rollouts 1.10, an instance id is appended to it.
const LeaseName = AppName + "-controller-lock"

// LeaseNameWith is the name with an instance id, which may be empty.
func LeaseNameWith(instanceID string) string {
	if instanceID == "" {
		return LeaseName
	}
	return LeaseName + "-" + instanceID
}

// LeaseNameIn is the name that one release of Argo Rollouts uses.
func LeaseNameIn(release *semver.Version, instanceID string) string {
	if release.Major() <= 1 && release.Minor() < 10 {
		return LeaseName
	}
	return LeaseNameWith(instanceID)
}
