package notifications

import (
	"strings"

	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/conf"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var conditions = listOf(object(fields{
	"when":        textThat(checkExpression),
	"oncePer":     textThat(checkExpression),
	"description": text,
	// A template that the spec lacks may be among the user's own keys, so only the name is checked.
	"send": listOf(textThat(func(path *field.Path, name string) field.ErrorList {
		return checkName(path, templatePrefix, name)
	})),
}))

func triggerShape(string) shape { return conditions }

// checkExpression checks syntax and types. Compiling would also evaluate the constant parts of a tenant's expression.
func checkExpression(path *field.Path, expression string) field.ErrorList {
	if expression == "" {
		return nil
	}
	if len(expression) > maxExpressionBytes {
		return field.ErrorList{field.TooLong(path, "", maxExpressionBytes)}
	}
	if _, err := checker.ParseCheck(expression, conf.CreateNew()); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return invalid(path, "is not a valid expression: "+reason)
	}
	return nil
}
