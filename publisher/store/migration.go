package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/steering"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

const wiring = "experiment.WithSampler(m), experiment.WithPublisher(m), experiment.WithRules(compare.PhantomsFrom(m))"

// A Migration ties one experiment to a store: it is its sampler, its publisher
// and its source of phantoms. It takes its name and version from that
// experiment, so they cannot disagree. Creating the experiment fails if the
// Migration publishes for it but lacks one of the other two roles.
type Migration struct {
	store   *Store
	plan    steering.Plan
	sampler *steering.Sampler

	sampling atomic.Bool // it has been validated as a sampler
	feed     atomic.Pointer[feed]
	phantoms atomic.Pointer[map[string]storedPhantom]
	unwired  sync.Once
}

// Migration returns a Migration that follows plan. A bad plan is reported when
// the experiment is created.
func (s *Store) Migration(plan ramp.Plan) *Migration {
	return &Migration{store: s, plan: steering.Plan(plan).WithDefaults(), sampler: steering.NewSampler(steering.Plan(plan))}
}

// Watch binds m to an experiment, and waits briefly for the ramp's state. A
// store that cannot be read is logged and leaves the ramp off; it is no error.
func (m *Migration) Watch(source publisher.Source) error {
	if err := m.checkWiring(source); err != nil {
		return err
	}
	f, err := m.store.feed(source.Experiment)
	if err != nil {
		return err
	}
	first, err := m.bind(f)
	if err != nil {
		return err
	}
	if err = f.watch(source); err == nil && first {
		m.awaitState(f)
	}
	return err
}

func (m *Migration) checkWiring(source publisher.Source) error {
	if source.Stats == nil { // not an experiment, so nothing to get wrong
		return m.plan.Validate()
	}
	acceptsPhantoms := slices.ContainsFunc(source.Stats().Rules, func(u compare.Usage) bool { return strings.Contains(u.Rule, "PhantomsFrom(") })
	if !m.sampling.Load() || !acceptsPhantoms {
		return errors.New("store: a Migration needs all three of " + wiring + "; for results alone, publish to the Store")
	}
	return nil
}

func (m *Migration) bind(f *feed) (first bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.migration == m:
		return false, nil
	case f.migration != nil:
		return false, fmt.Errorf("store: %q already has a Migration in this process; use that one again", f.name)
	case !m.feed.CompareAndSwap(nil, f):
		return false, fmt.Errorf("store: this Migration belongs to %q; make another for %q", m.feed.Load().name, f.name)
	}
	f.migration = m
	return true, nil
}

func (m *Migration) awaitState(f *feed) {
	s, read := m.store, make(chan struct{})
	s.mu.RLock()
	if !s.closed {
		s.workers.Go(func() {
			defer close(read)
			s.complain(f.refresh(s.life))
		})
	}
	s.mu.RUnlock()
	select {
	case <-read:
	case <-s.life.Done():
	case <-time.After(s.startTimeout):
		s.complain(s.db.fail(fmt.Errorf("no answer within %v, so the ramp of %q starts off", s.startTimeout, f.name)))
	}
}

// Publish is [Store.Publish].
func (m *Migration) Publish(ctx context.Context, r publisher.Result) error {
	return m.store.Publish(ctx, r)
}

// Flush is [Store.Flush].
func (m *Migration) Flush(ctx context.Context) error { return m.store.Flush(ctx) }

// Sample implements [sampler.Sampler], from memory.
func (m *Migration) Sample(c sampler.Call) sampler.Decision {
	if m.feed.Load() == nil {
		m.unwired.Do(func() {
			m.store.log.Error("a Migration samples for an experiment that does not publish to it, so it stays off; use " + wiring)
		})
	}
	return m.sampler.Sample(c)
}

// Validate reports every bad setting in the plan.
func (m *Migration) Validate() error {
	m.sampling.Store(true)
	return m.sampler.Validate()
}

// Probability returns the ramp's probability now.
func (m *Migration) Probability() float64 { return m.sampler.Probability() }

// WindowNames returns the names of the plan's windows.
func (m *Migration) WindowNames() []string { return m.sampler.WindowNames() }

// Phantom implements [compare.PhantomSource], from memory.
func (m *Migration) Phantom(fingerprint string) (reason string, expires time.Time) {
	if phantoms := m.phantoms.Load(); phantoms != nil {
		p := (*phantoms)[fingerprint]
		return p.Reason, p.Expires
	}
	return "", time.Time{}
}
