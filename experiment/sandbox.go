package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
)

// A Sandbox surrounds both sides of a sampled call: to record calls, pin a
// database snapshot, or run hooks before and after.
//
// [New] looks for two optional methods. It reports what Validate() error
// returns, and if NeedsControlFirst() bool returns true, it refuses
// [CandidateFirst] and [Shuffled].
type Sandbox interface {
	// Open runs before either side, off the caller's goroutine. If it fails,
	// panics or takes too long, the call is skipped. ctx has the caller's
	// values and ends soon after Open returns, so do not tie the session to it.
	Open(ctx context.Context) (Session, error)
}

// A Session is a sandbox opened for one call. With several candidates, its
// methods are called for each, concurrently.
type Session interface {
	// Control returns the control's context. Only its values are used.
	Control(ctx context.Context) context.Context
	// Candidate returns a candidate's context, just before it runs.
	Candidate(ctx context.Context) context.Context
	// Check runs within the budget once both sides have returned. It gets the
	// candidate's context and may add differences. An error makes the run
	// inconclusive.
	Check(ctx context.Context, c *compare.Comparison) error
	// Close is called once, when every candidate has its outcome. One that was
	// abandoned may still be running.
	Close()
}

func validateSandboxes(sandboxes []Sandbox) error {
	var errs []error
	for _, sandbox := range sandboxes {
		if v, ok := sandbox.(interface{ Validate() error }); ok {
			errs = append(errs, v.Validate())
		}
	}
	return errors.Join(errs...)
}

type opened struct {
	sessions []Session
	control  context.Context
	err      error
}

// openSandboxes returns the control's context, or false if the call is to be
// skipped.
func (c *callState) openSandboxes() (context.Context, bool) {
	e := c.experiment
	if len(e.sandboxes) == 0 {
		return c.caller, true
	}
	limit := e.openTimeout
	if deadline, ok := c.caller.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/4)
	}
	ctx, cancel := context.WithTimeout(c.caller, limit)
	defer cancel()

	handover := make(chan opened)
	c.holds.Add(1)
	go c.openEach(ctx, handover)
	select {
	case o := <-handover:
		c.sessions = o.sessions
		if o.err != nil {
			e.fault(publisher.FaultSandbox, o.err)
		}
		return o.control, o.err == nil
	case <-ctx.Done():
		if c.caller.Err() == nil && limit == e.openTimeout {
			e.fault(publisher.FaultSandbox, ownError(fmt.Sprintf("a sandbox did not open within %v; see experiment.WithOpenTimeout", limit)))
			e.noteOverrun()
		}
		return nil, false
	}
}

func (c *callState) openEach(ctx context.Context, handover chan<- opened) {
	defer c.releaseHold()
	o := opened{err: errGoexit}
	defer func() {
		if ctx.Err() == nil {
			select {
			case handover <- o:
				return
			case <-ctx.Done():
			}
		}
		c.experiment.closeSessions(o.sessions)
	}()
	o.err = contain(func() error {
		control := c.caller
		for _, sandbox := range c.experiment.sandboxes {
			session, err := sandbox.Open(ctx)
			if err != nil {
				return fmt.Errorf("open %T: %w", sandbox, err)
			}
			o.sessions = append(o.sessions, session)
			control = session.Control(control)
		}
		o.control = withValuesOf(c.caller, control)
		return nil
	})
}

func (e *Experiment) closeSessions(sessions []Session) {
	for _, session := range sessions {
		// Deferred, so that they close in reverse and a Goexit skips none.
		defer e.guard(publisher.FaultSandbox, func() { session.Close() })
	}
}

func anySessionIs[T any](sessions []Session) bool {
	return slices.ContainsFunc(sessions, func(s Session) bool { _, ok := s.(T); return ok })
}

// askSessions returns the first objection, counting a panic as a fault too.
func (c *callState) askSessions(ask func(Session) error) (objection error) {
	for _, session := range c.sessions {
		if !c.experiment.guard(publisher.FaultSandbox, func() { objection = ask(session) }) {
			return ownError(fmt.Sprintf("sandbox %T panicked", session))
		}
		if objection != nil {
			return objection
		}
	}
	return nil
}

// sandbox passes a candidate's context through the sessions.
func (c *callState) sandbox(ctx context.Context) (context.Context, error) {
	err := c.askSessions(func(s Session) error {
		derived := s.Candidate(ctx)
		if !IsCandidate(derived) {
			return ownError(fmt.Sprintf("sandbox %T returned a context that is not derived from the candidate's", s))
		}
		ctx = derived
		return nil
	})
	return ctx, err
}
