package deep

import (
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// CopyOptions adjusts [Copy]. The zero value sets no limit and refuses every live object.
type CopyOptions struct {
	MaxBytes int64                   // that may be allocated; 0: no limit. Strings are not copied, and cost nothing
	Shared   func(reflect.Type) bool // kept by identity, as the user declared
	AsData   func(reflect.Type) bool // Guarded types to copy all the same
	KeepLive bool                    // a snapshot for comparing later: live objects are kept by identity instead of refused
}

// Copy returns a copy of v that shares nothing mutable with it; o may be nil.
//
// Cycles, nil against empty, and aliasing are kept, that of overlapping slices and
// of pointers into other values included. Slices have no spare capacity and locks
// are unlocked. Identity types, and errors behind a pointer in an interface that
// [HoldsErrors], keep their identity.
//
// If a live object is met inside a type T that has a method Clone() T, that method
// copies the values of T. Otherwise the error is a *[LiveError]. Past MaxBytes it
// is [ErrTooLarge]. Copy never panics.
func Copy[T any](v T, o *CopyOptions) (T, error) {
	if ErrUnsupported != nil {
		return *new(T), ErrUnsupported
	}
	p := planOf(reflect.TypeFor[T]())
	if p.immutable {
		return v, nil
	}
	if p.size == 0 {
		// Boxing nothing costs nothing, and tells the compiler that all that v refers to is on the heap.
		heapSink(v)
	}
	var copied T
	if err := copyAt(p, onStack(&copied), onStack(&v), o); err != nil {
		var zero T
		return zero, err
	}
	return copied, nil
}

// heapSink is opaque to the compiler, so its argument escapes.
var heapSink = func(any) {}

func copyAt(p *plan, to, from unsafe.Pointer, o *CopyOptions) (err error) {
	var c copier
	defer func() {
		c.release()
		if r := recover(); r != nil {
			// The panic's value may quote the data, so only its type is told.
			err = fmt.Errorf("copying a %v: a Clone method or an option panicked with a %T", p.typ, r)
		}
	}()
	var blocks []block
	for {
		c = copier{left: unlimited, cloned: c.cloned, blocks: blocks}
		if o != nil {
			if c.CopyOptions = *o; o.MaxBytes > 0 {
				c.left = o.MaxBytes
			}
		}
		move(p, to, from, 1)
		switch {
		case c.all(p, to):
			if blocks != nil {
				return nil
			}
			if blocks = c.overlaps(); blocks == nil {
				return nil
			}
		case c.refused == nil:
			return ErrTooLarge
		case c.cloneable == nil:
			slices.Reverse(c.path)
			return &LiveError{Path: strings.TrimPrefix(strings.Join(c.path, ""), "."), Type: c.refused}
		default: // what was made so far still points into the source, so start afresh
			c.cloned, blocks = append(c.cloned, c.cloneable), nil
		}
		c.release()
	}
}

// A copier makes a shallow copy and then detaches it: each reference in it is
// replaced by one to a shallow copy, which is detached in turn.
type copier struct {
	CopyOptions
	left  int64
	depth int
	inKey bool // what is detached now will be hashed at once, and cannot be put off
	later []postponed
	seen  visited

	noted  *[]block // the targets of pointers and slices
	blocks []block  // where an earlier attempt found them to overlap

	cloned    []*plan // the types that are copied by their Clone methods
	cloneable *plan   // the innermost type around the current place that has one

	refused reflect.Type // the live object that ended the copy
	path    []string     // to it, innermost first
}

type postponed struct {
	visit
	cloneable *plan
}

func (c *copier) all(p *plan, root unsafe.Pointer) bool {
	if !c.detach(p, root) {
		return false
	}
	for len(c.later) > 0 {
		next := c.later[len(c.later)-1]
		c.later, c.cloneable = c.later[:len(c.later)-1], next.cloneable
		if !c.enter(next.visit) {
			return c.failedIn("**")
		}
	}
	return true
}

func (c *copier) failedIn(step string) bool {
	c.path = append(c.path, step)
	return false
}

func (c *copier) detach(p *plan, address unsafe.Pointer) bool {
	if p.immutable || p.isNilAt(address) || c.Shared != nil && c.Shared(p.typ) {
		return true
	}
	if !p.hasClone {
		return c.detachParts(p, address)
	}
	if slices.Contains(c.cloned, p) {
		c.clone(p, address)
		return true
	}
	outer := c.cloneable
	c.cloneable = p
	if !c.detachParts(p, address) {
		return false
	}
	c.cloneable = outer
	return true
}

func (p *plan) isNilAt(address unsafe.Pointer) bool {
	switch p.kind {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return *at[unsafe.Pointer](address) == nil
	}
	return p.class == Live && valueAt(p.typ, address).IsZero()
}

func (c *copier) detachParts(p *plan, address unsafe.Pointer) bool {
	if p.class == Live || p.class == Guarded && (c.AsData == nil || !c.AsData(p.typ)) {
		return c.keep(p)
	}
	if p.class == OwnEqual && p.typ == slogValueType {
		return c.slogValue(at[slog.Value](address))
	}
	switch p.kind {
	case reflect.Struct:
		for i := range p.mutable {
			if f := &p.mutable[i]; !c.detach(f.plan, unsafe.Add(address, f.offset)) {
				return c.failedIn("." + f.name)
			}
		}
		return true
	case reflect.Array:
		return c.detachEach(p.elem, address, p.length) || c.failedIn("[*]")
	case reflect.Pointer:
		inKey := c.inKey
		c.inKey = false
		ok := c.duplicate(p.elem, at[unsafe.Pointer](address), pointee)
		c.inKey = inKey
		return ok
	case reflect.Slice:
		return c.slice(p, at[sliceHeader](address)) || c.failedIn("[*]")
	case reflect.Map:
		return c.newMap(p, at[unsafe.Pointer](address)) || c.failedIn("[*]")
	}
	header := at[interfaceHeader](address)
	switch held := p.dynamic(header); {
	case held.immutable, p.holdsErrors && held.isError && held.kind == reflect.Pointer:
		return true
	case held.isTag && header.data != nil && (c.Shared == nil || !c.Shared(held.typ)):
		return c.keep(held)
	case held.boxed:
		return c.duplicate(held, &header.data, box)
	default:
		return c.detach(held, unsafe.Pointer(&header.data))
	}
}

// keep leaves a live object in the copy, if that is allowed.
func (c *copier) keep(p *plan) bool {
	if !c.KeepLive {
		c.refused = p.typ
	}
	return c.KeepLive
}

func (c *copier) detachEach(p *plan, first unsafe.Pointer, n int) bool {
	for i := 0; i < n && !p.immutable; i++ {
		if !c.detach(p, p.index(first, i)) {
			return false
		}
	}
	return true
}

// Besides a slice's length and wholeMap, a copier's visit.n can be one of these.
const (
	pointee = -2
	box     = -3 // in an interface, so never to be aliased by a pointer
	byClone = -4
)

// reuse points *ref at the copy already made of what it refers to, if there is one.
func (c *copier) reuse(ref *unsafe.Pointer, p *plan, n int) bool {
	earlier := c.seen.find(visit{a: *ref, plan: p, n: n}, true)
	if earlier != nil {
		*ref = earlier.b
	}
	return earlier != nil
}

func (c *copier) afford(size int64) bool {
	c.left -= size
	return c.left >= 0
}

func (c *copier) duplicate(p *plan, ref *unsafe.Pointer, n int) bool {
	if c.reuse(ref, p, n) {
		return true
	}
	if n == pointee && p.size > 0 {
		if b := c.blockAround(*ref, p, 1); b != nil {
			return c.pointInto(b, ref)
		}
		c.note(*ref, p, 1)
	}
	if !c.afford(int64(p.size)) {
		return false
	}
	v := visit{*ref, p.allocate(), p, n}
	move(p, v.b, v.a, 1)
	*ref = v.b
	return c.follow(v)
}

func (c *copier) slice(p *plan, s *sliceHeader) bool {
	from, n := s.data, s.len
	s.cap = n
	if n == 0 || p.elem.size == 0 {
		s.data = unsafe.Pointer(new(struct{}))
		return true
	}
	if c.reuse(&s.data, p.elem, n) {
		return true
	}
	if b := c.blockAround(from, p.elem, n); b != nil {
		return c.pointInto(b, &s.data)
	}
	c.note(from, p.elem, n)
	if !c.afford(int64(n) * int64(p.elem.size)) {
		return false
	}
	*s = sliceHeader{}
	valueAt(p.typ, unsafe.Pointer(s)).Grow(n)
	s.len, s.cap = n, n
	if p.elem.partial {
		move(p.elem, s.data, from, n)
	} else {
		reflect.Copy(valueAt(p.typ, unsafe.Pointer(s)), valueAt(p.typ, onStack(&sliceHeader{from, n, n})))
	}
	return c.follow(visit{from, s.data, p.elem, n})
}

func (c *copier) newMap(p *plan, ref *unsafe.Pointer) bool {
	if c.reuse(ref, p, wholeMap) {
		return true
	}
	from, n := *ref, p.lenAt(unsafe.Pointer(ref))
	if !c.afford(p.mapSize(n)) {
		return false
	}
	if p.typedMap != nil && p.elem.immutable {
		*ref = p.typedMap.clone(from)
		c.seen.add(visit{from, *ref, p, wholeMap}, true)
		return true
	}
	*ref = reflect.MakeMapWithSize(p.typ, n).UnsafePointer()
	return c.follow(visit{from, *ref, p, wholeMap})
}

// follow remembers a new copy and detaches it, now or later.
func (c *copier) follow(v visit) bool {
	c.seen.add(v, true)
	if c.depth >= maxDepth && !c.inKey {
		c.later = append(c.later, postponed{v, c.cloneable})
		return true
	}
	c.depth++
	ok := c.enter(v)
	c.depth--
	return ok
}

func (c *copier) enter(v visit) bool {
	p := v.plan
	if v.n != wholeMap {
		return c.detachEach(p, v.b, max(v.n, 1))
	}
	if p.typedMap != nil {
		return p.typedMap.copy((*copier)(onStack(c)), p.elem, v.b, v.a)
	}
	return eachEntry(p, v.a, func(key, elem unsafe.Pointer) bool {
		c.inKey = true
		ok := c.detach(p.key, key)
		c.inKey = false
		if p.elem.partial {
			unlocked := p.elem.allocate()
			move(p.elem, unlocked, elem, 1)
			elem = unlocked
		}
		if ok = ok && c.detach(p.elem, elem); ok {
			p.mapValue(v.b).SetMapIndex(valueAt(p.key.typ, key), valueAt(p.elem.typ, elem))
		}
		return ok
	})
}
