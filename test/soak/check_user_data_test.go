package main

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

func TestUserObjects(t *testing.T) {
	written := func() world {
		meta := func(label, value string) metav1.ObjectMeta {
			return metav1.ObjectMeta{UID: "first", ResourceVersion: "1", Labels: map[string]string{label: value}}
		}
		return world{
			pluginsRef: &corev1.ConfigMap{
				ObjectMeta: meta(plan.LabelManaged, "true"), Data: map[string]string{"user-x": "1", plan.KeyMetricPlugins: "[]"},
			},
			secretRef:  &corev1.Secret{ObjectMeta: meta(labelUserMade, "true"), Data: map[string][]byte{"user-x": []byte("1")}},
			serviceRef: &corev1.Service{ObjectMeta: meta("user-x", "1")},
		}
	}
	data := func(w world) map[string]string { return w[pluginsRef].(*corev1.ConfigMap).Data }

	for name, test := range map[string]struct {
		change func(world)
		want   string
	}{
		"untouched":                  {func(world) {}, ""},
		"the operator's key removed": {func(w world) { delete(data(w), plan.KeyMetricPlugins) }, ""},
		"a labelled object removed":  {func(w world) { delete(w, serviceRef) }, ""},
		"a key removed":              {func(w world) { delete(data(w), "user-x") }, "for the key user-x"},
		"a value changed": {
			func(w world) { w[secretRef].(*corev1.Secret).Data["user-x"] = []byte("2") }, "for the key user-x",
		},
		"a label removed":          {func(w world) { w[serviceRef].SetLabels(nil) }, "for the label user-x"},
		"data deleted":             {func(w world) { delete(w, pluginsRef) }, "was deleted"},
		"an own object replaced":   {func(w world) { w[secretRef].SetUID("second") }, "was deleted"},
		"an own object written to": {func(w world) { w[secretRef].SetResourceVersion("2") }, "was changed"},
	} {
		t.Run(name, func(t *testing.T) {
			now := written()
			test.change(now)
			expectFinding(t, userObjects(written()).lost(now), test.want)
		})
	}
}
