package notifications

import (
	"encoding/json"
	"strings"
	"testing"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// "010" and "no" would not be strings in YAML without quotes.
const withWebhooks = `{defaults: true, services: {webhook: {url: $u}, webhook.010: {url: $u}, webhook.no: {url: ` +
	`$u}, slack: {}}}`

type message struct {
	Slack     struct{ Attachments string }
	Teams     struct{ Facts string }
	Workflows struct{ Facts string } `json:"teams-workflows"`
	Webhook   map[string]struct{ Method, Body string }
}

func defaultMessage(g Gomega, name string) (parts message) {
	data, problems := dataOf(g, withWebhooks)
	g.Expect(problems).To(BeEmpty())
	g.Expect(yaml.Unmarshal([]byte(data[templatePrefix+name]), &parts)).To(Succeed())
	return parts
}

func TestDefaultsPassTheChecksAndAreComplete(t *testing.T) {
	g := NewWithT(t)
	data, problems := dataOf(g, withWebhooks)
	g.Expect(problems).To(BeEmpty())
	for _, usual := range usualEvents {
		g.Expect(data[triggerPrefix+usual.Trigger]).To(MatchYAML("[{send: [" + usual.Template + "]}]"))
		_, problems = Data(field.NewPath(usual.Trigger), &v1alpha1.NotificationsSpec{
			Templates:       map[string]runtime.RawExtension{"a": entry(t, data[templatePrefix+usual.Template])},
			Triggers:        map[string]runtime.RawExtension{"a": entry(t, data[triggerPrefix+usual.Trigger])},
			DefaultTriggers: []string{usual.Trigger},
		}, nil)
		g.Expect(problems).To(BeEmpty())
		g.Expect(defaultMessage(g, usual.Template).Webhook).To(And(HaveLen(3),
			HaveKey("webhook"), HaveKey("010"), HaveKey("no"), HaveEach(HaveField("Method", "POST"))))
	}
}

func TestEntriesReplaceDefaults(t *testing.T) {
	g := NewWithT(t)
	data, problems := dataOf(g,
		`{defaults: true, templates: {rollout-paused: "message: Mine"}, triggers: {on-rollout-updated: []}}`)
	g.Expect(problems).To(BeEmpty())
	g.Expect(data).To(And(HaveLen(2*len(usualEvents)),
		HaveKeyWithValue("template.rollout-paused", "message: Mine"), HaveKeyWithValue("trigger.on-rollout-updated", "[]\n")))
}

func TestDefaultsGiveValidJSONForAnyRollout(t *testing.T) {
	g := NewWithT(t)
	parts := defaultMessage(g, "rollout-completed")
	functions := sprig.TxtFuncMap()
	execute := func(source string, rollout map[string]any) (value any) {
		var out strings.Builder
		parsed := template.Must(template.New("").Funcs(functions).Parse(source))
		g.Expect(parsed.Execute(&out, map[string]any{"rollout": rollout})).To(Succeed())
		g.Expect(json.Unmarshal([]byte(out.String()), &value)).To(Succeed(), out.String())
		return value
	}

	bare := map[string]any{"metadata": map[string]any{"namespace": "shop", "name": "app"}, "spec": map[string]any{}}
	g.Expect(execute(parts.Webhook["no"].Body, bare)).To(And(
		HaveKeyWithValue("revision", "unknown"), HaveKeyWithValue("images", BeEmpty())))

	for _, content := range awkwardTexts() {
		rollout := map[string]any{
			"metadata": map[string]any{
				"namespace": content, "name": content, "annotations": map[string]any{"rollout.argoproj.io/revision": content},
			},
			"status": map[string]any{"stableRS": "earlier"},
			"spec": map[string]any{"template": map[string]any{"spec": map[string]any{
				"containers": []any{map[string]any{"image": content}},
			}}},
		}
		g.Expect(execute(parts.Webhook["no"].Body, rollout)).To(Equal(map[string]any{
			"trigger": "on-rollout-completed", "namespace": content, "name": content, "revision": content,
			"images": []any{content}, "text": "Rollout " + content + "/" + content + " is fully released.",
		}))
		for _, facts := range []string{parts.Teams.Facts, parts.Workflows.Facts} {
			g.Expect(execute(facts, rollout)).To(HaveEach(HaveKeyWithValue("value", content)))
		}
		// To Slack, < opens a mention or a link.
		g.Expect(execute(parts.Slack.Attachments, rollout)).To(HaveExactElements(
			HaveKeyWithValue("fields", HaveEach(HaveKeyWithValue("value", Not(ContainSubstring("<")))))))
	}
}
