package ledger

import (
	"context"
	"reflect"

	"github.com/penguin/penguin/internal/journal"
)

// ErrWithheld is what a candidate gets for a write that has no answer, from a
// boundary that has no zero value to give, such as an HTTP request, and for a
// write that has lost its context.
var ErrWithheld = journal.ErrWithheld

// Read makes a call that changes nothing. op names it and should hold no data;
// args is all that its answer depends on.
//
// A candidate gets a copy of the control's answer to the same call, without do
// being run, so do must hand over everything through its results. Identical
// calls are answered in order, and any further ones like the last. A call that
// the control never made goes through.
func Read[T any](ctx context.Context, op string, args any, do func(context.Context) (T, error)) (T, error) {
	j := journal.From(ctx)
	if j == nil {
		return do(ctx)
	}
	return call(ctx, j, op, journal.Read, args, do)
}

// Write makes a call that changes something. op names it and should hold no
// data; args is all that it changes.
//
// In a candidate do is never run, with or without a sandbox. The candidate gets
// a copy of the control's answer to the same call. If there is none it gets the
// zero T and a nil error, and the run cannot be a match. Under a sandbox, a
// candidate that passes some other context on its own goroutine gets [ErrWithheld].
func Write[T any](ctx context.Context, op string, args any, do func(context.Context) (T, error)) (T, error) {
	j := journal.From(ctx)
	if journal.WithholdLost(journal.Lost(j), op) {
		return *new(T), ErrWithheld // not nil: it may be flushing a buffer that others filled
	}
	if j == nil {
		return do(ctx)
	}
	return call(ctx, j, op, journal.Write, args, do)
}

// Volatile stands for an argument that is left out of the ledger, in a list or
// map of arguments where no field can be tagged.
func Volatile[T any](T) any { return "(volatile)" }

func call[T any](ctx context.Context, j *journal.Journal, op string, mode journal.Mode, args any, do func(context.Context) (T, error)) (result T, err error) {
	e := j.Begin(op, mode, args)
	if j.IsCandidate() {
		if e.Twin() == nil && ctx.Err() != nil {
			return result, ctx.Err() // as the real call would, so that an abandoned loop ends
		}
		if answer, ok, err := journal.Answer[T](e); ok {
			return answer, err
		}
		if mode == journal.Write {
			if reflect.TypeFor[T]().Size() > 0 {
				e.Blank()
			}
			return result, nil
		}
		if err := j.GoThrough(e, op, true); err != nil {
			return result, err
		}
	}
	j.Within(ctx, e, func(ctx context.Context) { result, err = do(ctx) })
	journal.Finish(e, result, err)
	return result, err
}
