package decode_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

func patchTemplate(patch string) (corev1.PodTemplateSpec, error) {
	base := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers:   []corev1.Container{{Name: "main", Image: "main", LivenessProbe: &corev1.Probe{PeriodSeconds: 1}}},
		NodeSelector: map[string]string{"a": "b"},
	}}
	return decode.PatchPodTemplate(field.NewPath("podTemplate"), base, []byte(patch))
}

func TestAPatchMergesByNameAndRemovesWithNullOrADirective(t *testing.T) {
	const patch = `{"spec": {"nodeSelector": {"$patch": "replace", "c": "d"},
		"containers": [{"name": "main", "livenessProbe": null, "args": ["$(A)"]}]}}`
	NewWithT(t).Expect(patchTemplate(patch)).To(Equal(corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers:   []corev1.Container{{Name: "main", Image: "main", Args: []string{"$(A)"}}},
		NodeSelector: map[string]string{"c": "d"},
	}}))
}

func TestABadPatchIsNamed(t *testing.T) {
	for _, c := range []struct{ patch, want string }{
		{`{"spec": {"containers": [{"name": "a"}, {"name": "main", "volumeMount": []}]}}`,
			`podTemplate.spec.containers[1].volumeMount: unknown field; did you mean "volumeMounts"?`},
		{`{"spec": {"containers": [{"image": "a"}]}}`, "merge key: name"},
		{`{"spec": {"priority": 3000000000}}`, "podTemplate"},
		{`{"spec": {"containers": [{"name": "a", "livenessProbe": {"tcpSocket": {"port": []}}}]}}`,
			"tcpSocket.port: must be a whole number or text"},
		{`{"spec": {"$retainKeys": [{}]}}`, "podTemplate: is not a strategic merge patch"},
		{`[]`, "podTemplate: must be a mapping"},
		{`{"metadata": {"name": "` + strings.Repeat("x", decode.MaxPatchBytes) + `"}}`, "may not be more than 131072 bytes"},
	} {
		_, err := patchTemplate(c.patch)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)))
	}
}

func FuzzPatchPodTemplate(f *testing.F) {
	f.Add(
		`{"spec": {"$setElementOrder/containers": [{"name": "main"}], "containers": [{"name": "main", "$patch": "delete"}]}}`)
	f.Add(`{"$patch": "replace", "spec": {"volumes": [{"name": "a", "$retainKeys": ["name"]}]}}`)
	f.Fuzz(func(t *testing.T, patch string) {
		if _, err := patchTemplate(patch); err != nil && len(err.Error()) > 4096 {
			t.Errorf("a message of %d bytes", len(err.Error()))
		}
	})
}
