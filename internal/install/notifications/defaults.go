package notifications

import (
	_ "embed"
	"strings"
	"text/template"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

const (
	green  = "#2E8540"
	blue   = "#2B6CB0"
	yellow = "#D69E2E"
	red    = "#C53030"

	// Argo Rollouts completes a first revision before it has any pod.
	completedNews = `(ternary "has no earlier release, so this revision is stable at once" "is fully released" ` +
		`(empty (dig "status" "stableRS" "" .rollout)))`
)

// event is what a default message is about.
type event struct {
	Trigger string
	// Template has the name that Argo Rollouts' own catalogue uses, so that existing triggers find it.
	Template string
	// News is an expression of the engine's templates, for what follows the Rollout's name in a sentence.
	News  string
	Color string
}

// No trigger has a when, since the engine would also evaluate that at each change of a Rollout, and send.
var usualEvents = []event{
	{"on-rollout-updated", "rollout-updated", `"has started a new release"`, blue},
	{"on-rollout-step-completed", "rollout-step-completed", `"has finished a step"`, blue},
	{"on-rollout-paused", "rollout-paused", `"is paused"`, yellow},
	{"on-rollout-completed", "rollout-completed", completedNews, green},
	{"on-rollout-aborted", "rollout-aborted", `"has abandoned its release"`, red},
	{"on-scaling-replica-set", "scaling-replicaset", `"is scaling one of its ReplicaSets"`, blue},
	{"on-analysis-run-running", "analysis-run-running", `"is being analyzed"`, blue},
	{"on-analysis-run-failed", "analysis-run-failed", `"did not pass an analysis"`, red},
	{"on-analysis-run-error", "analysis-run-error", `"could not be analyzed"`, red},
}

//go:embed defaults.tmpl
var defaultsSource string

// The operator fills in <% %>, and leaves {{ }} to the engine.
var defaults = template.Must(template.New("defaults").Delims("<%", "%>").Parse(defaultsSource))

func (b *builder) addDefaults(services []string) {
	var webhooks []string
	for _, key := range services {
		serviceType, name := splitService(key)
		if serviceType == "webhook" {
			webhooks = append(webhooks, name)
		}
	}
	for _, usual := range usualEvents {
		keys := map[string]string{"trigger": triggerPrefix + usual.Trigger, "template": templatePrefix + usual.Template}
		for part, key := range keys {
			var document strings.Builder
			// The embedded template only prints these values, so no spec can make it fail.
			utilruntime.Must(defaults.ExecuteTemplate(&document, part, map[string]any{"Event": usual, "Webhooks": webhooks}))
			b.data[key] = document.String()
		}
	}
}
