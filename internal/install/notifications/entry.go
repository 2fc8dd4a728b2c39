package notifications

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/conf"
	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

var (
	errNoValue  = errors.New("must be YAML, or a string that holds YAML")
	errTooLarge = fmt.Errorf("must not be larger than %d KiB, with aliases expanded", maxEntryBytes>>10)

	errorLine = regexp.MustCompile(`^yaml: line (\d+):`)
)

// readEntry returns the document for the ConfigMap, and the value that Argo Rollouts will parse from it.
// Its errors never quote the entry, which may hold a token.
func readEntry(raw []byte) (document string, value any, err error) {
	var given any
	if json.Unmarshal(raw, &given) != nil || given == nil {
		return "", nil, errNoValue
	}
	document, isString := given.(string)
	if !isString {
		// sigs.k8s.io/yaml would parse JSON as YAML on the way, which changes or rejects some characters.
		marshalled, err := yamlv2.Marshal(given)
		if err != nil {
			return "", nil, errNoValue
		}
		document = string(marshalled)
	}
	if len(document) > maxEntryBytes {
		return "", nil, errTooLarge
	}
	if err := yamlv2.Unmarshal([]byte(document), &value); err != nil {
		return "", nil, notYAML(err)
	}
	if decode.ExpandedSize(value) > maxEntryBytes {
		return "", nil, errTooLarge
	}
	// Argo Rollouts converts the document to JSON, which has no null keys and no .inf.
	if _, err := yaml.YAMLToJSON([]byte(document)); err != nil {
		return "", nil, notYAML(err)
	}
	return document, value, nil
}

// notYAML keeps only the line of the parser's error, as the rest can quote the document.
func notYAML(err error) error {
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("is not valid YAML, near line %s", match[1])
	}
	return errors.New("is not valid YAML")
}

// checkValue checks what holds in every release of Argo Rollouts: a trigger is a list, a service or a template
// is a map, and the strings of a template are Go templates.
func checkValue(path *field.Path, prefix string, value any) field.ErrorList {
	_, isList := value.([]any)
	_, isMap := value.(map[any]any)
	switch {
	case value == nil:
		return nil
	case prefix == triggerPrefix && !isList:
		return invalid(path, "must be a list")
	case prefix != triggerPrefix && !isMap:
		return invalid(path, "must be a map")
	case prefix == templatePrefix:
		return checkGoTemplates(path, value)
	case prefix == triggerPrefix:
		return checkConditions(path, value.([]any))
	}
	return nil
}

// checkConditions parses a trigger's expressions. One that does not compile stops every notification.
func checkConditions(path *field.Path, conditions []any) field.ErrorList {
	var problems field.ErrorList
	for i, condition := range conditions {
		fields, _ := condition.(map[any]any)
		for _, name := range []string{"when", "oncePer"} {
			if expression, _ := fields[name].(string); expression != "" {
				problems = append(problems, checkExpression(path.Index(i).Child(name), expression)...)
			}
		}
	}
	return problems
}

// checkExpression checks syntax and types. Compiling would also evaluate the constant parts of a tenant's expression.
func checkExpression(path *field.Path, expression string) field.ErrorList {
	if len(expression) > maxExpressionBytes {
		return field.ErrorList{field.TooLong(path, "", maxExpressionBytes)}
	}
	if _, err := checker.ParseCheck(expression, conf.CreateNew()); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return invalid(path, "is not a valid expression: "+reason)
	}
	return nil
}

func checkGoTemplates(path *field.Path, value any) field.ErrorList {
	var problems field.ErrorList
	switch value := value.(type) {
	case string:
		if _, err := parse.Parse("line", value, "", "", templateFunctions); err != nil {
			return invalid(path, "is not a valid Go template: line "+strings.TrimPrefix(err.Error(), "template: line:"))
		}
	case []any:
		for i, item := range value {
			problems = append(problems, checkGoTemplates(path.Index(i), item)...)
		}
	case map[any]any:
		// The keys are sorted so that the status reports the same problem each time.
		byText := func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
		for _, key := range slices.SortedFunc(maps.Keys(value), byText) {
			if key == "messageAttributes" {
				// The service awssqs sends an attribute that does not parse as it stands.
				continue
			}
			problems = append(problems, checkGoTemplates(path.Child(fmt.Sprint(key)), value[key])...)
		}
	}
	return problems
}
