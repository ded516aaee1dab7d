package golden

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

// Capture returns a function that behaves as fn does and saves a sample of its
// calls. The caller pays for a copy of what is saved; masking and
// writing happen behind it. A call that cannot be saved is counted in
// [Recorder.Stats], and the reason logged.
//
// Nothing is captured inside a candidate or a replay. If r is nil, Capture
// returns fn.
func Capture[In, Out any](r *Recorder, fn func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	if r == nil {
		return fn
	}
	r.bind(reflect.TypeOf(fn).String())
	return func(ctx context.Context, in In) (Out, error) {
		if !r.admit(ctx) {
			return fn(ctx, in)
		}
		return capture(ctx, r, fn, in)
	}
}

// capture is the whole life of a sampled call.
func capture[In, Out any](ctx context.Context, r *Recorder, fn func(context.Context, In) (Out, error), in In) (out Out, err error) {
	start := time.Now()
	t := take{Recorder: r, call: &casefile.Case{Kind: casefile.Function}}
	before := keep(&t, "the input", in, &t.call.Input)
	r.charge(start)
	if t.problem != nil {
		r.refuse(&r.stats.Unstorable, t.problem)
		return fn(ctx, in)
	}

	recording, ledger := journal.Record(ctx, r.limits.CaseSize)
	whole := false
	defer func() { r.abandonUnless(whole, ledger) }()
	role.Mark(ledger, func() { out, err = fn(recording, in) })
	if whole = err == nil || ctx.Err() == nil; !whole { // a cancelled call would not fail again
		return out, err
	}

	defer r.charge(time.Now())
	keep(&t, "the output", out, &t.call.Output)
	if !deep.Equal(new(in), &before, &deep.Meter{Left: r.limits.CaseSize, Concurrent: true}) {
		keep(&t, "the input", in, &t.call.InputAfter)
	}
	t.keepError(err)
	t.finish(ledger)
	return out, err
}

func (r *Recorder) abandonUnless(whole bool, ledger *journal.Journal) {
	if !whole {
		ledger.Seal()
		r.refuse(&r.stats.Incomplete, nil)
	}
}

// A take gathers one call in memory that the caller does not share.
type take struct {
	*Recorder
	call    *casefile.Case
	problem error
}

// keep stores v in part, or sets t.problem. It goes by way of a copy, which it
// returns, because copying refuses what other goroutines may be changing.
func keep[T any](t *take, what string, v T, part **codec.Node) (copied T) {
	if t.problem != nil {
		return copied
	}
	copied, err := deep.Copy(v, &deep.CopyOptions{MaxBytes: t.limits.CaseSize})
	if err == nil {
		*part, err = casefile.Encode(t.codec, copied)
	}
	t.problem = t.explain(what, err)
	return copied
}

func (t *take) keepError(err error) {
	if t.problem == nil {
		t.call.Error, err = casefile.EncodeError(t.codec, err)
		t.problem = t.explain("the error", err)
	}
}

func (r *Recorder) explain(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, deep.ErrTooLarge), errors.Is(err, codec.ErrTooLarge):
		return fmt.Errorf("%s is larger than %d bytes: see golden.WithMaxCaseSize", what, r.limits.CaseSize)
	}
	return fmt.Errorf("%s cannot be stored: %w", what, err)
}

// finish queues the call with its ledger, or counts why not.
func (t *take) finish(ledger *journal.Journal) {
	calls := ledger.Save()
	switch reason := ledger.Spoiled(); {
	case t.problem != nil:
	case ledger.Size() > t.limits.CaseSize:
		t.problem = t.explain("the ledger", deep.ErrTooLarge)
	case reason != "":
		t.refuse(&t.stats.Incomplete, errors.New(reason))
		return
	default:
		var err error
		t.call.Calls, err = casefile.EncodeCalls(t.codec, calls)
		t.problem = t.explain("the ledger", err)
	}
	if t.problem != nil {
		t.refuse(&t.stats.Unstorable, t.problem)
		return
	}
	t.enqueue(t.call)
}
