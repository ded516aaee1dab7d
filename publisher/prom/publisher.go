package prom

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/totals"
	"github.com/penguin/penguin/publisher"
)

const (
	maxExperiments = 256
	maxSources     = 16 // experiments of one name that are still read
)

// A Publisher counts the results of any number of experiments. Experiments
// that share a name add up, so re-creating one never resets a counter.
type Publisher struct {
	mu          sync.RWMutex
	experiments map[string]*series
}

// series is everything exported under one experiment's name.
type series struct {
	mu      sync.Mutex
	totals  totals.Totals // its Stats are the final counts of sources no longer read
	sources []func() publisher.Stats
}

// New registers the metrics with reg, or with the default registry if reg is
// nil. Calling it again for the same registry returns the same Publisher.
func New(reg prometheus.Registerer) (*Publisher, error) {
	if reg == nil {
		reg = prometheus.DefaultRegisterer
	}
	p := &Publisher{experiments: map[string]*series{}}
	err := reg.Register(&registered{live, p})
	if err == nil {
		return p, nil
	}
	if again, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if first, ok := again.ExistingCollector.(*registered); ok {
			return first.publisher, nil
		}
	}
	return nil, fmt.Errorf("prom: the registry refuses the penguin_ metrics; if something else exports them, give it a registry of its own: %w", err)
}

var (
	live     = describe("penguin_", "experiment")
	inFlight = live.add("in_flight", "Candidates running now, abandoned ones included.")
)

// registered lets New find the Publisher behind an earlier registration.
type registered struct {
	*descriptions
	publisher *Publisher
}

func (r *registered) Collect(ch chan<- prometheus.Metric) {
	for _, t := range r.publisher.totals() {
		e := emitter{live, ch, []string{t.Experiment}}
		e.totals(&t)
		e.gauge(inFlight, float64(t.Stats.InFlight))
	}
}

// Publish counts r.
func (p *Publisher) Publish(_ context.Context, r publisher.Result) error {
	s, err := p.series(r.Experiment)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.totals.Add(r)
	return nil
}

// Watch exports an experiment's counters, and starts all of its series at
// zero: Prometheus sees no increase in a series that is born at 5.
func (p *Publisher) Watch(source publisher.Source) error {
	s, err := p.series(source.Experiment)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.totals.Expect(source)
	// An experiment that names its candidates is one that is already being read.
	if source.Stats == nil || len(source.Candidates) > 0 && len(s.sources) > 0 {
		return nil
	}
	if len(s.sources) == maxSources {
		s.totals.Stats = s.totals.Stats.Plus(s.sources[0]())
		s.totals.Stats.InFlight = 0
		s.sources = slices.Delete(s.sources, 0, 1)
	}
	s.sources = append(s.sources, source.Stats)
	return nil
}

func (p *Publisher) series(experiment string) (*series, error) {
	name := label.Valid(experiment)
	p.mu.RLock()
	s := p.experiments[name]
	p.mu.RUnlock()
	if s != nil {
		return s, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.experiments[name] == nil {
		if len(p.experiments) == maxExperiments {
			return nil, fmt.Errorf("prom: at most %d experiment names are exported, so %q is left out: put what varies in the call's key, not in the name", maxExperiments, name)
		}
		p.experiments[name] = &series{totals: totals.Totals{Experiment: name}}
	}
	return p.experiments[name], nil
}

func (p *Publisher) totals() []totals.Totals {
	p.mu.RLock()
	experiments := slices.Collect(maps.Values(p.experiments))
	p.mu.RUnlock()
	all := make([]totals.Totals, len(experiments))
	for i, s := range experiments {
		s.mu.Lock()
		all[i].Merge(&s.totals)
		sources := slices.Clone(s.sources)
		s.mu.Unlock()
		for _, stats := range sources {
			all[i].Stats = all[i].Stats.Plus(stats())
		}
	}
	return all
}
