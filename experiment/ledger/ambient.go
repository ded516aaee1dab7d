package ledger

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/penguin/penguin/internal/journal"
)

const (
	clockOp  = "clock"
	randomOp = "random"
)

// Now is time.Now. A candidate gets the control's readings in order, and the
// last one again if it asks more often. How often is not compared.
func Now(ctx context.Context) time.Time {
	return ambient(ctx, clockOp, journal.Clock, time.Now)
}

// Generate returns next(), for an id or any other value that is new each time.
// A candidate gets the control's values of that name in order, then new ones.
// How many is not compared. next must not change anything outside the process:
// use [Write] for a database sequence.
func Generate[T any](ctx context.Context, name string, next func() T) T {
	return ambient(ctx, name, journal.Draw, next)
}

// Rand returns a generator that draws from math/rand/v2's own source, as if by
// [Generate]. It is safe for concurrent use, and not for secrets.
func Rand(ctx context.Context) *rand.Rand {
	if journal.From(ctx) == nil {
		return unrecorded
	}
	return rand.New(source{ctx})
}

var unrecorded = rand.New(source{context.Background()})

type source struct{ ctx context.Context }

func (s source) Uint64() uint64 { return Generate(s.ctx, randomOp, rand.Uint64) }

func ambient[T any](ctx context.Context, op string, mode journal.Mode, next func() T) T {
	j := journal.From(ctx)
	if j == nil {
		return next()
	}
	e := j.Begin(op, mode, nil)
	// The clock starts again for an abandoned candidate, which may be waiting for it.
	if j.IsCandidate() && (e.Twin() != nil || ctx.Err() == nil) {
		if v, ok, _ := journal.Answer[T](e); ok {
			return v
		}
	}
	var v T
	j.Within(ctx, e, func(context.Context) { v = next() })
	journal.Finish(e, v, nil)
	return v
}
