package helm

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// A podPatch collects the parts of a podTemplate. Its encoding leaves out those that are empty.
type podPatch struct {
	name                     string
	metadata, pod, container tree
	sidecars                 []any
}

// podPatch carries the keys that the controller and the dashboard share. The controller's security
// contexts are at the top of the values, so those have a prefix of their own.
func (c *converter) podPatch(section, securityPrefix, name string) podPatch {
	prefix := section + "."
	patch := podPatch{name: name, metadata: tree{}}
	for key, value := range map[string]string{"labels": "podLabels", "annotations": "podAnnotations"} {
		if entries := c.stringMap(value, prefix+value); entries != nil {
			patch.metadata[key] = entries
		}
	}
	patch.pod = tree{
		"affinity":                  raw[corev1.Affinity](c, prefix+"affinity"),
		"dnsConfig":                 raw[corev1.PodDNSConfig](c, "global.dnsConfig"),
		"initContainers":            raw[[]corev1.Container](c, prefix+"initContainers"),
		"priorityClassName":         raw[string](c, prefix+"priorityClassName"),
		"securityContext":           securityContext[corev1.PodSecurityContext](c, securityPrefix+"podSecurityContext"),
		"topologySpreadConstraints": c.spreadConstraints(prefix+"topologySpreadConstraints", name),
		"volumes":                   c.volumes(prefix + "volumes"),
	}
	path := prefix + "terminationGracePeriodSeconds"
	// The chart leaves out a grace period of 0.
	if c.changed(path) && read[int64](c, path) != 0 {
		patch.pod["terminationGracePeriodSeconds"] = raw[int64](c, path)
	}
	patch.container = tree{
		"lifecycle":       raw[corev1.Lifecycle](c, prefix+"lifecycle"),
		"livenessProbe":   c.probe(prefix + "livenessProbe"),
		"readinessProbe":  c.probe(prefix + "readinessProbe"),
		"securityContext": securityContext[corev1.SecurityContext](c, securityPrefix+"containerSecurityContext"),
		"volumeMounts":    raw[[]corev1.VolumeMount](c, prefix+"volumeMounts"),
	}
	patch.sidecars, _ = raw[[]corev1.Container](c, prefix+"extraContainers").([]any)
	return patch
}

func (patch podPatch) encode() *runtime.RawExtension {
	containers := patch.sidecars
	if main := withoutEmpty(patch.container); len(main) > 0 {
		main["name"] = patch.name
		containers = append([]any{main}, containers...)
	}
	patch.pod["containers"] = containers
	template := withoutEmpty(tree{"metadata": patch.metadata, "spec": withoutEmpty(patch.pod)})
	if len(template) == 0 {
		return nil
	}
	return new(encode(template))
}

func withoutEmpty(entries tree) tree {
	maps.DeleteFunc(entries, func(_ string, value any) bool { return isEmpty(value) })
	return entries
}

// securityContext does not carry a null: kubectl apply would drop it from the patch.
func securityContext[T any](c *converter, path string) any {
	if !c.changed(path) {
		return nil
	}
	const advice = "not carried: null does not unset the operator's default; " +
		"give the value that you want in the podTemplate"
	value, _ := c.get(path)
	if value == nil {
		c.note(path, advice)
	}
	entries, _ := value.(tree)
	for _, key := range sortedKeys(entries) {
		if entries[key] == nil && defaultAt(path+"."+key) != nil {
			c.note(path+"."+key, advice)
		}
	}
	return raw[T](c, path)
}

// probe completes a changed probe from the chart's default, and has it replace the operator's.
func (c *converter) probe(path string) any {
	value, _ := c.get(path)
	if value == nil && c.changed(path) && path == "controller.livenessProbe" {
		c.note(path, "not carried: the controller always has a liveness probe; loosen it in spec.podTemplate if need be")
	}
	if isEmpty(value) || !c.changed(path) {
		return nil
	}
	merged := tree{"probe": runtime.DeepCopyJSONValue(defaultAt(path))}
	mergeInto(merged, tree{"probe": value})
	c.decode(path, merged["probe"], new(corev1.Probe))
	// A merge drops a mapping with this directive if there is nothing to replace.
	probe, ok := merged["probe"].(tree)
	if ok && (path == "controller.livenessProbe" || path == "dashboard.readinessProbe") {
		probe["$patch"] = "replace"
	}
	return probe
}

// spreadConstraints selects the workload's own pods where a constraint selects none, as the chart does.
func (c *converter) spreadConstraints(path, name string) []any {
	constraints, _ := raw[[]corev1.TopologySpreadConstraint](c, path).([]any)
	for _, item := range constraints {
		if constraint, ok := item.(tree); ok && isEmpty(constraint["labelSelector"]) {
			constraint["labelSelector"] = tree{"matchLabels": tree{plan.LabelName: name}}
		}
	}
	return constraints
}

// volumes adds $retainKeys to a volume that is named like one of the operator's emptyDirs. The merge would
// otherwise give that volume two sources.
func (c *converter) volumes(path string) []any {
	volumes, _ := raw[[]corev1.Volume](c, path).([]any)
	for _, item := range volumes {
		volume, _ := item.(tree)
		if (volume["name"] == "tmp" || volume["name"] == "plugin-bin") && volume["emptyDir"] == nil {
			volume["$retainKeys"] = sortedKeys(volume)
		}
	}
	return volumes
}
