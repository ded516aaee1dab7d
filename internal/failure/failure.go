// Package failure keeps one bug one finding when a side returns an error or
// panics. The experiment says who failed, and the ledger what led to what.
package failure

import (
	"context"
	"slices"

	"github.com/penguin/penguin/compare"
)

// Aftermath is the class of a difference in calls that follows from a failure.
// It is a finding only if the failure itself is equal, ignored or accepted.
const Aftermath = "after an error"

// A Report says how the sides of one comparison failed. A nil Report says that
// neither did.
type Report struct {
	Control, Candidate bool
	Err                error // the candidate's
	Panic              any   // the candidate's

	// Provoked is set by the ledger if the sides failed differently because a
	// write, which is a finding, had no real answer.
	Provoked bool
}

type key struct{}

// With returns a context that carries r, if there is one, to the sandboxes.
func With(ctx context.Context, r *Report) context.Context {
	if r == nil {
		return ctx
	}
	return context.WithValue(ctx, key{}, r)
}

// From returns the report in ctx, or nil.
func From(ctx context.Context) *Report {
	r, _ := ctx.Value(key{}).(*Report)
	return r
}

// Trim takes the findings that follow from another out of d. Their differences
// stay, behind the others.
func (r *Report) Trim(d compare.Diff) compare.Diff {
	if r == nil || !r.Provoked && !slices.ContainsFunc(d.Findings, IsPenguin) {
		return d
	}
	follows := func(kind compare.Kind, class string) bool {
		return class == Aftermath || r.Provoked && isFailure(kind)
	}
	d.Findings = slices.DeleteFunc(d.Findings, func(f compare.Finding) bool { return follows(f.Kind, f.Class) })
	var causes, effects []compare.Difference
	for _, difference := range d.Differences {
		if follows(difference.Kind, difference.Class) {
			effects = append(effects, difference)
		} else {
			causes = append(causes, difference)
		}
	}
	d.Differences = append(causes, effects...)
	return d
}

// IsPenguin reports whether f is an error or a panic that nobody has accepted.
func IsPenguin(f compare.Finding) bool { return isFailure(f.Kind) && !f.Cause.Phantom() }

func isFailure(kind compare.Kind) bool {
	return kind == compare.ErrorDiffers || kind == compare.Panicked
}
