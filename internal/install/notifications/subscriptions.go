package notifications

import (
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

type subscription struct {
	Recipients []string `yaml:"recipients"`
	Triggers   []string `yaml:"triggers,omitempty"`
	Selector   string   `yaml:"selector,omitempty"`
}

// addSubscriptions accepts triggers and services that the spec lacks. They may be among the user's own
// keys, and if they are not, the engine still serves the other subscriptions.
func addSubscriptions(data map[string]string, path *field.Path, spec *v1alpha1.NotificationsSpec) field.ErrorList {
	var problems field.ErrorList
	var subscriptions []subscription
	for i, given := range spec.Subscriptions {
		problems = append(problems, checkSubscription(path.Child("subscriptions").Index(i), given)...)
		subscriptions = append(subscriptions, subscription(given))
	}
	if len(subscriptions) > 0 {
		problems = append(problems, put(data, path, "subscriptions", subscriptions)...)
	}
	if len(spec.DefaultTriggers) > 0 {
		problems = append(problems, checkTriggerNames(path.Child("defaultTriggers"), spec.DefaultTriggers)...)
		problems = append(problems, put(data, path, "defaultTriggers", spec.DefaultTriggers)...)
	}
	return problems
}

func checkSubscription(path *field.Path, given v1alpha1.NotificationSubscription) field.ErrorList {
	var problems field.ErrorList
	if len(given.Recipients) == 0 {
		problems = append(problems, field.Required(path.Child("recipients"), "name at least one, such as slack:releases"))
	}
	for i, recipient := range given.Recipients {
		service, _, _ := strings.Cut(recipient, ":")
		if strings.Contains(service, ".") || len(checkName(path, servicePrefix, service)) > 0 {
			problems = append(problems, invalid(path.Child("recipients").Index(i),
				"must be service or service:recipient, where a service such as webhook.audit is called audit")...)
		}
	}
	problems = append(problems, checkTriggerNames(path.Child("triggers"), given.Triggers)...)
	if _, err := labels.Parse(given.Selector); err != nil {
		problems = append(problems, field.Invalid(path.Child("selector"), given.Selector, err.Error()))
	}
	return problems
}

func checkTriggerNames(path *field.Path, names []string) field.ErrorList {
	var problems field.ErrorList
	for i, name := range names {
		wrong := checkName(path.Index(i), triggerPrefix, name)
		// Argo Rollouts derives a trigger's name from the reason of an event, and runs no other.
		if len(wrong) == 0 && (!strings.HasPrefix(name, "on-") || name != strings.ToLower(name)) {
			wrong = invalid(path.Index(i), "never fires: a trigger is named after an event, such as on-rollout-completed")
		}
		problems = append(problems, wrong...)
	}
	return problems
}

func put(data map[string]string, path *field.Path, key string, value any) field.ErrorList {
	document, err := yamlv2.Marshal(value)
	if err != nil {
		return field.ErrorList{field.InternalError(path, err)}
	}
	data[key] = string(document)
	return nil
}
