package compare

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/jsonvalue"
	"github.com/penguin/penguin/internal/render"
)

// An object is taken for a dictionary if it has more members than a record
// would, or several that are all objects of one form, or values of one type
// under names that are not a programmer's.
const (
	maxMembers = 200
	minAlike   = 4
	minWords   = 12 // a record of so many has a name of two words
)

// entry is a key with its value on either side.
type entry struct {
	key, a, b reflect.Value
	inA, inB  bool
}

func (w *walker) maps(n *node, a, b reflect.Value) {
	var entries []entry
	if n.t == objectType {
		entries = w.members(as[map[string]any](a), as[map[string]any](b))
	} else {
		entries = w.entries(n, a, b)
	}
	if len(entries) == 0 {
		return
	}
	sortEntries(entries)
	role := w.keyRole(n, a, b)
	for _, e := range entries {
		f, child := frame{key: e.key, in: n, role: role}, n.entry(e.key)
		if role == headerKey && len(n.state.named) > 0 && e.key.Kind() == reflect.String {
			step := f.toStep()
			step.Key = e.key.String()
			child = n.state.follow(&step).node(n.t.Elem())
		}
		switch w.push(f); {
		case !e.inB:
			w.alone(child, Missing, e.a)
		case !e.inA:
			w.alone(child, Extra, e.b)
		default:
			w.walk(child, e.a, e.b)
		}
		w.pop()
	}
}

// members lists the members of two objects that may differ, without reflection's allocations.
func (w *walker) members(a, b map[string]any) (entries []entry) {
	shared := 0
	for name, x := range a {
		y, inB := b[name]
		if inB {
			shared++
		}
		if e := (entry{a: reflect.ValueOf(x), b: reflect.ValueOf(y), inA: true, inB: inB}); !inB || !w.sameText(e.a, e.b) {
			e.key = reflect.ValueOf(name)
			entries = append(entries, e)
		}
	}
	if shared == len(b) {
		return entries
	}
	for name, y := range b {
		if _, inA := a[name]; !inA {
			entries = append(entries, entry{key: reflect.ValueOf(name), b: reflect.ValueOf(y), inB: true})
		}
	}
	return entries
}

func (w *walker) sameText(a, b reflect.Value) bool {
	if a.Kind() != reflect.String || b.Kind() != reflect.String || a.Type() != b.Type() || a.String() != b.String() {
		return false
	}
	w.meter.Left -= int64(a.Len())
	return true
}

// entries lists the entries of two maps that may differ.
func (w *walker) entries(n *node, a, b reflect.Value) []entry {
	var entries, onlyA, onlyB []entry
	key, value := reflect.New(n.t.Key()).Elem(), reflect.New(n.t.Elem()).Elem()
	for it := a.MapRange(); it.Next() && !w.stopped(); {
		key.SetIterKey(it)
		value.SetIterValue(it)
		w.meter.Left -= visitCost
		if other := b.MapIndex(key); !other.IsValid() {
			onlyA = append(onlyA, entry{key: it.Key(), a: it.Value(), inA: true})
		} else if n.entry(key).ignored != nil || !w.plainlyEqual(n.elem(), value, other) {
			entries = append(entries, entry{it.Key(), it.Value(), other, true, true})
		}
	}
	for it := b.MapRange(); a.Len()-len(onlyA) < b.Len() && it.Next() && !w.stopped(); {
		key.SetIterKey(it)
		if w.meter.Left -= visitCost; !a.MapIndex(key).IsValid() {
			onlyB = append(onlyB, entry{key: it.Key(), b: it.Value(), inB: true})
		}
	}
	if key.Kind() != reflect.String && !key.CanInt() && !key.CanUint() && len(onlyA) > 0 {
		onlyB = w.joinByContent(onlyA, onlyB, true)
		onlyB = w.joinByContent(onlyA, onlyB, false)
	}
	return slices.Concat(entries, onlyA, onlyB)
}

// joinByContent pairs keys that are equal though == says not, such as NaNs,
// pointers and times. It returns what is left of onlyB.
func (w *walker) joinByContent(onlyA, onlyB []entry, valuesToo bool) []entry {
	const maxTries = 64
	hash := func(key, value reflect.Value) uint64 {
		if valuesToo {
			return mix(w.plainHash(key), w.plainHash(value))
		}
		return w.plainHash(key)
	}
	waiting := map[uint64][]int{}
	for j, e := range onlyB {
		h := hash(e.key, e.b)
		waiting[h] = append(waiting[h], j)
	}
	for i := range onlyA {
		e := &onlyA[i]
		if e.inB {
			continue
		}
		h := hash(e.key, e.a)
		bucket := waiting[h]
		for k, j := range bucket[:min(len(bucket), maxTries)] {
			if deep.EqualValues(e.key, onlyB[j].key, &w.meter) {
				e.b, e.inB, onlyB[j].inB = onlyB[j].b, true, false
				bucket[k], waiting[h] = bucket[0], bucket[1:]
				break
			}
		}
	}
	return slices.DeleteFunc(onlyB, func(e entry) bool { return !e.inB })
}

func sortEntries(entries []entry) {
	switch key := entries[0].key; {
	case len(entries) == 1:
	case key.Kind() == reflect.String:
		slices.SortFunc(entries, func(x, y entry) int { return cmp.Compare(x.key.String(), y.key.String()) })
	case key.CanInt():
		slices.SortFunc(entries, func(x, y entry) int { return cmp.Compare(x.key.Int(), y.key.Int()) })
	case key.CanUint():
		slices.SortFunc(entries, func(x, y entry) int { return cmp.Compare(x.key.Uint(), y.key.Uint()) })
	default:
		type labelled struct {
			entry
			label string
		}
		sorted := make([]labelled, len(entries))
		for i, e := range entries {
			sorted[i] = labelled{e, render.Value(raw(e.key))}
		}
		slices.SortFunc(sorted, func(x, y labelled) int { return cmp.Compare(x.label, y.label) })
		for i := range sorted {
			entries[i] = sorted[i].entry
		}
	}
}

func (w *walker) keyRole(n *node, a, b reflect.Value) keyRole {
	name := w.name()
	switch {
	case holdsHeaders(n.t.Name()) || holdsHeaders(name):
		return headerKey
	case n.t.Key().Kind() != reflect.String || n.t.Elem() != anyType || announcesDictionary(name):
		return idKey
	case max(a.Len(), b.Len()) > maxMembers:
		return idKey
	case n.t == objectType && (w.isDictionary(as[map[string]any](a)) || w.isDictionary(as[map[string]any](b))):
		return idKey
	}
	return memberKey
}

func (w *walker) isDictionary(object map[string]any) bool {
	if len(object) < minAlike || !ofOneType(object, elidedType) {
		return false
	}
	for _, value := range object {
		if value == (jsonvalue.Elided{}) {
			w.complete()
			return ofOneType(object, nil) && w.isDictionary(object)
		}
	}
	ids, compound := 0, false
	for name := range object {
		if !isMember(name) {
			ids++
		} else if strings.ContainsFunc(name[1:], func(r rune) bool { return r == '_' || unicode.IsUpper(r) }) {
			compound = true
		}
	}
	return 2*ids > len(object) || len(object) >= minWords && !compound || allAlike(object)
}

// ofOneType passes over nil and values of the type unknown.
func ofOneType(object map[string]any, unknown reflect.Type) bool {
	var only reflect.Type
	for _, value := range object {
		if t := reflect.TypeOf(value); t != nil && t != unknown {
			if only != nil && t != only {
				return false
			}
			only = t
		}
	}
	return true
}

func allAlike(object map[string]any) bool {
	var first map[string]any
	for _, value := range object {
		member, _ := value.(map[string]any)
		if first == nil {
			first = member
		}
		if len(member) == 0 || len(member) != len(first) {
			return false
		}
		for name := range first {
			if _, ok := member[name]; !ok {
				return false
			}
		}
	}
	return true
}

// alone reports a value that only one side has.
func (w *walker) alone(n *node, kind Kind, v reflect.Value) {
	if inner := concrete(v); n.kind == reflect.Interface && inner.IsValid() {
		n = n.state.node(inner.Type())
	}
	w.meter.Left -= visitCost
	switch {
	case n.ignored != nil:
		w.hit(n.ignored)
	case kind == Missing:
		w.differ(n, Difference{Kind: kind}, v, reflect.Value{})
	default:
		w.differ(n, Difference{Kind: kind}, reflect.Value{}, v)
	}
}
