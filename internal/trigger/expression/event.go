package expression

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
)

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
