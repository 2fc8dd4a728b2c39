package helm

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// A parameter is one of an Application's, which Argo CD passes on as helm --set or --set-string.
type parameter struct {
	Name        string `json:"name"`
	Value       string `json:"value"`
	ForceString bool   `json:"forceString"`
}

var (
	// nameStep matches a key, in which a backslash escapes, or the index of a list.
	nameStep = regexp.MustCompile(`^(?:\.?((?:\\.|[^\\.\[])+)|\[(\d{1,3})\])`)
	escaped  = regexp.MustCompile(`\\(.)`)
	listItem = regexp.MustCompile(`(?:\\.|[^\\,])+`)
)

// applyTo sets the parameter in values. An index edits the list that the layers beneath have, which base holds.
func (p parameter) applyTo(values, base tree) error {
	if strings.Contains(strings.ReplaceAll(p.Value, "$$", ""), "$") {
		return errors.New("has a $VARIABLE, which only Argo CD can fill in; put in what it yields")
	}
	var steps [][]string
	for rest := p.Name; rest != "" || steps == nil; {
		step := nameStep.FindStringSubmatch(rest)
		if step == nil || (steps == nil && step[1] == "") {
			return errors.New("is not a name such as controller.extraArgs[0], with an index below 1000")
		}
		steps, rest = append(steps, step), rest[len(step[0]):]
	}
	withValue(values, base, steps, p.typedValue())
	return nil
}

func withValue(current, base any, steps [][]string, value any) any {
	if len(steps) == 0 {
		return value
	}
	if key := escaped.ReplaceAllString(steps[0][1], "$1"); key != "" {
		entries, isMapping := current.(tree)
		if !isMapping {
			entries = tree{}
		}
		beneath, _ := base.(tree)
		entries[key] = withValue(entries[key], beneath[key], steps[1:], value)
		return entries
	}
	items, isList := current.([]any)
	if !isList {
		items, _ = runtime.DeepCopyJSONValue(base).([]any)
	}
	index, _ := strconv.Atoi(steps[0][2])
	items = append(items, make([]any, max(0, index+1-len(items)))...)
	items[index] = withValue(items[index], nil, steps[1:], value)
	return items
}

func (p parameter) typedValue() any {
	text := strings.ReplaceAll(p.Value, "$$", "$")
	if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") {
		return p.scalar(text)
	}
	items := []any{}
	for _, item := range listItem.FindAllString(text[1:len(text)-1], -1) {
		items = append(items, p.scalar(item))
	}
	return items
}

// scalar types a value as Helm does, for which 1.5 and 007 are text.
func (p parameter) scalar(text string) any {
	text = escaped.ReplaceAllString(text, "$1")
	number, err := strconv.ParseInt(text, 10, 64)
	switch word := strings.ToLower(text); {
	case p.ForceString:
		return text
	case word == "true", word == "false":
		return word == "true"
	case word == "null":
		return nil
	case err == nil && (text == "0" || text[0] != '0'):
		return number
	default:
		return text
	}
}
