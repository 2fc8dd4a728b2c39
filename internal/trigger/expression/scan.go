package expression

import "strings"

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
