package expression

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// toJSON returns a result as a value for an unstructured object, and as it reads inside a longer string.
func toJSON(result ref.Val) (value any, asText string, err error) {
	if sizeCost(result, costLimit) > costLimit {
		return nil, "", ErrTooCostly
	}
	value, err = native(result)
	if err != nil {
		return nil, "", err
	}
	if text, ok := value.(string); ok {
		return value, text, nil
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return value, strings.TrimSuffix(encoded.String(), "\n"), err
}

// native keeps integers whole, which CEL's own conversion to JSON does not.
func native(value ref.Val) (any, error) {
	switch typed := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Double, types.String:
		return typed.Value(), nil
	case types.Uint:
		if typed <= math.MaxInt64 {
			return int64(typed), nil
		}
	case types.Bytes:
		return base64.StdEncoding.EncodeToString(typed), nil
	case types.Duration, types.Timestamp:
		return native(typed.ConvertToType(types.StringType))
	case traits.Mapper:
		return nativeMap(typed)
	case traits.Lister:
		list := []any{}
		for items := typed.Iterator(); items.HasNext() == types.True; {
			item, err := native(items.Next())
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	return nil, fmt.Errorf("it gave a value of type %s that JSON cannot hold; convert it", value.Type().TypeName())
}

func nativeMap(mapper traits.Mapper) (map[string]any, error) {
	object := map[string]any{}
	for keys := mapper.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		name, ok := key.(types.String)
		if !ok {
			return nil, fmt.Errorf("it gave a map with a key of type %s; use strings", key.Type().TypeName())
		}
		value, err := native(mapper.Get(key))
		if err != nil {
			return nil, err
		}
		object[string(name)] = value
	}
	return object, nil
}
