package main

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// userObjects hold each object that has something of a user's, as the user last wrote it.
type userObjects map[plan.Ref]client.Object

func (b userObjects) lost(now world) (findings []string) {
	for ref := range b {
		findings = append(findings, b.lostFrom(ref, now[ref])...)
	}
	slices.Sort(findings)
	return findings
}

// lostFrom takes the object as it is now, or nil.
func (b userObjects) lostFrom(ref plan.Ref, now client.Object) []string {
	written := b[ref]
	switch {
	case written == nil:
		return nil
	case now == nil || now.GetUID() != written.GetUID():
		if isUsers(written) || hasUserData(written) {
			return []string{fmt.Sprintf("%s was deleted", ref)}
		}
		// A label does not keep an object.
		return nil
	}
	findings := slices.Concat(
		lostEntries(ref, "label", written.GetLabels(), now.GetLabels()),
		lostEntries(ref, "key", dataOf(written), dataOf(now)),
	)
	// Of what a user made, only the plugin ConfigMap is written to.
	made := written.GetLabels()[labelUserMade] != ""
	if made && ref.Name != render.PluginConfigMapName && now.GetResourceVersion() != written.GetResourceVersion() {
		findings = append(findings, fmt.Sprintf("%s is a user's, and was changed", ref))
	}
	return findings
}

func lostEntries(ref plan.Ref, what string, written, now map[string]string) (findings []string) {
	for key, value := range written {
		if strings.HasPrefix(key, userPrefix) && now[key] != value {
			findings = append(findings,
				fmt.Sprintf("%s has %q for the %s %s, which a user set to %q", ref, now[key], what, key, value))
		}
	}
	return findings
}
