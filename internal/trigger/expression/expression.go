// Package expression compiles and runs users' CEL, alone and in templates, within fixed limits. It is pure.
package expression

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// The variables that an expression may have.
const (
	Event   = "event"
	Events  = "events"
	Rollout = "rollout"
	Actions = "actions"
	Object  = "object"
)

// The manual states these limits.
const (
	maxSourceBytes = 2048
	// costLimit is about the number of steps, or of values and tens of bytes that are built.
	costLimit = 100_000
	// timeLimit catches what CEL's cost model counts too low.
	timeLimit = 5 * time.Second
)

// ErrTooCostly stops an evaluation.
var ErrTooCostly = errors.New("it exceeds the cost limit; make it loop less, or build smaller values")

// Values are the variables of one evaluation, made of JSON's types.
type Values map[string]any

// base is built on first use, so that an operator without triggers does not pay for it.
var base = sync.OnceValue(func() *cel.Env {
	env, err := cel.NewEnv(
		stringExtension(),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()), withEventType,
		// This drops optMap and optFlatMap, each of which doubles the syntax tree before it.
		cel.ClearMacros(), cel.Macros(cel.StandardMacros...),
	)
	utilruntime.Must(err) // Nothing in the options comes from a user.
	return env
})

// Scope is a set of variables.
type Scope struct {
	env func() (*cel.Env, error)
}

// NewScope declares some of this package's variables, and booleans of any other names.
func NewScope(variables []string, booleans ...string) Scope {
	return Scope{env: sync.OnceValues(func() (*cel.Env, error) {
		var declarations []cel.EnvOption
		for _, name := range booleans {
			declarations = append(declarations, cel.Variable(name, cel.BoolType))
		}
		for _, name := range variables {
			if !slices.Contains(booleans, name) {
				declarations = append(declarations, cel.Variable(name, variableTypes[name]))
			}
		}
		return base().Extend(declarations...)
	})}
}

// Expression has been checked. Its errors start with the field that it came from.
type Expression struct {
	field string
	ast   *cel.Ast
}

// Condition compiles an expression that gives true or false. It returns nil for an empty source.
func (s Scope) Condition(field, source string) (*Expression, error) {
	if strings.TrimSpace(source) == "" {
		return nil, nil
	}
	e, err := s.compile(field, source, 0, len(source))
	if err != nil {
		return nil, err
	}
	kind := e.ast.OutputType()
	if kind.Kind() != types.BoolKind && kind.Kind() != types.DynKind {
		return nil, fmt.Errorf("%s: it gives a value of type %s; make it give true or false", field, kind)
	}
	return e, nil
}

// compile takes text[from:to], and reports positions in the whole text.
func (s Scope) compile(field, text string, from, to int) (*Expression, error) {
	if to-from > maxSourceBytes {
		return nil, fmt.Errorf("%s: %s: the expression is longer than %d bytes; shorten it", field,
			position(text, from, 1, 0), maxSourceBytes)
	}
	env, err := s.env()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	ast, issues := env.Parse(text[from:to])
	if issues.Err() == nil {
		if id, err := checkComplexity(ast); err != nil {
			at := ast.NativeRep().SourceInfo().GetStartLocation(id)
			return nil, fmt.Errorf("%s: %s: %w", field, position(text, from, at.Line(), at.Column()), err)
		}
		ast, issues = env.Check(ast)
	}
	if issues.Err() != nil {
		first := issues.Errors()[0]
		at := position(text, from, first.Location.Line(), first.Location.Column())
		return nil, fmt.Errorf("%s: %s: %s", field, at, first.Message)
	}
	return &Expression{field: field, ast: ast}, nil
}

// position takes CEL's line, from 1, and column, from 0, in the source that starts at text[offset].
func position(text string, offset, line, column int) string {
	before := text[:offset]
	line, column = max(line, 1), max(column, 0)
	if line == 1 {
		column += len([]rune(before[strings.LastIndex(before, "\n")+1:]))
	}
	return fmt.Sprintf("line %d, column %d", line+strings.Count(before, "\n"), column+1)
}

// Uses reports whether the expression, which may be nil, reads a variable.
func (e *Expression) Uses(variable string) bool {
	if e == nil {
		return false
	}
	for _, reference := range e.ast.NativeRep().ReferenceMap() {
		if strings.TrimPrefix(reference.Name, ".") == variable {
			return true
		}
	}
	return false
}

// IsTrue evaluates a condition.
func (e *Expression) IsTrue(ctx context.Context, values Values) (bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, ErrTooCostly)
	defer cancel()
	result, err := e.evaluate(ctx, values)
	if err != nil {
		return false, err
	}
	isTrue, ok := result.(types.Bool)
	if !ok {
		return false, fmt.Errorf("%s: it gave a value of type %s; make it give true or false",
			e.field, result.Type().TypeName())
	}
	return bool(isTrue), nil
}

// evaluate plans the program anew, which is quick, as a kept one is many times the size of its syntax tree.
func (e *Expression) evaluate(ctx context.Context, values Values) (ref.Val, error) {
	program, err := base().Program(e.ast,
		cel.CostLimit(costLimit), cel.CostTracking(sizeCosts{}), cel.InterruptCheckFrequency(1),
		cel.CustomDecoratorV2(limitStringCalls), cel.CustomDecoratorV2(newMeter(e.ast.NativeRep()).decorate))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.field, err)
	}
	result, _, err := program.ContextEval(ctx, map[string]any(values))
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
		err = ErrTooCostly
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.field, err)
	}
	return result, nil
}

// An event is a map when it is evaluated. It is declared as an object, so that a mistyped field does not compile.
var (
	eventType   = cel.ObjectType("rollouttrigger.Event")
	eventFields = map[string]*cel.Type{
		"type": cel.StringType, "rollout": cel.StringType, "revision": cel.IntType, "step": cel.IntType,
		"images": cel.ListType(cel.StringType), "podTemplateHash": cel.StringType, "message": cel.StringType,
	}
	variableTypes = map[string]*cel.Type{
		Event: eventType, Events: cel.MapType(cel.StringType, eventType),
		Rollout: cel.DynType, Actions: cel.MapType(cel.StringType, cel.DynType), Object: cel.DynType,
	}
)

func withEventType(env *cel.Env) (*cel.Env, error) {
	return cel.CustomTypeProvider(&eventProvider{env.CELTypeProvider()})(env)
}

type eventProvider struct{ types.Provider }

func (p *eventProvider) FindStructType(name string) (*types.Type, bool) {
	if name == eventType.TypeName() {
		return types.NewTypeTypeWithParam(eventType), true
	}
	return p.Provider.FindStructType(name)
}

func (p *eventProvider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if name == eventType.TypeName() {
		fieldType, ok := eventFields[field]
		return &types.FieldType{Type: fieldType}, ok
	}
	return p.Provider.FindStructFieldType(name, field)
}
