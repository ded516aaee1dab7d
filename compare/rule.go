package compare

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var errNilFunc = errors.New("the function is nil")

// Rule relaxes a comparison or classifies its differences. Rules are safe for
// concurrent use. The zero Rule does nothing.
type Rule struct{ set *ruleSet }

// effect is what a rule does where it applies.
type effect uint8

const (
	ignores effect = iota
	normalizes
	decidesEquality
	unorders
	keys
	toleratesFloats
	toleratesTime
	ignoresZone
	equatesEmpty
	matchesErrors
	readsAsData
	explains // this and the rest leave the verdict alone
	accepts
	acceptsFingerprints
	configures
	numEffects
)

// declaration is one rule as the user wrote it.
type declaration struct {
	effect effect
	text   string
	where  []Selector
	err    error
	hits   atomic.Uint64

	lastKeyPlace atomic.Pointer[keyPlace] // spares a search by name for each element

	subject    reflect.Type // of the values that the functions below take
	normalize  func(reflect.Value, *ruleSet) (reflect.Value, error)
	equal      func(a, b reflect.Value) bool
	skipsNil   bool
	keyFunc    func(reflect.Value) reflect.Value
	keyField   string
	absolute   float64
	relative   float64
	within     time.Duration
	sameError  func(a, b error) bool
	cause      Cause
	source     PhantomSource
	maxSize    int64
	concurrent bool
}

// clause is a declaration with one of its selectors.
type clause struct {
	*declaration
	Selector Selector
}

type ruleSet struct {
	declarations []*declaration
	clauses      []*clause
	err          error
	maxSize      int64
	concurrent   bool
	ignores      bool
	judgesByPath bool

	walkers   sync.Pool // each keeps the rules' compiled form for the types that it has met
	validated sync.Map  // reflect.Type to error
}

var noRules = newRuleSet(nil)

func (r Rule) rules() *ruleSet {
	if r.set == nil {
		return noRules
	}
	return r.set
}

// declare finishes a rule. Its arguments are as they should read in String.
func declare(d *declaration, name string, where []Selector, arguments ...string) Rule {
	d.where = slices.Clone(where)
	for _, s := range where {
		arguments = append(arguments, s.text)
		switch {
		case s.err != nil:
			d.err = s.err
		case s.text == "":
			d.err = errors.New("a Selector is empty: make it with At, Type, Field, OfKind or When")
		case s.filtered() && d.effect != ignores && d.effect < explains:
			d.err = errors.New("OfKind and When serve only Ignore, Explain and Phantom: use At, Type or Field")
		}
	}
	d.text = name + "(" + strings.Join(arguments, ", ") + ")"
	return Rule{newRuleSet([]*declaration{d})}
}

func newRuleSet(declarations []*declaration) *ruleSet {
	s := &ruleSet{declarations: declarations, maxSize: math.MaxInt64}
	for _, d := range declarations {
		if d.err != nil {
			s.err = errors.Join(s.err, fmt.Errorf("compare: %s: %w", d.text, d.err))
			continue
		}
		if d.maxSize > 0 {
			s.maxSize = d.maxSize
		}
		s.concurrent = s.concurrent || d.concurrent
		s.ignores = s.ignores || d.effect == ignores
		if len(d.where) == 0 && d.effect != configures {
			s.clauses = append(s.clauses, &clause{declaration: d})
		}
		s.judgesByPath = s.judgesByPath || d.effect == acceptsFingerprints
		for _, where := range d.where {
			s.judgesByPath = s.judgesByPath || where.filters != nil && d.effect != explains
			s.clauses = append(s.clauses, &clause{d, where})
		}
	}
	return s
}

// Rules bundles rules. A bundle keeps its compiled form for each type that it
// meets, so make it once and pass it on hot paths.
func Rules(rules ...Rule) Rule {
	switch len(rules) {
	case 0:
		return Rule{}
	case 1:
		return rules[0]
	}
	var all []*declaration
	seen := map[*declaration]bool{}
	for _, r := range rules {
		for _, d := range r.rules().declarations {
			if !seen[d] {
				seen[d], all = true, append(all, d)
			}
		}
	}
	return Rule{newRuleSet(all)}
}

// Err reports what is wrong with the rule whatever it is applied to: a bad
// pattern, a missing reason, a nil function. See also [Validate].
func (r Rule) Err() error { return r.rules().err }

// String returns the rule much as it was written.
func (r Rule) String() string {
	var texts []string
	for _, u := range r.Usage() {
		texts = append(texts, u.Rule)
	}
	return strings.Join(texts, ", ")
}

// Usage counts, for each rule in a bundle, the places at which it has changed a
// verdict or tagged a difference.
func (r Rule) Usage() []Usage {
	var usage []Usage
	for _, d := range r.rules().declarations {
		if d.effect != configures {
			usage = append(usage, Usage{d.text, d.hits.Load()})
		}
	}
	return usage
}

func (r Rule) causes() []Cause {
	var causes []Cause
	for _, d := range r.rules().declarations {
		if d.effect == explains && d.err == nil && !slices.Contains(causes, d.cause) {
			causes = append(causes, d.cause)
		}
	}
	return causes
}

func (r Rule) isData(t reflect.Type) bool {
	return t != nil && slices.ContainsFunc(r.rules().declarations, func(d *declaration) bool {
		return d.effect == readsAsData && isOrPointsTo(t, d.subject)
	})
}

// MaxSize limits the bytes that a comparison reads. What lies past the limit
// is an [Obstacle]. Of several limits the last holds.
func MaxSize(bytes int64) Rule {
	d := &declaration{effect: configures, maxSize: bytes}
	if bytes <= 0 {
		d.err = errors.New("the size must be above zero")
	}
	return declare(d, "MaxSize", nil, fmt.Sprint(bytes))
}
