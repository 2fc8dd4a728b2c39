// Package notifications checks spec.notifications, and renders it as the keys of Argo Rollouts'
// notification ConfigMap. It is pure.
//
// Argo Rollouts drops the whole ConfigMap over one bad key, so each entry must parse. The fields of an entry
// are not checked, because they change with each release of Argo Rollouts.
package notifications

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const (
	servicePrefix  = "service."
	templatePrefix = "template."
	triggerPrefix  = "trigger."

	// maxTotalBytes is half of what a ConfigMap holds, which leaves room for users' own keys.
	maxTotalBytes = 512 << 10
	// These bound the memory that parsing a spec, and repeating the defaults for each webhook, can take.
	maxEntryBytes      = 64 << 10
	maxExpressionBytes = 4 << 10
	maxServices        = 128
)

// A builder collects the ConfigMap's keys, and what is wrong with them.
type builder struct {
	data     map[string]string
	problems field.ErrorList
	// release is nil if the controller's tag is no version.
	release *semver.Version
	// eventOnly has the spec's triggers of which no condition has a when.
	eventOnly map[string]bool
}

// Data returns the ConfigMap's keys, or what is wrong with the spec for a release of Argo Rollouts, which may be nil.
func Data(
	path *field.Path, spec *v1alpha1.NotificationsSpec, release *semver.Version,
) (map[string]string, field.ErrorList) {
	if len(spec.Services) > maxServices {
		return nil, field.ErrorList{field.TooMany(path.Child("services"), len(spec.Services), maxServices)}
	}
	b := &builder{data: map[string]string{}, release: release, eventOnly: map[string]bool{}}
	services := slices.Sorted(maps.Keys(spec.Services))
	if spec.Defaults {
		b.addDefaults(services)
	}
	b.addEntries(path.Child("services"), servicePrefix, spec.Services)
	b.checkServiceNames(path.Child("services"), services)
	b.addEntries(path.Child("templates"), templatePrefix, spec.Templates)
	b.addEntries(path.Child("triggers"), triggerPrefix, spec.Triggers)
	b.addSubscriptions(path, spec)

	size := 0
	for key, document := range b.data {
		size += len(key) + len(document)
	}
	if size > maxTotalBytes {
		b.invalid(path, fmt.Sprintf("renders as %d bytes, and the limit is %d KiB", size, maxTotalBytes>>10))
	}
	if len(b.problems) > 0 {
		return nil, b.problems
	}
	return b.data, nil
}

// invalid leaves the value out, since it may hold a token and the error ends up in status and events.
func (b *builder) invalid(path *field.Path, detail string) {
	b.problems = append(b.problems, field.Invalid(path, field.OmitValueType{}, detail))
}

func (b *builder) addEntries(parent *field.Path, prefix string, entries map[string]runtime.RawExtension) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		path := parent.Key(name)
		if err := checkName(prefix, name); err != nil {
			b.invalid(path, err.Error())
			continue
		}
		document, value, err := readEntry(entries[name].Raw)
		if err != nil {
			b.invalid(path, err.Error())
			continue
		}
		if prefix == triggerPrefix {
			b.checkTrigger(path, name, document)
		} else {
			b.checkMap(path, prefix, value)
		}
		b.data[prefix+name] = document
	}
}

// checkName checks that a name, of an entry or in a reference to one, can follow the prefix in a key.
func checkName(prefix, name string) error {
	switch {
	case name == "":
		return errors.New("the name must not be empty")
	case strings.HasPrefix(name, prefix):
		return fmt.Errorf("give the name without the prefix %q", prefix)
	case len(validation.IsConfigMapKey(prefix+name)) > 0:
		return fmt.Errorf("the name must consist of at most %d letters, digits, '-', '_' and '.'",
			validation.DNS1123SubdomainMaxLength-len(prefix))
	}
	return nil
}

// splitService returns a service's type, and the name that recipients know it by.
func splitService(key string) (serviceType, name string) {
	serviceType, name, named := strings.Cut(key, ".")
	if !named {
		name = serviceType
	}
	return serviceType, name
}

func (b *builder) checkServiceNames(path *field.Path, services []string) {
	keyOf := map[string]string{}
	for _, key := range services {
		serviceType, name := splitService(key)
		switch {
		case checkName(servicePrefix, key) != nil:
			// addEntries reports this name.
		case name == "" || strings.Contains(name, "."):
			b.invalid(path.Key(key), "the name must have the form type or type.name")
		case keyOf[name] != "":
			b.invalid(path.Key(key),
				fmt.Sprintf("recipients could not tell it from %s, since both are called %s", keyOf[name], name))
		default:
			keyOf[name] = key
			b.checkServiceType(path.Key(key), serviceType)
		}
	}
}

// addSubscriptions accepts triggers and services that the spec lacks. They may be among the user's own
// keys, and if they are not, the engine still serves the other subscriptions.
func (b *builder) addSubscriptions(parent *field.Path, spec *v1alpha1.NotificationsSpec) {
	type subscription struct {
		Recipients []string `yaml:"recipients"`
		Triggers   []string `yaml:"triggers,omitempty"`
		Selector   string   `yaml:"selector,omitempty"`
	}
	var subscriptions []subscription
	for i, given := range spec.Subscriptions {
		b.checkSubscription(parent.Child("subscriptions").Index(i), given)
		subscriptions = append(subscriptions, subscription(given))
	}
	b.checkTriggerNames(parent.Child("defaultTriggers"), spec.DefaultTriggers)
	putList(b.data, "subscriptions", subscriptions)
	putList(b.data, "defaultTriggers", spec.DefaultTriggers)
}

func (b *builder) checkSubscription(path *field.Path, given v1alpha1.NotificationSubscription) {
	if len(given.Recipients) == 0 {
		b.problems = append(b.problems, field.Required(path.Child("recipients"), "name at least one, such as slack:releases"))
	}
	for i, recipient := range given.Recipients {
		service, receiver, _ := strings.Cut(recipient, ":")
		if strings.Contains(receiver, ":") {
			b.invalid(path.Child("recipients").Index(i),
				"would be cut at its second colon; subscribe this recipient with an annotation on the Rollout")
		} else if strings.Contains(service, ".") || checkName(servicePrefix, service) != nil {
			b.invalid(path.Child("recipients").Index(i),
				"must be service or service:recipient, where a service such as webhook.audit is called audit")
		}
	}
	b.checkTriggerNames(path.Child("triggers"), given.Triggers)
	if _, err := labels.Parse(given.Selector); err != nil {
		b.problems = append(b.problems, field.Invalid(path.Child("selector"), given.Selector, err.Error()))
	}
}

func (b *builder) checkTriggerNames(path *field.Path, names []string) {
	for i, name := range names {
		if err := checkName(triggerPrefix, name); err != nil {
			b.invalid(path.Index(i), err.Error())
		} else if b.eventOnly[name] && (!strings.HasPrefix(name, "on-") || name != strings.ToLower(name)) {
			b.invalid(path.Index(i), "never fires: give the trigger a when, or an event's name such as on-rollout-completed")
		}
	}
}

func putList[T any](data map[string]string, key string, list []T) {
	if len(list) > 0 {
		// These lists hold only strings, which always encode.
		document, _ := yamlv2.Marshal(list)
		data[key] = string(document)
	}
}
