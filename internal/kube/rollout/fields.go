package rollout

import "time"

// fields is an unstructured object, in which whatever is absent or of another type reads as zero.
type fields map[string]any

func fieldsOf(value any) fields {
	object, _ := value.(map[string]any)
	return object
}

func (f fields) object(name string) fields { return fieldsOf(f[name]) }

func (f fields) objects(name string) []fields {
	items, _ := f[name].([]any)
	objects := make([]fields, len(items))
	for i, item := range items {
		objects[i] = fieldsOf(item)
	}
	return objects
}

func (f fields) text(name string) string {
	text, _ := f[name].(string)
	return text
}

func (f fields) flag(name string) bool {
	flag, _ := f[name].(bool)
	return flag
}

func (f fields) number(name string) int32 { return f.numberOr(name, 0) }

func (f fields) numberOr(name string, fallback int32) int32 {
	if number, ok := f[name].(int64); ok {
		return int32(number)
	}
	return fallback
}

func (f fields) time(name string) *time.Time {
	if at, err := time.Parse(time.RFC3339, f.text(name)); err == nil {
		return &at
	}
	return nil
}
