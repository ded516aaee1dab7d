package experiment

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/adapter"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/role"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

var inputPart = compare.Part("input")

// inputMode says what a call may do with its input.
type inputMode uint8

const (
	immutable inputMode = iota // assignment copies it, and no side can change it
	copied                     // each side has its own, compared afterwards
	described                  // it only describes what Run's closures share
)

// callState is the part of a sampled call that does not depend on its types.
type callState struct {
	ticket
	caller         context.Context
	trial          adapter.Trial
	obstacle       error // why the trial cannot be compared
	sessions       []Session
	waiter         *waiter
	start          time.Time // the call's durations count from here
	mode           inputMode
	background     bool
	candidateFirst bool
	controlDone    atomic.Bool
	controlLeft    bool // a trial's control was given up, and may still be running
	overdue        bool // owned by the supervisor

	holds       atomic.Int32 // the slots are free at zero
	unsettled   atomic.Int32 // the sandboxes close at zero
	tasks       atomic.Int32 // the caller need not wait at zero
	lastSettled atomic.Int64
}

// A call is one sampled call.
type call[In, Out any] struct {
	callState
	original    In // as it was before either side ran
	control     side[In, Out]
	controlTook time.Duration
	returned    Out // what the caller got, kept only for its identity
	attempts    []attempt[In, Out]
	single      [1]attempt[In, Out]
}

// A side is one implementation and what became of its run.
type side[In, Out any] struct {
	function func(context.Context, In) (Out, error)
	closure  func(context.Context) (Out, error) // instead of function, under Run
	in       In
	out      Out
	err      error
}

func (s *side[In, Out]) invoke(ctx context.Context, in In) (Out, error) {
	if s.closure != nil {
		return s.closure(ctx)
	}
	return s.function(ctx, in)
}

func newCall[In, Out any](ctx context.Context, t *ticket, mode inputMode) *call[In, Out] {
	c := callWithoutAttempts[In, Out](ctx, t, mode)
	c.addAttempts()
	return c
}

func callWithoutAttempts[In, Out any](ctx context.Context, t *ticket, mode inputMode) *call[In, Out] {
	e := t.experiment
	c, ok := e.spareCalls.Get().(*call[In, Out])
	if !ok {
		c = new(call[In, Out])
	}
	c.ticket, c.caller = *t, ctx
	c.mode, c.background, c.candidateFirst = mode, e.background, e.order.putsCandidateFirst()
	c.holds.Store(1)
	return c
}

func (c *call[In, Out]) addAttempts() {
	if c.attempts = c.single[:]; c.slots > 1 {
		c.attempts = make([]attempt[In, Out], c.slots)
	}
	for i := range c.attempts {
		c.attempts[i].call, c.attempts[i].ctx = c, &candidateContext{values: detachedContext{c.caller, c.experiment}}
	}
}

// recycle keeps the call for reuse if it took the plain course, after which no
// goroutine or sandbox can still hold it.
func (c *call[In, Out]) recycle() {
	if e := c.experiment; c.tasks.Load() == 0 && c.single[0].state.Load() == settled && !c.candidateFirst && c.sessions == nil && !c.controlLeft {
		*c = call[In, Out]{}
		e.spareCalls.Put(c)
	}
}

// conduct is the whole life of a sampled call.
func (c *call[In, Out]) conduct(in In) (Out, error) {
	c.start = time.Now()
	if !c.copyInput(in) {
		return c.withdraw(publisher.SkipUncopyable, in)
	}
	ctx, ok := c.openSandboxes()
	if !ok {
		return c.withdraw(publisher.SkipSandbox, in)
	}
	c.enlist()
	if c.candidateFirst {
		c.runCandidatesAhead()
	}
	now, out, err := c.runControl(ctx, in)
	c.runCandidates(c.keepControlResult(in, out, err), now)
	return out, err
}

// copyInput keeps the input as it is now. Candidates copy it again on their own
// goroutines, which leaves this one untouched to show with a penguin.
func (c *call[In, Out]) copyInput(in In) bool {
	e := c.experiment
	var err error
	switch c.mode {
	case immutable:
		c.original = in
	case described:
		if any(in) != nil {
			c.original, _ = deep.Copy(in, &e.snapshots) // a description that is too large is left out
		}
	case copied:
		c.original, err = deep.Copy(in, &e.copying)
	}
	if err != nil && e.notices.allow(topicUncopyable) {
		e.write("skipped a call whose input cannot be copied", []zap.Field{e.errorField(explainCopy(err), in)})
	}
	return err == nil
}

func explainCopy(err error) error {
	if live, ok := errors.AsType[*deep.LiveError](err); ok {
		where := "the value"
		if live.Path != "" {
			where = live.Path
		}
		return ownError(fmt.Sprintf("%s holds a live %v: give a type around it a Clone method, or declare experiment.WithShared[%[2]v]()", where, live.Type))
	}
	if errors.Is(err, deep.ErrTooLarge) {
		return ownError("the value is larger than experiment.WithMaxSize allows")
	}
	return err
}

// withdraw turns an admitted call into a skipped one.
func (c *call[In, Out]) withdraw(reason publisher.SkipReason, in In) (Out, error) {
	c.experiment.skip(reason)
	c.endSandboxes()
	c.finish(c.elapsed())
	return c.control.invoke(c.caller, in)
}

// enlist commits the call to one outcome for each candidate.
func (c *call[In, Out]) enlist() {
	c.unsettled.Store(int32(c.slots))
	c.tasks.Store(int32(c.slots))
	c.experiment.publishing.Add(int64(c.slots))
	c.waiter = c.experiment.waiters.get(c.start)
}

// runControl never recovers, so a panic or Goexit goes on with its own value
// and stack.
func (c *call[In, Out]) runControl(ctx context.Context, in In) (now time.Duration, out Out, err error) {
	var began time.Duration
	if c.mode != immutable || c.sessions != nil || c.candidateFirst {
		began = c.elapsed()
	}
	returned := false
	defer func() {
		now = c.elapsed()
		c.controlTook = now - began
		if !returned {
			c.runCandidates(errControlPanicked, now)
		}
	}()
	if len(c.sessions) > 0 {
		out, err = c.invokeMarked(ctx, in)
	} else {
		out, err = c.control.invoke(ctx, in)
	}
	returned = true
	return 0, out, err
}

// keepControlResult keeps what will be compared, or says why nothing can be.
// In the background that is a copy, because the caller owns the original from
// the moment it returns.
func (c *call[In, Out]) keepControlResult(in In, out Out, err error) error {
	c.returned = out
	c.controlDone.Store(true)
	if c.caller.Err() != nil {
		return errCallerGone
	}
	c.control.in, c.control.out, c.control.err = in, out, err
	if c.background {
		if c.control.out, c.control.err, err = c.copyControlResult(); err != nil {
			return err
		}
	}
	return c.copyControlInput()
}

func (c *call[In, Out]) copyControlResult() (out Out, frozen, err error) {
	if out, err = deep.Copy(c.control.out, &c.experiment.snapshots); err != nil {
		return out, nil, explainCopy(err)
	}
	frozen, ok := freeze(c.control.err)
	if !ok {
		err = ownError("the Error method of the control's error panicked")
		c.experiment.fault(publisher.FaultCompare, err)
	}
	return out, frozen, err
}

// copyControlInput replaces the caller's input, as the control left it, by a
// copy. Copying also reads a locked value the one safe way, through its Clone.
func (c *call[In, Out]) copyControlInput() (err error) {
	if c.mode != copied {
		return nil
	}
	if deep.Equal(&c.control.in, &c.original, &deep.Meter{Left: c.experiment.maxSize, Concurrent: true}) {
		c.control.in = c.original
	} else if c.control.in, err = deep.Copy(c.control.in, &c.experiment.snapshots); err != nil {
		return explainCopy(err)
	}
	return nil
}

// runCandidates sees every candidate to its outcome. With an obstacle, they
// are inconclusive without running.
func (c *call[In, Out]) runCandidates(obstacle error, now time.Duration) {
	if c.background {
		go c.supervise(obstacle, now)
	} else {
		c.supervise(obstacle, now)
	}
}

func (c *callState) elapsed() time.Duration { return time.Since(c.start) }

func (c *callState) finish(cost time.Duration) {
	e := c.experiment
	defer c.stopDelayingClose()
	e.guard(publisher.FaultSampler, func() { sampler.Charge(e.sampler, cost) })
}

// stopDelayingClose ends the time for which Close waits without limit.
func (c *callState) stopDelayingClose() {
	if !c.overdue {
		c.overdue = true
		c.experiment.undecided.Add(-1)
	}
}

func (c *callState) endSandboxes() {
	if len(c.sessions) > 0 {
		c.aside(publisher.FaultSandbox, func() { c.experiment.closeSessions(c.sessions) })
	}
	c.releaseHold()
}

// aside runs the user's clean-up code where it can delay no result. The caller
// must have a hold.
func (c *callState) aside(blame publisher.Fault, f func()) {
	c.holds.Add(1)
	c.tasks.Add(1)
	go func() {
		defer c.endTask()
		defer c.releaseHold()
		c.experiment.guard(blame, f)
	}()
}

func (c *callState) releaseHold() {
	if c.holds.Add(-1) == 0 {
		c.experiment.inFlight.Add(-int64(c.slots))
	}
}

func (c *callState) endTask() {
	w := c.waiter // read first: the last task lets the call be recycled
	if c.tasks.Add(-1) == 0 && w != nil {
		w.wake()
	}
}

// invokeMarked lets the ledger notice a write that the control makes with some other context.
func (c *call[In, Out]) invokeMarked(ctx context.Context, in In) (out Out, err error) {
	recording := role.From(ctx)
	if recording == nil {
		return c.control.invoke(ctx, in)
	}
	role.Mark(recording, func() { out, err = c.control.invoke(ctx, in) })
	return out, err
}
