package expression

import (
	"regexp"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// CEL charges next to nothing for joining or comparing nested lists, or for a call on values of dynamic type.
// This file charges by size instead, which keeps every value small, and so every single step short.

const bytesPerCost = 10

// sizeCost returns the size of a value in units of cost, or any number above the limit.
func sizeCost(value ref.Val, limit int) int {
	cost := 1
	switch typed := value.(type) {
	case types.String:
		cost += len(typed) / bytesPerCost
	case types.Bytes:
		cost += len(typed) / bytesPerCost
	case *types.Optional:
		if typed.HasValue() {
			cost += sizeCost(typed.GetValue(), limit-1)
		}
	case traits.Iterable:
		for items := typed.Iterator(); cost <= limit && items.HasNext() == types.True; {
			item := items.Next()
			cost += sizeCost(item, limit-cost)
			if mapper, ok := value.(traits.Mapper); ok {
				cost += sizeCost(mapper.Get(item), limit-cost)
			}
		}
	}
	return cost
}

// smallerSizeCost takes no longer than the smaller value needs, so that comparing a large object with null is cheap.
func smallerSizeCost(a, b ref.Val) int {
	for limit := 16; ; limit *= 4 {
		cost := min(sizeCost(a, limit), sizeCost(b, limit))
		if cost <= limit || limit > costLimit {
			return cost
		}
	}
}

// sizeCosts charges a call for the largest value that it reads or builds.
type sizeCosts struct{}

func (sizeCosts) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	cost := 1
	_, isList := result.(traits.Lister)
	switch {
	case function == operators.Equals, function == operators.NotEquals:
		cost = smallerSizeCost(args[0], args[1])
	case function == operators.Add && isList:
		// The left side is mostly a macro's own result so far, which is paid for.
		cost = sizeCost(args[1], costLimit)
	default:
		for _, value := range append(args, result) {
			switch value.(type) {
			case types.String, types.Bytes:
				cost = max(cost, sizeCost(value, costLimit))
			case traits.Lister:
				if function != overloads.Size {
					cost = max(cost, sizeCost(value, costLimit))
				}
			}
		}
	}
	return new(uint64(cost))
}

const (
	// loopCost allows 10,000 iterations. CEL's own accounting takes a time that grows with their square.
	loopCost = costLimit / 10_000
	// matchStepsPerCost counts one step of a pattern on one byte of text.
	matchStepsPerCost = 100
)

// meter charges one evaluation for what CEL has no hook for, or charges only once it is too late.
type meter struct {
	spent          int
	loopConditions map[int64]bool
}

func newMeter(tree *ast.AST) *meter {
	m := &meter{loopConditions: map[int64]bool{}}
	for _, loop := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.ComprehensionKind)) {
		m.loopConditions[loop.AsComprehension().LoopCondition().ID()] = true
	}
	return m
}

// charge stops the evaluation as CEL's own limit does, since || and exists would swallow an error.
func (m *meter) charge(cost int) {
	m.spent += cost
	if m.spent > costLimit {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: ErrTooCostly.Error()})
	}
}

func (m *meter) decorate(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if m.loopConditions[step.ID()] {
		return loopCondition{step, m}, nil
	}
	switch typed := step.(type) {
	case interpreter.InterpretableConstructor:
		return literal{typed, m}, nil
	case interpreter.InterpretableCall:
		if typed.Function() == overloads.Matches {
			return interpreter.NewCall(typed.ID(), typed.Function(), typed.OverloadID(), typed.Args(), m.matcher()), nil
		}
	}
	return step, nil
}

type loopCondition struct {
	interpreter.InterpretableV2
	meter *meter
}

func (c loopCondition) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	c.meter.charge(loopCost)
	return c.InterpretableV2.Exec(frame)
}

func (c loopCondition) Eval(activation interpreter.Activation) ref.Val {
	return c.Exec(interpreter.AsFrame(activation))
}

// literal is a list or a map, whose parts may be large values that it names many times.
type literal struct {
	interpreter.InterpretableConstructor
	meter *meter
}

func (l literal) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value := l.InterpretableConstructor.Exec(frame)
	l.meter.charge(sizeCost(value, costLimit))
	return value
}

func (l literal) Eval(activation interpreter.Activation) ref.Val {
	return l.Exec(interpreter.AsFrame(activation))
}

// matcher is for one call of matches, whose pattern is a literal. It charges first, as nothing can interrupt a match.
func (m *meter) matcher() func(...ref.Val) ref.Val {
	var pattern *regexp.Regexp
	var steps int
	return func(args ...ref.Val) ref.Val {
		text, ok := args[0].(types.String)
		if !ok {
			return types.MaybeNoSuchOverloadErr(args[0])
		}
		if pattern == nil {
			var err error
			steps, err = stepsOf(stringOf(args[1]))
			if err == nil {
				pattern, err = regexp.Compile(stringOf(args[1]))
			}
			if err != nil {
				return types.WrapErr(err)
			}
		}
		m.charge(len(text) * steps / matchStepsPerCost)
		return types.Bool(pattern.MatchString(string(text)))
	}
}
