package golden

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
)

// A subject is the code under test: a function or a handler.
type subject struct {
	kind     casefile.Kind
	missing  bool
	validate func(compare.Rule) error // may be nil
	load     func(*casefile.Case, *codec.Codec) (run, error)
}

// A run is one call of the subject on its own copy of a case.
type run interface {
	call(ctx context.Context) error                  // the error is the replay's, not the subject's
	store(c *casefile.Case, with *codec.Codec) error // makes c expect what the run returned
	statuses() (want, got string)                    // whether each side succeeded, in words
	compare(c *compare.Comparison)                   // comes last: the next run may overwrite what this one returned
}

// outputMisfit is an error of load after which the run can still be made, so
// that a change to the output's type can be approved.
type outputMisfit struct{ error }

func isMisfit(err error) bool {
	_, ok := errors.AsType[outputMisfit](err)
	return ok
}

// A replayer replays one folder.
type replayer struct {
	replaySettings
	subject
	folder casefile.Folder
	cases  *casefile.Reader
	file   casefile.Loaded // the case at hand
	runner runner

	report  Report
	trouble []error
}

func replayFolder(ctx context.Context, dir string, s subject, opts []ReplayOption) (Report, error) {
	p := &replayer{subject: s, folder: casefile.Folder(dir)}
	names, err := p.prepare(opts)
	if err != nil {
		return Report{}, fmt.Errorf("golden: %w", err)
	}
	p.cases, p.report.Results = p.folder.Borrow(names, p.kind), make([]Result, 0, len(names))
	defer p.cases.Close()
	p.runner.budget = p.budget
	for p.cases.More() {
		if p.file = p.cases.Next(); p.each == nil {
			p.replay(ctx)
		} else {
			p.each(p.file.Name, func() Result { return p.replay(ctx) })
		}
		if ctx.Err() != nil {
			// The rest were not run, so the report must not be OK.
			p.report.Results = append(p.report.Results, Result{File: dir, Err: context.Cause(ctx)})
			p.trouble = append(p.trouble, context.Cause(ctx))
			break
		}
	}
	if len(p.trouble) > 0 {
		return p.report, fmt.Errorf("golden: %w", errors.Join(p.trouble...))
	}
	return p.report, nil
}

func (p *replayer) prepare(opts []ReplayOption) (names []string, err error) {
	p.replaySettings, err = newReplaySettings(opts)
	if err == nil && p.validate != nil {
		err = p.validate(p.rules)
	}
	if p.missing {
		err = errors.Join(err, errors.New("the code to replay is nil"))
	}
	if err != nil {
		return nil, err
	}
	return p.folder.Names()
}

// replay is the whole life of the case at hand. While nothing else has to be done
// between cases, it goes on to those that follow, and returns the last result.
func (p *replayer) replay(ctx context.Context) Result {
	result := p.runner.do(ctx, p.open(ctx), func(result Result) *trial {
		if p.each != nil || p.substitutes(result) != nil || !p.cases.More() || ctx.Err() != nil {
			return nil
		}
		p.note(result)
		p.file = p.cases.Next()
		return p.open(ctx)
	})
	if substitute := p.substitutes(result); substitute != nil {
		result = p.rewrite(ctx, p.file.Case, result, substitute)
	}
	return p.note(result)
}

// open returns the trial of the case at hand.
func (p *replayer) open(ctx context.Context) *trial {
	switch c := p.file.Case; {
	case p.file.Err != nil:
		return &trial{refusal: &Result{Outcome: Unreadable, Err: p.file.Err}}
	case c.Kind != p.kind:
		return refuse(fmt.Errorf("the case is of kind %q, not %q: use golden.%s", c.Kind, p.kind, replayedBy[c.Kind]))
	default:
		return p.comparing(ctx, c)
	}
}

var replayedBy = map[casefile.Kind]string{casefile.Function: "Replay", casefile.HTTP: "ReplayHandler", casefile.Ledger: "Snapshot"}

// suited reports whether the case at hand was read, and is of the subject's kind.
func (p *replayer) suited() bool { return p.file.Err == nil && p.file.Case.Kind == p.kind }

// substitutes returns nil unless the case at hand is to be rewritten. Then, calls of
// these modes whose arguments have changed get the answers that stood in their place.
func (p *replayer) substitutes(result Result) []journal.Mode {
	switch {
	case !p.suited():
	case p.baseline && p.file.Case.WantsBaseline():
		return []journal.Mode{journal.Read, journal.Write}
	case (result.Outcome == Mismatch || isMisfit(result.Err)) && p.approval.Covers(p.file.Name, result.Diff):
		return []journal.Mode{journal.Write}
	}
	return nil
}

// note adds the result of the case at hand to the report.
func (p *replayer) note(result Result) Result {
	result.Name, result.File = p.file.Name, p.file.Path
	if c := p.file.Case; p.suited() {
		result.NeedsBaseline = !result.OK() && !p.baseline && c.WantsBaseline()
		result.Expired = c.Expired(time.Now())
		if result.Outcome == Match { // so its run is over
			c.Release()
		}
	}
	if result.Outcome == Unreadable && len(p.trouble) < maxShown {
		p.trouble = append(p.trouble, result.Err)
	}
	p.report.Results = append(p.report.Results, result)
	return result
}

// comparing returns the trial that runs the subject on c and compares.
func (p *replayer) comparing(ctx context.Context, c *casefile.Case) *trial {
	r, err := p.load(c, p.codec)
	if err != nil {
		return refuse(err)
	}
	return p.newTrial(ctx, c, r, nil, func(ledger *journal.Journal) Result {
		comparison := compare.Begin(p.rules)
		r.compare(&comparison)
		err := ledger.Compare(&comparison, p.order)
		return verdict(comparison.Diff(), err, ledger.Spoiled() != "")
	})
}

// verdict names the outcome of a comparison. doubt is the ledger's objection to
// a match; in a spoiled run differences prove nothing either.
func verdict(diff compare.Diff, doubt error, spoiled bool) Result {
	r := Result{Diff: diff}
	switch {
	case !spoiled && slices.ContainsFunc(diff.Findings, func(f compare.Finding) bool { return !f.Cause.Phantom() }):
		r.Outcome = Mismatch
	case doubt != nil:
		r.Err = doubt
	case diff.Equal():
		r.Outcome = Match
	case diff.Phantom():
		r.Outcome = Phantom
	default:
		r.Err = errors.New("not everything could be compared")
	}
	return r
}

// rewrite makes c expect what the subject does.
func (p *replayer) rewrite(ctx context.Context, c *casefile.Case, before Result, substitute []journal.Mode) Result {
	c.Keep()
	next := *c
	next.Baseline = c.Baseline || c.WantsBaseline()
	if before.Outcome != Match {
		learnt := p.relearn(ctx, &next, substitute, c.Baseline)
		if !learnt.OK() {
			return learnt
		}
		if before.Outcome == CannotReplay && !isMisfit(before.Err) {
			before.Diff = learnt.Diff // the first run went astray for want of an answer
		}
		if err := p.checkCredentials(c, &next); err != nil {
			return Result{Err: err}
		}
	}
	if err := p.folder.Rewrite(&next); err != nil {
		return Result{Outcome: Unreadable, Diff: before.Diff, Err: fmt.Errorf("%s cannot be rewritten: %w", p.folder.Path(c.Name), err)}
	}
	*c = next
	return Result{Outcome: Match, Diff: before.Diff, Rewritten: true}
}

// relearn changes c in memory, and replays it to see that it now passes. If so,
// the Diff is what changed, calls aside.
func (p *replayer) relearn(ctx context.Context, c *casefile.Case, substitute []journal.Mode, hasBaseline bool) Result {
	r, err := p.load(c, p.codec)
	if err != nil && !isMisfit(err) {
		return Result{Err: err}
	}
	captured, learnt := *c, *c // a run that times out may still use them
	result := p.runner.do(ctx, p.newTrial(ctx, c, r, substitute, func(ledger *journal.Journal) Result {
		calls, err := casefile.EncodeCalls(p.codec, ledger.Retold())
		if reason := ledger.Spoiled(); reason != "" {
			return Result{Err: errors.New(reason)}
		}
		learnt.Calls = calls
		if err = errors.Join(err, r.store(&learnt, p.codec)); err != nil {
			return Result{Err: fmt.Errorf("the result cannot be stored: %w", err)}
		}
		want, got := r.statuses()
		changes := compare.Begin(p.rules)
		r.compare(&changes)
		diff := changes.Diff()
		if captured.Masked && !hasBaseline && !p.statusChange {
			if err := checkDetour(&captured, &learnt, want, got, diff); err != nil {
				return Result{Err: err}
			}
		}
		return Result{Outcome: Match, Diff: diff}
	}), alone)
	if !result.OK() {
		return result
	}
	*c = learnt
	changes := result.Diff
	if result = p.runner.do(ctx, p.comparing(ctx, c), alone); result.Outcome == Mismatch {
		result.Outcome = CannotReplay
		result.Err = errors.New("the case was not rewritten, because two runs on it differ: take time and random values from the ledger, or add a rule")
	} else if result.OK() {
		result.Diff = changes
	}
	return result
}
