package deep

import (
	"reflect"
	"sync"
	"unsafe"
)

// A plan is what is known of a type before any value of it is seen.
type plan struct {
	id    unsafe.Pointer
	typ   reflect.Type
	kind  reflect.Kind
	class Class
	size  uintptr

	elem, key *plan
	length    int      // of an array
	fields    []field  // of a struct: its data; of a Lock: what a copy keeps
	mutable   []field  // those fields that assignment does not fully copy
	steps     []step   // how to compare
	typedMap  typedMap // nil for an uncommon map type
	scratch   sync.Pool
	equal     reflect.Value // the method of an OwnEqual

	references  int  // how many lie in the value itself
	dense       bool // equal exactly if all its bytes are
	immutable   bool
	partial     bool // has bytes that must not be read: locks, bookkeeping
	callsOut    bool // comparing hands an address inside the value to users' code
	boxed       bool
	hasMethods  bool // an interface type other than any
	isError     bool
	holdsErrors bool
	isTag       bool
	hasClone    bool
}

type field struct {
	*plan
	name   string
	offset uintptr
}

// A step compares one part of a value, in which nested structs lie inlined.
type step struct {
	op     operation
	offset uintptr
	size   uintptr
	plan   *plan
}

type operation uint8

const (
	opBytes operation = iota
	opString
	opTime
	opFloat32
	opFloat64
	opStringMap
	opOther
	opOtherOrEmpty // a slice or map for which nil and empty are the same
)

// compiler makes the plans of a type and of all the types that it mentions.
type compiler struct {
	plans map[reflect.Type]*plan
	queue []*plan
}

// refer returns t's plan, perhaps not yet filled in: that is how recursive types end.
func (c *compiler) refer(t reflect.Type) *plan {
	if p := knownPlan(typeID(t)); p != nil {
		return p
	}
	p := c.plans[t]
	if p == nil {
		p = &plan{typ: t}
		c.plans[t] = p
		c.queue = append(c.queue, p)
	}
	return p
}

func (c *compiler) complete(p *plan) *plan {
	if p.id != nil {
		return p
	}
	t := p.typ
	p.id, p.kind, p.class, p.size = typeID(t), t.Kind(), ClassOf(t), t.Size()
	p.immutable, p.boxed, p.hasClone = Immutable(t), boxed(t), hasClone(t)
	p.isError, p.holdsErrors = p.kind != reflect.Interface && t.Implements(errorType), HoldsErrors(t)
	p.isTag = isTagPointer(t)
	switch p.class {
	case Time, Identity, Live:
	case Lock:
		c.addLockSettings(p)
	default:
		c.addParts(p)
	}
	for _, f := range p.fields {
		if !f.immutable && p.class != Lock {
			p.mutable = append(p.mutable, f)
		}
	}
	if p.class == OwnEqual {
		p.equal, p.callsOut = equalMethod(t), true
	}
	p.steps = stepsOf(p)
	p.dense = len(p.steps) == 1 && p.steps[0].op == opBytes && p.steps[0].size == p.size
	return p
}

// addLockSettings keeps a Once that has run from running again in a copy, and a Pool's constructor.
func (c *compiler) addLockSettings(p *plan) {
	p.partial = true
	for f := range p.typ.Fields() {
		if f.Name == "done" && definedOn(p.typ, onceType) || f.Name == "New" && definedOn(p.typ, poolType) {
			p.fields = append(p.fields, field{c.complete(c.refer(f.Type)), f.Name, f.Offset})
		}
	}
}

func (c *compiler) addParts(p *plan) {
	switch t := p.typ; p.kind {
	case reflect.Interface:
		p.references, p.hasMethods = 1, t.NumMethod() > 0
	case reflect.Pointer, reflect.Slice:
		p.references, p.elem = 1, c.refer(t.Elem())
	case reflect.Map:
		p.references, p.key, p.elem, p.typedMap = 1, c.refer(t.Key()), c.refer(t.Elem()), typedMapOf(t)
	case reflect.Array:
		p.elem, p.length = c.complete(c.refer(t.Elem())), t.Len()
		p.references, p.partial, p.callsOut = p.length*p.elem.references, p.elem.partial, p.elem.callsOut
	case reflect.Struct:
		data := Fields(t)
		for f := range t.Fields() {
			isData := len(data) > 0 && data[0].Index[0] == f.Index[0]
			if isData {
				f, data = data[0], data[1:]
			} else if p.partial = p.partial || f.Type.Size() > 0; !isLock(f.Type) {
				continue
			}
			part := c.complete(c.refer(f.Type))
			p.fields = append(p.fields, field{part, f.Name, f.Offset})
			p.references += part.references
			p.partial = p.partial || part.partial
			p.callsOut = p.callsOut || part.callsOut
		}
	}
}

func stepsOf(p *plan) []step {
	whole := func(op operation) []step { return []step{{op: op, size: p.size, plan: p}} }
	switch p.class {
	case Lock:
		return nil
	case Time:
		return whole(opTime)
	case Identity:
		if p.typ == locationType {
			return whole(opOther)
		}
		return whole(opBytes)
	case Big, OwnEqual, Live:
		return whole(opOther)
	}
	switch p.kind {
	case reflect.String:
		return whole(opString)
	case reflect.Float32:
		return whole(opFloat32)
	case reflect.Float64:
		return whole(opFloat64)
	case reflect.Complex64:
		return []step{{op: opFloat32}, {op: opFloat32, offset: 4}}
	case reflect.Complex128:
		return []step{{op: opFloat64}, {op: opFloat64, offset: 8}}
	case reflect.Struct:
		return structSteps(p)
	case reflect.Array:
		if p.size == 0 {
			return nil
		}
		if !p.elem.dense {
			return whole(opOther)
		}
	case reflect.Map:
		if p.typedMap == (mapOf[string, string]{}) {
			return whole(opStringMap)
		}
		return whole(opOther)
	case reflect.Pointer, reflect.Slice, reflect.Interface:
		return whole(opOther)
	}
	return whole(opBytes)
}

func structSteps(p *plan) []step {
	var steps []step
	for _, f := range p.fields {
		declared, _ := p.typ.FieldByName(f.name)
		for _, s := range f.steps {
			s.offset += f.offset
			if EmptyIsNil(p.typ, declared) {
				s.op = opOtherOrEmpty
			}
			if last := len(steps) - 1; last >= 0 && s.op == opBytes && steps[last].op == opBytes &&
				steps[last].offset+steps[last].size == s.offset {
				steps[last].size += s.size
				continue
			}
			steps = append(steps, s)
		}
	}
	return steps
}

// borrow returns zeroed heap memory for one value, to be given back.
func (p *plan) borrow() unsafe.Pointer {
	if spare := p.scratch.Get(); spare != nil {
		return spare.(unsafe.Pointer)
	}
	return p.allocate()
}

func (p *plan) giveBack(spare unsafe.Pointer) {
	valueAt(p.typ, spare).SetZero()
	p.scratch.Put(spare)
}

func (p *plan) allocate() unsafe.Pointer { return reflect.New(p.typ).UnsafePointer() }

// index returns the address of element i of an array of p's that starts at base.
func (p *plan) index(base unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(base, uintptr(i)*p.size)
}
