package compare

import (
	"reflect"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/sensitive"
)

func (w *walker) keyed(rule *clause, n *node, a, b reflect.Value) {
	if !w.affords(a.Len() + b.Len()) {
		return
	}
	p := newPairing(n, a, b, 0, a.Len(), b.Len())
	p.keySource = &keySource{rule.keyField, rule.keyTag(a, b)}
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

// keySource tells the masker where the keys of a keyed list come from, since
// they stand in paths, away from their field. A computed key has no field.
type keySource struct {
	field string
	tag   reflect.StructTag
}

const (
	plainKey    reflect.StructTag = `penguin:"key"`
	personalKey reflect.StructTag = `penguin:"mask"`
	secretKey   reflect.StructTag = personalKey + ` json:"secret"`
)

// keyTag says what care the keys of these lists need.
func (c *clause) keyTag(lists ...reflect.Value) reflect.StructTag {
	class := sensitive.Name(c.keyField)
	for _, t := range elementTypes(lists) {
		if c.keyFunc != nil {
			class = max(class, classOfAnyField(t))
		} else if t.Kind() == reflect.Struct {
			f, _ := t.FieldByName(c.keyField)
			for i := range f.Index { // through the embedded structs
				class = max(class, classOfField(t.FieldByIndex(f.Index[:i+1]), i+1 < len(f.Index)))
			}
		}
	}
	switch class {
	case sensitive.Harmless:
		return plainKey
	case sensitive.Secret:
		return secretKey
	}
	return personalKey
}

func elementTypes(lists []reflect.Value) (types []reflect.Type) {
	if elem := lists[0].Type().Elem(); elem.Kind() != reflect.Interface {
		return []reflect.Type{pointee(elem)}
	}
	for _, list := range lists {
		for i := range list.Len() {
			if v := list.Index(i).Elem(); v.IsValid() && !slices.Contains(types, pointee(v.Type())) {
				types = append(types, pointee(v.Type()))
			}
		}
	}
	return types
}

// classOfField leaves out roles if f is a record, whose fields speak for themselves.
func classOfField(f reflect.StructField, isRecord bool) sensitive.Class {
	class := sensitive.Field(f.Name, f.Tag)
	if strings.Contains(strings.ToLower(f.Tag.Get("penguin")), "mask") {
		return max(class, sensitive.Personal)
	}
	if isRecord && class < sensitive.Personal {
		return sensitive.Harmless
	}
	return class
}

// classOfAnyField is the class of a key that a function may have made from any
// part of a t. A map or interface may hold anything.
func classOfAnyField(t reflect.Type) (class sensitive.Class) {
	unknown := holds(t, func(t reflect.Type) bool {
		if t.Kind() == reflect.Struct && !isOpaque(deep.ClassOf(t)) {
			for _, f := range deep.Fields(t) {
				class = max(class, classOfField(f, pointee(f.Type).Kind() == reflect.Struct))
			}
		} else if t.Kind() == reflect.String {
			class = max(class, sensitive.Name(t.Name()))
		}
		return t.Kind() == reflect.Map
	})
	if unknown {
		return max(class, sensitive.Personal)
	}
	return class
}

func (w *walker) keysOf(rule *clause, n *node, list reflect.Value) ([]reflect.Value, []digest) {
	keys, digests := make([]reflect.Value, list.Len()), make([]digest, list.Len())
	for i := range keys {
		if i%deep.PrefetchBatch == 0 {
			batch := keys[i:min(i+deep.PrefetchBatch, len(keys))]
			for k := range batch {
				batch[k] = rule.keyOf(list.Index(i + k))
			}
			deep.Prefetch(batch)
		}
		if keys[i].IsValid() {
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
		index := c.keyIndexIn(v.Type())
		for _, i := range index {
			if v = reflect.Indirect(v); !v.IsValid() {
				return none
			}
			v = deep.Field(v, i)
		}
		if index != nil {
			return reflect.Indirect(concrete(v))
		}
	}
	return none
}

// A keyPlace is where one struct type has the key field; index is nil if nowhere.
type keyPlace struct {
	in    reflect.Type
	index []int
}

func (d *declaration) keyIndexIn(t reflect.Type) []int {
	place := d.lastKeyPlace.Load()
	if place == nil || place.in != t {
		f, _ := t.FieldByName(d.keyField)
		place = &keyPlace{t, f.Index}
		d.lastKeyPlace.Store(place)
	}
	return place.index
}
