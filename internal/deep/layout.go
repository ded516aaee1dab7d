package deep

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"
)

// ErrUnsupported is nil unless this Go release lays values out otherwise than
// memory.go assumes. If it is set, nothing is copied or found equal.
var ErrUnsupported = checkLayouts()

// checkLayouts reads what the runtime has made, and follows no pointer before
// the words that lead to it have proved right.
func checkLayouts() (err error) {
	err = fmt.Errorf("this version of penguin cannot read the values of %s: upgrade it", runtime.Version())
	defer func() { _ = recover() }() // this runs as the user's program starts
	if unsafe.Sizeof(reflect.Value{}) == unsafe.Sizeof(valueHeader{}) && valuesAsAssumed() && interfacesAsAssumed() && mapsAsAssumed() {
		return nil
	}
	return err
}

func valuesAsAssumed() bool {
	s, m := &struct{ n int }{}, map[int]int{}
	whole, table := reflect.ValueOf(s).Elem(), reflect.ValueOf(m)
	built, hidden := valueAt(whole.Type(), unsafe.Pointer(s)), whole.Field(0)
	if *headerOf(&built) != *headerOf(&whole) ||
		*headerOf(&table) != (valueHeader{typeID(table.Type()), table.UnsafePointer(), uintptr(reflect.Map)}) {
		return false
	}
	headerOf(&hidden).flags &^= flagReadOnly
	return hidden.CanSet()
}

func interfacesAsAssumed() bool {
	pointer := new(LiveError)
	var plain any = pointer
	var withMethods error = pointer
	id := typeID(reflect.TypeOf(pointer))
	header := at[interfaceHeader](unsafe.Pointer(&withMethods))
	return *at[interfaceHeader](unsafe.Pointer(&plain)) == interfaceHeader{id, unsafe.Pointer(pointer)} &&
		header.data == unsafe.Pointer(pointer) && (*[2]unsafe.Pointer)(header.typ)[1] == id &&
		!boxed(reflect.TypeOf(pointer)) && boxed(reflect.TypeFor[int]())
}

// mapsAsAssumed reads a map, large enough to be hashed, as one of another type.
func mapsAsAssumed() bool {
	const entries = 20
	m := map[int64]int64{}
	for i := range int64(entries) {
		m[i] = i + 1
	}
	address := reflect.ValueOf(m).UnsafePointer()
	cast := mapOf[uint64, uint64]{}.cast(address)
	for key, value := range m {
		if cast[uint64(key)] != uint64(value) {
			return false
		}
		if found := mapAccess(typeID(reflect.TypeOf(m)), address, unsafe.Pointer(&key)); found == nil || *at[int64](found) != value {
			return false
		}
	}
	return len(cast) == entries
}
