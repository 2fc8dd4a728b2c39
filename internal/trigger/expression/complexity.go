package expression

import (
	"fmt"
	"regexp/syntax"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// Compiling has no cost limit, so this file refuses what is short to write and long to compile.

// The manual states these limits.
const (
	// maxPatternSteps stops x{1000}.
	maxPatternSteps = 1000
	// Each list, map or optional deepens the types that the checker works on, and each key such as {x: x} can double them.
	maxLiterals     = 24
	maxComputedKeys = 2
)

// checkComplexity takes a tree that is parsed but not yet checked, and returns the first part that it refuses.
func checkComplexity(tree *cel.Ast) (id int64, err error) {
	var literals, computedKeys int
	ast.PostOrderVisit(tree.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if err != nil {
			return
		}
		id = e.ID()
		switch e.Kind() {
		case ast.CallKind:
			args := e.AsCall().Args()
			switch e.AsCall().FunctionName() {
			case overloads.Matches:
				if len(args) > 0 {
					id, err = args[len(args)-1].ID(), checkPattern(args[len(args)-1])
				}
			case "of", "ofNonZeroValue", overloads.TypeConvertType:
				literals++
			}
		case ast.ListKind:
			literals += min(e.AsList().Size(), 1)
		case ast.MapKind:
			literals += min(e.AsMap().Size(), 1)
			for _, entry := range e.AsMap().Entries() {
				if entry.AsMapEntry().Key().Kind() != ast.LiteralKind {
					computedKeys++
				}
			}
		default:
		}
		if literals > maxLiterals {
			err = fmt.Errorf("the expression builds more than %d lists, maps and optionals; use fewer", maxLiterals)
		} else if computedKeys > maxComputedKeys {
			err = fmt.Errorf("the expression has more than %d map keys that are not literals; use fewer", maxComputedKeys)
		}
	}))
	return id, err
}

func checkPattern(pattern ast.Expr) error {
	text, ok := pattern.AsLiteral().(types.String)
	if !ok {
		return fmt.Errorf("%s takes only a literal string as its pattern", overloads.Matches)
	}
	_, err := stepsOf(string(text))
	return err
}

// stepsOf returns the most that a regular expression can do for each byte of text.
func stepsOf(pattern string) (int, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0, err
	}
	steps := countSteps(parsed)
	if steps > maxPatternSteps {
		return 0, fmt.Errorf("the pattern expands to over %d steps; use fewer counted repetitions", maxPatternSteps)
	}
	return steps, nil
}

// countSteps does not expand the pattern, which may be what takes the memory.
func countSteps(pattern *syntax.Regexp) int {
	steps := 1
	if pattern.Op == syntax.OpLiteral {
		steps = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		steps += countSteps(part)
	}
	return steps * max(pattern.Min, pattern.Max, 1)
}
