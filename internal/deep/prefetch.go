package deep

import (
	"reflect"
	"unsafe"
)

// PrefetchBatch is how many values are worth giving to [Prefetch] at once.
const PrefetchBatch = 32

// Prefetch draws values of one type, and the strings in them, into the
// processor's cache. Read here, back to back, they arrive together; read when
// needed, each is waited for alone.
func Prefetch(values []reflect.Value) {
	var typ unsafe.Pointer
	addresses := make([]unsafe.Pointer, 0, PrefetchBatch)
	for i := range values {
		if h := headerOf(&values[i]); ErrUnsupported == nil && values[i].CanAddr() && (typ == nil || h.typ == typ) {
			typ, addresses = h.typ, append(addresses, h.data)
		}
	}
	if typ != nil {
		planByID(typ).prefetch(addresses)
	}
}

// prefetch has a result only to keep its reads from being compiled away. They
// may race with a writer, but one word is always whole and nothing read is used.
//
//go:noinline
//go:norace
func (p *plan) prefetch(addresses []unsafe.Pointer) (sum byte) {
	const cacheLine = 64
	for end := min(p.size, 4*cacheLine); end > 0; end -= min(end, cacheLine) {
		for _, address := range addresses {
			sum += *(*byte)(address) + *(*byte)(unsafe.Add(address, end-1))
		}
	}
	for _, s := range p.steps {
		if s.op != opString {
			continue
		}
		for _, address := range addresses {
			if text := *(*string)(unsafe.Add(address, s.offset)); text != "" && unsafe.StringData(text) != nil {
				sum += text[0]
			}
		}
	}
	return sum
}
