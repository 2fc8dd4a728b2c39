package notifications

import (
	"strings"
	"text/template/parse"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	goTemplate = textThat(checkGoTemplate)

	teamsParts = templated("template", "title", "summary", "text", "themeColor", "facts", "sections", "potentialAction")

	gitHubParts = object(fields{
		"status": object(templated("state", "label", "targetURL")),
		"deployment": object(templated("state", "environment", "environmentURL", "logURL", "reference").
			with(listOf(text), "requiredContexts").with(boolean, "autoMerge", "transientEnvironment")),
		"pullRequestComment": object(templated("content").with(text, "commentTag")),
		"checkRun": object(templated("name", "details_url", "status", "conclusion", "started_at", "completed_at").
			with(object(templated("title", "summary", "text")), "output")),
		"repositoryDispatch": object(templated("event_type", "client_payload")),
	}.with(goTemplate, "repoURLPath", "revisionPath"))

	notification = object(fields{
		"message": goTemplate,
		"alertmanager": object(templated("generatorURL").with(mapOf(goTemplate), "labels", "annotations").
			with(timestamp, "startsAt"), "labels"),
		// The engine sends an attribute that does not parse as it stands.
		"awssqs":     object(templated("messageGroupId").with(mapOf(text), "messageAttributes")),
		"email":      object(templated("subject", "body")),
		"gcppubsub":  object(fields{"attributes": mapOf(goTemplate)}),
		"github":     gitHubParts,
		"googlechat": object(templated("cards", "cardsV2", "threadKey")),
		"mattermost": object(templated("attachments")),
		"newrelic":   object(templated("revision", "changelog", "description", "user")),
		"opsgenie": object(templated("description", "priority", "alias", "note", "entity", "user").
			with(listOf(goTemplate), "actions", "tags").with(mapOf(goTemplate), "details").
			with(listOf(object(templated("id", "type", "name", "username"))), "visibleTo")),
		"pagerduty":   object(templated("title", "body", "urgency", "priorityId")),
		"pagerdutyv2": object(templated("summary", "severity", "source", "component", "group", "class", "url", "dedupKey")),
		"rocketchat":  object(templated("attachments")),
		"slack": object(templated("username", "icon", "attachments", "blocks", "groupingKey").
			with(boolean, "notifyBroadcast").with(strictText, "deliveryPolicy")),
		"teams":           object(teamsParts),
		"teams-workflows": object(teamsParts.with(goTemplate, "adaptiveCard")),
		"webhook":         mapOf(object(templated("body", "path").with(text, "method"))),
	})
)

func templateShape(string) shape { return notification }

func templated(names ...string) fields { return fields{}.with(goTemplate, names...) }

func checkGoTemplate(path *field.Path, source string) field.ErrorList {
	if _, err := parse.Parse("line", source, "", "", templateFunctions); err != nil {
		return invalid(path, "is not a valid Go template: line "+strings.TrimPrefix(err.Error(), "template: line:"))
	}
	return nil
}

func timestamp(path *field.Path, value any) field.ErrorList {
	content, _ := value.(string)
	if _, err := time.Parse(time.RFC3339, content); err != nil {
		return invalid(path, "must be a time in the form of RFC 3339")
	}
	return nil
}
