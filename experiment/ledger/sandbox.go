package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/failure"
	"github.com/penguin/penguin/internal/journal"
)

// The kinds of difference that only calls have.
const (
	FanOut   = journal.FanOut   // few calls became at least twice as many
	FanIn    = journal.FanIn    // many calls became at most half as many
	Repeated = journal.Repeated // the very same call, more often than in the control
)

// Ordered returns a sandbox under which both sides must make the same calls in
// the same order.
func Ordered(opts ...Option) experiment.Sandbox { return newSandbox(journal.Order{}, opts) }

// Unordered returns a sandbox under which both sides must make the same calls
// as often, in any order: for code that makes them from several goroutines.
func Unordered(opts ...Option) experiment.Sandbox { return newSandbox(journal.Order{Any: true}, opts) }

// An Option adjusts [Ordered] or [Unordered].
type Option struct{ apply func(*sandbox) }

// WritesOnly compares no reads, for a rewrite that reads differently.
//
// A read that the control never made goes through, and may then see the
// control's writes before the candidate has made them. A mismatch after such a
// read is inconclusive, unless the read is declared [Independent].
func WritesOnly() Option { return Option{func(s *sandbox) { s.order.WritesOnly = true }} }

// Independent declares, for [WritesOnly], the operations whose answers the
// control's writes do not change.
func Independent(ops ...string) Option {
	ops = slices.Clone(ops)
	return Option{func(s *sandbox) { s.independent = append(s.independent, ops...) }}
}

// WithMaxSize bounds the bytes that one side of one call may record, 32 MiB by
// default. Past it recording stops and the run is inconclusive.
func WithMaxSize(bytes int64) Option { return Option{func(s *sandbox) { s.maxSize = bytes }} }

type sandbox struct {
	order       journal.Order
	independent []string
	maxSize     int64
}

func newSandbox(order journal.Order, opts []Option) *sandbox {
	s := &sandbox{order: order, maxSize: journal.DefaultMaxSize}
	for _, o := range opts {
		if o.apply != nil {
			o.apply(s)
		}
	}
	return s
}

func (*sandbox) NeedsControlFirst() bool { return true }

// Validate reports a bad option.
func (s *sandbox) Validate() error {
	if s.maxSize <= 0 {
		return fmt.Errorf("ledger.WithMaxSize: %d is not a positive number of bytes", s.maxSize)
	}
	return nil
}

func (s *sandbox) Open(context.Context) (experiment.Session, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return &session{sandbox: s}, nil
}

type session struct {
	*sandbox
	record *journal.Journal

	// The comparisons, by journal, of candidates that read the clock more or less
	// often than the control. By Confirm they have the results' differences too.
	unevenClocks sync.Map
}

func (s *session) Control(ctx context.Context) context.Context {
	ctx, s.record = journal.Record(ctx, s.maxSize)
	return ctx
}

func (s *session) Candidate(ctx context.Context) context.Context {
	if j := journal.From(ctx); j != nil && j.Control() != nil {
		j.Spoil("the experiment has two ledgers: give it one of ledger.Ordered and ledger.Unordered")
		return ctx
	}
	ctx, _ = s.record.Follow(ctx)
	return ctx
}

func (s *session) Check(ctx context.Context, c *compare.Comparison) error {
	j := journal.From(ctx)
	if j == nil || j.Control() == nil {
		return errors.New("another sandbox has hidden the candidate's ledger: derive the context that Session.Candidate returns from the one it is given")
	}
	if n := len(clockReadings(s.record)); n > 1 && n != len(clockReadings(j)) {
		s.unevenClocks.Store(j, c)
	}
	return j.CompareAfter(failure.From(ctx), c, s.order)
}

// Confirm objects to a mismatch that the ledger's own answers may have caused.
func (s *session) Confirm(ctx context.Context) error {
	j := journal.From(ctx)
	if reason := j.Spoiled(); reason != "" {
		return errors.New(reason)
	}
	if c, ok := s.unevenClocks.Load(j); ok && onlyReadingsDiffer(c.(*compare.Comparison).Diff(), clockReadings(s.record)) {
		return errors.New("the sides read the clock a different number of times, and differ only in which reading they kept: name that one with ledger.Generate")
	}
	if !s.order.WritesOnly {
		return nil // a read that the control did not make is a difference in itself
	}
	for _, op := range j.Doubts() {
		if !slices.Contains(s.independent, op) {
			return fmt.Errorf("the candidate's read %s was out of step with the writes, which may be why it differs: if they do not affect it, declare it with ledger.Independent", op)
		}
	}
	return nil
}

func (s *session) Close() {
	if s.record != nil {
		s.record.Seal()
	}
}

// onlyReadingsDiffer reports whether every real difference is between two of the readings.
func onlyReadingsDiffer(diff compare.Diff, readings []*journal.Entry) bool {
	isReading := func(v any) bool {
		t, ok := v.(time.Time)
		return ok && slices.ContainsFunc(readings, func(e *journal.Entry) bool {
			reading, _ := e.Result.(time.Time)
			return reading.Equal(t)
		})
	}
	differences := slices.DeleteFunc(diff.Differences, func(d compare.Difference) bool { return d.Cause.Phantom() })
	return len(differences) > 0 && !slices.ContainsFunc(differences, func(d compare.Difference) bool {
		return !isReading(d.Control) || !isReading(d.Candidate)
	})
}

func clockReadings(j *journal.Journal) (readings []*journal.Entry) {
	for _, e := range j.Entries() {
		if e.Mode == journal.Clock && e.Parent == nil {
			readings = append(readings, e)
		}
	}
	return readings
}
