package experiment

import (
	"context"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
)

// A Trial is one sampled call that does not fit a function, such as an HTTP
// exchange. It keeps its own record of both sides and always runs in the
// background, so that record must share no memory with the caller.
type Trial interface {
	// Control runs on the caller's goroutine. An error means that the call
	// cannot be compared: it is inconclusive and the candidate does not run.
	Control(ctx context.Context) error
	// Obstacle is asked now and then while Control runs, on another goroutine,
	// and must return at once. An error is as one from Control.
	Obstacle() error
	// Candidate runs after Control, on another goroutine. An error makes the call
	// inconclusive.
	Candidate(ctx context.Context) error
	// Compare adds the differences between the two, under the experiment's rules.
	Compare(c *compare.Comparison)
	// Describe adds to the result what only the trial knows, such as its Input
	// and Labels, masked with m. Control or Candidate may still be running.
	Describe(r *publisher.Result, m *mask.Masker)
}

// A KeptTrial is a [Trial] whose calls a [Keeper] can save.
type KeptTrial interface {
	// Kept returns the input and the control's result.
	Kept() (input, output any)
}

// Admit passes a call through the experiment's gates. If it returns true, the
// caller must call [Ticket.Conduct] once. Otherwise the skip has been counted,
// nothing was allocated, and the caller runs its control alone.
func (e *Experiment) Admit(ctx context.Context, opts ...CallOption) (ticket Ticket, ok bool) {
	if e == nil {
		reportNilExperiment()
		return ticket, false
	}
	ok = !e.skipsCall(opts) && admit(ctx, e, &e.runHooks, describedInput(opts), opts, 1, &ticket)
	return ticket, ok
}

// A trialCall is a call whose input is the Trial, and whose result is in there too.
type trialCall = call[Trial, struct{}]

// Conduct runs the trial's control and leaves the rest to the background.
//
// Some controls never end. So that they starve no other call, the trial is
// called inconclusive without waiting for its control once it has an Obstacle,
// after a minute or the budget if that is longer, or after a second if half the
// experiment's slots are held by such slow controls.
func (t *Ticket) Conduct(ctx context.Context, trial Trial) {
	c := callWithoutAttempts[Trial, struct{}](ctx, t, immutable)
	c.trial, c.original, c.background, c.candidateFirst, c.start = trial, trial, true, false, time.Now()
	c.control.function = func(ctx context.Context, t Trial) (struct{}, error) { return struct{}{}, t.Control(ctx) }
	sandboxed, ok := c.openSandboxes()
	if !ok {
		_, _ = c.withdraw(publisher.SkipSandbox, trial) // nothing is compared
		return
	}
	running, invoke := runningControl{call: c}, c.control.invoke
	if len(c.sessions) > 0 {
		running.began, invoke = c.elapsed(), c.invokeMarked
	}
	c.experiment.controls.add(running)
	var obstacle error
	returned := false
	defer func() {
		if c.experiment.controls.remove(running) {
			running.end(whyNotCompared(ctx, trial, returned, obstacle))
		}
	}()
	_, obstacle = invoke(sandboxed, trial)
	returned = true
}

// whyNotCompared looks behind a panic, since that is also how a handler aborts.
func whyNotCompared(ctx context.Context, trial Trial, returned bool, err error) error {
	switch {
	case ctx.Err() != nil:
		return errCallerGone
	case returned:
		return err
	}
	if err := contain(trial.Obstacle); err != nil {
		return err
	}
	return errControlPanicked
}
