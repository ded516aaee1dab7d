package compare

import (
	"cmp"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/align"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// maxEffort bounds the trials that one comparison spends on elements that
// neither hashing nor sorting could pair.
const maxEffort = 1 << 18

// orderedEffort is the same for each element of an ordered list.
const orderedEffort = 16

func (w *walker) unordered(n *node, a, b reflect.Value) {
	if !w.affords(a.Len() + b.Len()) {
		return
	}
	p := newPairing(n, a, b, 0, a.Len(), b.Len())
	w.pairEqual(p, w.digests(p, a, a.Len()), w.digests(p, b, b.Len()))
	if p.FirstCrossing() >= 0 {
		w.hit(n.rules[unorders][0])
	}
	w.pairSimilar(p, false)
	w.reportPairs(p)
}

func (w *walker) keyed(rule *clause, n *node, a, b reflect.Value) {
	if !w.affords(a.Len() + b.Len()) {
		return
	}
	p := newPairing(n, a, b, 0, a.Len(), b.Len())
	p.keyTag = rule.keyTag(pointee(n.t.Elem()))
	var x, y []digest
	if !w.guard(rule.text, func() {
		p.keysA, x = w.keysOf(rule, n, a)
		p.keysB, y = w.keysOf(rule, n, b)
	}) {
		return
	}
	if w.pairEqual(p, x, y); p.FirstCrossing() >= 0 {
		w.hit(rule)
	}
	w.reportPairs(p)
}

// The key of a keyed list stands in paths, away from its field's name.
const (
	personalKey reflect.StructTag = `penguin:"mask"`
	secretKey   reflect.StructTag = personalKey + ` json:"secret"`
)

// keyTag says what care the keys of elem need. A function may have made them from any field.
func (c *clause) keyTag(elem reflect.Type) reflect.StructTag {
	class, masked := sensitive.Name(c.keyField), false
	if c.keyFunc != nil {
		elem = pointee(c.subject)
	}
	if elem.Kind() == reflect.Struct {
		for _, f := range reflect.VisibleFields(elem) {
			if c.keyFunc != nil || f.Name == c.keyField {
				class, masked = max(class, sensitive.Field(f.Name, f.Tag)), masked || strings.Contains(strings.ToLower(f.Tag.Get("penguin")), "mask")
			}
		}
	}
	switch {
	case class == sensitive.Secret:
		return secretKey
	case class != sensitive.Harmless || masked:
		return personalKey
	}
	return ""
}

func (w *walker) keysOf(rule *clause, n *node, list reflect.Value) ([]reflect.Value, []digest) {
	keys, digests := make([]reflect.Value, list.Len()), make([]digest, list.Len())
	for i := range keys {
		if keys[i] = rule.keyOf(list.Index(i)); keys[i].IsValid() {
			digests[i].hash = w.plainHash(keys[i])
		} else {
			digests[i] = w.digest(n.elem(), list.Index(i))
		}
	}
	return keys, digests
}

// keyRule returns the rule that finds keys in these lists, if any.
func (n *node) keyRule(a, b reflect.Value) *clause {
	for _, c := range n.rules[keys] {
		for _, list := range [...]reflect.Value{a, b} {
			for i := range list.Len() {
				if c.keyHolder(list.Index(i)).IsValid() {
					return c
				}
			}
		}
	}
	return nil
}

// canKey reports whether elements of type t may have the rule's key.
func (c *clause) canKey(t reflect.Type) bool {
	if c.keyFunc != nil {
		return t.Kind() == reflect.Interface || isOrPointsTo(t, c.subject)
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		_, ok := t.FieldByName(c.keyField)
		return ok
	}
	return t.Kind() == reflect.Interface || t.Kind() == reflect.Map && t.Key().Kind() == reflect.String
}

func (c *clause) keyOf(element reflect.Value) reflect.Value {
	v := c.keyHolder(element)
	if v.IsValid() && c.keyFunc != nil {
		return c.keyFunc(v)
	}
	return v
}

// keyHolder returns an element's key field, or the argument for the key
// function. It is invalid if the element has none.
func (c *clause) keyHolder(v reflect.Value) (none reflect.Value) {
	if v = concrete(v); isNil(v) {
		return none
	}
	if c.keyFunc != nil && isA(v.Type(), c.subject) {
		return v
	}
	switch v = reflect.Indirect(v); {
	case c.keyFunc != nil:
		if v.Type() == c.subject {
			return v
		}
	case v.Type() == objectType:
		return reflect.ValueOf(as[map[string]any](v)[c.keyField])
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return concrete(v.MapIndex(reflect.ValueOf(c.keyField).Convert(v.Type().Key())))
	case v.Kind() == reflect.Struct:
		f, ok := v.Type().FieldByName(c.keyField)
		for _, i := range f.Index {
			if v = reflect.Indirect(v); !v.IsValid() {
				return none
			}
			v = deep.Field(v, i)
		}
		if ok {
			return reflect.Indirect(concrete(v))
		}
	}
	return none
}

// pairEqual pairs elements that hash alike, equal ones first. It reports
// whether none had to be paired with one that it is known to differ from.
func (w *walker) pairEqual(p *pairing, x, y []digest) bool {
	exact := true
	for is, js := range align.Groups(hashesOf(x), hashesOf(y)) {
		if w.stopped() {
			return false
		}
		if len(is) > 1 || len(js) > 1 {
			is, js = w.pairGroup(p, is, js, x, y)
			exact = exact && len(is) == 0
		}
		// What is left is compared later, which shows how it differs.
		for k := range min(len(is), len(js)) {
			p.Join(is[k], js[k])
		}
	}
	return exact
}

// pairGroup pairs as many equal elements as can be, and returns the others.
func (w *walker) pairGroup(p *pairing, is, js []int, x, y []digest) (restA, restB []int) {
	equal := func(i, j int) bool {
		child := w.enterElement(p, p.keysA, i)
		same := w.try(child, p.a.Index(p.from+i), p.b.Index(p.from+j))
		w.pop()
		return same
	}
	if paired := p.sweep(is, js, x, y, equal); min(len(is), len(js))-paired > orderedEffort && p.n.elem().sortsByText {
		restA, restB = p.unpaired(slices.Clone(is), slices.Clone(js))
		sortByText(p.a, p.from, restA, x)
		sortByText(p.b, p.from, restB, y)
		p.sweep(restA, restB, x, y, equal)
	}
	// For bare numbers the sweep is the best there is. Otherwise a tolerance
	// may have given an element the only partner that another could have had.
	hits, decided := len(w.hits), true
	ordered, effort, limit := p.n.rules[unorders] == nil && p.keysA == nil, &w.effort, maxEffort
	if ordered { // only the wording is at stake
		effort, limit = new(int), orderedEffort*len(is)
	}
	if elem := p.n.elem(); elem.kind != reflect.Float64 && elem.kind != reflect.Float32 || elem.rules[decidesEquality] != nil {
		decided = p.Augment(is, js, func(i, j int) (same, more bool) {
			*effort++
			return equal(i, j), *effort < limit && !w.stopped()
		})
		w.hits = w.hits[:hits]
	}
	restA, restB = p.unpaired(is, js)
	if decided || ordered {
		return restA, restB
	}
	w.obstruct("too many elements of this list look alike to pair them: add compare.KeyedBy with a field that tells them apart", false)
	for k := range min(len(restA), len(restB)) {
		p.settled[restA[k]] = true
	}
	return restA, restB
}

// sweep sorts both sides and pairs the equal elements that meet. It returns how many.
func (p *pairing) sweep(is, js []int, x, y []digest, equal func(i, j int) bool) (paired int) {
	slices.SortStableFunc(is, func(i, j int) int { return cmp.Compare(x[i].near, x[j].near) })
	slices.SortStableFunc(js, func(i, j int) int { return cmp.Compare(y[i].near, y[j].near) })
	for s, t := 0, 0; s < len(is) && t < len(js); {
		switch i, j := is[s], js[t]; {
		case equal(i, j):
			p.Join(i, j)
			p.settled[i] = true
			paired++
			s, t = s+1, t+1
		case x[i].near == y[j].near:
			s, t = s+1, t+1
		case cmp.Less(x[i].near, y[j].near):
			s++
		default:
			t++
		}
	}
	return paired
}

// unpaired filters both lists in place.
func (p *pairing) unpaired(is, js []int) (restA, restB []int) {
	return slices.DeleteFunc(is, func(i int) bool { return p.A[i] != align.None }),
		slices.DeleteFunc(js, func(j int) bool { return p.B[j] != align.None })
}

// sortByText gives elements that cannot be hashed, such as decimals, something
// to be sorted by: those that are equal mostly print alike.
func sortByText(list reflect.Value, from int, positions []int, digests []digest) {
	for _, i := range positions {
		if digests[i].near == 0 {
			digests[i].near = float64(crc32.ChecksumIEEE([]byte(render.Value(raw(list.Index(from + i))))))
		}
	}
}
