package notifications

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// newestKnownMinor is the last release of Argo Rollouts 1.x whose types of services are listed here.
const newestKnownMinor = 11

var (
	usualServices = strings.Fields(`alertmanager awssqs email github googlechat grafana mattermost newrelic opsgenie
		pagerduty pagerdutyv2 pushover rocketchat slack teams telegram webex webhook`)
	servicesSince110 = []string{"gcppubsub", "nats", "teams-workflows"}
)

// isBefore counts a release candidate as its release.
func (b *builder) isBefore(minor uint64) bool {
	return b.release != nil && b.release.Major() == 1 && b.release.Minor() < minor
}

// checkServiceType refuses a type that the engine lacks, because it then sends nothing through any service.
func (b *builder) checkServiceType(path *field.Path, serviceType string) {
	const effect = "would silence every notification, because Argo Rollouts v%s has no service of the type %s; "
	switch isLater := slices.Contains(servicesSince110, serviceType); {
	case isLater && b.isBefore(10):
		b.invalid(path, fmt.Sprintf(effect+"remove it, or first upgrade to v1.10.0 or later", b.release, serviceType))
	case !isLater && !slices.Contains(usualServices, serviceType) && b.isBefore(newestKnownMinor+1):
		b.invalid(path, fmt.Sprintf(effect+"begin with a type, as in slack or webhook.audit", b.release, serviceType))
	}
}

// Before 1.9 the engine has Sprig 3.2.
var functionsBefore19 = func() map[string]any {
	functions := maps.Clone(templateFunctions)
	delete(functions, "sha512sum")
	return functions
}()

func (b *builder) functions() map[string]any {
	if b.isBefore(9) {
		return functionsBefore19
	}
	return templateFunctions
}
