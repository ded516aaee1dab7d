package experiment

import (
	"context"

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
	// Candidate runs after it, on another goroutine. An error makes the call
	// inconclusive.
	Candidate(ctx context.Context) error
	// Compare adds the differences between the two, under the experiment's rules.
	Compare(c *compare.Comparison)
	// Describe adds to the result what only the trial knows, such as its Input
	// and Labels, masked with m. An abandoned Candidate may still be running.
	Describe(r *publisher.Result, m *mask.Masker)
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

// Conduct runs the trial's control and leaves the rest to the background.
func (t *Ticket) Conduct(ctx context.Context, trial Trial) {
	c := newCall[Trial, struct{}](ctx, t, immutable)
	c.trial, c.background, c.candidateFirst = trial, true, false
	c.control.function = func(ctx context.Context, t Trial) (struct{}, error) { return struct{}{}, t.Control(ctx) }
	c.attempts[0].function = func(ctx context.Context, t Trial) (struct{}, error) { return struct{}{}, t.Candidate(ctx) }
	_, _ = c.conduct(trial) // the error has become the result's reason
}
