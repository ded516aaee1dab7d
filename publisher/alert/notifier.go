package alert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher"
)

const (
	slotsPerPeriod = 60
	maxExperiments = 256
	maxSources     = 16 // experiments of one name that are still read
	readEvery      = time.Second
	retryAfter     = time.Minute
)

// A Notifier is a publisher that calls a function when this process's results
// pass a limit, and again once in each period while they do. It looks when a
// result arrives and when an experiment is closed. Experiments may share one.
type Notifier struct {
	limits Limits
	notify func(context.Context, Alert) error
	start  time.Time

	mu          sync.Mutex // never held across users' code
	experiments map[string]*watched
	quietUntil  map[topic]time.Time
}

type topic struct {
	kind                  Kind
	experiment, candidate string
}

type watched struct {
	candidates map[string]*period
	sources    []*source
	read       time.Time
}

// A source is an experiment's own counters.
type source struct {
	stats        func() publisher.Stats
	faults, lost counter
}

// A counter remembers when it last rose.
type counter struct {
	value uint64
	rose  time.Time
}

// since takes a new reading, and returns the time since the last rise.
func (c *counter) since(value uint64, now time.Time) time.Duration {
	if value > c.value {
		c.value, c.rose = value, now
	}
	return now.Sub(c.rose)
}

// A period counts results in slots, which it reuses as they grow old.
type period [slotsPerPeriod]struct {
	number int64
	outcomes
}

// New returns a Notifier. The function is called as publishers are: perhaps
// concurrently, and with its errors and panics kept from the experiment's
// caller. After a failure the alert is tried again a minute later.
func New(limits Limits, notify func(context.Context, Alert) error) (*Notifier, error) {
	limits, err := limits.withDefaults()
	if notify == nil {
		err = errors.Join(err, errors.New("alert: the function to call is nil"))
	}
	if err != nil {
		return nil, err
	}
	return &Notifier{limits: limits, notify: notify, start: time.Now(), experiments: map[string]*watched{}, quietUntil: map[topic]time.Time{}}, nil
}

// Publish counts r, and sends the alerts that are due.
func (n *Notifier) Publish(ctx context.Context, r publisher.Result) error {
	alerts, stale, err := n.count(&r, time.Now())
	if stale {
		alerts = append(alerts, n.health(r.Experiment)...)
	}
	return errors.Join(err, n.send(ctx, alerts))
}

// count also reports whether the experiment's own counters are due to be read.
func (n *Notifier) count(r *publisher.Result, now time.Time) (alerts []Alert, stale bool, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	w, err := n.experiment(r.Experiment)
	if err != nil || r.Outcome >= label.NumOutcomes {
		return nil, false, err
	}
	candidate := label.Bounded(w.candidates, r.Candidate, label.MaxCandidates)
	if w.candidates[candidate] == nil {
		w.candidates[candidate] = new(period)
	}
	p, slot := w.candidates[candidate], n.slot(now)
	p.add(slot, r.Outcome)
	if stale = now.Sub(w.read) >= readEvery; stale {
		w.read = now
	}
	if r.Outcome.Penguin() || stale {
		alerts = n.limits.judge(r.Experiment, candidate, p.sum(slot))
	}
	return alerts, stale, nil
}

func (n *Notifier) slot(now time.Time) int64 {
	return int64(max(now.Sub(n.start), 0) / (n.limits.Period / slotsPerPeriod))
}

func (p *period) add(number int64, o publisher.Outcome) {
	slot := &p[number%slotsPerPeriod]
	if slot.number < number {
		slot.number, slot.outcomes = number, outcomes{}
	}
	slot.outcomes[o]++
}

func (p *period) sum(now int64) *outcomes {
	sum := new(outcomes)
	for i := range p {
		if now-p[i].number < slotsPerPeriod {
			for o, count := range p[i].outcomes {
				sum[o] += count
			}
		}
	}
	return sum
}

// experiment needs n.mu.
func (n *Notifier) experiment(name string) (*watched, error) {
	if n.experiments[name] == nil {
		if len(n.experiments) == maxExperiments {
			return nil, fmt.Errorf("alert: at most %d experiment names are watched, so %q is left out: put what varies in the call's key, not in the name", maxExperiments, label.Valid(name))
		}
		n.experiments[name] = &watched{candidates: map[string]*period{}}
	}
	return n.experiments[name], nil
}

// Watch lets the Notifier see an experiment's faults and lost runs.
func (n *Notifier) Watch(s publisher.Source) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	w, err := n.experiment(s.Experiment)
	// An experiment that names its candidates is one that is already being read.
	if err == nil && s.Stats != nil && (len(s.Candidates) == 0 || len(w.sources) == 0) {
		w.sources = append(w.sources[max(len(w.sources)+1-maxSources, 0):], &source{stats: s.Stats})
	}
	return err
}

// Flush sends the alerts for faults and lost runs that no result came after.
func (n *Notifier) Flush(ctx context.Context) error {
	n.mu.Lock()
	names := slices.Sorted(maps.Keys(n.experiments))
	n.mu.Unlock()
	var alerts []Alert
	for _, name := range names {
		alerts = append(alerts, n.health(name)...)
	}
	return n.send(ctx, alerts)
}

// health returns alerts for the faults and lost runs of the last period.
func (n *Notifier) health(experiment string) (alerts []Alert) {
	n.mu.Lock()
	sources := slices.Clone(n.experiments[experiment].sources)
	n.mu.Unlock()
	for _, s := range sources {
		stats, now := s.stats(), time.Now()
		var faults uint64
		for _, count := range stats.Faults {
			faults += count
		}
		n.mu.Lock()
		if s.faults.since(faults, now) < n.limits.Period {
			alerts = append(alerts, n.limits.faults(experiment))
		}
		if s.lost.since(stats.Lost(), now) < n.limits.Period {
			alerts = append(alerts, n.limits.lostRuns(experiment))
		}
		n.mu.Unlock()
	}
	return alerts
}

func (n *Notifier) send(ctx context.Context, alerts []Alert) (errs error) {
	for _, a := range alerts {
		t, now := topic{a.Kind, a.Experiment, a.Candidate}, time.Now()
		// Only a call that returns nil earns the whole period's quiet.
		if n.limits.ignores(a) || !n.claim(t, now) {
			continue
		}
		if err := n.notify(ctx, a); err != nil {
			errs = errors.Join(errs, fmt.Errorf("alert: %s was not sent: %w", a.Kind, err))
			continue
		}
		n.mu.Lock()
		n.quietUntil[t] = now.Add(n.limits.Period)
		n.mu.Unlock()
	}
	return errs
}

// claim reports whether the topic is due, and keeps others from sending it meanwhile.
func (n *Notifier) claim(t topic, now time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if now.Before(n.quietUntil[t]) {
		return false
	}
	n.quietUntil[t] = now.Add(retryAfter)
	return true
}
