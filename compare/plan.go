package compare

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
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
		key = binary.AppendUvarint(key, uint64(pr.at))
		key = strconv.AppendBool(strconv.AppendBool(key, pr.covered), pr.spent)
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
