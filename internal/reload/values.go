package reload

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
)

// parseSwitch returns neither for a value that is absent or not understood.
func (p *Policy) parseSwitch(annotation, value string) (on, off bool) {
	parsed, err := strconv.ParseBool(value)
	if err != nil && value != "" {
		p.complain(annotation, value, "use true or false")
	}
	return parsed, err == nil && !parsed
}

func (p *Policy) parseNames(annotation, list string) (named []string, patterns []*regexp.Regexp) {
	tried := 0
	for _, item := range splitList(list) {
		if regexp.QuoteMeta(item) == item {
			named = append(named, item)
			continue
		}
		if tried++; tried > maxPatterns {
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
	// Parsed alone first, so that a stray parenthesis cannot escape the anchors.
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
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func isTrue(value string) bool {
	parsed, _ := strconv.ParseBool(strings.TrimSpace(value))
	return parsed
}
