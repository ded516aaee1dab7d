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

func valueAt(t reflect.Type, p unsafe.Pointer) reflect.Value { return reflect.NewAt(t, p).Elem() }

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
	const smallestStack, goldenRatio = 11, 0x9E3779B97F4A7C15
	return uint32(uint64(uintptr(unsafe.Pointer(&local))>>smallestStack) * goldenRatio >> 32)
}
