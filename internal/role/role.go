// Package role says, through one context value, which side of an experiment
// is running. The experiment and the ledger share the value, so that code
// outside any experiment pays for a single lookup.
package role

import "context"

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
