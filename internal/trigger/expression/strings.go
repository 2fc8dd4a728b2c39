package expression

import (
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

// stringExtension stays at version 4. Version 5 has the same functions, but charges 1 for each byte of a result,
// which would lower the limit on text from 1 MB to 100 kB.
func stringExtension() cel.EnvOption {
	return ext.Strings(ext.StringsVersion(4), ext.StringsMaxPrecision(100))
}

// maxNumberCost is the cost of the longest text that format makes of one number, which is 1e308 with %.100f.
const maxNumberCost = 410 / bytesPerCost

// stringCosts estimates the calls that can take far more memory or time than their arguments' size. CEL charges
// for a call only after it returns, and text.replace('a', text) on 200 kB would build 40 GB by then.
var stringCosts = map[string]func(receiver, first, second ref.Val) int{
	"replace": func(text, old, replacement ref.Val) int {
		return strings.Count(stringOf(text), stringOf(old)) * len(stringOf(replacement)) / bytesPerCost
	},
	"split": func(text, separator, _ ref.Val) int { return strings.Count(stringOf(text), stringOf(separator)) },
	"join": func(list, separator, _ ref.Val) int {
		var length types.Int
		if sized, ok := list.(traits.Sizer); ok {
			length, _ = sized.Size().(types.Int)
		}
		return max(sizeCost(list, costLimit), int(length-1)*len(stringOf(separator))/bytesPerCost)
	},
	"format":      func(_, values, _ ref.Val) int { return sizeCost(values, costLimit) * maxNumberCost },
	"indexOf":     searchCost,
	"lastIndexOf": searchCost,
}

func searchCost(text, wanted, _ ref.Val) int {
	return len(stringOf(text)) * len(stringOf(wanted)) / matchStepsPerCost
}

// stringOf returns "" for a value that is not a string.
func stringOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

// limitStringCalls is a decorator that refuses a call whose estimate in stringCosts is over the limit.
func limitStringCalls(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok || stringCosts[call.Function()] == nil {
		return step, nil
	}
	bindings, err := base().Functions()[call.Function()].Bindings()
	if err != nil {
		return nil, err
	}
	// CEL lists last the implementation that chooses among a function's overloads.
	original := bindings[len(bindings)-1]
	limited := func(args ...ref.Val) ref.Val {
		var padded [3]ref.Val
		copy(padded[:], args)
		if stringCosts[call.Function()](padded[0], padded[1], padded[2]) > costLimit {
			return types.WrapErr(ErrTooCostly)
		}
		if original.Binary != nil {
			return original.Binary(args[0], args[1])
		}
		return original.Function(args...)
	}
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), limited), nil
}
