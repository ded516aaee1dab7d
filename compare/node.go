package compare

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/penguin/penguin/internal/deep"
)

type node struct {
	*typeInfo
	state   *state
	class   deep.Class
	rules   [numEffects][]*clause
	ignored *clause // an Ignore that needs no look at the difference
	relaxed bool    // a rule may change a verdict here or beneath

	fieldNodes []*node
	inner      *node // what a pointer points to, or any element
	normalized *node
}

func (s *state) node(t reflect.Type) *node {
	n := s.nodes[t]
	if n == nil {
		n = s.enter(t).compile(t)
		s.nodes[t] = n
	}
	return n
}

// enter starts the patterns that begin at a value of type t.
func (s *state) enter(t reflect.Type) *state {
	next := slices.Clone(s.progress)
	for i, c := range s.plan.set.clauses {
		if from := c.Selector.from; from != nil && isOrPointsTo(t, from) {
			next[i].at |= c.Selector.pattern.start()
		}
	}
	return s.plan.intern(next)
}

func (s *state) compile(t reflect.Type) *node {
	n := &node{typeInfo: infoOf(t), state: s, class: deep.ClassOf(t)}
	n.fieldNodes = make([]*node, len(n.fields))
	for i, c := range s.plan.set.clauses {
		pr := s.progress[i]
		n.relaxed = n.relaxed || c.effect < explains && c.mayActIn(t, pr)
		switch {
		case !c.appliesTo(t, pr):
		case c.effect == ignores && !c.Selector.filtered():
			if n.ignored == nil {
				n.ignored = c
			}
		default:
			n.rules[c.effect] = append(n.rules[c.effect], c)
		}
	}
	return n
}

// mayActIn reports whether the rule could apply to a value of type t or to a part of it.
func (c *clause) mayActIn(t reflect.Type, pr progress) bool {
	from := c.Selector.from
	reached := pr.covered || pr.at != 0 || from != nil && holds(t, func(t reflect.Type) bool { return isOrPointsTo(t, from) })
	return reached && holds(t, c.concerns)
}

// concerns reports whether the rule does anything to values of type t itself.
func (c *clause) concerns(t reflect.Type) bool {
	switch c.effect {
	case unorders, keys:
		return isList(t) && (c.effect == unorders || c.canKey(t.Elem()))
	case toleratesFloats:
		return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 || t == numberType
	case toleratesTime, ignoresZone:
		return deep.ClassOf(t) == deep.Time || t.Kind() == reflect.String && hasSelector(c)
	case normalizes, decidesEquality:
		return isA(t, c.subject) || c.takesAsFloat(t)
	case equatesEmpty:
		return t.Kind() == reflect.Slice || t.Kind() == reflect.Map
	case matchesErrors:
		return t.Implements(errorType)
	case readsAsData:
		return isOrPointsTo(t, c.subject)
	}
	return true
}

func (c *clause) appliesTo(t reflect.Type, pr progress) bool {
	switch c.effect {
	case unorders, keys:
		where := c.Selector
		return c.concerns(t) && (where.pattern == nil || where.pattern.matched(pr.at) ||
			where.from != nil && len(where.pattern.steps) == 0 && isOrPointsTo(t.Elem(), where.from))
	case normalizes:
		return pr.covered && !pr.spent && (t == c.subject || c.takesAsFloat(t))
	case decidesEquality:
		return pr.covered && c.concerns(t)
	case readsAsData:
		kind := t.Kind()
		return isOrPointsTo(t, c.subject) && kind != reflect.Func && kind != reflect.Chan
	}
	return pr.covered
}

func isList(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() != reflect.Uint8
}

func (n *node) field(i int) *node {
	if n.fieldNodes[i] == nil {
		n.fieldNodes[i] = n.state.name(n.fields[i].Name).node(n.fields[i].Type)
		if deep.EmptyIsNil(n.t, n.fields[i].StructField) {
			loose := *n.fieldNodes[i]
			info := *loose.typeInfo
			info.emptyIsNil, loose.typeInfo = true, &info
			n.fieldNodes[i] = &loose
		}
	}
	return n.fieldNodes[i]
}

// elem returns the node of what a pointer points to, or of an element that no pattern names.
func (n *node) elem() *node {
	if n.inner == nil {
		s := n.state
		if n.kind != reflect.Pointer {
			s = s.unnamed()
		}
		n.inner = s.node(n.t.Elem())
	}
	return n.inner
}

func (n *node) index(i int) *node {
	if !n.state.numbered {
		return n.elem()
	}
	return n.state.name(strconv.Itoa(i)).node(n.t.Elem())
}

func (n *node) entry(key reflect.Value) *node {
	if len(n.state.named) == 0 {
		return n.elem()
	}
	return n.state.key(key).node(n.t.Elem())
}

// afterNormalizing returns n less its normalisers. They stay off beneath it,
// or each turn of a cycle would make a fresh copy to walk.
func (n *node) afterNormalizing() *node {
	if n.normalized == nil {
		next := slices.Clone(n.state.progress)
		for i, c := range n.state.plan.set.clauses {
			next[i].spent = next[i].spent || slices.Contains(n.rules[normalizes], c)
		}
		n.normalized = n.state.plan.intern(next).compile(n.t)
		n.normalized.typeInfo = n.typeInfo
	}
	return n.normalized
}

// hasParts reports whether the walker goes into n's values rather than judge them whole.
func (n *node) hasParts() bool {
	switch n.kind {
	case reflect.Struct, reflect.Pointer, reflect.Map, reflect.Interface:
		return !isOpaque(n.class)
	}
	return isList(n.t) && !isOpaque(n.class)
}

// isContainer reports whether n's values are judged by their parts alone.
func (n *node) isContainer() bool {
	return n.class == deep.Plain && n.hasParts() && !n.whole && n.rules[normalizes] == nil && n.rules[decidesEquality] == nil
}
