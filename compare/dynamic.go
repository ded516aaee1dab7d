package compare

import (
	"reflect"

	"github.com/penguin/penguin/internal/deep"
)

// dynamic compares what two interfaces hold.
func (w *walker) dynamic(n *node, a, b reflect.Value) {
	isError := func(v reflect.Value) bool {
		return !v.IsValid() || n.holdsAsError(v)
	}
	switch {
	case !a.IsValid() && !b.IsValid():
	case a.IsValid() && b.IsValid() && a.Type() == b.Type() && !isError(a):
		w.walk(n.state.node(a.Type()), a, b)
	case w.ignoresBoth(n, a, b):
	case isError(a) && isError(b):
		w.errors(n, as[error](a), as[error](b))
	case (!a.IsValid() && isEmpty(b) || !b.IsValid() && isEmpty(a)) && w.allows(n, equatesEmpty):
	default:
		w.differ(n, Difference{Kind: Changed, Class: typeName(a) + " → " + typeName(b)}, a, b)
	}
}

// holdsAsError reports whether v, found in the interface n, is judged by its message.
func (n *node) holdsAsError(v reflect.Value) bool {
	return v.Type().NumMethod() > 0 && v.Type().Implements(errorType) && deep.HoldsErrors(n.t)
}

// ignoresBoth reports whether each side is nil or of an ignored type.
func (w *walker) ignoresBoth(n *node, a, b reflect.Value) bool {
	var by *clause
	for _, v := range [...]reflect.Value{a, b} {
		if v.IsValid() {
			if by = n.state.node(v.Type()).ignored; by == nil {
				return false
			}
		}
	}
	w.hit(by)
	return true
}

func concrete(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

func raw(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	return v.Interface()
}

func isEmpty(v reflect.Value) bool {
	return (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

func isNil(v reflect.Value) bool {
	v = concrete(v)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func typeName(v reflect.Value) string {
	switch {
	case !v.IsValid():
		return "nil"
	case v.Type() == numberType:
		return "number"
	case v.Type() == objectType:
		return "object"
	case v.Type() == arrayType:
		return "array"
	case v.Kind() == reflect.Struct && v.Type().Name() == "":
		return "struct"
	}
	return v.Type().String()
}
