package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher"
)

const (
	maxExperiments = 256
	writePatience  = 5 * time.Second
	lastPatience   = time.Second // at Close, for a store that has just failed
	answerPatience = time.Second // for a server that does not answer; twice that if results are at stake
)

// Errors to test for with [errors.Is].
var (
	ErrNoStore     = errors.New("no store has been created there")
	ErrNotFound    = errors.New("not found")
	ErrNewerSchema = errors.New("the store was written by a newer release")
	ErrReadOnly    = errors.New("the store was opened read-only")
	ErrClosed      = errors.New("the store is closed")
)

// A Store is a publisher that keeps results in a database, and the way to read
// them. It is safe for concurrent use.
type Store struct {
	settings
	db *database

	mu      sync.RWMutex
	feeds   map[string]*feed
	closed  bool
	workers sync.WaitGroup
	life    context.Context // of the workers
	end     context.CancelFunc

	dropped   atomic.Uint64
	complaint rate.Sometimes
}

type settings struct {
	readOnly     bool
	retention    time.Duration
	interval     time.Duration
	startTimeout time.Duration
	log          *zap.Logger
}

// An Option is a setting for [Open].
type Option struct{ apply func(*settings) }

// ReadOnly refuses every write, and opens the database so that it would too.
func ReadOnly() Option { return Option{func(s *settings) { s.readOnly = true }} }

// WithRetention sets how long the trend and unused versions are kept. The
// default is 180 days. Running totals are kept for ever.
func WithRetention(d time.Duration) Option { return Option{func(s *settings) { s.retention = d }} }

// WithInterval sets how often results are written and the ramp and phantoms
// read. The default is two seconds.
func WithInterval(d time.Duration) Option { return Option{func(s *settings) { s.interval = d }} }

// WithStartTimeout limits how long creating an experiment waits for its ramp's
// state. The default is 500 ms. The ramp is off until the state has been read.
func WithStartTimeout(d time.Duration) Option {
	return Option{func(s *settings) { s.startTimeout = d }}
}

// WithLogger receives the store's own failures. The default writes to standard error.
func WithLogger(log *zap.Logger) Option { return Option{func(s *settings) { s.log = log }} }

// Open returns the store at location: the path of a SQLite file, or a
// PostgreSQL URL. It does not touch the database, so it fails only for a bad
// setting or a missing driver. The first experiment to use the store creates
// it; readers can [Store.Ping] it.
func Open(location string, opts ...Option) (*Store, error) {
	s := &Store{
		settings:  settings{retention: 180 * day, interval: 2 * time.Second, startTimeout: 500 * time.Millisecond},
		feeds:     map[string]*feed{},
		complaint: rate.Sometimes{Interval: time.Minute},
	}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&s.settings)
		}
	}
	if s.retention < day || s.interval <= 0 || s.startTimeout <= 0 {
		return nil, fmt.Errorf("store: got retention %v, interval %v and start timeout %v; want at least 24h, and the others more than zero", s.retention, s.interval, s.startTimeout)
	}
	if s.log == nil {
		s.log = publisher.Stderr()
	}
	var err error
	if s.db, err = openDatabase(location, s.readOnly); err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// String returns the location, without credentials.
func (s *Store) String() string { return s.db.name }

// Ping checks that the store exists and can be read.
func (s *Store) Ping(ctx context.Context) error {
	return s.db.read(ctx, func(*transaction) error { return nil })
}

// Publish counts r in memory. It never waits for the database. A result without
// a version counts under this program's commit, or else a digest of its executable.
func (s *Store) Publish(_ context.Context, r publisher.Result) error {
	f, err := s.feed(r.Experiment)
	if err == nil {
		r.Version, err = orBuild(r.Version)
	}
	if err == nil {
		err = f.add(&r)
	}
	if err != nil {
		s.dropped.Add(1)
	}
	return err
}

// Watch also stores an experiment's skips, faults and drops, and starts its totals at zero.
func (s *Store) Watch(source publisher.Source) error {
	f, err := s.feed(source.Experiment)
	if err == nil {
		err = f.watch(source)
	}
	return err
}

// Dropped is the number of results that this Store was given and will never write.
func (s *Store) Dropped() uint64 { return s.dropped.Load() }

func (s *Store) feed(experiment string) (*feed, error) {
	name := label.Valid(experiment)
	s.mu.RLock()
	f := s.feeds[name]
	s.mu.RUnlock()
	if f != nil {
		return f, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.readOnly:
		return nil, s.db.fail(ErrReadOnly)
	case s.closed:
		return nil, s.db.fail(ErrClosed)
	case s.feeds[name] != nil:
		return s.feeds[name], nil
	case len(s.feeds) == maxExperiments:
		return nil, s.db.fail(errTooManyExperiments(name))
	case len(s.feeds) == 0:
		s.workers.Go(s.work)
	}
	s.feeds[name] = newFeed(s, name)
	return s.feeds[name], nil
}

func errTooManyExperiments(name string) error {
	return fmt.Errorf("at most %d experiments are kept, so %q is left out: put what varies in the call's key, not in the name", maxExperiments, name)
}

func (s *Store) allFeeds() []*feed {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.feeds))
}

func (s *Store) work() {
	tick := time.NewTicker(s.interval)
	defer tick.Stop()
	for {
		select {
		case <-s.life.Done():
			return
		case <-tick.C:
			for _, f := range s.allFeeds() {
				s.complain(f.flush(s.life))
				s.complain(f.refresh(s.life))
			}
		}
	}
}

func (s *Store) complain(err error) {
	if err != nil && s.life.Err() == nil {
		s.complaint.Do(func() {
			s.log.Warn("the store cannot be used for now; results are held in memory and ramps stay as they are", zap.Error(err))
		})
	}
}

// Flush writes what has been published so far, and takes any step of a ramp
// that is due. It waits five seconds at most, and less for a server that does
// not answer at all. After a failure the results stay in memory for the next try.
func (s *Store) Flush(ctx context.Context) error {
	patience := max(s.startTimeout, answerPatience)
	if s.holdsResults() {
		patience = max(patience, 2*answerPatience)
	}
	return s.flush(ctx, patience)
}

func (s *Store) holdsResults() bool {
	return slices.ContainsFunc(s.allFeeds(), func(f *feed) bool { return f.held() > 0 })
}

func (s *Store) flush(ctx context.Context, forAnswer time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, writePatience)
	defer cancel()
	ctx, stop := s.db.unlessUnanswered(ctx, forAnswer)
	defer stop()
	var errs []error
	for _, f := range s.allFeeds() {
		errs = append(errs, f.flush(ctx))
	}
	err := errors.Join(errs...)
	if err != nil && errors.Is(context.Cause(ctx), errUnanswered) {
		return s.db.fail(errUnanswered)
	}
	return err
}

// insist flushes again for as long as the tries fail by running out of time.
func (s *Store) insist(ctx context.Context) error {
	for {
		began := time.Now()
		if err := s.flush(ctx, math.MaxInt64); err == nil || ctx.Err() != nil || time.Since(began) < writePatience {
			return err
		}
	}
}

// Close flushes, ends the store's goroutines and closes the database. Close
// the experiments first. If results are unwritten it waits for a slow or locked
// database until ctx's deadline, and otherwise as long as [Store.Flush]. Results
// that could not be written are counted in [Store.Dropped], in the error and in
// the log. Closing twice is harmless.
func (s *Store) Close(ctx context.Context) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	again := s.closed
	s.closed = true
	s.mu.Unlock()
	if again {
		return nil
	}
	s.end()
	s.workers.Wait()

	feeds, patience, flush := s.allFeeds(), writePatience, s.Flush
	for _, f := range feeds {
		if f.close(); f.failing.Load() {
			patience = lastPatience
		}
	}
	// A job that ends on a signal passes a cancelled context, and still wants its results kept.
	if ctx.Err() != nil {
		ctx, patience = context.WithoutCancel(ctx), lastPatience
	} else if deadline, ok := ctx.Deadline(); ok {
		patience = time.Until(deadline)
		if s.holdsResults() {
			flush = s.insist
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := flush(ctx)
	var lost uint64
	for _, f := range feeds {
		lost += f.held()
		f.discard()
	}
	if s.dropped.Add(lost); lost > 0 {
		err = errors.Join(fmt.Errorf("store: %d results were not written", lost), err)
		s.log.Warn("results are lost", zap.Uint64("dropped", lost), zap.Error(err))
	}
	return errors.Join(err, s.db.pool.Close())
}
