package helm

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

func (c *converter) notifications() {
	// Nothing of the Secret is decoded, so that no message can quote a token, even a misplaced one.
	c.ignore("notifications.secret.", "create annotations")
	c.omitIf(c.stored == nil && c.changed("notifications.secret.create"), "notifications.secret.", "items",
		"tokens are never printed; an adoption keeps the Secret argo-rollouts-notification-secret, "+
			"and elsewhere you must make it")
	// Self-service reads other namespaces, which a namespace-scoped controller cannot.
	selfService := read[bool](c, "controller.selfServiceNotification") && !c.spec.NamespaceScoped
	if !read[bool](c, "notifications.configmap.create") {
		// Any spec.notifications would replace the user's own ConfigMap.
		c.ignore("notifications.", "notifiers templates triggers subscriptions")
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
			c.note(at, "not carried: add this key to the ConfigMap argo-rollouts-notification-configmap; it stays")
		case !prefixed:
			c.note(at, fmt.Sprintf("not carried: a key here must start with %q; rename it if it should count", prefix))
		case prefix == "service.":
			carried[name] = encode(c.withSecretReferences(entry))
		default:
			carried[name] = encode(entry)
		}
	}
	return carried
}
