package deep

import (
	"errors"
	"reflect"
)

// ErrTooLarge is returned by [Copy] for a value past CopyOptions.MaxBytes.
var ErrTooLarge = errors.New("the value is larger than the size limit")

// LiveError says where [Copy] met an object that cannot be copied.
type LiveError struct {
	Path string // such as Store.DB or Conns[*], with no index or key; empty for the value itself
	Type reflect.Type
}

func (e *LiveError) Error() string {
	where := e.Path
	if where == "" {
		where = "the value"
	}
	return where + " is a live object (" + e.Type.String() + ") and cannot be copied"
}

// HoldsErrors reports whether t is an interface in which a value with an Error
// method stands as an error. One that asks only for other methods holds data.
func HoldsErrors(t reflect.Type) bool {
	return t.Kind() == reflect.Interface && (t.NumMethod() == 0 || t.Implements(errorType))
}

// FrozenError stands for an error whose message was read earlier. Use Message
// for its text, and Err only for its type and errors.Is.
type FrozenError struct {
	Message string
	Err     error
}

func (e *FrozenError) Error() string { return e.Message }
func (e *FrozenError) Unwrap() error { return e.Err }
