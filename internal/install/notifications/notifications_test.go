package notifications

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// token stands for a service's content, which no error may repeat.
const token = "xoxb-private"

var root = field.NewPath("n")

func dataOf(g Gomega, content string) (map[string]string, field.ErrorList) {
	var spec v1alpha1.NotificationsSpec
	g.Expect(yaml.UnmarshalStrict([]byte(content), &spec)).To(Succeed())
	return Data(root, &spec, nil)
}

func TestKeys(t *testing.T) {
	g := NewWithT(t)
	data, problems := dataOf(g, `
services: {slack: "token:   $t # mine", email.ops: {port: 25, host: "no"}}
templates: {a.b: {message: Hello}}
triggers: {on-x: [{send: [a.b]}]}
subscriptions: [{recipients: ["slack:c"], triggers: [on-x], selector: team=shop}]
defaultTriggers: [on-x]`)
	g.Expect(problems).To(BeEmpty())
	g.Expect(data).To(Equal(map[string]string{
		"service.slack":     "token:   $t # mine",
		"service.email.ops": "host: \"no\"\nport: 25\n",
		"template.a.b":      "message: Hello\n",
		"trigger.on-x":      "- send:\n  - a.b\n",
		"subscriptions":     "- recipients:\n  - slack:c\n  triggers:\n  - on-x\n  selector: team=shop\n",
		"defaultTriggers":   "- on-x\n",
	}))
}

func TestWhatTheEngineToleratesIsAccepted(t *testing.T) {
	for name, spec := range map[string]string{
		"nothing":                `{}`,
		"an unknown field":       `services: {slack: {tokn: [a]}}`,
		"a new type of service":  `services: {pigeon: {loft: 7}}`,
		"an alias":               `services: {slack: "{token: &t a, icon: *t}"}`,
		"functions":              `templates: {a: {message: '{{ printf "%s" .a | upper | toJson }}'}}`,
		"braces in an attribute": `templates: {a: {awssqs: {messageAttributes: {a: "{{"}}}}`,
		"expressions":            `triggers: {on-a: [{when: "rollout?.spec.replicas > 1", oncePer: a.b}]}`,
		"a template of the user": `triggers: {on-a: [{send: [elsewhere]}]}`,
		"a name of its own":      `{triggers: {big: [{when: "rollout.spec.replicas > 2"}]}, defaultTriggers: [big, Mine]}`,
		"keys of the user":       `subscriptions: [{recipients: ["other:a"], triggers: [on-other]}, {recipients: [b]}]`,
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, problems := dataOf(g, spec)
			g.Expect(problems).To(BeEmpty())
		})
	}
}

func TestWhatIsBrokenIsRefused(t *testing.T) {
	for _, c := range []struct{ spec, path, detail string }{
		{`services: {service.slack: {}}`, "services[service.slack]", `without the prefix "service."`},
		{`services: {slack.a.b: {}}`, "services[slack.a.b]", "type or type.name"},
		{`services: {slack.: {}}`, "services[slack.]", "type or type.name"},
		{`services: {slack.ops: {}, teams.ops: {}}`, "services[teams.ops]", "slack.ops"},
		{`services: {slack: null}`, "services[slack]", "must be YAML"},
		{`services: {slack: TOKEN}`, "services[slack]", "must be a map"},
		{`services: {slack: "token: *TOKEN"}`, "services[slack]", "not valid YAML"},
		{`services: {slack: "token: !!int TOKEN"}`, "services[slack]", "not valid YAML"},
		{`services: {slack: "a: b\ntoken: TOKEN: c"}`, "services[slack]", "near line 2"},
		{`templates: {template.a: {}}`, "templates[template.a]", `without the prefix "template."`},
		{`templates: {"a b": {}}`, "templates[a b]", "letters, digits"},
		{`templates: {"": {}}`, "templates[]", "must not be empty"},
		{`templates: {a: {message: "one\n{{ .a"}}`, "templates[a].message", "line 2: unclosed action"},
		{`templates: {a: {webhook: {b: {body: "{{ end }}"}}}}`, "templates[a].webhook.b.body", "Go template"},
		{`templates: {a: {opsgenie: {tags: [a, "{{"]}}}`, "templates[a].opsgenie.tags[1]", "Go template"},
		{`templates: {a: {message: '{{ env "HOME" }}'}}`, "templates[a].message", `function "env" not defined`},
		{`triggers: {on-a: [{when: "a = 1"}]}`, "triggers[on-a][0].when", "not a valid expression"},
		{`triggers: {on-a: [{when: "1 + 'a'"}]}`, "triggers[on-a][0].when", "mismatched types"},
		{`triggers: {on-a: [{oncePer: "a."}]}`, "triggers[on-a][0].oncePer", "not a valid expression"},
		{`templates: {a: "message: .inf"}`, "templates[a]", "not valid YAML"},
		{`triggers: {trigger.on-a: []}`, "triggers[trigger.on-a]", `without the prefix "trigger."`},
		{`triggers: {on-a: {send: [a]}}`, "triggers[on-a]", "must be a list"},
		{`subscriptions: [{recipients: [webhook.audit]}]`, "subscriptions[0].recipients[0]", "is called audit"},
		{`subscriptions: [{recipients: [":a"]}]`, "subscriptions[0].recipients[0]", "service:recipient"},
		{`triggers: {on-a: [{send: a}]}`, "triggers[on-a]", "send: [my-template]"},
		{`triggers: {on-a: [a]}`, "triggers[on-a]", "send: [my-template]"},
		{`{triggers: {paused: [{send: [a]}]}, defaultTriggers: [paused]}`, "defaultTriggers[0]", "never fires"},
		{`subscriptions: [{recipients: ["grafana:env:prod"]}]`, "subscriptions[0].recipients[0]", "second colon"},
		{`subscriptions: [{recipients: [a], selector: "a in b"}]`, "subscriptions[0].selector", "a in b"},
		{`defaultTriggers: [trigger.on-a]`, "defaultTriggers[0]", "without the prefix"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			g := NewWithT(t)
			data, problems := dataOf(g, strings.ReplaceAll(c.spec, "TOKEN", token))
			g.Expect(data).To(BeNil())
			g.Expect(problems).To(HaveExactElements(HaveField("Field", "n."+c.path)))
			g.Expect(problems[0].Error()).To(And(ContainSubstring(c.detail), Not(ContainSubstring(token))))
		})
	}
}

func TestWhatAReleaseLacksIsRefused(t *testing.T) {
	for content, refusedBy := range map[string]string{
		`services: {slack: {}, webhook.a: {}}`:             "",
		`services: {teams-workflows: {}}`:                  "1.8.4 1.9.3",
		`services: {nats.a: {}}`:                           "1.8.4 1.9.3",
		`services: {gcppubsub: {}}`:                        "1.8.4 1.9.3",
		`services: {Slack: {}}`:                            "1.8.4 1.9.3 1.10.0-rc1 1.11.0",
		`templates: {a: {message: '{{ sha512sum "a" }}'}}`: "1.8.4",
	} {
		g := NewWithT(t)
		var spec v1alpha1.NotificationsSpec
		g.Expect(yaml.UnmarshalStrict([]byte(content), &spec)).To(Succeed())
		refusing := slices.DeleteFunc(strings.Fields("1.8.4 1.9.3 1.10.0-rc1 1.11.0 1.12.0"), func(release string) bool {
			_, problems := Data(root, &spec, semver.MustParse(release))
			return len(problems) == 0
		})
		g.Expect(strings.Join(refusing, " ")).To(Equal(refusedBy), content)
	}
}

func TestLimits(t *testing.T) {
	many := func(count int, prefix string, value any) map[string]runtime.RawExtension {
		entries := map[string]runtime.RawExtension{}
		for i := range count {
			entries[fmt.Sprint(prefix, i)] = entry(t, value)
		}
		return entries
	}
	message := func(size int) string { return "message: " + strings.Repeat("a", size) }
	aliases := "a: &a " + strings.Repeat("a", 1000) + "\nb: [" + strings.Repeat("*a,", 100) + "]"
	for detail, spec := range map[string]v1alpha1.NotificationsSpec{
		"larger than 64 KiB":    {Templates: many(1, "t", message(maxEntryBytes))},
		"with aliases expanded": {Templates: many(1, "t", aliases)},
		"the limit is 512 KiB":  {Templates: many(9, "t", message(60<<10))},
		"at most 128 items":     {Services: many(maxServices+1, "slack.", "{}")},
	} {
		_, problems := Data(root, &spec, nil)
		NewWithT(t).Expect(problems).To(HaveExactElements(MatchError(ContainSubstring(detail))))
	}

	_, problems := Data(root, &v1alpha1.NotificationsSpec{
		Defaults: true, Services: many(maxServices, "webhook.", "url: $u"), Templates: many(7, "t", message(60<<10)),
	}, nil)
	NewWithT(t).Expect(problems).To(BeEmpty())
}
