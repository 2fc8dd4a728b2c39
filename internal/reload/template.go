package reload

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Template is what reload needs to know of a pod template.
type Template struct {
	// Err is set if the template is malformed.
	Err error

	marks
	// digest leaves out what a reload changes: the marks, and whether a config goes by the name of a pin.
	digest                      string
	hash                        rollout.TemplateHash
	annotations                 map[string]string
	hasMetadata, hasAnnotations bool
	// required are those of the references without which a pod does not start.
	references, required []Ref
}

func readTemplate(object *unstructured.Unstructured) Template {
	pod, err := rollout.Template(object)
	if err != nil {
		return Template{Err: err}
	}
	places := sitesOf(&pod.Spec)
	t := Template{
		hash: rollout.HashTemplate(&pod), annotations: reloaderAnnotations(pod.Annotations), references: places.refs(),
		hasMetadata: rollout.RawTemplate(object)["metadata"] != nil, hasAnnotations: len(pod.Annotations) > 0,
	}
	t.required = t.references
	if isOptional := func(place site) bool { return place.optional }; slices.ContainsFunc(places, isOptional) {
		t.required = slices.DeleteFunc(places, isOptional).refs()
	}
	t.marks = takeMarks(&pod)
	// The digest is of the Go type, so that it stays the same when Argo Rollouts rewrites empty fields.
	sum := sha256.Sum256(pinSuffix.ReplaceAll(encode(pod), nil))
	t.digest = hex.EncodeToString(sum[:8])
	return t
}

// References returns the configs and pins that the template names, sorted.
func (t *Template) References() []Ref { return t.references }

// marks are what reloads have written into a pod template.
type marks struct {
	annotation string
	// variables has the values of those that Reloader sets, and that strategy: EnvVars has left in stored templates.
	variables string
}

// takeMarks removes the marks from a template.
func takeMarks(pod *corev1.PodTemplateSpec) marks {
	taken := marks{annotation: pod.Annotations[annotationReloaded]}
	delete(pod.Annotations, annotationReloaded)
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			containers[i].Env = slices.DeleteFunc(containers[i].Env, func(variable corev1.EnvVar) bool {
				isMark := strings.HasPrefix(variable.Name, "STAKATER_")
				if isMark {
					taken.variables += " " + variable.Value
				}
				return isMark
			})
		}
	}
	return taken
}

// reloaderAnnotations drops the annotations that no policy reads.
func reloaderAnnotations(all map[string]string) map[string]string {
	var kept map[string]string
	for name, value := range all {
		if strings.Contains(name, reloaderDomain) && name != annotationReloaded {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[name] = strings.TrimSpace(value)
		}
	}
	return kept
}
