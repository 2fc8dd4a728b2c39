package notifications

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const webhookType = "webhook"

var (
	httpOptions = fields{"insecureSkipVerify": boolean, "idleConnTimeout": strictText}.
			with(integer, "maxIdleConns", "maxIdleConnsPerHost", "maxConnsPerHost")
	basicAuth = object(fields{"username": text, "password": text})

	// textByName keeps its keys out of errors: they are a service's content too.
	textByName = eachKey(func(path *field.Path, _ string, value any) field.ErrorList {
		if len(text(path, value)) > 0 {
			return invalid(path, "each value must be a string")
		}
		return nil
	})

	serviceTypes = map[string]shape{
		"alertmanager": object(httpOptions.with(text, "scheme", "apiPath", "bearerToken").
			with(listOf(text), "targets").with(basicAuth, "basicAuth").with(integer, "timeout")),
		"awssqs": object(fields{"key": strictText, "secret": strictText}.with(text, "queue", "account", "region", "endpointUrl")),
		"email": object(fields{"port": integer}.with(text, "host", "username", "password", "from").
			with(boolean, "html", "insecure_skip_verify")),
		"gcppubsub": object(fields{}.with(text, "topic", "project", "keyFile")),
		"github": object(httpOptions.with(text, "privateKey", "enterpriseBaseURL").
			with(textThat(checkGitHubID), "appID", "installationID"), "privateKey"),
		"googlechat":  object(httpOptions.with(textByName, "webhooks")),
		"grafana":     object(httpOptions.with(text, "apiUrl", "apiKey")),
		"mattermost":  object(httpOptions.with(text, "apiURL", "token")),
		"nats":        object(fields{"headers": textByName}.with(text, "url", "nkey", "username", "password")),
		"newrelic":    object(httpOptions.with(text, "apiURL", "apiKey")),
		"opsgenie":    object(httpOptions.with(text, "apiUrl").with(textByName, "apiKeys")),
		"pagerduty":   object(fields{}.with(text, "token", "from", "serviceId")),
		"pagerdutyv2": object(fields{"serviceKeys": textByName}),
		"pushover":    object(fields{"token": text}),
		"rocketchat":  object(fields{}.with(text, "alias", "email", "password", "icon", "avatar", "serverUrl")),
		"slack": object(httpOptions.with(text, "username", "icon", "token", "signingSecret", "apiURL").
			with(listOf(text), "channels").with(boolean, "disableUnfurl")),
		"teams":           object(httpOptions.with(textByName, "recipientUrls")),
		"teams-workflows": object(httpOptions.with(textByName, "recipientUrls")),
		"telegram":        object(fields{"token": text}),
		"webex":           object(httpOptions.with(text, "token", "apiURL")),
		webhookType: object(httpOptions.with(text, "url").with(basicAuth, "basicAuth").
			with(listOf(object(fields{"name": text, "value": text})), "headers").
			with(integer, "retryMax", "retryWaitMin", "retryWaitMax"), "url"),
	}
)

// splitService returns a service's type, and the name that recipients know it by.
func splitService(key string) (serviceType, name string) {
	serviceType, name, named := strings.Cut(key, ".")
	if !named {
		name = serviceType
	}
	return serviceType, name
}

func serviceShape(key string) shape {
	serviceType, _ := splitService(key)
	if options, ok := serviceTypes[serviceType]; ok {
		return options
	}
	// checkServiceNames reports the type.
	return func(*field.Path, any) field.ErrorList { return nil }
}

func checkServiceNames(path *field.Path, services map[string]runtime.RawExtension) field.ErrorList {
	var problems field.ErrorList
	keyOf := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(services)) {
		if len(checkName(path, servicePrefix, key)) > 0 {
			continue // Reported with the entry.
		}
		serviceType, name := splitService(key)
		var detail string
		switch {
		case serviceTypes[serviceType] == nil:
			detail = "the type must be one of " + strings.Join(slices.Sorted(maps.Keys(serviceTypes)), ", ")
		case name == "" || strings.Contains(name, "."):
			detail = "the name must have the form type or type.name"
		case keyOf[name] != "":
			detail = fmt.Sprintf("recipients could not tell it from %s, since both are called %s", keyOf[name], name)
		default:
			keyOf[name] = key
			continue
		}
		problems = append(problems, invalid(path.Key(key), detail)...)
	}
	return problems
}

func webhookNames(services map[string]runtime.RawExtension) []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(services)) {
		if serviceType, name := splitService(key); serviceType == webhookType {
			names = append(names, name)
		}
	}
	return names
}

// checkGitHubID covers the only numbers that the engine also takes as text, and so from the Secret.
func checkGitHubID(path *field.Path, id string) field.ErrorList {
	if _, err := strconv.ParseInt(id, 0, 64); err != nil && id != "" && !strings.Contains(id, "$") {
		return invalid(path, "must be a number, or a $key of the notification Secret")
	}
	return nil
}
