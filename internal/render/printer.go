package render

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/penguin/penguin/internal/deep"
)

// maxSortedKeys is the largest map whose entries are shown. A stable choice
// among the keys of a larger one would mean reading them all.
const maxSortedKeys = 4096

type printer struct {
	limits   // depth and steps count down
	filter   Filter
	out      []byte
	above    []reference // the pointers, maps and slices being printed
	seen     map[reference]bool
	inKey    bool
	silent   bool // only the filter is of interest
	skipMaps bool
	cut      bool // something was left out
}

type reference struct {
	address uintptr
	length  int
	typ     reflect.Type
}

func (p *printer) write(text string) {
	if !p.silent {
		p.out = append(p.out, text...)
	}
}

func (p *printer) full() bool { return p.steps <= 0 || len(p.out) >= p.bytes }

func (p *printer) elide() {
	p.cut = true
	p.write("…")
}

func (p *printer) value(v reflect.Value) {
	for v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	p.steps--
	switch {
	case isNil(v):
		p.write("nil")
	case p.filter.Mode() == Seal:
		p.leaf(Leaf{Kind: Sealed, Text: sealedText(v)})
	case p.special(v), p.scalar(v):
	case p.depth == 0 || p.steps < 0:
		p.elide()
	default:
		p.composite(v)
	}
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice, reflect.Func, reflect.Chan:
		return v.IsNil()
	}
	return !v.IsValid()
}

// sealedText makes a secret look alike whether it is text, bytes or a pointer to them.
func sealedText(v reflect.Value) string {
	if text, ok := textOf(v); ok {
		return text
	}
	return line(v, everything{}, sealLimits)
}

func (p *printer) composite(v reflect.Value) {
	if kind := v.Kind(); kind != reflect.Struct && kind != reflect.Array {
		ref := reference{address: v.Pointer(), typ: v.Type()}
		if kind == reflect.Slice {
			ref.length = v.Len()
		}
		// A walk need not see a shared pointer twice.
		if slices.Contains(p.above, ref) || p.silent && kind == reflect.Pointer && p.revisits(ref) {
			p.write("<cycle>")
			return
		}
		p.above = append(p.above, ref)
		defer func() { p.above = p.above[:len(p.above)-1] }()
	}
	switch v.Kind() {
	case reflect.Pointer:
		if len(p.above) > 4*walkLimits.depth {
			p.elide()
			return
		}
		p.value(v.Elem())
	case reflect.Struct:
		p.fields(v)
	case reflect.Map:
		p.entries(v)
	default:
		p.list("[", "]", v.Len(), p.elements, func(i int) { p.child(Step{Kind: IndexStep, Index: i}, v.Index(i)) })
	}
}

// revisits remembers only pointers reached through pointers, where graphs
// branch out. One near the top may stand under two names, one of them sensitive.
func (p *printer) revisits(ref reference) bool {
	if len(p.above) < 8 {
		return false
	}
	if p.seen == nil {
		p.seen = map[reference]bool{}
	}
	again := p.seen[ref]
	p.seen[ref] = true
	return again
}

func (p *printer) child(s Step, v reflect.Value) {
	p.filter.Enter(s)
	p.value(v)
	p.filter.Leave()
}

// list writes up to most of n items, and says how many it left out.
func (p *printer) list(opener, closer string, n, most int, item func(i int)) {
	p.write(opener)
	p.depth--
	for i := range n {
		if i > 0 {
			p.write(", ")
		}
		if i >= most || p.full() {
			p.elide()
			p.write(strconv.Itoa(n-i) + " more")
			break
		}
		item(i)
	}
	p.depth++
	p.write(closer)
}

func (p *printer) fields(v reflect.Value) {
	fields := deep.Fields(v.Type())
	if slices.ContainsFunc(fields, isOptional) {
		fields = slices.DeleteFunc(slices.Clone(fields), func(f reflect.StructField) bool {
			return isOptional(f) && v.Field(f.Index[0]).IsZero()
		})
	}
	p.list("{", "}", len(fields), len(fields), func(i int) {
		f := &fields[i]
		p.write(f.Name)
		p.write(": ")
		p.child(Step{Kind: FieldStep, Name: f.Name, Tag: f.Tag}, deep.Field(v, f.Index[0]))
	})
}

// isOptional reports whether f is one of the library's own that is shown only if set.
func isOptional(f reflect.StructField) bool { return strings.HasPrefix(string(f.Tag), `show:"ifset"`) }

type entry struct {
	key, value reflect.Value
	order      string
}

func (p *printer) entries(v reflect.Value) {
	if p.skipMaps {
		return
	}
	n := v.Len()
	if n > p.steps || n > maxSortedKeys && !p.silent {
		p.list("{", "}", n, 0, nil)
		return
	}
	p.steps -= n
	entries := make([]entry, 0, n)
	for key, value := range v.Seq2() {
		if key.Kind() == reflect.Interface && !key.IsNil() {
			key = key.Elem()
		}
		entries = append(entries, entry{key: key, value: value})
	}
	if !p.silent {
		sortEntries(entries)
	}
	p.list("{", "}", len(entries), p.elements, func(i int) {
		key := entries[i].key
		step := Step{Kind: KeyStep, Key: key.Interface()}
		if key.Kind() == reflect.String {
			step.Name = key.String()
		}
		p.key(key)
		p.write(": ")
		p.child(step, entries[i].value)
	})
}

func (p *printer) key(key reflect.Value) {
	inKey := p.inKey
	p.inKey = true
	p.value(key)
	p.inKey = inKey
}

func sortEntries(entries []entry) {
	for i, e := range entries {
		if e.key.Kind() == reflect.String {
			entries[i].order = e.key.String()
		} else if !e.key.CanInt() && !e.key.CanUint() {
			// Distinct keys, such as NaNs and pointers, can look alike.
			entries[i].order = line(e.key, everything{}, keyLimits) + line(e.value, everything{}, keyLimits)
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case a.key.Kind() != b.key.Kind():
			return cmp.Compare(a.key.Kind(), b.key.Kind())
		case a.key.CanInt():
			return cmp.Compare(a.key.Int(), b.key.Int())
		case a.key.CanUint():
			return cmp.Compare(a.key.Uint(), b.key.Uint())
		}
		return cmp.Compare(a.order, b.order)
	})
}
