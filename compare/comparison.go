package compare

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/penguin/penguin/internal/deep"
)

// Values compares two values. It never panics and changes neither. A rule
// that is wrong for T is reported as an [Obstacle].
func Values[T any](control, candidate T, rules ...Rule) Diff {
	bundle := Rules(rules...)
	c := Begin(bundle)
	if err := bundle.rules().fits(reflect.TypeFor[T]()); err != nil {
		c.obstruct(nil, err.Error(), true)
	}
	AddValues(&c, nil, &control, &candidate)
	return c.Diff()
}

// Comparison gathers several comparisons in one [Diff]. It allocates nothing
// while everything is equal, and none of its methods panics. It is for one
// goroutine.
type Comparison struct {
	rules    Rule
	spent    int64 // of the size limit
	classify func(Difference) (Cause, bool)
	gathered *report
}

// Begin starts a comparison. A rule's [Rule.Err] becomes an [Obstacle]; to
// check its paths against a type, call [Validate].
func Begin(rules Rule) Comparison {
	c := Comparison{rules: rules}
	if err := rules.Err(); err != nil {
		c.obstruct(nil, err.Error(), true)
	}
	return c
}

// AddValues compares two values that stand at a path. The pointers must not be nil.
func AddValues[T any](c *Comparison, at Path, control, candidate *T) {
	if control == nil || candidate == nil {
		c.obstruct(at, "AddValues was given a nil pointer", true)
		return
	}
	set := c.rules.rules()
	meter := c.meter(at)
	switch {
	case deep.Equal(control, candidate, &meter):
		c.spent = set.maxSize - meter.Left
	case deep.ErrUnsupported != nil:
		c.obstruct(at, deep.ErrUnsupported.Error(), true)
	case meter.Left < 0 && !set.ignores:
		c.obstruct(at, tooLarge(set), false)
	default:
		// Copies, so that the caller's variables can stay on its stack.
		both := []T{*control, *candidate}
		c.addValues(at, reflect.ValueOf(&both[0]).Elem(), reflect.ValueOf(&both[1]).Elem())
	}
}

func (c *Comparison) addValues(at Path, a, b reflect.Value) {
	c.at(at, func(w *walker, s *state) {
		w.knownUnequal = true
		w.walk(s.node(a.Type()), a, b)
	})
}

func (c *Comparison) meter(at Path) deep.Meter {
	set := c.rules.rules()
	onCopies := at.inPart("input") || at.inPart("calls")
	return deep.Meter{Left: set.maxSize - c.spent, Concurrent: set.concurrent && !onCopies}
}

func tooLarge(set *ruleSet) string {
	return fmt.Sprintf("the values are larger than the limit of %d bytes: raise it with compare.MaxSize, or leave a part out with compare.Ignore", set.maxSize)
}

// AddErrors compares two errors at the path (error). They are equal if their messages are.
func (c *Comparison) AddErrors(control, candidate error) {
	if control == nil && candidate == nil {
		return
	}
	c.at(errorPath, func(w *walker, s *state) {
		n := s.node(errorType)
		if !n.relaxed {
			w.errors(n, control, candidate)
			return
		}
		// Users' functions are to see the errors themselves.
		if n.rules[decidesEquality] != nil || n.rules[normalizes] != nil {
			control, candidate = thaw(control), thaw(candidate)
		}
		w.walk(n, reflect.ValueOf(control), reflect.ValueOf(candidate))
	})
}

// Add adds a difference found by other means. Ignore rules, causes and phantoms apply.
func (c *Comparison) Add(d Difference) {
	if d.Kind == "" {
		d.Kind = Changed
	}
	c.at(d.Path, func(w *walker, s *state) {
		a, b := reflect.ValueOf(d.Control), reflect.ValueOf(d.Candidate)
		n := s.node(anyType)
		if a.IsValid() && b.IsValid() && a.Type() == b.Type() {
			n = s.node(a.Type())
		}
		if n.ignored != nil && d.Kind != Panicked {
			w.hit(n.ignored)
		} else {
			w.differ(n, d, a, b)
		}
	})
}

// Ignores reports whether a rule leaves out everything at a path.
func (c *Comparison) Ignores(at Path) bool {
	return slices.ContainsFunc(c.rules.rules().clauses, func(rule *clause) bool {
		where := &rule.Selector
		return rule.effect == ignores && !where.filtered() && where.from == nil && where.pattern.Covers(at)
	})
}

// Obstruct records that what stands at a path could not be compared.
func (c *Comparison) Obstruct(at Path, reason string) { c.obstruct(at, reason, false) }

func (c *Comparison) obstruct(at Path, reason string, fault bool) {
	c.at(at, func(w *walker, _ *state) { w.obstruct(reason, fault) })
}

// Diff returns what has been found so far.
func (c *Comparison) Diff() Diff {
	if c.gathered == nil {
		return Diff{}
	}
	return c.gathered.diff()
}

// at lends do a walker that stands at a path.
func (c *Comparison) at(path Path, do func(*walker, *state)) {
	set := c.rules.rules()
	w, _ := set.walkers.Get().(*walker)
	if w == nil {
		w = &walker{plan: newPlan(set)}
	}
	w.meter = c.meter(path)
	w.gathered, w.classify, w.start = c.gathered, c.classify, append(w.start, path...)
	if r := c.gathered; r != nil {
		w.top, w.bugs = r.top, r.bugs
	}
	returned := w.guard("the comparison", func() {
		s := w.plan.root
		for i := range w.start {
			w.push(frame{step: &w.start[i]})
			s = s.follow(&w.start[i])
		}
		do(w, s)
		if w.drain(); w.meter.Left < 0 {
			w.obstruct(tooLarge(set), false)
		}
		w.rejudge()
	})
	c.gathered, c.spent = w.gathered, set.maxSize-max(w.meter.Left, 0)
	if r := c.gathered; r != nil {
		r.top, r.bugs = w.top, w.bugs
	}
	if returned {
		w.release()
	}
}

// release counts the hits and puts the walker back, holding nothing of the values.
func (w *walker) release() {
	const maxPooled = 1 << 16
	for i, run := 0, 0; i < len(w.hits); i++ {
		if run++; i+1 == len(w.hits) || w.hits[i+1] != w.hits[i] {
			w.hits[i].hits.Add(uint64(run))
			run = 0
		}
	}
	if cap(w.hits) > maxPooled {
		w.hits = nil
	}
	clear(w.frames[:cap(w.frames)])
	clear(w.start)
	*w = walker{plan: w.plan, trail: trail{frames: w.frames[:0]}, start: w.start[:0], hits: w.hits[:0]}
	w.plan.set.walkers.Put(w)
}
