package experiment

import (
	"fmt"
	"math"
	"time"
)

const (
	errCallerGone      = ownError("the caller's context ended")
	errControlPanicked = ownError("the control panicked or called runtime.Goexit")
	errDeadline        = ownError("the wait reached half of what was left of the caller's deadline")
	errGoexit          = ownError("a sandbox, rule or method called runtime.Goexit")

	never = time.Duration(math.MaxInt64)
)

// limits are the times, since the call's start, at which waiting ends.
type limits struct {
	from      time.Duration
	budget    time.Duration // a length, for messages
	candidate time.Duration
	caller    time.Duration // nothing but comparing holds the caller past this
	byCaller  bool          // the caller's deadline set candidate, not the budget
}

func (c *callState) limitsFrom(now, budget time.Duration) limits {
	l := limits{from: now, budget: budget, candidate: now + min(budget, never/2), caller: never}
	if deadline, ok := c.caller.Deadline(); ok && !c.background {
		half := (deadline.Sub(c.start) - now) / 2
		l.caller = now + half
		if share := l.caller - min(half/10, publishGrace); share < l.candidate { // the rest is for publishing
			l.candidate, l.byCaller = share, true
		}
	}
	return l
}

// supervise runs on the caller's goroutine, or behind it in the background.
func (c *call[In, Out]) supervise(obstacle error, now time.Duration) {
	e := c.experiment
	budget := e.budget
	if budget == 0 {
		budget = max(2*c.controlTook, minDefaultBudget)
	}
	if c.background || c.mode == copied {
		now = c.elapsed()
	}
	l := c.limitsFrom(now, budget)
	for i := range c.attempts {
		c.attempts[i].proceed(obstacle, l)
	}
	now = c.await(l, now, true)

	overran, inTime := false, obstacle == nil
	for i := range c.attempts {
		state := c.attempts[i].state.Load()
		overran, inTime = overran || state == overBudget, inTime && state == settled
	}
	if overran && (c.trial == nil || c.controlTook < budget) { // a long poll overruns on both sides
		e.noteOverrun()
	} else if inTime {
		e.pause.forgive()
	}
	e.waiters.put(c.waiter)
	c.finish(now - c.controlTook)
	c.recycle()
}

func (c *call[In, Out]) runCandidatesAhead() {
	now := c.elapsed()
	l := c.limitsFrom(now, c.experiment.budget)
	for i := range c.attempts {
		c.attempts[i].launch(l)
	}
	c.await(l, now, false)
}

// await returns the time at which there was nothing more to wait for. Ahead of
// the control that is when no candidate runs; after it, when the results are
// published or publishing has had its grace.
func (c *call[In, Out]) await(l limits, now time.Duration, afterControl bool) time.Duration {
	var done <-chan struct{}
	if !c.background {
		done = c.caller.Done()
	}
	cancelled := false
	for {
		busy := false
		for i := range c.attempts {
			busy = c.attempts[i].watch(l, now, cancelled, afterControl) || busy
		}
		// A result that gets stuck in a publisher wakes nobody, so look again in time.
		until := min(now+publishGrace, l.candidate)
		switch {
		case !busy && !afterControl:
			return now
		case !busy:
			until = min(time.Duration(c.lastSettled.Load())+publishGrace, l.caller)
			if now >= until {
				return now
			}
		case until <= now: // comparing has outlasted the budget, perhaps for ever
			c.stopDelayingClose()
			until = now + min(time.Millisecond+(now-until)/8, publishGrace)
		}
		if c.waiter.sleep(c.start, now, until, done) {
			cancelled, done = true, nil
		}
		if c.tasks.Load() == 0 {
			return time.Duration(c.lastSettled.Load())
		}
		now = c.elapsed()
	}
}

// watch abandons the attempt if its time is up, sees that an abandoned one is
// reported, and says whether the caller must still wait for it.
func (a *attempt[In, Out]) watch(l limits, now time.Duration, cancelled, report bool) (busy bool) {
	if cancelled || now >= l.candidate {
		a.abandon(l, cancelled)
	}
	switch state := a.state.Load(); state {
	case running, reading:
		return true
	case overBudget, pastDeadline, callerGone:
		if a.waited == 0 {
			a.waited = max(now-a.limits.from, 1) // set once: a report may be reading it
		}
		if report {
			a.report(now, state.reason(l))
		}
	}
	return false
}

func (s state) reason(l limits) error {
	switch s {
	case pastDeadline:
		return errDeadline
	case callerGone:
		return errCallerGone
	}
	return ownError(fmt.Sprintf("the candidate took longer than its budget of %v", l.budget.Round(time.Microsecond)))
}
