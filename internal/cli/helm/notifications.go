package helm

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

func (c *converter) notifications() {
	// Nothing of the Secret is decoded, so that no message can quote a token, even a misplaced one.
	c.omit("notifications.secret.",
		omission{Harmless, "create", "the operator makes an empty argo-rollouts-notification-secret if there is none, " +
			"and keeps one that exists; nothing to do"},
		omission{Harmless, "items", "tokens are never printed; " +
			"keep them in the Secret argo-rollouts-notification-secret, which adoption leaves as it is"},
		omission{Harmless, "annotations", "annotate the Secret argo-rollouts-notification-secret yourself"},
	)
	selfService := read[bool](c, "controller.selfServiceNotification")
	if selfService && c.spec.NamespaceScoped {
		selfService = false
		c.note("controller.selfServiceNotification", Harmless,
			"not carried: it reads other namespaces, which a namespace-scoped controller cannot; nothing to do")
	}
	if !read[bool](c, "notifications.configmap.create") {
		// Any spec.notifications would replace the user's own ConfigMap.
		c.note("notifications.configmap.create", Harmless,
			"spec.notifications is left unset, so the ConfigMap stays yours; nothing to do")
		c.omit("notifications.", omission{Harmless, "notifiers templates triggers subscriptions",
			"it has no effect while notifications.configmap.create is false"})
		if selfService {
			c.spec.ExtraCommandArgs = append([]string{"--self-service-notification-enabled"}, c.spec.ExtraCommandArgs...)
		}
		return
	}
	spec := v1alpha1.NotificationsSpec{SelfService: selfService}
	spec.Services = c.entries(&spec, "notifications.notifiers", "service.")
	spec.Templates = c.entries(&spec, "notifications.templates", "template.")
	spec.Triggers = c.entries(&spec, "notifications.triggers", "trigger.")
	spec.Subscriptions = embeddedList[v1alpha1.NotificationSubscription](c, "notifications", "subscriptions")
	entries := len(spec.Services) + len(spec.Templates) + len(spec.Triggers)
	if selfService || entries+len(spec.Subscriptions)+len(spec.DefaultTriggers) > 0 {
		c.spec.Notifications = &spec
	}
}

// entries carries a map whose keys are those of the notification ConfigMap.
func (c *converter) entries(spec *v1alpha1.NotificationsSpec, path, prefix string) map[string]runtime.RawExtension {
	value, _ := c.get(path)
	given, ok := value.(tree)
	if !ok && !isEmpty(value) {
		c.fail(path, "must be a mapping")
	}
	carried := map[string]runtime.RawExtension{}
	for _, key := range sortedKeys(given) {
		at, entry := path+"."+key, given[key]
		name, prefixed := strings.CutPrefix(key, prefix)
		switch {
		case entry == nil:
		case key == "defaultTriggers":
			if text, isText := entry.(string); isText {
				entry = c.parse(at, text)
			}
			if !isEmpty(entry) {
				c.decode(at, entry, &spec.DefaultTriggers)
			}
		case strings.HasPrefix(key, "defaultTriggers."):
			c.note(at, Changes, "not carried: add this key to the ConfigMap argo-rollouts-notification-configmap; it stays")
		case !prefixed:
			c.note(at, Changes, fmt.Sprintf("not carried: a key here must start with %q; rename it if it should count", prefix))
		case prefix == "service.":
			carried[name] = encode(c.withSecretReferences(entry))
		default:
			carried[name] = encode(entry)
		}
	}
	return carried
}

// withSecretReferences writes $key where a service repeats a token of the Secret, as a YAML alias makes it do.
func (c *converter) withSecretReferences(value any) any {
	// Anything shorter is more likely a port or a word than a token.
	const shortestToken = 8
	switch typed := value.(type) {
	case tree:
		for key, item := range typed {
			typed[key] = c.withSecretReferences(item)
		}
	case []any:
		for i, item := range typed {
			typed[i] = c.withSecretReferences(item)
		}
	case string:
		items, _ := c.get("notifications.secret.items")
		tokens, _ := items.(tree)
		for _, key := range sortedKeys(tokens) {
			token, _ := tokens[key].(string)
			if len(token) >= shortestToken && strings.Contains(typed, token) {
				// Argo Rollouts ends a reference at a dot.
				if strings.Contains(key, ".") {
					renamed := strings.ReplaceAll(key, ".", "-")
					c.note("notifications.secret.items."+key, Changes,
						"a service cannot refer to a key with a dot; copy it to the key "+renamed+" of the Secret")
					key = renamed
				}
				if word, err := regexp.Compile(regexp.QuoteMeta(token) + `($|[^\w-])`); err == nil {
					typed = word.ReplaceAllString(typed, "$$"+key+"${1}")
				}
			}
		}
		return typed
	}
	return value
}
