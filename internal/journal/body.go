package journal

import (
	"context"
	"sync/atomic"

	"github.com/penguin/penguin/internal/role"
	"github.com/penguin/penguin/internal/stackmark"
)

// Within runs the body of call e. Calls made by it, or with its context, are
// nested in e: a candidate that is answered for e need not make them. A panic
// or Goexit passes through, and spoils the run.
func (j *Journal) Within(ctx context.Context, e *Entry, body func(context.Context)) {
	if e == nil {
		body(ctx)
		return
	}
	returned := false
	j.bodies.running.Add(1)
	defer func() {
		j.bodies.running.Add(-1)
		if !returned && !j.IsCandidate() {
			e.Spoil("it panicked or called runtime.Goexit in the control, so it has no answer")
		}
	}()
	inner := role.With(ctx, j.inside(e))
	stackmark.Run(e, func() { body(inner) })
	returned = true
}

func (j *Journal) inside(e *Entry) *Journal {
	if j == nil {
		return nil
	}
	view := &Journal{book: j.book, within: j.within, outer: j.outer.inside(e)}
	if own := e.in(j.book); own != nil {
		view.within = own
	}
	return view
}

// bodies knows which call's body a goroutine is in, even if the body uses a
// context from outside, as closures and transactions do. The stack is read only
// while some body is running.
type bodies struct{ running atomic.Int32 }

// current returns the innermost call whose body this goroutine is in, or nil.
func (b *bodies) current() *Entry {
	if b.running.Load() == 0 {
		return nil
	}
	e, _ := stackmark.Innermost[*Entry]()
	return e
}
