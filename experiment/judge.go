package experiment

import (
	"errors"
	"reflect"
	"slices"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/adapter"
	"github.com/penguin/penguin/internal/comparing"
	"github.com/penguin/penguin/internal/failure"
	"github.com/penguin/penguin/publisher"
)

var compareExtras = comparing.Lent.(comparing.Extras[compare.Rule, compare.Comparison, compare.Difference, compare.Cause])

// conclude takes an attempt whose two sides have returned to its outcome,
// unless the supervisor abandons it first.
func (a *attempt[In, Out]) conclude() {
	var r publisher.Result
	concluded := false
	defer func() {
		if !concluded {
			a.recoverOutcome(panicError(recover()))
		}
	}()
	owned := a.state.Load() == running && a.check(&a.execution)
	if owned {
		a.judge(&r)
		if r.Outcome == publisher.Mismatch || r.Outcome == publisher.Panic {
			owned = a.reexamine(&r)
		}
	}
	concluded = true
	if owned {
		a.settle(&r)
	} else {
		a.leave()
		a.call.waiter.wake()
	}
}

// recoverOutcome keeps the call accounted for when judging itself is cut off.
func (a *attempt[In, Out]) recoverOutcome(cause error) {
	if a.state.Load() == reading || a.state.move(running, reading) {
		var r publisher.Result
		defer a.settle(&r) // what cut judging off, such as a masking function, may strike again
		a.describeCutShort(&r, publisher.Inconclusive, cause)
	} else {
		defer a.leave()
	}
	a.call.experiment.fault(publisher.FaultCompare, cause)
}

// check lets the sandboxes speak, which the budget may cut short, and then
// claims the right to read the caller's values.
func (a *attempt[In, Out]) check(x *execution[In, Out]) (claimed bool) {
	c := a.call
	x.comparison = compare.Begin(c.experiment.rules)
	if len(c.experiment.phantoms) > 0 {
		compareExtras.Classify(&x.comparison, func(d compare.Difference) (compare.Cause, bool) { return a.phantomOf(x, d) })
	}
	if len(c.sessions) > 0 && x.objection == nil {
		x.early, x.failed = true, a.failures(x)
		ctx := failure.With(x.sandboxed, x.failed)
		x.objection = c.askSessions(func(s Session) error { return s.Check(ctx, &x.comparison) })
		x.early = false
	}
	if reason := a.ctx.spoiled.Load(); reason != nil && x.objection == nil {
		x.objection = ownError(*reason)
	}
	return a.state.move(running, reading)
}

// failures returns nil if neither side failed.
func (a *attempt[In, Out]) failures(x *execution[In, Out]) *failure.Report {
	switch control := a.call.control.err != nil; {
	case x.crash != nil:
		return &failure.Report{Control: control, Candidate: true, Panic: x.crash.value}
	case control || x.err != nil:
		return &failure.Report{Control: control, Candidate: x.err != nil, Err: x.err}
	}
	return nil
}

func (a *attempt[In, Out]) judge(r *publisher.Result) {
	c := a.call
	if c.trial != nil && a.objection == nil {
		a.objection = a.err
	}
	if a.objection != nil {
		c.describeUnjudged(r, publisher.Inconclusive, a.objection, c.control.out, a.out)
		return
	}
	diff := a.diff(&a.execution)
	if diff.Equal() {
		r.Outcome = publisher.Match
		return
	}
	for _, obstacle := range diff.Obstacles {
		if obstacle.Fault {
			c.experiment.fault(publisher.FaultCompare, errors.New(obstacle.Reason), c.shownInput(), c.control.out, a.out)
			break
		}
	}
	r.Describe(diff, c.experiment.masker.Knowing(c.shownInput(), c.control.out, a.out))
	if a.crash != nil {
		r.Stack = a.crash.stack
	}
}

// diff compares an execution with the control.
func (a *attempt[In, Out]) diff(x *execution[In, Out]) compare.Diff {
	c := a.call
	switch {
	case x.crash != nil && x.failed != nil && x.failed.Provoked:
		x.comparison.Add(x.crash.difference())
	case x.crash != nil:
		return x.crash.diff()
	case c.trial != nil:
		c.trial.Compare(&x.comparison)
	default:
		c.control.compareWith(&x.side, &x.comparison, c.mode == copied)
	}
	return x.failed.Trim(x.comparison.Diff())
}

func (s *side[In, Out]) compareWith(other *side[In, Out], c *compare.Comparison, inputs bool) {
	c.AddErrors(s.err, other.err)
	if (s.gaveUp() && other.err == nil || other.gaveUp() && s.err == nil) && slices.ContainsFunc(c.Diff().Findings, failure.IsPenguin) {
		return // the rest follows from that, and would be counted with other bugs' fingerprints
	}
	compare.AddValues(c, nil, &s.out, &other.out)
	if inputs {
		compare.AddValues(c, inputPart, &s.in, &other.in)
	}
}

// gaveUp reports whether the side returned an error and nothing else.
func (s *side[In, Out]) gaveUp() bool {
	return s.err != nil && reflect.ValueOf(&s.out).Elem().IsZero()
}

func (a *attempt[In, Out]) phantomOf(x *execution[In, Out], d compare.Difference) (compare.Cause, bool) {
	c := a.call
	if x.early {
		if !a.state.move(running, reading) {
			return compare.Cause{}, false
		}
		defer a.state.Store(running)
	}
	seen := Call[any, any]{c.original, c.control.out, x.out, thaw(c.control.err), x.err}
	i := slices.IndexFunc(c.experiment.phantoms, func(p phantom) (accepted bool) {
		c.experiment.guard(publisher.FaultHook, func() { accepted = p.accepts(seen, d) }, c.shownInput(), seen.Control, seen.Candidate)
		return accepted
	})
	if i < 0 {
		return compare.Cause{}, false
	}
	return c.experiment.phantoms[i].cause, true
}

// reexamine gives a penguin the looks that are too costly for every call. They
// may be abandoned, so it reports whether the attempt is still this goroutine's.
func (a *attempt[In, Out]) reexamine(r *publisher.Result) (owned bool) {
	c := a.call
	if anySessionIs[adapter.Confirmer](c.sessions) && !a.confirm(r) {
		return false
	}
	if c.experiment.repeatable && c.trial == nil && r.Outcome == publisher.Mismatch && !a.findNoise(r) {
		return false
	}
	if r.Outcome.Penguin() && anySessionIs[adapter.Keeper](c.sessions) {
		c.keep()
	}
	return true
}

func (a *attempt[In, Out]) confirm(r *publisher.Result) (owned bool) {
	c := a.call
	a.state.Store(running)
	objection := c.askSessions(func(s Session) error {
		if confirmer, ok := s.(adapter.Confirmer); ok {
			return confirmer.Confirm(a.sandboxed)
		}
		return nil
	})
	if !a.state.move(running, reading) {
		return false
	}
	if objection != nil {
		c.describeUnjudged(r, publisher.Inconclusive, objection, c.control.out, a.out)
	}
	return true
}

func (c *call[In, Out]) keep() {
	var in, out any
	if c.trial != nil {
		in, out = c.trial.Kept()
	} else if copied, _, err := c.copyControlResult(); err == nil {
		in, out = c.original, copied
	} else {
		return
	}
	controlErr := thaw(c.control.err)
	for _, session := range c.sessions {
		if keeper, ok := session.(adapter.Keeper); ok {
			c.experiment.guard(publisher.FaultSandbox, func() { keeper.Keep(in, out, controlErr) }, in, out)
		}
	}
}
