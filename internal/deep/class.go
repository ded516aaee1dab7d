package deep

import (
	"context"
	"io"
	"math/big"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// Class says how values of a type are treated.
//
// Time, Lock, Big, Proto and OwnEqual describe the value, not a pointer to it:
// *big.Int is a Plain pointer to a Big. An interface type is always Plain; ask
// again about the value in it.
type Class uint8

const (
	// Plain is data, treated by its kind.
	Plain Class = iota
	// Time is time.Time or a type defined on it.
	Time
	// Lock holds no data and is ignored: sync.Mutex, RWMutex, Once, WaitGroup and Pool.
	Lock
	// Identity is immutable and never copied: *time.Location, a reflect.Type, a unique.Handle.
	// All but locations are compared by address.
	Identity
	// Big is big.Int, big.Rat, big.Float or a type defined on one. See [EqualValues].
	Big
	// Proto is the struct of a generated protobuf message. See [EmptyIsNil].
	Proto
	// OwnEqual has no exported fields and an Equal method. See [CallEqual].
	OwnEqual
	// Live cannot be read or copied: a func, channel, unsafe.Pointer, stream,
	// closer, context, timer, sync.Map or sync.Cond. Its zero value is just nil.
	Live
	// Guarded is a pointer to a struct that holds a lock or an atomic, which
	// others may be changing.
	Guarded
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	errorType    = reflect.TypeFor[error]()
	bigIntType   = reflect.TypeFor[big.Int]()
	bigRatType   = reflect.TypeFor[big.Rat]()
	bigFloatType = reflect.TypeFor[big.Float]()
	onceType     = reflect.TypeFor[sync.Once]()
	poolType     = reflect.TypeFor[sync.Pool]()

	lockTypes = []reflect.Type{
		reflect.TypeFor[sync.Mutex](), reflect.TypeFor[sync.RWMutex](), reflect.TypeFor[sync.WaitGroup](), onceType, poolType,
	}
	liveStructs = []reflect.Type{
		reflect.TypeFor[sync.Map](), reflect.TypeFor[sync.Cond](), reflect.TypeFor[time.Timer](), reflect.TypeFor[time.Ticker](),
	}
	identityTypes = []reflect.Type{
		locationType, reflect.TypeFor[*runtime.Func](), reflect.TypeOf(timeType),
	}
	closers = []reflect.Type{
		reflect.TypeFor[io.Closer](), reflect.TypeFor[interface{ Close() }](),
		reflect.TypeFor[interface{ Close(context.Context) error }](),
	}
	streams = []reflect.Type{
		reflect.TypeFor[io.Reader](), reflect.TypeFor[io.Writer](), reflect.TypeFor[context.Context](),
	}
)

var classes sync.Map // reflect.Type to Class

// ClassOf returns the class of t.
func ClassOf(t reflect.Type) Class {
	if t == nil {
		return Plain
	}
	return cached(&classes, t, classify)
}

func cached[V any](cache *sync.Map, t reflect.Type, compute func(reflect.Type) V) V {
	v, ok := cache.Load(t)
	if !ok {
		v, _ = cache.LoadOrStore(t, compute(t))
	}
	return v.(V)
}

func classify(t reflect.Type) Class {
	switch kind := t.Kind(); {
	case kind == reflect.Interface:
		return Plain
	case slices.Contains(identityTypes, t), isGeneric(t, "unique", "Handle"),
		kind == reflect.Pointer && t.Elem().PkgPath() == "internal/abi": // the type in a reflect.Value
		return Identity
	case isLive(t):
		return Live
	case kind == reflect.Pointer:
		if t.Elem().Kind() == reflect.Struct && holdsLock(t.Elem()) {
			return Guarded
		}
		return Plain
	case definedOn(t, timeType):
		return Time
	case definedOn(t, lockTypes...):
		return Lock
	case definedOn(t, bigIntType, bigRatType, bigFloatType):
		return Big
	case isProto(t):
		return Proto
	case equalMethod(t).IsValid() && !showsFields(t, map[reflect.Type]bool{}):
		return OwnEqual
	}
	return Plain
}

// definedOn reports whether t is one of the structs or is declared as `type T thatStruct`.
func definedOn(t reflect.Type, structs ...reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(structs, t.ConvertibleTo)
}

func isGeneric(t reflect.Type, pkg, name string) bool {
	return t.PkgPath() == pkg && strings.HasPrefix(t.Name(), name+"[")
}

func isLive(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return true
	case reflect.Pointer:
		if definedOn(t.Elem(), liveStructs...) || isTagPointer(t) && t.Elem().Kind() == reflect.Uint8 {
			return true
		}
	case reflect.Struct:
		// An os.File held by value is still a file, but a bytes.Buffer held by value is only bytes.
		if definedOn(t, liveStructs...) || slices.ContainsFunc(closers, reflect.PointerTo(t).Implements) {
			return true
		}
	}
	return slices.ContainsFunc(closers, t.Implements) || slices.ContainsFunc(streams, t.Implements)
}

// holdsLock reports whether a value of type t is built to be used by several goroutines.
func holdsLock(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && holdsLock(t.Elem())
	case reflect.Pointer:
		return definedOn(t.Elem(), lockTypes...)
	case reflect.Struct:
		if definedOn(t, lockTypes...) || t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic" {
			return true
		}
		if isProto(t) {
			return false
		}
		for f := range t.Fields() {
			if holdsLock(f.Type) {
				return true
			}
		}
	}
	return false
}

func isProto(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if f.Name == "XXX_sizecache" || f.Name == "state" && f.Type.Name() == "MessageState" &&
			strings.HasPrefix(f.Type.PkgPath(), "google.golang.org/protobuf/") {
			return true
		}
	}
	return false
}

// showsFields reports whether t has exported fields: its own, promoted ones or its elements'.
func showsFields(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return showsFields(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Type.Size() > 0 && (f.IsExported() || f.Anonymous && showsFields(f.Type, seen)) {
				return true
			}
		}
	}
	return false
}

// equalMethod returns Equal as a func(*T, T) bool or func(*T, *T) bool. A
// method promoted from an embedded type takes that type, and so is not found.
func equalMethod(t reflect.Type) reflect.Value {
	pointer := reflect.PointerTo(t)
	m, ok := pointer.MethodByName("Equal")
	if ok && m.Type.NumIn() == 2 && (m.Type.In(1) == t || m.Type.In(1) == pointer) && !m.Type.IsVariadic() &&
		m.Type.NumOut() == 1 && m.Type.Out(0).Kind() == reflect.Bool {
		return m.Func
	}
	return reflect.Value{}
}

// CallEqual asks the Equal method of two values of one OwnEqual type, whether
// its receiver and argument are values or pointers. Its panic is passed on.
func CallEqual(a, b reflect.Value) bool {
	if a.Type() == slogValueType {
		return EqualValues(a, b, &Meter{Left: unlimited, Concurrent: true})
	}
	return callEqual(equalMethod(a.Type()), a.Type(), dataOf(a), dataOf(b))
}

// Immutable reports whether assignment already makes a full copy of a t.
func Immutable(t reflect.Type) bool {
	return cached(&immutables, t, isImmutable)
}

var immutables sync.Map // reflect.Type to bool

func isImmutable(t reflect.Type) bool {
	switch ClassOf(t) {
	case Time, Identity:
		return true
	case Lock, Live, Proto:
		return false
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return false
	case reflect.Array:
		return t.Len() == 0 || Immutable(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !Immutable(f.Type) {
				return false
			}
		}
	}
	return true
}
