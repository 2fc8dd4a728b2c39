package expression

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The manual states these limits.
const (
	maxExpressions = 128
	maxFilledBytes = 256 << 10
	maxDepth       = 64
)

// Template is a decoded JSON object in whose string values ${{ }} has been compiled. Filling it works on
// that tree and never on text, so no value can become anything but one value.
type Template struct {
	root        map[string]any
	expressions []*Expression
}

// text takes the place of a string that has expressions.
type text []segment

type segment struct {
	plain      string
	expression *Expression
}

// Template compiles an object in place, so the caller must not use the object afterwards.
func (s Scope) Template(field string, object map[string]any) (*Template, error) {
	t := &Template{root: object}
	_, err := t.compile(s, field, object, 0)
	return t, err
}

func (t *Template) compile(s Scope, field string, node any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%.200s: the template is nested more than %d levels deep; flatten it", field, maxDepth)
	}
	switch typed := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			typed[key], err = t.compile(s, field+"."+key, typed[key], depth+1)
			if err != nil {
				return nil, err
			}
		}
	case []any:
		for i := range typed {
			typed[i], err = t.compile(s, fmt.Sprintf("%s[%d]", field, i), typed[i], depth+1)
			if err != nil {
				return nil, err
			}
		}
	case string:
		if strings.Contains(typed, opening) {
			return t.compileText(s, field, typed)
		}
	}
	return node, nil
}

func (t *Template) compileText(s Scope, field, source string) (text, error) {
	spans, unclosed := scan(source)
	if unclosed >= 0 {
		return nil, fmt.Errorf("%s: %s: ${{ is not closed; add }}, or write ${{ '${{' }} for the text itself", field,
			position(source, unclosed, 1, 0))
	}
	var compiled text
	for _, part := range spans {
		if !part.isExpression {
			compiled = append(compiled, segment{plain: source[part.from:part.to]})
			continue
		}
		if len(t.expressions) == maxExpressions {
			return nil, fmt.Errorf("%s: the template has more than %d expressions; use fewer", field, maxExpressions)
		}
		e, err := s.compile(field, source, part.from, part.to)
		if err != nil {
			return nil, err
		}
		compiled = append(compiled, segment{expression: e})
		t.expressions = append(t.expressions, e)
	}
	return compiled, nil
}

// Uses reports whether any expression reads a variable.
func (t *Template) Uses(variable string) bool {
	return slices.ContainsFunc(t.expressions, func(e *Expression) bool { return e.Uses(variable) })
}

// Fill returns a new object.
func (t *Template) Fill(ctx context.Context, values Values) (map[string]any, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, ErrTooCostly)
	defer cancel()
	filled, err := (&filler{values: values, room: maxFilledBytes}).fill(ctx, t.root)
	object, _ := filled.(map[string]any)
	return object, err
}

type filler struct {
	values Values
	// room is how many bytes expressions may still add.
	room int
}

func (f *filler) fill(ctx context.Context, node any) (_ any, err error) {
	switch typed := node.(type) {
	case map[string]any:
		filled := make(map[string]any, len(typed))
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			filled[key], err = f.fill(ctx, typed[key])
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	case []any:
		filled := make([]any, len(typed))
		for i := range typed {
			filled[i], err = f.fill(ctx, typed[i])
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	case text:
		return f.fillText(ctx, typed)
	default:
		return node, nil
	}
}

func (f *filler) fillText(ctx context.Context, parts text) (any, error) {
	var filled strings.Builder
	for _, part := range parts {
		if part.expression == nil {
			filled.WriteString(part.plain)
			continue
		}
		result, err := part.expression.evaluate(ctx, f.values)
		if err != nil {
			return nil, err
		}
		value, asText, err := toJSON(result)
		f.room -= len(asText)
		if err == nil && f.room < 0 {
			err = fmt.Errorf("the template's expressions give more than %d KiB; make them give less", maxFilledBytes>>10)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", part.expression.field, err)
		}
		if len(parts) == 1 {
			return value, nil
		}
		filled.WriteString(asText)
	}
	return filled.String(), nil
}
