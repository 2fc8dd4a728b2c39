package notifications

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

func entry(t *testing.T, value any) runtime.RawExtension {
	raw, err := json.Marshal(value)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return runtime.RawExtension{Raw: raw}
}

// awkwardTexts are made of what means something to YAML, JSON or HTML. They hold no template action.
func awkwardTexts() []string {
	pieces := []string{
		"a", " ", "\n", "\r", "\t", "\x00", "\x7f", "\u0085", "\u2028", "\ufeff", "é", "😀", `"`, "'", `\`,
		": ", "- ", " #",
		"---", "...", "|", ">", "&a", "*a", "!!int", "<<", "{ ", "}", "[", "]", ",", "%", "$k", "null", "~", "yes", "010",
		"1e3", "2026-01-02", "<!channel>", "\nservice.slack: x", strings.Repeat("word ", 20),
	}
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Seeded, so that a failure repeats.
	texts := make([]string, 500)
	for i := range texts {
		for range 1 + random.IntN(5) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	return texts
}

func TestUsersTextStaysText(t *testing.T) {
	g := NewWithT(t)
	for _, content := range awkwardTexts() {
		// A second colon is refused.
		recipient := "slack:" + strings.ReplaceAll(content, ":", ";")
		want := map[string]any{
			"service.slack": map[string]any{"token": content},
			"template.a":    map[string]any{"message": content},
			"trigger.on-a":  []any{map[string]any{"description": content}},
			"subscriptions": []any{map[string]any{"recipients": []any{recipient}}},
		}
		data, problems := Data(root, &v1alpha1.NotificationsSpec{
			Services:      map[string]runtime.RawExtension{"slack": entry(t, want["service.slack"])},
			Templates:     map[string]runtime.RawExtension{"a": entry(t, want["template.a"])},
			Triggers:      map[string]runtime.RawExtension{"on-a": entry(t, want["trigger.on-a"])},
			Subscriptions: []v1alpha1.NotificationSubscription{{Recipients: []string{recipient}}},
		}, nil)
		g.Expect(problems).To(BeEmpty(), "%q", content)
		got := map[string]any{}
		for key, document := range data {
			var value any
			g.Expect(yaml.Unmarshal([]byte(document), &value)).To(Succeed(), "%q", content)
			got[key] = value
		}
		g.Expect(got).To(Equal(want), "%q", content)
	}
}

func FuzzData(f *testing.F) {
	f.Add("webhook.a", "url: $url")
	f.Add("a", "message: '{{ .a | upper }}'")
	f.Add("on-a", "- {when: a > 1, send: [a]}")
	f.Add("slack", "a: &a [*a]")
	f.Fuzz(func(t *testing.T, name, document string) {
		g := NewWithT(t)
		// The second entry is the document itself, for when it is JSON.
		for _, value := range []runtime.RawExtension{entry(t, document), {Raw: []byte(document)}} {
			entries := map[string]runtime.RawExtension{name: value}
			for _, spec := range []v1alpha1.NotificationsSpec{
				{Services: entries, Defaults: true}, {Templates: entries}, {Triggers: entries},
				{Subscriptions: []v1alpha1.NotificationSubscription{{Recipients: []string{name}, Selector: document}}},
			} {
				data, problems := Data(root, &spec, nil)
				if (len(data) > 0) == (len(problems) > 0) {
					t.Fatalf("want either keys or problems, got %v and %v", data, problems)
				}
				for key, rendered := range data {
					g.Expect(validation.IsConfigMapKey(key)).To(BeEmpty())
					g.Expect(yaml.Unmarshal([]byte(rendered), new(any))).To(Succeed())
				}
			}
		}
	})
}
