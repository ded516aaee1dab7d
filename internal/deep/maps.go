package deep

import (
	"maps"
	"reflect"
	"unsafe"
)

// lenAt returns the length of the slice or map at address.
func (p *plan) lenAt(address unsafe.Pointer) int {
	if p.kind == reflect.Slice {
		return at[sliceHeader](address).len
	}
	return len(*at[map[int]int](address)) // the same word whatever the type
}

func (p *plan) mapSize(entries int) int64 { return int64(entries) * int64(p.key.size+p.elem.size) }

// A typedMap handles the maps of one memory layout with ordinary Go code, which
// is several times as fast as reflection.
type typedMap interface {
	equal(c *comparer, elem *plan, a, b unsafe.Pointer) bool
	copy(c *copier, elem *plan, to, from unsafe.Pointer) bool
	clone(from unsafe.Pointer) unsafe.Pointer
}

// mapOf stands for every map whose keys hash as K and whose elements are laid out as V.
type mapOf[K comparable, V any] struct{}

func typedMapOf(t reflect.Type) typedMap {
	if ClassOf(t.Key()) != Plain || ClassOf(t.Elem()) != Plain {
		return nil
	}
	switch key := t.Key(); {
	case key.Kind() == reflect.String:
		return typedMapWithKey[string](t.Elem())
	case (key.Kind() >= reflect.Int && key.Kind() <= reflect.Uintptr) && key.Size() == 8:
		return typedMapWithKey[uint64](t.Elem())
	}
	return nil
}

func typedMapWithKey[K comparable](elem reflect.Type) typedMap {
	switch kind := elem.Kind(); {
	case kind == reflect.String:
		return mapOf[K, string]{}
	case kind == reflect.Interface:
		return mapOf[K, any]{}
	case kind == reflect.Slice:
		return mapOf[K, []byte]{}
	case kind == reflect.Pointer, kind == reflect.Map:
		return mapOf[K, unsafe.Pointer]{}
	case kind == reflect.Bool:
		return mapOf[K, bool]{}
	case (kind >= reflect.Int && kind <= reflect.Float64) && elem.Size() == 8:
		return mapOf[K, uint64]{}
	}
	return nil
}

func (mapOf[K, V]) cast(m unsafe.Pointer) map[K]V { return *(*map[K]V)(unsafe.Pointer(&m)) }

func (t mapOf[K, V]) equal(c *comparer, elem *plan, a, b unsafe.Pointer) bool {
	other := t.cast(b)
	for key, x := range t.cast(a) {
		y, ok := other[key]
		if !ok || !c.values(elem, onStack(&x), onStack(&y), 1) {
			return false
		}
	}
	return true
}

func (t mapOf[K, V]) copy(c *copier, elem *plan, to, from unsafe.Pointer) bool {
	target := t.cast(to)
	for key, value := range t.cast(from) {
		if !c.detach(elem, onStack(&value)) {
			return false
		}
		target[key] = value
	}
	return true
}

func (t mapOf[K, V]) clone(from unsafe.Pointer) unsafe.Pointer {
	m := maps.Clone(t.cast(from))
	return *(*unsafe.Pointer)(unsafe.Pointer(&m))
}

// eachEntry calls f with a shallow copy of each key and element, in memory that
// is reused, until f returns false.
func eachEntry(p *plan, m unsafe.Pointer, f func(key, elem unsafe.Pointer) bool) bool {
	key, elem := p.key.borrow(), p.elem.borrow()
	keyValue, elemValue := valueAt(p.key.typ, key), valueAt(p.elem.typ, elem)
	var it reflect.MapIter
	it.Reset(p.mapValue(m))
	ok := true
	for ok && it.Next() {
		keyValue.SetIterKey(&it)
		elemValue.SetIterValue(&it)
		ok = f(key, elem)
	}
	p.key.giveBack(key)
	p.elem.giveBack(elem)
	return ok
}

func (p *plan) mapValue(m unsafe.Pointer) (v reflect.Value) {
	*headerOf(&v) = valueHeader{p.id, m, uintptr(reflect.Map)}
	return v
}

// entries compares two maps of one length. Keys are matched by ==, so NaN keys
// and keys that point to separate copies are not certainly equal.
func (c *comparer) entries(p *plan, a, b unsafe.Pointer) bool {
	return eachEntry(p, a, func(key, x unsafe.Pointer) bool {
		y := mapAccess(p.id, b, key)
		return y != nil && c.values(p.elem, x, y, 1)
	})
}

// stringMaps compares a column of map[string]string. Records tend to have the
// same few keys, and looking those up is much cheaper than starting an iteration.
func (c *comparer) stringMaps(p *plan, col column) bool {
	var room [8]string
	keys := room[:0] // all those of an earlier map
	for i := uintptr(0); i < col.end; i += col.stride {
		a, b := cells[map[string]string](col, i)
		x, y := *a, *b
		if len(x) == 0 || len(x) > len(room) || len(x) != len(y) {
			if !c.other(p, unsafe.Pointer(a), unsafe.Pointer(b)) {
				return false
			}
			continue
		}
		if *at[unsafe.Pointer](unsafe.Pointer(a)) == *at[unsafe.Pointer](unsafe.Pointer(b)) {
			continue // not even read: it may be a shared one that others write to
		}
		c.Left -= p.mapSize(len(x))
		if len(keys) == len(x) && c.agreeOn(keys, x, y) {
			continue
		}
		keys = keys[:0]
		for key, value := range x {
			if !c.holds(y, key, value) {
				return false
			}
			keys = append(keys, key)
		}
	}
	return c.Left >= 0
}

func (c *comparer) agreeOn(keys []string, x, y map[string]string) bool {
	before := c.Left
	for _, key := range keys {
		if value, ok := x[key]; !ok || !c.holds(y, key, value) {
			c.Left = before
			return false
		}
	}
	return true
}

func (c *comparer) holds(m map[string]string, key, want string) bool {
	got, ok := m[key]
	return ok && c.spend(int64(len(want))) && got == want
}
