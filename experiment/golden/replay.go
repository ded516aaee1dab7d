package golden

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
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
	call(ctx context.Context) error // the error is the replay's, not the subject's
	compare(c *compare.Comparison)
	store(c *casefile.Case, with *codec.Codec) error // makes c expect what the run returned
}

// outputMisfit is an error of load after which the run can still be made, so
// that a change to the output's type can be approved.
type outputMisfit struct{ error }

// A replayer replays one folder.
type replayer struct {
	replaySettings
	subject
	folder casefile.Folder
	runner runner
}

func replayFolder(ctx context.Context, dir string, s subject, opts []ReplayOption) (Report, error) {
	p := &replayer{subject: s, folder: casefile.Folder(dir)}
	names, err := p.prepare(opts)
	if err != nil {
		return Report{}, fmt.Errorf("golden: %w", err)
	}
	defer p.runner.stop()
	report := Report{Results: make([]Result, 0, len(names))}
	var trouble []error
	for file := range p.folder.Cases(names) {
		p.each(file.Name, func() Result {
			result := p.replay(ctx, file)
			if result.Outcome == Unreadable && len(trouble) < maxShown {
				trouble = append(trouble, result.Err)
			}
			report.Results = append(report.Results, result)
			return result
		})
		if ctx.Err() != nil {
			// The rest were not run, so the report must not be OK.
			report.Results = append(report.Results, Result{File: dir, Err: context.Cause(ctx)})
			trouble = append(trouble, context.Cause(ctx))
			break
		}
	}
	if len(trouble) > 0 {
		return report, fmt.Errorf("golden: %w", errors.Join(trouble...))
	}
	return report, nil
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

// replay is the whole life of one case.
func (p *replayer) replay(ctx context.Context, file casefile.Loaded) (result Result) {
	c := file.Case
	switch {
	case file.Err != nil:
		result = Result{Outcome: Unreadable, Err: file.Err}
	case c.Kind != p.kind:
		result.Err = fmt.Errorf("the case is of kind %q, not %q: use golden.%s", c.Kind, p.kind, replayedBy[c.Kind])
	default:
		result = p.judge(ctx, c)
		if p.baseline && c.WantsBaseline() {
			result = p.rewrite(ctx, c, result, journal.Read, journal.Write)
		} else if _, misfit := errors.AsType[outputMisfit](result.Err); (result.Outcome == Mismatch || misfit) && p.approval.Covers(c.Name, result.Diff) {
			result = p.rewrite(ctx, c, result, journal.Write)
		}
		result.NeedsBaseline = !result.OK() && !p.baseline && c.WantsBaseline()
		result.Expired = c.Expired(time.Now())
	}
	result.Name, result.File = file.Name, p.folder.Path(file.Name)
	return result
}

var replayedBy = map[casefile.Kind]string{casefile.Function: "Replay", casefile.HTTP: "ReplayHandler", casefile.Ledger: "Snapshot"}

// judge runs the subject on c and compares.
func (p *replayer) judge(ctx context.Context, c *casefile.Case) Result {
	r, err := p.load(c, p.codec)
	if err != nil {
		return Result{Err: err}
	}
	return p.execute(ctx, c, r, nil, func(ledger *journal.Journal) Result {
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

// execute makes the run with c's answers, and has conclude give the result.
// Both run the user's code, so both are contained.
func (p *replayer) execute(ctx context.Context, c *casefile.Case, r run, substitute []journal.Mode, conclude func(*journal.Journal) Result) Result {
	calls, err := c.Ledger(p.codec)
	if err != nil {
		return Result{Err: err}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, ledger := journal.Replay(ctx, calls, casefile.MaxFileSize)
	if substitute != nil {
		ledger.Substitute(substitute...)
	}
	result := p.runner.do(ctx, p.budget, func() Result {
		var err error
		if role.Mark(ledger, func() { err = r.call(ctx) }); err != nil {
			return Result{Err: err}
		}
		return conclude(ledger)
	})
	if ops := slices.Clone(ledger.Unanswered()); len(ops) > 0 { // whatever followed was an answer to our error
		slices.Sort(ops)
		result.Outcome = CannotReplay
		result.Err = fmt.Errorf("the code makes a read that the case has no answer for: %s", strings.Join(slices.Compact(ops), ", "))
	}
	return result
}

// rewrite makes c expect what the subject does. Calls of the given modes whose
// arguments have changed are given the answers that stood in their place.
func (p *replayer) rewrite(ctx context.Context, c *casefile.Case, before Result, substitute ...journal.Mode) Result {
	next := *c
	next.Baseline = c.Baseline || c.WantsBaseline()
	if before.Outcome != Match {
		if failure := p.relearn(ctx, &next, substitute); !failure.OK() {
			return failure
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

// relearn changes c in memory, and replays it to see that it now passes.
func (p *replayer) relearn(ctx context.Context, c *casefile.Case, substitute []journal.Mode) Result {
	r, err := p.load(c, p.codec)
	if _, misfit := errors.AsType[outputMisfit](err); err != nil && !misfit {
		return Result{Err: err}
	}
	learnt := *c // a run that times out may still write to it
	result := p.execute(ctx, c, r, substitute, func(ledger *journal.Journal) Result {
		calls, err := casefile.EncodeCalls(p.codec, ledger.Retold())
		if reason := ledger.Spoiled(); reason != "" {
			return Result{Err: errors.New(reason)}
		}
		learnt.Calls = calls
		if err = errors.Join(err, r.store(&learnt, p.codec)); err != nil {
			return Result{Err: fmt.Errorf("the result cannot be stored: %w", err)}
		}
		return Result{Outcome: Match}
	})
	if !result.OK() {
		return result
	}
	*c = learnt
	if result = p.judge(ctx, c); result.Outcome == Mismatch {
		result.Outcome = CannotReplay
		result.Err = errors.New("the case was not rewritten, because two runs on it differ: take time and random values from the ledger, or add a rule")
	}
	return result
}
