// Package adapter is what package experiment lends its subpackages beyond
// the public Sandbox: trials for shadow, and further methods of a session for
// the ledger and golden.
package adapter

import (
	"context"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
)

// ConductorOf takes an *experiment.Experiment. That package imports this one, and sets it.
var ConductorOf func(experiment any) Conductor

// A Conductor runs trials in one experiment.
type Conductor interface {
	// Admit passes a call through the experiment's gates. If it returns true, the
	// caller must call Conduct once. Otherwise the skip has been counted, nothing
	// was allocated, and the caller runs its control alone.
	Admit(ctx context.Context, condition bool, input any) (Ticket, bool)
	// Conduct runs the trial's control and leaves the rest to the background.
	//
	// Some controls never end. So that they starve no other call, the trial is
	// called inconclusive without waiting for its control once it has an Obstacle,
	// after a minute or the budget if that is longer, or after a second if half the
	// experiment's slots are held by such slow controls.
	Conduct(ctx context.Context, ticket Ticket, trial Trial)
}

// A Ticket is what admission found out about a call.
type Ticket struct {
	Key, Window string
	Labels      map[string]string
}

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
	// Kept returns the input and the control's result, for a [Keeper].
	Kept() (input, output any)
}

// A Confirmer is a session with a check too costly to make on every call.
type Confirmer interface {
	// Confirm runs within the budget before a mismatch or panic is published,
	// with the candidate's context. An error makes the run inconclusive. The
	// Comparison that Check was given now also holds the results' differences.
	Confirm(ctx context.Context) error
}

// A Keeper is a session that saves the calls that went wrong.
type Keeper interface {
	// Keep is given raw copies of the input and of the control's result when a
	// mismatch or panic is published. It must not change them, and must return
	// at once, because the caller is waiting.
	Keep(input, output any, err error)
}
