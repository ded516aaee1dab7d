// Package role says, through one context value, which side of an experiment
// is running. The experiment and the ledger share the value, so that code
// outside any experiment pays for a single lookup.
package role

import (
	"context"
	"sync/atomic"

	"github.com/penguin/penguin/internal/stackmark"
)

// Key is the context key of the Role.
type Key struct{}

// Role is one side of one call. Its methods are safe for concurrent use.
type Role interface {
	IsCandidate() bool
	// Spoil makes the run inconclusive. The first reason is kept.
	Spoil(reason string)
}

// From returns the innermost role in ctx, or nil.
func From(ctx context.Context) Role {
	r, _ := ctx.Value(Key{}).(Role)
	return r
}

// With returns a context in which r is the role.
func With(ctx context.Context, r Role) context.Context {
	return context.WithValue(ctx, Key{}, r)
}

var marked atomic.Int32

// Mark runs a side so that [Running] finds it. Inside a candidate, that is
// still the one found.
func Mark(side Role, run func()) {
	if !side.IsCandidate() {
		if outer := Running(); outer != nil && outer.IsCandidate() {
			side = outer
		}
	}
	marked.Add(1)
	defer marked.Add(-1)
	stackmark.Run(side, run)
}

// AnyRunning reports, at the cost of one load, whether [Running] could find a side.
func AnyRunning() bool { return marked.Load() > 0 }

// Running returns the marked side whose goroutine this is, or nil. It is the
// last guard for a write that has lost its context.
func Running() Role {
	if !AnyRunning() {
		return nil
	}
	side, _ := stackmark.Innermost[Role]()
	return side
}
