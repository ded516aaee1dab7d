package deep

import (
	"reflect"
	"unsafe"
)

// This file holds all that the package assumes about the runtime's layouts.

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// interfaceHeader is any interface value. The first word is a type or, for an
// interface with methods, a table that stands for one.
type interfaceHeader struct{ typ, data unsafe.Pointer }

// valueHeader is a reflect.Value.
type valueHeader struct {
	typ, data unsafe.Pointer
	flags     uintptr
}

const (
	flagReadOnly = 1<<5 | 1<<6
	flagIndirect = 1 << 7
	flagAddress  = 1 << 8
)

func headerOf(v *reflect.Value) *valueHeader { return (*valueHeader)(unsafe.Pointer(v)) }

// dataOf returns the address of v's contents, for reading.
func dataOf(v reflect.Value) unsafe.Pointer {
	h := headerOf(&v)
	if h.flags&flagIndirect != 0 {
		return h.data
	}
	word := h.data
	return unsafe.Pointer(&word)
}

// valueAt is reflect.NewAt(t, p).Elem() without the search for the pointer type.
func valueAt(t reflect.Type, p unsafe.Pointer) (v reflect.Value) {
	*headerOf(&v) = valueHeader{typeID(t), p, uintptr(t.Kind()) | flagIndirect | flagAddress}
	return v
}

// typeID returns the runtime's descriptor of t.
func typeID(t reflect.Type) unsafe.Pointer { return (*interfaceHeader)(unsafe.Pointer(&t)).data }

func typeOfID(id unsafe.Pointer) reflect.Type {
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&interfaceHeader{typ: id})))
}

// boxed reports whether an interface holds a t by address rather than in its own second word.
func boxed(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return headerOf(&zero).flags&flagIndirect != 0
}

// dynamic returns the plan of the value in a non-nil interface whose own plan is p.
func (p *plan) dynamic(h *interfaceHeader) *plan {
	if p.hasMethods {
		return planByID((*[2]unsafe.Pointer)(h.typ)[1]) // a method table starts with both types
	}
	return planByID(h.typ)
}

func at[T any](p unsafe.Pointer) *T { return (*T)(p) }

func bytesAt(p unsafe.Pointer, n uintptr) string { return unsafe.String((*byte)(p), n) }

// onStack hides p from escape analysis, so that what it points to can stay on
// the stack. The result must never be stored on the heap or given to users' code.
//
//go:nosplit
//go:nocheckptr
//go:norace
func onStack[T any](p *T) unsafe.Pointer {
	address := uintptr(unsafe.Pointer(p))
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// mapAccess returns the address of a map's element, or nil. Value.MapIndex
// would allocate a copy of each. The runtime keeps this entry point stable.
//
//go:linkname mapAccess reflect.mapaccess
//go:noescape
func mapAccess(typ, m, key unsafe.Pointer) unsafe.Pointer

func callEqual(method reflect.Value, t reflect.Type, a, b unsafe.Pointer) bool {
	other := reflect.NewAt(t, b)
	if method.Type().In(1) == t {
		other = other.Elem()
	}
	return method.Call([]reflect.Value{reflect.NewAt(t, a), other})[0].Bool()
}

// Stripe returns a number that differs between goroutines, for choosing one of
// several counters. It changes when the goroutine's stack moves.
func Stripe() uint32 {
	var local byte
	const smallestStack = 11 // bits
	return uint32(spread(uintptr(unsafe.Pointer(&local)) >> smallestStack))
}
