package deep

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

var (
	dataFields sync.Map // reflect.Type to []reflect.StructField

	// protoBookkeeping changes when a message is merely read.
	protoBookkeeping = []string{"state", "sizeCache", "XXX_sizecache", "XXX_NoUnkeyedLiteral", "XXX_raceDetectHookData"}
	builderType      = reflect.TypeFor[strings.Builder]()
)

// Fields returns the fields of a struct type that are data: no locks, blanks
// or protobuf bookkeeping. Pass a field's Index[0] to [Field]. The one field
// of an atomic.Pointer[T] is given as a *T. The caller must not change the result.
func Fields(t reflect.Type) []reflect.StructField {
	return cached(&dataFields, t, findFields)
}

func findFields(t reflect.Type) []reflect.StructField {
	class := ClassOf(t)
	if class == Lock {
		return nil
	}
	var fields []reflect.StructField
	for f := range t.Fields() {
		switch {
		case f.Name == "_", isLock(f.Type):
		case class == Proto && slices.Contains(protoBookkeeping, f.Name):
		case t == builderType && f.Name == "addr": // its own address, kept to detect copies
		default:
			f.Type = trueType(t, f.Type)
			fields = append(fields, f)
		}
	}
	return fields
}

func isLock(t reflect.Type) bool {
	return ClassOf(t) == Lock || t.Kind() == reflect.Array && isLock(t.Elem())
}

// trueType undoes the unsafe.Pointer in which an atomic.Pointer[T] keeps its *T.
func trueType(parent, field reflect.Type) reflect.Type {
	if field.Kind() == reflect.UnsafePointer && isGeneric(parent, "sync/atomic", "Pointer") {
		load, _ := reflect.PointerTo(parent).MethodByName("Load")
		return load.Type.Out(0)
	}
	return field
}

// EmptyIsNil reports whether field f of struct type t means the same empty as
// nil: the lists, maps and bytes of a protobuf message, unless presence is tracked.
func EmptyIsNil(t reflect.Type, f reflect.StructField) bool {
	if kind := f.Type.Kind(); kind != reflect.Slice && kind != reflect.Map || ClassOf(t) != Proto {
		return false
	}
	if f.Type.Elem().Kind() != reflect.Uint8 {
		return true
	}
	options := strings.Split(f.Tag.Get("protobuf"), ",")
	return len(options) == 1 || slices.Contains(options, "proto3") && !slices.Contains(options, "oneof")
}

// Field is v.Field(i), except that the result allows Interface though the
// field is unexported, and Set too if v is addressable.
func Field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	if ErrUnsupported != nil {
		return f
	}
	headerOf(&f).flags &^= flagReadOnly
	if f.Kind() == reflect.UnsafePointer {
		if t := trueType(v.Type(), f.Type()); t != f.Type() {
			return valueAt(t, dataOf(f))
		}
	}
	return f
}

// Same reports whether a and b are the same live object, or both nil: funcs by
// their closure, references by address, a struct by the same test of its fields.
func Same(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	if a.Type() != b.Type() {
		return false
	}
	switch a.Kind() {
	case reflect.Func:
		return *(*unsafe.Pointer)(dataOf(a)) == *(*unsafe.Pointer)(dataOf(b))
	case reflect.Map:
		return a.UnsafePointer() == b.UnsafePointer()
	case reflect.Slice:
		return a.UnsafePointer() == b.UnsafePointer() && a.Len() == b.Len()
	case reflect.Interface:
		return Same(a.Elem(), b.Elem())
	case reflect.Array:
		for i := range a.Len() {
			if !Same(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	case reflect.Struct:
		for _, f := range Fields(a.Type()) {
			if !Same(a.Field(f.Index[0]), b.Field(f.Index[0])) {
				return false
			}
		}
		return true
	}
	return a.Equal(b)
}
