package experiment

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/publisher"
)

// Noise is a path on which a function disagrees with itself.
type Noise struct {
	Pattern string // such as Lines[*].UpdatedAt
	Rule    string // Go source of the rule that would ignore it
	Inputs  int    // how many inputs showed it
}

// Calibrate runs control twice on a copy of each input and returns the paths on
// which the two runs differ under the rules, most frequent first. They would
// be penguins for any candidate.
//
// Nothing is contained or withheld: control runs as it is, on this goroutine, so
// its writes happen twice and each run reads the clock anew. For code that uses
// the ledger, [Wrap] the control against itself instead.
func Calibrate[In, Out any](ctx context.Context, control func(context.Context, In) (Out, error), inputs []In, rules ...compare.Rule) ([]Noise, error) {
	bundle := compare.Rules(rules...)
	var noise []Noise
	for i, input := range inputs {
		var runs [2]side[In, Out]
		for r := range runs {
			var err error
			if runs[r].in, err = deep.Copy(input, &deep.CopyOptions{AsData: compareExtras.IsData(bundle), KeepLive: true}); err == nil {
				runs[r].out, runs[r].err = control(ctx, runs[r].in)
				err = ctx.Err()
			}
			if err != nil {
				return nil, fmt.Errorf("calibrate input %d: %w", i, err)
			}
		}
		comparison := compare.Begin(bundle)
		runs[0].compareWith(&runs[1], &comparison, !deep.Immutable(reflect.TypeFor[In]()))
		diff := comparison.Diff()
		if len(diff.Obstacles) > 0 {
			return nil, fmt.Errorf("calibrate input %d: %v", i, diff)
		}
		noise = countNoise(noise, diff.Findings)
	}
	slices.SortStableFunc(noise, func(a, b Noise) int { return b.Inputs - a.Inputs })
	return noise, nil
}

func countNoise(noise []Noise, findings []compare.Finding) []Noise {
	counted := map[string]bool{}
	for _, f := range findings {
		rule := quietingRule(f.Kind, f.Pattern)
		if f.Cause.Phantom() || counted[rule] {
			continue
		}
		counted[rule] = true
		i := slices.IndexFunc(noise, func(n Noise) bool { return n.Rule == rule })
		if i < 0 {
			i, noise = len(noise), append(noise, Noise{Pattern: f.Pattern, Rule: rule})
		}
		noise[i].Inputs++
	}
	return noise
}

// quietingRule names the narrowest rule that would hide a finding.
func quietingRule(kind compare.Kind, pattern string) string {
	at := fmt.Sprintf("compare.At(%q)", cmp.Or(pattern, "."))
	switch kind {
	case compare.Reordered:
		return "compare.Unordered(" + at + ")"
	case compare.Missing, compare.Extra:
		at += ".OfKind(compare.Missing, compare.Extra)"
	}
	return "compare.Ignore(" + at + ")"
}

// findNoise runs the control again as if it were a candidate. If that outlasts
// the budget, the mismatch is published as it stands.
func (a *attempt[In, Out]) findNoise(r *publisher.Result) (owned bool) {
	c := a.call
	a.fallback.Store(new(*r))
	a.state.Store(running)

	again := &execution[In, Out]{side: side[In, Out]{function: c.control.function, closure: c.control.closure}}
	if again.sandboxed, again.in, again.objection = a.prepare(); again.objection == nil {
		again.objection = contain(func() error {
			a.perform(again)
			return again.sandboxed.Err()
		})
	}
	if c.experiment.release != nil {
		defer c.discard(again.out)
	}
	if !a.check(again) {
		return false
	}
	if again.objection == nil {
		c.markNoise(r, a.diff(again).Findings)
	}
	return true
}

// markNoise never makes a match: a result that is all noise is inconclusive.
func (c *callState) markNoise(r *publisher.Result, own []compare.Finding) {
	noisy := map[string]bool{}
	for _, f := range own {
		noisy[quietingRule(f.Kind, c.experiment.masker.Pattern(f.Pattern))] = true
	}
	rank := func(f publisher.Finding) int {
		switch {
		case f.Cause.Phantom():
			return 2
		case f.Noise != "":
			return 1
		}
		return 0
	}
	r.Findings = slices.Clone(r.Findings)
	for i, f := range r.Findings {
		if rule := quietingRule(f.Kind, f.Pattern); noisy[rule] && !f.Cause.Phantom() {
			r.Findings[i].Noise = rule
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b publisher.Finding) int { return rank(a) - rank(b) })
	leading := r.Findings[0]
	r.Cause, r.Fingerprint = leading.Cause, leading.Fingerprint
	if leading.Noise != "" && r.MoreFindings == 0 {
		r.Outcome, r.Cause = publisher.Inconclusive, compare.InconclusiveCause
		r.Reason = "the control disagrees with itself wherever the candidate differs; to ignore that, add " + leading.Noise
	}
}
