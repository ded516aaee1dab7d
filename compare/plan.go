package compare

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/penguin/penguin/internal/deep"
)

// The rules are compiled, as values call for it, into an automaton over paths.
// A state is how far each rule's pattern has come; a node is a state met with
// a type, and lists the rules that apply there. Each walker has its own, so
// nothing is locked.

type progress struct {
	at      positions
	covered bool // the selector matched here or above
	spent   bool // a normaliser that has run above
}

type state struct {
	plan     *plan
	progress []progress        // by clause
	named    map[string]*state // has a key for each name that a pattern awaits
	numbered bool              // one of those names is a number
	parts    map[string]*state
	other    *state
	nodes    map[reflect.Type]*node
}

type plan struct {
	set    *ruleSet
	states map[string]*state
	root   *state
}

func newPlan(set *ruleSet) *plan {
	p := &plan{set: set, states: map[string]*state{}}
	start := make([]progress, len(set.clauses))
	for i, c := range set.clauses {
		if pattern := c.Selector.pattern; pattern == nil {
			start[i].covered = true
		} else if c.Selector.from == nil {
			start[i].at = pattern.start()
		}
	}
	p.root = p.intern(start)
	return p
}

func (p *plan) intern(all []progress) *state {
	var key []byte
	for i, c := range p.set.clauses {
		pr := &all[i]
		pr.covered = pr.covered || c.Selector.pattern.matched(pr.at)
		key = strconv.AppendBool(strconv.AppendBool(binary.AppendUvarint(key, uint64(pr.at)), pr.covered), pr.spent)
	}
	if s := p.states[string(key)]; s != nil {
		return s
	}
	s := &state{plan: p, progress: all, named: map[string]*state{}, parts: map[string]*state{}, nodes: map[reflect.Type]*node{}}
	for i, c := range p.set.clauses {
		if c.Selector.pattern == nil {
			continue
		}
		for j, step := range c.Selector.pattern.steps {
			if step.kind == named && all[i].at&(1<<j) != 0 {
				_, err := strconv.Atoi(step.name)
				s.named[step.name], s.numbered = nil, s.numbered || err == nil
			}
		}
	}
	p.states[string(key)] = s
	return s
}

func (s *state) advance(step *Step) *state {
	next := slices.Clone(s.progress)
	for i, c := range s.plan.set.clauses {
		if pattern := c.Selector.pattern; pattern != nil {
			next[i].at = pattern.advance(next[i].at, step)
			if step.Kind == PartStep && len(pattern.steps) == 0 {
				next[i].covered = false // the result does not hold the other parts
			}
		}
	}
	return s.plan.intern(next)
}

// follow returns the state after any step.
func (s *state) follow(step *Step) *state {
	switch {
	case step.Kind == PartStep:
		if s.parts[step.Name] == nil {
			s.parts[step.Name] = s.advance(step)
		}
		return s.parts[step.Name]
	case len(s.named) == 0:
		return s.unnamed()
	case step.header:
		return s.advance(step)
	}
	return s.name(step.label())
}

func (s *state) name(name string) *state {
	next, awaited := s.named[name]
	if !awaited {
		return s.unnamed()
	}
	if next == nil {
		next = s.advance(&Step{Name: name})
		s.named[name] = next
	}
	return next
}

// unnamed returns the state after a step that no pattern names.
func (s *state) unnamed() *state {
	if s.other == nil {
		s.other = s.advance(&Step{Name: "\x00"})
	}
	return s.other
}

func (s *state) key(key reflect.Value) *state {
	switch {
	case len(s.named) == 0:
		return s.unnamed()
	case key.Kind() == reflect.String:
		return s.name(key.String())
	}
	text, _ := keyText(raw(key))
	return s.name(text)
}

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
		if c.effect < explains && (pr.covered || pr.at != 0 || c.Selector.from != nil) {
			n.relaxed = true
		}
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
	if n.class == deep.Guarded && !s.plan.set.concurrent {
		n.class = deep.Plain
	}
	return n
}

func (c *clause) appliesTo(t reflect.Type, pr progress) bool {
	switch c.effect {
	case unorders, keys:
		if !isList(t) {
			return false
		}
		where := c.Selector
		selected := where.pattern == nil || where.pattern.matched(pr.at) ||
			where.from != nil && len(where.pattern.steps) == 0 && isOrPointsTo(t.Elem(), where.from)
		return selected && (c.effect == unorders || c.canKey(t.Elem()))
	case normalizes:
		return pr.covered && !pr.spent && t == c.subject
	case decidesEquality:
		return pr.covered && isA(t, c.subject)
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

// typeInfo is what the walker needs to know of a type, whatever the rules.
type typeInfo struct {
	t          reflect.Type
	kind       reflect.Kind
	fields     []fieldInfo
	open       bool         // its values can be of any depth
	linked     bool         // and probably form a graph: it is recursive, or holds interfaces with methods
	owner      reflect.Type // t, if it can recur on a path
	emptyIsNil bool
}

type fieldInfo struct {
	reflect.StructField
	step Step
}

var typeInfos sync.Map // reflect.Type to *typeInfo

func infoOf(t reflect.Type) *typeInfo {
	if info, ok := typeInfos.Load(t); ok {
		return info.(*typeInfo)
	}
	info := &typeInfo{t: t, kind: t.Kind()}
	info.survey(t, map[reflect.Type]bool{})
	if t.Name() != "" && (info.linked || info.open && info.kind == reflect.Struct) {
		info.owner = t
	}
	if info.kind == reflect.Struct {
		for _, f := range deep.Fields(t) {
			info.fields = append(info.fields, fieldInfo{f, Step{Name: f.Name, Tag: f.Tag, owner: info.owner}})
		}
	}
	typeInfos.Store(t, info)
	return info
}

// survey visits the types inside t; entered is true for those on the way to it.
func (info *typeInfo) survey(t reflect.Type, entered map[reflect.Type]bool) {
	if above, seen := entered[t]; seen {
		info.open, info.linked = info.open || above, info.linked || above
		return
	}
	entered[t] = true
	defer func() { entered[t] = false }()
	if isOpaque(deep.ClassOf(t)) {
		return
	}
	switch t.Kind() {
	case reflect.Interface:
		if !t.Implements(errorType) {
			info.open, info.linked = true, info.linked || t.NumMethod() > 0
		}
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		info.survey(t.Elem(), entered)
	case reflect.Struct:
		for _, f := range deep.Fields(t) {
			info.survey(f.Type, entered)
		}
	}
}

// isOpaque reports whether values of a class are only ever compared whole.
func isOpaque(c deep.Class) bool {
	return c == deep.Time || c == deep.Lock || c == deep.Identity || c == deep.Big || c == deep.OwnEqual
}
