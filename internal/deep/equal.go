package deep

import (
	"log/slog"
	"math/big"
	"reflect"
	"time"
	"unsafe"
)

// Equal reports whether *a and *b are certainly equal under the default rules.
// It is false if they differ, hold different live objects, have an Equal method
// that panics, or are larger than m allows.
func Equal[T any](a, b *T, m *Meter) bool {
	if ErrUnsupported != nil {
		return false
	}
	p := planOf(reflect.TypeFor[T]())
	if p.callsOut {
		// Users' methods may keep their receivers, so they get values on the heap.
		// Because of this branch, all that a and b refer to is on the heap too.
		both := &[2]T{*a, *b}
		return equalAt(p, unsafe.Pointer(&both[0]), unsafe.Pointer(&both[1]), m)
	}
	return equalAt(p, onStack(a), onStack(b), m)
}

// EqualValues is [Equal] for reflected values. For a Time or a Big, false means different.
func EqualValues(a, b reflect.Value, m *Meter) bool {
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	return ErrUnsupported == nil && a.Type() == b.Type() && equalAt(planOf(a.Type()), dataOf(a), dataOf(b), m)
}

// Mismatch returns the first index, not less than from, at which two slices or
// arrays of one type are not certainly equal, or else the shorter length.
func Mismatch(a, b reflect.Value, from int, m *Meter) int {
	n := min(a.Len(), b.Len())
	if a.Type().Elem() != b.Type().Elem() {
		return min(from, n)
	}
	p, x, y := planOf(a.Type().Elem()), elementsOf(a), elementsOf(b)
	c := comparer{Meter: m.start()}
	defer c.seen.release()
	// Runs double while all is equal and start again from one after a failure,
	// so the work wasted is in proportion to the progress made.
	i := from
	for run := 1; i < n; {
		run = min(run, n-i)
		before := c.Left
		if c.all(p, p.index(x, i), p.index(y, i), run) {
			i += run
			run *= 2
			continue
		}
		if run == 1 {
			break
		}
		c.seen.release() // it holds pairs that were only assumed to be equal
		c = comparer{Meter: Meter{before, c.Concurrent}}
		run = 1
	}
	m.settle(c.Meter)
	return min(i, n)
}

func elementsOf(v reflect.Value) unsafe.Pointer {
	if v.Kind() == reflect.Slice {
		return v.UnsafePointer()
	}
	return dataOf(v)
}

func equalAt(p *plan, a, b unsafe.Pointer, m *Meter) bool {
	if p.dense {
		return (m == nil || m.spend(int64(p.size))) && bytesAt(a, p.size) == bytesAt(b, p.size)
	}
	c := comparer{Meter: m.start()}
	equal := c.all(p, a, b, 1)
	c.seen.release()
	m.settle(c.Meter)
	return equal
}

// A comparer holds the state of one comparison. The first inequality ends it,
// so a pair met again may be taken as equal.
type comparer struct {
	Meter
	depth     int
	later     []visit
	seen      visited
	unnoted   int64 // bytes followed since a visit was last added to seen
	hasShared bool
}

// noteEvery spaces the visits that are remembered until one recurs; from then on
// all are. Trees cost almost nothing, and cycles and sharing are soon noticed.
const noteEvery = 4096

func (c *comparer) all(p *plan, a, b unsafe.Pointer, n int) bool {
	equal := c.spend(int64(p.size)*int64(n)) && c.values(p, a, b, n)
	for equal && len(c.later) > 0 {
		v := c.later[len(c.later)-1]
		c.later = c.later[:len(c.later)-1]
		equal = c.enter(v)
	}
	return equal
}

// follow compares what two references lead to: size bytes on the heap.
func (c *comparer) follow(v visit, size int64) bool {
	if v.a == v.b {
		return true
	}
	if v.plan.references > 0 || size > noteEvery/16 {
		if c.seen.find(v, false) != nil {
			c.hasShared = true
			return true
		}
		if c.unnoted += size; c.unnoted >= noteEvery || c.hasShared {
			c.unnoted = 0
			c.seen.add(v, false)
		}
	}
	if !c.spend(size) {
		return false
	}
	if c.depth >= maxDepth {
		c.later = append(c.later, v)
		return true
	}
	c.depth++
	equal := c.enter(v)
	c.depth--
	return equal
}

func (c *comparer) enter(v visit) bool {
	switch {
	case v.n != wholeMap:
		return c.values(v.plan, v.a, v.b, v.n)
	case v.plan.typedMap != nil:
		return v.plan.typedMap.equal((*comparer)(onStack(c)), v.plan.elem, v.a, v.b)
	}
	return c.entries(v.plan, v.a, v.b)
}

// other compares one value of a type that has no loop of its own in values.
func (c *comparer) other(p *plan, a, b unsafe.Pointer) bool {
	switch p.class {
	case Live:
		return Same(valueAt(p.typ, a), valueAt(p.typ, b))
	case Big:
		return c.bigs(p, a, b)
	case Identity:
		return sameLocation(*at[*time.Location](a), *at[*time.Location](b))
	case OwnEqual:
		if p.typ == slogValueType {
			return c.slogValues(*at[slog.Value](a), *at[slog.Value](b))
		}
		return ownEqual(p, a, b)
	}
	switch p.kind {
	case reflect.Pointer:
		x, y := *at[unsafe.Pointer](a), *at[unsafe.Pointer](b)
		if x == nil || y == nil || p.class == Guarded && c.Concurrent {
			return x == y
		}
		return c.follow(visit{x, y, p.elem, 1}, int64(p.elem.size))
	case reflect.Slice:
		x, y := at[sliceHeader](a), at[sliceHeader](b)
		if x.len != y.len || x.len == 0 {
			return x.len == y.len && (x.data == nil) == (y.data == nil)
		}
		return c.follow(visit{x.data, y.data, p.elem, x.len}, int64(p.elem.size)*int64(x.len))
	case reflect.Map:
		x, y, n := *at[unsafe.Pointer](a), *at[unsafe.Pointer](b), p.lenAt(a)
		if x == nil || y == nil || x == y {
			return x == y
		}
		return n == p.lenAt(b) && (n == 0 || c.follow(visit{x, y, p, wholeMap}, p.mapSize(n)))
	case reflect.Interface:
		return c.interfaces(p, at[interfaceHeader](a), at[interfaceHeader](b))
	}
	return c.values(p.elem, a, b, p.length)
}

func (c *comparer) interfaces(p *plan, a, b *interfaceHeader) bool {
	if a.typ == nil || b.typ == nil {
		return a.typ == b.typ
	}
	held := p.dynamic(a)
	switch {
	case a.typ != b.typ && held != p.dynamic(b):
		return false
	case held.callsOut && !held.boxed:
		words := &[2]unsafe.Pointer{a.data, b.data}
		return c.values(held, unsafe.Pointer(&words[0]), unsafe.Pointer(&words[1]), 1)
	case !held.boxed:
		return c.values(held, unsafe.Pointer(&a.data), unsafe.Pointer(&b.data), 1)
	case held.references == 0, held.kind == reflect.Slice: // nothing to remember, or the slice will be
		return c.spend(int64(held.size)) && c.values(held, a.data, b.data, 1)
	}
	return c.follow(visit{a.data, b.data, held, 1}, int64(held.size))
}

func (c *comparer) bigs(p *plan, a, b unsafe.Pointer) bool {
	switch {
	case definedOn(p.typ, bigIntType):
		return c.spend(int64(at[big.Int](a).BitLen()/8)) && at[big.Int](a).Cmp(at[big.Int](b)) == 0
	case definedOn(p.typ, bigRatType): // always in lowest terms, and Rat.Cmp would multiply
		x, y := at[big.Rat](a), at[big.Rat](b)
		return c.spend(int64(x.Num().BitLen()/8)) && x.Num().Cmp(y.Num()) == 0 && x.Denom().Cmp(y.Denom()) == 0
	}
	return c.spend(int64(at[big.Float](a).MinPrec()/8)) && at[big.Float](a).Cmp(at[big.Float](b)) == 0
}

func ownEqual(p *plan, a, b unsafe.Pointer) (equal bool) {
	defer func() { _ = recover() }() // not certainly equal; the caller's closer look reports the panic
	return callEqual(p.equal, p.typ, a, b)
}
