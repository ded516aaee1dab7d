package experiment

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/failure"
	"github.com/penguin/penguin/internal/role"
	"github.com/penguin/penguin/publisher"
)

// A state says who owns an attempt's outcome. One compare-and-swap out of
// running settles the race between the candidate and its budget.
type state int32

const (
	unstarted state = iota
	running         // may be abandoned
	parked          // ran ahead of the control, and waits for it
	reading         // reads the caller's values, so the caller must stay
	settled         // has its outcome

	// Abandoned, and for the supervisor to report.
	overBudget
	pastDeadline
	callerGone
)

type atomicState struct{ v atomic.Int32 }

func (s *atomicState) Load() state              { return state(s.v.Load()) }
func (s *atomicState) Store(to state)           { s.v.Store(int32(to)) }
func (s *atomicState) move(from, to state) bool { return s.v.CompareAndSwap(int32(from), int32(to)) }

// An execution is one run of a side as a candidate.
type execution[In, Out any] struct {
	side[In, Out]
	sandboxed  context.Context
	comparison compare.Comparison
	crash      *crash
	failed     *failure.Report
	objection  error // why it cannot be judged
	early      bool  // sandboxes are adding differences, and the caller's values are not claimed
}

// An attempt is one candidate's part in a call.
type attempt[In, Out any] struct {
	execution[In, Out]
	call   *call[In, Out]
	name   string
	limits limits
	ctx    *candidateContext // apart from the call, which is reused while user code may keep this
	state  atomicState
	took   atomic.Int64 // one more than the duration, so that zero means still running

	left bool // owned, like the execution, by the candidate's goroutine

	// fallback is published if the attempt is abandoned while it looks for noise.
	fallback atomic.Pointer[publisher.Result]

	// The supervisor owns these.
	waited   time.Duration
	reported bool
}

// proceed takes the attempt on from wherever it stood when the control ended.
func (a *attempt[In, Out]) proceed(obstacle error, l limits) {
	switch state := a.state.Load(); {
	case state > settled:
	case obstacle != nil:
		if state == parked {
			a.leave()
		}
		a.state.Store(settled)
		a.report(l.from, obstacle)
	case state == parked:
		a.state.Store(running)
		go a.conclude()
	default:
		a.launch(l)
	}
}

func (a *attempt[In, Out]) launch(l limits) {
	a.limits = l
	a.ctx.deadline = a.call.start.Add(l.candidate)
	a.state.Store(running)
	a.call.holds.Add(1)
	a.call.experiment.crew.start(a, a.call.start)
}

// run is the candidate's goroutine. What follows the candidate is deferred,
// since nothing else runs after a Goexit.
func (a *attempt[In, Out]) run() {
	c := a.call
	defer a.afterCandidate()
	a.objection = errGoexit
	a.sandboxed, a.in, a.objection = a.prepare()
	if a.objection != nil {
		return
	}
	began, returned := c.elapsed(), false
	defer func() {
		if !returned {
			a.crash = newCrash(recover())
			tryMessage(a.crash.value)
		}
		now := c.elapsed()
		// A candidate that fails because its context ended has not differed.
		if gone := !c.background && c.caller.Err() != nil; gone || now >= a.limits.candidate {
			a.abandon(a.limits, gone)
		} else {
			a.took.Store(int64(now-began) + 1)
		}
	}()
	a.perform(&a.execution)
	tryMessage(a.err)
	returned = true
}

// tryMessage runs the Error method of what a candidate returned or panicked
// with. That is the candidate's code too, so if it hangs, it must do so while
// the attempt can still be abandoned.
func tryMessage(v any) {
	if err, ok := v.(error); ok {
		_, _ = freeze(err)
	}
}

// perform calls a side as a candidate. Under a sandbox its goroutine is marked
// too, for the writes that it makes with some other context.
func (a *attempt[In, Out]) perform(x *execution[In, Out]) {
	if len(a.call.sessions) == 0 {
		x.out, x.err = x.invoke(x.sandboxed, x.in)
		return
	}
	role.Mark(a.ctx, func() { x.out, x.err = x.invoke(x.sandboxed, x.in) })
}

// prepare makes a context and an input for one run as a candidate.
func (a *attempt[In, Out]) prepare() (ctx context.Context, in In, err error) {
	c := a.call
	ctx, in = a.ctx, c.original
	if c.mode == copied {
		if in, err = deep.Copy(in, &c.experiment.copying); err != nil {
			return ctx, in, explainCopy(err)
		}
	}
	if len(c.sessions) > 0 {
		ctx, err = c.sandbox(ctx)
	}
	return ctx, in, err
}

func (a *attempt[In, Out]) afterCandidate() {
	switch {
	case !a.call.candidateFirst:
		a.conclude()
	case a.state.move(running, parked):
		a.call.waiter.wake()
	default:
		a.leave()
		a.call.waiter.wake()
	}
}

// abandon gives up a running attempt. Its context ends by itself at the limit,
// with the error that a deadline gives.
func (a *attempt[In, Out]) abandon(l limits, cancelled bool) {
	to := overBudget
	if cancelled {
		to = callerGone
	} else if l.byCaller {
		to = pastDeadline
	}
	if a.state.move(running, to) && cancelled {
		a.ctx.end()
	}
}

// leave lets go of all that the candidate's goroutine holds.
func (a *attempt[In, Out]) leave() {
	if a.left {
		return
	}
	a.left = true
	a.ctx.end()
	if a.call.experiment.release != nil {
		a.call.discard(a.out)
	}
	a.call.releaseHold()
}

func (c *call[In, Out]) discard(out Out) {
	v := reflect.ValueOf(any(out))
	if !v.IsValid() || v.IsZero() || c.controlDone.Load() && sameObject(v, reflect.ValueOf(any(c.returned))) {
		return
	}
	c.aside(publisher.FaultHook, func() { c.experiment.release(out) })
}

func sameObject(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice, reflect.Chan:
		return b.IsValid() && a.Type() == b.Type() && a.Pointer() == b.Pointer()
	}
	return false
}
