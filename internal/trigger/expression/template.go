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
	root        any
	expressions []*Expression
}

// text takes the place of a string that has expressions.
type text []segment

type segment struct {
	plain      string
	expression *Expression
}

// Template compiles an object.
func (s Scope) Template(field string, object map[string]any) (t *Template, err error) {
	t = &Template{}
	t.root, err = mapLeaves(field, object, 0, func(field string, leaf any) (any, error) {
		if source, ok := leaf.(string); ok && strings.Contains(source, opening) {
			return t.compileText(s, field, source)
		}
		return leaf, nil
	})
	return t, err
}

// mapLeaves copies a JSON value, with what convert makes of each part that is neither a map nor a list.
func mapLeaves(field string, node any, depth int, convert func(string, any) (any, error)) (_ any, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%.200s: the template is nested more than %d levels deep; flatten it", field, maxDepth)
	}
	switch typed := node.(type) {
	case map[string]any:
		copied := make(map[string]any, len(typed))
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			copied[key], err = mapLeaves(field+"."+key, typed[key], depth+1, convert)
			if err != nil {
				return nil, err
			}
		}
		return copied, nil
	case []any:
		copied := make([]any, len(typed))
		for i := range typed {
			copied[i], err = mapLeaves(fmt.Sprintf("%s[%d]", field, i), typed[i], depth+1, convert)
			if err != nil {
				return nil, err
			}
		}
		return copied, nil
	}
	return convert(field, node)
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
	room := maxFilledBytes
	filled, err := mapLeaves("", t.root, 0, func(_ string, leaf any) (any, error) {
		if parts, ok := leaf.(text); ok {
			return parts.fill(ctx, values, &room)
		}
		return leaf, nil
	})
	object, _ := filled.(map[string]any)
	return object, err
}

// fill takes what its expressions give from room, which is how many bytes they may still add.
func (parts text) fill(ctx context.Context, values Values, room *int) (any, error) {
	var filled strings.Builder
	for _, part := range parts {
		if part.expression == nil {
			filled.WriteString(part.plain)
			continue
		}
		result, err := part.expression.evaluate(ctx, values)
		if err != nil {
			return nil, err
		}
		value, asText, err := toJSON(result)
		*room -= len(asText)
		if err == nil && *room < 0 {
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

const opening, closing = "${{", "}}"

// span is text[from:to], which is either plain text or the inside of ${{ }}.
type span struct {
	from, to     int
	isExpression bool
}

// scan splits a string. If an expression is not closed, unclosed is where it opens, and otherwise -1.
func scan(text string) (spans []span, unclosed int) {
	for at := 0; at < len(text); {
		plain := strings.Index(text[at:], opening)
		if plain < 0 {
			return append(spans, span{from: at, to: len(text)}), -1
		}
		if plain > 0 {
			spans = append(spans, span{from: at, to: at + plain})
		}
		start := at + plain + len(opening)
		end := endOfExpression(text, start)
		if end < 0 {
			return nil, at + plain
		}
		spans = append(spans, span{from: start, to: end, isExpression: true})
		at = end + len(closing)
	}
	return spans, -1
}

// endOfExpression finds the first }} that is in none of CEL's strings and map literals, or returns -1.
func endOfExpression(text string, at int) int {
	for depth, inComment := 0, false; at < len(text); at++ {
		next := text[at]
		switch {
		case depth == 0 && strings.HasPrefix(text[at:], closing):
			return at
		case inComment || strings.HasPrefix(text[at:], "//"):
			inComment = next != '\n'
		case next == '{':
			depth++
		case next == '}':
			depth = max(depth-1, 0)
		case next == '\'', next == '"', next == '`':
			at = endOfString(text, at)
		}
	}
	return -1
}

// endOfString returns the last byte of the string literal that opens at text[at], or the end of the text.
func endOfString(text string, at int) int {
	quote, raw := text[at:at+1], text[at-1] == 'r' || text[at-1] == 'R'
	triple := strings.Repeat(quote, 3)
	if strings.HasPrefix(text[at:], triple) {
		quote = triple
	}
	for at += len(quote); at < len(text); at++ {
		if text[at] == '\\' && !raw {
			at++
		} else if strings.HasPrefix(text[at:], quote) {
			return at + len(quote) - 1
		}
	}
	return len(text)
}
