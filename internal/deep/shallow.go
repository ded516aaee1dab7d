package deep

import (
	"reflect"
	"unsafe"
)

// move assigns n values, leaving out their locks and bookkeeping.
func move(p *plan, to, from unsafe.Pointer, n int) {
	for i := range n {
		to, from := p.index(to, i), p.index(from, i)
		switch {
		case p.size == 0:
		case !p.partial:
			valueAt(p.typ, to).Set(valueAt(p.typ, from))
		case p.kind == reflect.Array:
			move(p.elem, to, from, p.length)
		default:
			for _, f := range p.fields {
				if f.size > 0 {
					move(f.plan, unsafe.Add(to, f.offset), unsafe.Add(from, f.offset), 1)
				}
			}
		}
	}
}

// hasClone reports whether t or *t has a method Clone() t.
func hasClone(t reflect.Type) bool {
	receiver, arguments := t, 1
	switch t.Kind() {
	case reflect.Interface:
		arguments = 0
	case reflect.Pointer:
	default:
		receiver = reflect.PointerTo(t)
	}
	m, ok := receiver.MethodByName("Clone")
	return ok && m.Type.NumIn() == arguments && m.Type.NumOut() == 1 && m.Type.Out(0) == t
}

// clone replaces the value at address by what its Clone method returns.
func (c *copier) clone(p *plan, address unsafe.Pointer) {
	ref := at[unsafe.Pointer](address)
	aliased := p.kind == reflect.Pointer || p.kind == reflect.Map
	if aliased && c.reuse(ref, p, byClone) {
		return
	}
	receiver := reflect.New(p.typ) // address may be on the stack
	original := receiver.UnsafePointer()
	move(p, original, address, 1)
	if p.kind == reflect.Pointer || p.kind == reflect.Interface {
		receiver = receiver.Elem()
	}
	valueAt(p.typ, address).Set(receiver.MethodByName("Clone").Call(nil)[0])
	if aliased {
		c.seen.add(visit{*at[unsafe.Pointer](original), *ref, p, byClone}, true)
	}
}
