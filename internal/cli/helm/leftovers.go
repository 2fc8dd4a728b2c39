package helm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// This file has the values that a RolloutManager cannot express. docs/helm.md lists them, with the reasons.

const unknownKey = "unknown key, left out; "

func (c *converter) noteLeftovers() {
	// The operator asks the cluster for its APIs, never deletes a CRD or takes an annotation off one, and gives a plugin
	// its rights exactly while it is listed.
	c.ignore("", "apiVersionOverrides kubeVersionOverride installCRDs keepCRDs crdAnnotations global.revisionHistoryLimit")
	c.ignore("providerRBAC.providers.", "contour glooPlatform gatewayAPI")

	if isOn, _ := c.get("enabled"); isOn == false {
		c.note("enabled", "an umbrella chart may leave the chart out for this; apply the RolloutManager only if you want it")
	}

	isClusterWide := read[bool](c, "clusterInstall")
	c.omitIf(isClusterWide, "", "createClusterAggregateRoles",
		"the operator always makes the aggregate roles; check that view, edit and admin may cover Rollouts")
	c.omitIf(isClusterWide, "", "controller.createClusterRole",
		"the operator always makes the controller's role; narrow it with spec.rbac")
	c.noteNames()
	c.reportUnknown("", c.merged)
}

// fullName is argo-rollouts if, as far as is known, the chart's objects have the operator's names.
func (c *converter) fullName() string {
	return cmp.Or(read[string](c, "fullnameOverride"), c.release, chartName)
}

func (c *converter) noteNames() {
	const fixedNames = "names and labels are fixed to argo-rollouts; update whatever refers to the old ones"
	for _, key := range []string{"nameOverride", "fullnameOverride"} {
		c.omitIf(read[string](c, key) != chartName, "", key, fixedNames)
	}
	c.omitIf(true, "", "controller.component", fixedNames)

	const fixedAccount = "the account is always argo-rollouts; bind cloud identities and roles to that name"
	account := read[string](c, "serviceAccount.name")
	c.omitIf(account != chartName, "serviceAccount.", "name", fixedAccount)
	c.omitIf(account == "", "serviceAccount.", "create", fixedAccount)

	// For a stored release, manager adopt goes by the objects themselves.
	if c.stored != nil || c.fullName() == chartName || c.changed("fullnameOverride") {
		return
	}
	const renamed = "the release is not named argo-rollouts, so "
	if account == "" && c.spec.ServiceAccount != nil {
		c.note("serviceAccount.annotations", renamed+"its account has another name: "+fixedAccount)
	}
	for _, path := range []string{"controller.metrics.enabled", "dashboard.enabled"} {
		if read[bool](c, path) {
			c.announce(path, renamed+"this Service gets a new name; point your own routes and scrapers at it")
		}
	}
}

func (c *converter) noteDashboardLeftovers() {
	const section = "dashboard."
	// The dashboard has no such ports. Whether it is open follows from what exposes it, whatever a later chart's address.
	c.ignore(section, "containerPorts.metrics containerPorts.healthz address pdb")
	c.omitIf(true, section, "component", "its labels are fixed; update whatever selects by the old one")
	c.omitIf(true, section, "pdb.enabled", "the dashboard gets no budget; make one that selects the name "+
		"argo-rollouts-dashboard")
	c.omitIf(read[bool](c, "clusterInstall"), section, "createClusterRole",
		"the operator always makes the dashboard's role; spec.dashboard.readOnly narrows it")
	const fixedAccount = "the account is always argo-rollouts-dashboard; annotate or bind that one yourself"
	c.omitIf(read[string](c, section+"serviceAccount.name") != render.DashboardName, section,
		"serviceAccount.create serviceAccount.name", fixedAccount)
	c.omitIf(true, section, "serviceAccount.annotations", fixedAccount)
	c.omitIf(true, section, "service.portName service.targetPort",
		"the Service's port is named dashboard, and leads to the login; for another, add a Service of your own")
}

// ignore takes note of keys, separated by spaces, that make no difference.
func (c *converter) ignore(prefix, keys string) {
	for key := range strings.FieldsSeq(keys) {
		c.get(prefix + key)
	}
}

// omitIf notes those of the keys that are set, if they have an effect in the chart.
func (c *converter) omitIf(hasEffect bool, prefix, keys, advice string) {
	for key := range strings.FieldsSeq(keys) {
		if c.changed(prefix+key) && hasEffect {
			c.note(prefix+key, "not carried: "+advice)
		}
	}
}

// enabled reads a section's switch. If that is off, the rest of the section makes no difference.
func (c *converter) enabled(section string) bool {
	isOn := read[bool](c, section+".enabled")
	if !isOn {
		c.ignore("", section)
	}
	return isOn
}

// reportUnknown names the keys of a section that nothing asked for. Its prefix is empty or ends with a dot.
func (c *converter) reportUnknown(prefix string, entries tree) {
	var known []string
	for _, path := range sortedKeys(c.asked) {
		if rest, below := strings.CutPrefix(path, prefix); below {
			key, _, _ := strings.Cut(rest, ".")
			known = append(known, key)
		}
	}
	known = slices.Compact(known)
	for _, key := range sortedKeys(entries) {
		section, _ := entries[key].(tree)
		path := prefix + key
		switch {
		case slices.Contains(known, key):
			if !c.asked[path] {
				c.reportUnknown(path+".", section)
			}
		case !c.hadEffect(path, entries[key]):
		case strings.Contains(key, "."):
			c.note(path, unknownKey+"Helm does not split a key at dots, so nest it")
		default:
			c.note(path, unknownKey+cmp.Or(decode.Correction(key, known),
				"chart 2.41 does not read it, but if yours does, set its like in the spec"))
		}
	}
}

// hadEffect is false for a key that the chart of a stored release lacks. Of any other, a later chart may read it.
func (c *converter) hadEffect(path string, value any) bool {
	if c.stored == nil || c.stored.Chart.Values == nil {
		return !isEmpty(value)
	}
	standard, left := find(c.stored.Chart.Values, path)
	return left == 0 && !isSame(value, standard)
}
