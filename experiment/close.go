package experiment

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/publisher"
)

// closePatience bounds Close's wait for what has no budget, so that a hung
// candidate or publisher cannot keep a program from ending.
const closePatience = 10 * time.Second

// Close stops sampling, waits for running candidates and flushes the
// publishers. Later calls run only their control.
//
// It returns when ctx ends at the latest, with an error that says what was
// left. If ctx has no deadline, it waits for the controls of sampled calls and
// for their budgets, and gives whatever runs past that ten seconds. Closing a nil or closed experiment is harmless.
func (e *Experiment) Close(ctx context.Context) error {
	if e == nil {
		return nil
	}
	e.closed.Store(true)
	errs := []error{drain(ctx, &e.undecided, "calls undecided")}
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, closePatience)
		defer cancel()
	}
	errs = append(errs,
		e.flush(ctx),
		drain(ctx, &e.inFlight, "candidates still running"),
	)
	e.crew.dismiss()
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("close experiment %q: %w", e.name, err)
	}
	return nil
}

// flush lets results arrive and then flushes the publishers side by side. It
// keeps some time for the flush, so a stuck publisher costs the others nothing.
func (e *Experiment) flush(ctx context.Context) error {
	deadline, _ := ctx.Deadline()
	arriving, cancel := context.WithTimeout(ctx, time.Until(deadline)*3/4)
	defer cancel()
	errs := []error{drain(arriving, &e.publishing, "results unpublished")}

	if ctx.Err() != nil {
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), publishGrace)
		defer cancel()
	}
	var flushing atomic.Int64
	failures := make(chan error, len(e.publishers))
	for _, p := range e.publishers {
		if f, ok := p.(publisher.Flusher); ok {
			flushing.Add(1)
			go func() {
				defer flushing.Add(-1)
				if err := contain(func() error { return f.Flush(ctx) }); err != nil {
					failures <- fmt.Errorf("flush %T: %w", p, err)
				}
			}()
		}
	}
	errs = append(errs, drain(ctx, &flushing, "publishers unflushed"))
	for len(failures) > 0 {
		errs = append(errs, <-failures)
	}
	return errors.Join(errs...)
}

// drain polls, which keeps every signal to Close off the path of a call.
func drain(ctx context.Context, count *atomic.Int64, what string) error {
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		left := count.Load()
		if left == 0 {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("%d %s: %w", left, what, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
