package compare

import (
	"math/bits"
	"reflect"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/jsonvalue"
)

// A hash only proposes which elements belong together. Every pair is then
// compared, so a collision or a miss can make a diff longer but never empty.

const (
	hashDepth     = 8 // through values that can be of any depth
	linkCost      = 3 // of hashDepth, for following a link in a graph
	maxHashVisits = 1 << 16
)

// digest sums up a value as the rules see it.
type digest struct {
	hash uint64  // the same for values that are equal under the rules
	near float64 // the first part that hash had to leave out, to sort by
}

type hasher struct {
	*walker
	near    float64
	hasNear bool
	fuel    int
}

func mix(h, x uint64) uint64 {
	hi, lo := bits.Mul64(h^0x9e3779b97f4a7c15, x^0xd1b54a32d192ed03)
	return hi ^ lo
}

func (w *walker) digest(n *node, v reflect.Value) digest {
	h := hasher{walker: w, fuel: maxHashVisits}
	hash := h.hash(n, v, hashDepth)
	if h.fuel < 0 {
		return digest{}
	}
	return digest{hash, h.near}
}

// plainHash hashes v by the default rules. It is free: v is charged when it is compared.
func (w *walker) plainHash(v reflect.Value) uint64 {
	if !v.IsValid() || w.stopped() {
		return 0
	}
	meter := deep.Meter{Left: w.meter.Left, Concurrent: w.plan.set.concurrent}
	hash := deep.Hash(v, &meter)
	if meter.Left < 0 {
		w.meter.Left = meter.Left
	}
	return hash
}

// offLimits reports whether n's values must not be read to hash them. Even
// private copies may share a guarded object with the rest of the program.
func (w *walker) offLimits(n *node) bool {
	return (n.class == deep.Live || n.class == deep.Guarded && w.plan.set.concurrent) && n.rules[readsAsData] == nil
}

func (h *hasher) leaveOut(near float64) uint64 {
	if !h.hasNear {
		h.near, h.hasNear = near, true
	}
	return 0
}

func (h *hasher) hash(n *node, v reflect.Value, depth int) uint64 {
	if n.open {
		h.fuel--
	}
	switch {
	case n.ignored != nil || h.fuel < 0 || depth < 0 && n.open:
		return 0
	case !n.relaxed && h.shortcuts(n) && n.kind != reflect.Interface && !n.emptyIsNil:
		return h.plainHash(v)
	case n.rules[normalizes] != nil:
		for _, c := range n.rules[normalizes] {
			var ok bool
			if v, ok = h.normalized(c, v); !ok {
				return 0
			}
		}
		return h.hash(n.afterNormalizing(), v, depth)
	case n.rules[decidesEquality] != nil && n.open:
		return 0
	case n.rules[decidesEquality] != nil:
		return h.leaveOut(float64(h.plainHash(v)))
	case n.class == deep.Time && (n.rules[toleratesTime] != nil || n.rules[ignoresZone] != nil):
		return h.time(n, timeOf(v).UnixMicro())
	case h.offLimits(n):
		return 0
	case isOpaque(n.class):
		return h.plainHash(v)
	}
	return h.content(n, v, depth)
}

func (h *hasher) time(n *node, microseconds int64) uint64 {
	if n.rules[toleratesTime] != nil {
		return h.leaveOut(float64(microseconds))
	}
	return uint64(microseconds)
}

func (h *hasher) content(n *node, v reflect.Value, depth int) (sum uint64) {
	switch n.kind {
	case reflect.Struct:
		for i := range n.fields {
			sum = mix(sum, h.hash(n.field(i), deep.Field(v, n.fields[i].Index[0]), depth))
		}
		return sum
	case reflect.Pointer:
		if v.IsNil() {
			return 0
		}
		return h.hash(n.elem(), v.Elem(), depth-linkCost)
	case reflect.Interface:
		if v = concrete(v); !v.IsValid() || isEmpty(v) {
			return 0
		}
		if !n.holdsAsError(v) {
			return h.hash(n.state.node(v.Type()), v, depth)
		}
		if n.rules[matchesErrors] != nil {
			return 1
		}
		err := as[error](v)
		return h.plainHash(reflect.ValueOf(&err).Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		return h.elements(n, v, depth-1)
	}
	switch tolerant := n.rules[toleratesFloats] != nil; {
	case tolerant && v.CanFloat():
		return h.leaveOut(v.Float())
	case tolerant && n.t == numberType:
		x, _ := jsonvalue.Number(v.String()).Float64()
		return h.leaveOut(x)
	case n.kind == reflect.String:
		if t, ok := n.timeIn(v.String()); ok {
			return h.time(n, t.UnixMicro())
		}
	}
	return h.plainHash(v)
}

func (h *hasher) elements(n *node, v reflect.Value, depth int) (sum uint64) {
	switch {
	case v.Len() == 0 || n.linked: // a node's neighbours may be the whole graph
		return 0
	case n.kind == reflect.Map:
		for it := v.MapRange(); it.Next() && h.fuel >= 0; {
			key := it.Key()
			if child := n.entry(key); child.ignored == nil {
				near, hasNear := h.near, h.hasNear
				h.near, h.hasNear = 0, false
				sum += mix(h.plainHash(key), h.hash(child, it.Value(), depth))
				h.near, h.hasNear = near+h.near, hasNear || h.hasNear // a sum, since maps have no order
			}
		}
		return sum
	case !isList(n.t) && !n.state.numbered && n.elem().ignored == nil:
		return h.plainHash(v)
	case n.state.numbered || n.elem().ignored != nil:
		return 0
	}
	for i := range v.Len() {
		if hash := h.hash(n.elem(), v.Index(i), depth); n.rules[unorders] != nil || n.rules[keys] != nil {
			sum += mix(hash, 1)
		} else {
			sum = mix(sum, hash)
		}
	}
	return sum
}

// features returns a hash for each field of a struct or member of an object,
// by which elements that are nearly the same are found.
func (w *walker) features(n *node, v reflect.Value, into []uint64) []uint64 {
	for range hashDepth {
		if v = concrete(v); n.kind == reflect.Interface && v.IsValid() {
			n = n.state.node(v.Type())
		}
		if n.kind != reflect.Pointer || w.offLimits(n) || isOpaque(n.class) || v.IsNil() {
			break
		}
		n, v = n.elem(), v.Elem()
	}
	switch {
	case n.ignored != nil || w.offLimits(n) || isOpaque(n.class):
	case n.kind == reflect.Struct:
		for i := range n.fields {
			if field := n.field(i); field.ignored == nil {
				into = append(into, mix(uint64(i), w.digest(field, deep.Field(v, n.fields[i].Index[0])).hash))
			}
		}
	case n.kind == reflect.Map && v.Len() <= maxMembers:
		for it := v.MapRange(); it.Next(); {
			if key := it.Key(); n.entry(key).ignored == nil {
				into = append(into, mix(w.plainHash(key), w.digest(n.entry(key), it.Value()).hash))
			}
		}
	}
	return into
}
