package expression

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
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
