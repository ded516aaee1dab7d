package store

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
)

const maxSources = 16 // experiments of one name whose counters are still read

// A feed carries one experiment's results to the database, and its control back.
type feed struct {
	store   *Store
	name    string
	writer  string
	failing atomic.Bool

	mu          sync.Mutex // never held across I/O or users' code
	pending     *batch     // nil if there is nothing to write
	sealed      *batch     // being written, or to be tried again
	closed      bool
	probability float64
	revision    int64
	sources     []*source
	migration   *Migration

	turn     chan struct{} // held for a write or a read; guards what follows, and each source's last
	sequence uint64
}

type source struct {
	version string
	stats   func() publisher.Stats
	last    publisher.Stats
}

func newFeed(s *Store, name string) *feed {
	return &feed{store: s, name: name, writer: rand.Text(), turn: make(chan struct{}, 1)}
}

// batch needs f.mu.
func (f *feed) batch() *batch {
	if f.pending == nil {
		f.pending = new(batch)
	}
	return f.pending
}

func (f *feed) add(r *publisher.Result) error {
	now := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return f.store.db.fail(ErrClosed)
	}
	b := f.batch()
	if b.results == 0 {
		b.revision = f.revision
	}
	b.add(r, now, f.store.retention)
	return nil
}

func (f *feed) watch(s publisher.Source) (err error) {
	if s.Version, err = orBuild(s.Version); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	b := f.batch()
	b.totals.Expect(s)
	b.version(s.Version)
	for _, cause := range s.Causes {
		b.learn(cause)
	}
	// An experiment that names its candidates is one that is already being read.
	if s.Stats != nil && (len(s.Candidates) == 0 || len(f.sources) == 0) {
		f.sources = append(f.sources, &source{version: s.Version, stats: s.Stats})
	}
	return nil
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
}

// held counts the results that are not written yet.
func (f *feed) held() (results uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, b := range []*batch{f.sealed, f.pending} {
		if b != nil {
			results += b.results
		}
	}
	return results
}

func (f *feed) discard() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sealed, f.pending, f.sources = nil, nil, nil
}

func (f *feed) inTurn(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, writePatience)
	defer cancel()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
		return do(ctx)
	case <-ctx.Done():
		return f.store.db.fail(ctx.Err())
	}
}

func (f *feed) flush(ctx context.Context) error {
	err := f.inTurn(ctx, func(ctx context.Context) error {
		f.collect()
		for { // a batch that failed earlier, then the pending one
			b, retry := f.seal()
			if b == nil {
				return nil
			}
			if err := f.write(ctx, b); err != nil || !retry {
				return err
			}
		}
	})
	if !errors.Is(ctx.Err(), context.Canceled) {
		f.failing.Store(err != nil)
	}
	return err
}

// collect adds what the experiments' own counters have gained.
func (f *feed) collect() {
	f.mu.Lock()
	sources := slices.Clone(f.sources)
	f.sources = slices.Delete(f.sources, 0, max(len(sources)-maxSources, 0))
	f.mu.Unlock()
	for _, s := range sources {
		now := publisher.Stats{}.Plus(s.stats()) // one entry for each rule
		delta, changed := gained(s.last, now)
		s.last = now
		f.mu.Lock()
		if now.Probability >= 0 && now.Probability <= 1 { // a NaN in the batch would fail every write
			f.probability = now.Probability
		}
		if changed {
			f.batch().addStats(s.version, delta)
		}
		f.mu.Unlock()
	}
}

func gained(before, now publisher.Stats) (delta publisher.Stats, changed bool) {
	delta = publisher.Stats{Skips: minus(now.Skips, before.Skips), Faults: minus(now.Faults, before.Faults), Dropped: now.Dropped - before.Dropped}
	changed = len(delta.Skips)+len(delta.Faults) > 0 || delta.Dropped > 0
	for i, usage := range now.Rules {
		if i < len(before.Rules) {
			usage.Hits -= before.Rules[i].Hits
		}
		changed = changed || usage.Hits > 0 || i >= len(before.Rules)
		delta.Rules = append(delta.Rules, compare.Usage{Rule: usage.Rule, Hits: usage.Hits})
	}
	return delta, changed
}

func minus[K comparable](now, before map[K]uint64) (delta map[K]uint64) {
	for k, n := range now {
		if n > before[k] {
			count(&delta, k, n-before[k])
		}
	}
	return delta
}

// seal returns the batch to write, and whether it has been tried before.
func (f *feed) seal() (b *batch, retry bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// The database forgets writers, and then could not tell whether it has the batch.
	if old := f.sealed; old != nil && !old.tried.IsZero() && time.Since(old.tried) > writersKept/2 {
		f.sealed = nil
		f.store.dropped.Add(old.results)
		for version, v := range old.versions {
			var results uint64
			for _, t := range v.Candidates {
				runs := new(tally).merge(t)
				results += runs.Judged() + runs.Unjudged()
			}
			f.batch().addStats(version, publisher.Stats{Dropped: results})
		}
	}
	if f.sealed != nil || f.pending == nil {
		return f.sealed, true
	}
	f.sequence++
	b, f.sealed, f.pending = f.pending, f.pending, nil
	b.sequence, b.totals.Experiment, b.totals.Stats.Probability = f.sequence, f.name, f.probability
	if b.results == 0 {
		b.revision = f.revision
	}
	if f.migration != nil {
		b.plan = &f.migration.plan
	}
	return b, false
}

func (f *feed) write(ctx context.Context, b *batch) error {
	db := f.store.db
	if err := db.prepare(ctx); err != nil {
		return err
	}
	var latest *control
	err := db.update(ctx, f.name, func(t *transaction, c *control) error {
		latest = c
		w := batchWriter{t, c, b, f.name, time.Now().UTC(), f.store.retention}
		if w.write(f.writer); t.err == nil && b.tried.IsZero() {
			b.tried = time.Now() // from here on a failure may hide a commit
		}
		return nil
	})
	if err == nil {
		f.mu.Lock()
		f.sealed = nil
		f.mu.Unlock()
		f.follow(latest)
	}
	return err
}

// refresh reads the ramp's state and the phantoms, if a Migration wants them.
func (f *feed) refresh(ctx context.Context) error {
	f.mu.Lock()
	wanted := f.migration != nil
	f.mu.Unlock()
	if !wanted {
		return nil
	}
	return f.inTurn(ctx, func(ctx context.Context) error {
		if err := f.store.db.prepare(ctx); err != nil {
			return err
		}
		var c *control
		err := f.store.db.read(ctx, func(t *transaction) error {
			c, _ = t.control(f.name)
			return nil
		})
		if err == nil {
			f.follow(c)
		}
		return err
	})
}

func (f *feed) follow(c *control) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.migration; m != nil {
		c.adopt(&m.plan, time.Now()) // as the next write will: the start of a new ramp, or an edited plan
		m.sampler.Follow(c.State.Step)
		m.phantoms.Store(&c.Phantoms)
	}
	f.revision = c.State.Revision
}
