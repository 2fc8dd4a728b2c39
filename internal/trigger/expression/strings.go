package expression

import (
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

const maxStringBytes = costLimit * bytesPerCost

// stringFunctions has the names of CEL's string extension. That extension builds a result of any size
// before it is charged for, so these check first.
func stringFunctions() []cel.EnvOption {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	method := func(name string, result *cel.Type, binding func(...ref.Val) ref.Val, args ...*cel.Type) cel.EnvOption {
		return cel.Function(name, cel.MemberOverload(name+strings.Repeat("_arg", len(args)), args, result, cel.FunctionBinding(binding)))
	}
	mapping := func(change func(string) string) func(...ref.Val) ref.Val {
		return func(args ...ref.Val) ref.Val { return types.String(change(stringOf(args[0]))) }
	}
	return []cel.EnvOption{
		method("lowerAscii", text, mapping(shiftCase('A', 'a')), text),
		method("upperAscii", text, mapping(shiftCase('a', 'A')), text),
		method("trim", text, mapping(strings.TrimSpace), text),
		method("substring", text, substring, text, cel.IntType),
		method("substring", text, substring, text, cel.IntType, cel.IntType),
		method("replace", text, replace, text, text, text),
		method("split", texts, split, text, text),
		method("join", text, join, texts),
		method("join", text, join, texts, text),
	}
}

// stringOf is for arguments whose type CEL has checked.
func stringOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

func shiftCase(from, to rune) func(string) string {
	return func(text string) string {
		return strings.Map(func(r rune) rune {
			if r >= from && r < from+26 {
				return r - from + to
			}
			return r
		}, text)
	}
}

func substring(args ...ref.Val) ref.Val {
	runes := []rune(stringOf(args[0]))
	start, _ := args[1].(types.Int)
	end := types.Int(len(runes))
	if len(args) > 2 {
		end, _ = args[2].(types.Int)
	}
	if start < 0 || start > end || end > types.Int(len(runes)) {
		return types.NewErr("substring(%d, %d) is out of range for %d characters", start, end, len(runes))
	}
	return types.String(runes[start:end])
}

func replace(args ...ref.Val) ref.Val {
	text, old, replacement := stringOf(args[0]), stringOf(args[1]), stringOf(args[2])
	if strings.Count(text, old)*len(replacement) > maxStringBytes {
		return types.WrapErr(ErrTooCostly)
	}
	return types.String(strings.ReplaceAll(text, old, replacement))
}

func split(args ...ref.Val) ref.Val {
	text, separator := stringOf(args[0]), stringOf(args[1])
	if strings.Count(text, separator) > costLimit {
		return types.WrapErr(ErrTooCostly)
	}
	return types.NewStringList(types.DefaultTypeAdapter, strings.Split(text, separator))
}

func join(args ...ref.Val) ref.Val {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return types.MaybeNoSuchOverloadErr(args[0])
	}
	var joined strings.Builder
	for items, first := list.Iterator(), true; items.HasNext() == types.True; first = false {
		item, ok := items.Next().(types.String)
		if !ok {
			return types.NewErr("join takes a list of strings")
		}
		if !first && len(args) > 1 {
			joined.WriteString(stringOf(args[1]))
		}
		if joined.WriteString(string(item)); joined.Len() > maxStringBytes {
			return types.WrapErr(ErrTooCostly)
		}
	}
	return types.String(joined.String())
}
