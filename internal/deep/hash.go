package deep

import (
	"hash/maphash"
	"math"
	"math/big"
	"reflect"
	"time"
	"unsafe"
)

var hashSeed = maphash.MakeSeed()

// Hash returns a number that is the same for equal values, within one process.
// Errors are hashed by their messages. Live objects, OwnEqual types and the far
// parts of a large graph are left out, so equal hashes prove nothing.
func Hash(v reflect.Value, m *Meter) uint64 {
	if !v.IsValid() {
		return 0
	}
	h := hasher{m.start()}
	p := planOf(v.Type())
	h.spend(int64(p.size))
	sum := h.value(p, dataOf(v), reach{references: 1024, depth: 16})
	m.settle(h.Meter)
	return sum
}

// ShallowHashes hashes each element of a slice or array without following its
// pointers, slices, maps and interfaces. It stops reading where m runs out.
func ShallowHashes(list reflect.Value, m Meter) []uint64 {
	h, p, first := hasher{m}, planOf(list.Type().Elem()), elementsOf(list)
	hashes := make([]uint64, list.Len())
	var room [PrefetchBatch]unsafe.Pointer
	for from := 0; from < len(hashes); from += len(room) {
		batch := room[:min(len(room), len(hashes)-from)]
		for k := range batch {
			batch[k] = p.index(first, from+k)
		}
		p.prefetch(batch)
		for k, element := range batch {
			hashes[from+k] = h.value(p, element, reach{})
		}
	}
	return hashes
}

type hasher struct{ Meter }

// reach is how far hashing may still go. It is shared out by shape alone, never
// by address, so equal values are cut alike whatever their cycles and sharing.
type reach struct{ references, depth int }

func (r reach) among(n int) reach { return reach{r.references / max(n, 1), r.depth} }

func mix(sum, part uint64) uint64 {
	sum = (sum ^ part) * goldenRatio
	return sum ^ sum>>29 + 1
}

func hashFloat(f float64) uint64 {
	if f == 0 || math.IsNaN(f) {
		return 0
	}
	return mix(0, math.Float64bits(f))
}

func (h *hasher) value(p *plan, address unsafe.Pointer, r reach) uint64 {
	switch {
	case h.Left < 0:
		return 0
	case p.isError:
		return h.message(valueAt(p.typ, address))
	case p.class == OwnEqual, p.class == Identity && !p.dense, p.class == Live, p.class == Lock, p.class == Guarded && h.Concurrent:
		return 0
	case p.class == Time:
		t := at[time.Time](address)
		return mix(mix(0, uint64(t.Unix())), uint64(t.Nanosecond()))
	case p.class == Big:
		return h.big(p, address)
	case p.dense:
		return maphash.String(hashSeed, bytesAt(address, p.size))
	}
	switch p.kind {
	case reflect.String:
		return h.text(*at[string](address))
	case reflect.Float32, reflect.Float64:
		return hashFloat(valueAt(p.typ, address).Float())
	case reflect.Complex64, reflect.Complex128:
		z := valueAt(p.typ, address).Complex()
		return mix(mix(0, hashFloat(real(z))), hashFloat(imag(z)))
	case reflect.Array:
		return h.elements(p.elem, address, p.length, r)
	case reflect.Struct:
		var sum uint64
		for _, f := range p.fields {
			share := reach{r.references * f.references / max(p.references, 1), r.depth}
			sum = mix(sum, h.value(f.plan, unsafe.Add(address, f.offset), share))
		}
		return sum
	}
	if r.references == 0 || r.depth == 0 {
		return 0
	}
	return h.reference(p, address, reach{r.references, r.depth - 1})
}

func (h *hasher) reference(p *plan, address unsafe.Pointer, r reach) (sum uint64) {
	target := *at[unsafe.Pointer](address)
	if target == nil {
		return 0
	}
	switch p.kind {
	case reflect.Pointer:
		return h.elements(p.elem, target, 1, r)
	case reflect.Interface:
		header := at[interfaceHeader](address)
		held := p.dynamic(header)
		if held.boxed {
			return h.value(held, header.data, r)
		}
		return h.value(held, unsafe.Pointer(&header.data), r)
	case reflect.Slice:
		return h.elements(p.elem, target, p.lenAt(address), r)
	}
	n := p.lenAt(address)
	if n <= r.references && h.spend(p.mapSize(n)) {
		eachEntry(p, target, func(key, elem unsafe.Pointer) bool {
			share := r.among(n)
			sum += mix(mix(0, h.value(p.key, key, share.among(2))), h.value(p.elem, elem, share))
			return true
		})
	}
	return sum + uint64(n)
}

func (h *hasher) elements(p *plan, first unsafe.Pointer, n int, r reach) uint64 {
	sum := uint64(n)
	if n == 0 || p.size == 0 {
		return sum
	}
	if p.dense && !p.isError {
		return h.text(bytesAt(first, p.size*uintptr(n)))
	}
	if p.references > 0 {
		n = min(n, max(r.references, 1))
	}
	if h.spend(int64(n) * int64(p.size)) {
		for i := range n {
			sum = mix(sum, h.value(p, p.index(first, i), r.among(n)))
		}
	}
	return sum
}

func (h *hasher) text(s string) uint64 {
	if !h.spend(int64(len(s))) {
		return 0
	}
	return maphash.String(hashSeed, s)
}

func (h *hasher) message(err reflect.Value) uint64 {
	defer func() { _ = recover() }() // a nil pointer or a faulty method: no hash
	return h.text(err.Interface().(error).Error())
}

func (h *hasher) big(p *plan, address unsafe.Pointer) uint64 {
	integer := func(n *big.Int) uint64 {
		words := n.Bits()
		return h.text(bytesAt(unsafe.Pointer(unsafe.SliceData(words)), uintptr(len(words))*unsafe.Sizeof(big.Word(0)))) + uint64(n.Sign())
	}
	switch {
	case definedOn(p.typ, bigIntType):
		return integer(at[big.Int](address))
	case definedOn(p.typ, bigRatType):
		return mix(mix(0, integer(at[big.Rat](address).Num())), integer(at[big.Rat](address).Denom()))
	}
	f, _ := at[big.Float](address).Float64()
	return hashFloat(f)
}
