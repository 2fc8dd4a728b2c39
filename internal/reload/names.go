package reload

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// parseNames reads a list of names and regular expressions.
func (p *Policy) parseNames(annotation, list string) (named []string, patterns []*regexp.Regexp) {
	tried := 0
	for _, item := range splitList(list) {
		if regexp.QuoteMeta(item) == item {
			named = append(named, item)
			continue
		}
		tried++
		if tried > maxPatterns {
			p.complain(annotation, item, fmt.Sprintf("use at most %d regular expressions", maxPatterns))
		} else if pattern, err := compileWhole(item); err != nil {
			p.complain(annotation, item, err.Error())
		} else {
			patterns = append(patterns, pattern)
		}
	}
	return named, patterns
}

func compileWhole(expression string) (*regexp.Regexp, error) {
	if len(expression) > maxPatternBytes {
		return nil, fmt.Errorf("use a regular expression of at most %d bytes", maxPatternBytes)
	}
	// The expression is parsed alone first, so that a stray parenthesis cannot escape the anchors.
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w; correct the regular expression", err)
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxPatternSteps {
		return nil, fmt.Errorf("it expands to over %d steps; use fewer counted repetitions", maxPatternSteps)
	}
	return regexp.Compile("^(?:" + expression + ")$")
}

func splitList(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
