package golden

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

// Snapshot runs fn for real and compares the calls that it makes through the
// ledger with those pinned in file, which [Approve] writes. It is for tests:
// nothing is masked, and a panic passes through.
//
// fn then runs again on the answers of the first run, with its writes withheld,
// and must make the same calls. If it uses the ledger's clock or random values
// it runs a third time, on the ones in the file.
func Snapshot(ctx context.Context, file string, fn func(context.Context) error, opts ...ReplayOption) Result {
	s := snapshot{fn: fn, folder: casefile.Folder(filepath.Dir(file)), name: filepath.Base(file)}
	var result Result
	if s.replaySettings, result.Err = newReplaySettings(opts); result.Err == nil {
		result = s.check(ctx)
	}
	result.Name, result.File = casefile.NameOf(s.name), s.folder.Path(s.name)
	return result
}

type snapshot struct {
	replaySettings
	fn     func(context.Context) error
	folder casefile.Folder
	name   string
}

func (s *snapshot) check(ctx context.Context) Result {
	pinned, err := s.load()
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return Result{Outcome: Unreadable, Err: err}
	}
	calls, result := s.runTwice(ctx)
	if !result.OK() {
		return result
	}
	if slices.ContainsFunc(pinned, isAmbient) {
		calls = s.runAsPinned(ctx, calls, pinned)
	}
	if result = s.compare(ctx, pinned, calls); missing {
		result.Outcome, result.Err = Mismatch, errors.New("there is no snapshot yet")
	}
	if result.Outcome != Mismatch || !s.approval.Covers(s.name, result.Diff) {
		return result
	}
	if err := s.write(calls); err != nil {
		return Result{Err: fmt.Errorf("the snapshot cannot be pinned: %w", err)}
	}
	return Result{Outcome: Match, Diff: result.Diff, Rewritten: true}
}

func (s *snapshot) load() ([]journal.Saved, error) {
	c, err := s.folder.Load(s.name)
	if err != nil {
		return nil, err
	}
	if c.Kind != casefile.Ledger {
		return nil, fmt.Errorf("the file is a case of kind %q, not a snapshot: use golden.%s", c.Kind, replayedBy[c.Kind])
	}
	return c.Ledger(s.codec)
}

// runTwice returns the outermost calls of a real run, if a second run makes them too.
func (s *snapshot) runTwice(ctx context.Context) ([]journal.Saved, Result) {
	recording, first := journal.Record(ctx, journal.DefaultMaxSize)
	if err := s.fn(recording); err != nil {
		return nil, Result{Err: fmt.Errorf("the function failed: %w", err)}
	}
	calls := first.Save()
	if reason := first.Spoiled(); reason != "" {
		return nil, Result{Err: errors.New(reason)}
	}
	replaying, second := journal.Replay(ctx, calls, journal.DefaultMaxSize)
	second.Substitute(journal.Read, journal.Write) // so that it gets past a call that differs
	var err error
	role.Mark(second, func() { err = s.fn(replaying) })
	if reason := second.Spoiled(); reason != "" {
		return nil, Result{Err: errors.New(reason)}
	}
	calls = outermost(calls)
	result := s.compare(ctx, calls, outermost(second.Save()))
	if result.Outcome == Mismatch {
		result.Outcome = CannotReplay
		result.Err = errors.New(`the ledger differs between two runs: sort what comes from a map, take time and random values from the ledger, tag a field ledger:"volatile", or use golden.Unordered`)
	} else if result.OK() && err != nil {
		result = Result{Err: fmt.Errorf("the function failed on its second run, with the answers of the first: %w", err)}
	}
	return calls, result
}

// runAsPinned returns the calls that fn makes with today's answers and the
// file's clock and random values.
func (s *snapshot) runAsPinned(ctx context.Context, calls, pinned []journal.Saved) []journal.Saved {
	answers := slices.DeleteFunc(slices.Clone(calls), isAmbient)
	for _, call := range pinned {
		if isAmbient(call) {
			answers = append(answers, call)
		}
	}
	ctx, ledger := journal.Replay(ctx, answers, journal.DefaultMaxSize)
	ledger.Substitute(journal.Read, journal.Write)
	role.Mark(ledger, func() { _ = s.fn(ctx) }) // giving up early shows as missing calls
	return outermost(ledger.Save())
}

func (s *snapshot) compare(ctx context.Context, want, got []journal.Saved) Result {
	_, ledger := journal.Replay(ctx, want, journal.DefaultMaxSize)
	for _, call := range got {
		ledger.Begin(call.Op, call.Mode, call.Args)
	}
	comparison := compare.Begin(s.rules)
	doubt := ledger.Compare(&comparison, s.order)
	spoiled := ledger.Spoiled() != ""
	if !spoiled {
		doubt = nil // about a write without an answer; these all had theirs
	}
	return verdict(comparison.Diff(), doubt, spoiled)
}

// write pins the calls without their answers, but for the clock's and random ones.
func (s *snapshot) write(calls []journal.Saved) error {
	for i, call := range calls {
		if !isAmbient(call) {
			calls[i] = journal.Saved{Op: call.Op, Mode: call.Mode, Args: call.Args}
		}
	}
	stored, err := casefile.EncodeCalls(s.codec, calls)
	if err != nil {
		return err
	}
	c := &casefile.Case{Name: s.name, Kind: casefile.Ledger, Calls: stored}
	if err := s.checkCredentials(&casefile.Case{Kind: casefile.Ledger}, c); err != nil {
		return err
	}
	return s.folder.Rewrite(c)
}

func isAmbient(call journal.Saved) bool { return call.Mode > journal.Write }

func outermost(calls []journal.Saved) []journal.Saved {
	return slices.DeleteFunc(calls, func(call journal.Saved) bool { return call.Parent != 0 })
}
