package experiment

import (
	"sync/atomic"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// skipStripes keeps goroutines that skip at once off each other's cache lines.
const skipStripes = 64

type counters struct {
	_     [64]byte
	skips [skipStripes]struct {
		by [label.NumSkipReasons]atomic.Uint64
		_  [64]byte
	}
	outcomes [label.NumOutcomes]atomic.Uint64
	faults   [label.NumFaults]atomic.Uint64
	dropped  atomic.Uint64
}

func (c *counters) skip(reason publisher.SkipReason) {
	c.skips[deep.Stripe()%skipStripes].by[reason].Add(1)
}

// Stats returns the counters since New. Once a call is over, it shows as one
// skip or as one outcome for each candidate.
func (e *Experiment) Stats() publisher.Stats {
	s := publisher.Stats{
		Outcomes: map[publisher.Outcome]uint64{},
		Skips:    map[publisher.SkipReason]uint64{},
		Faults:   map[publisher.Fault]uint64{},
		Dropped:  e.dropped.Load(),
		InFlight: int(e.inFlight.Load()),
		Rules:    e.rules.Usage(),
	}
	e.guard(publisher.FaultSampler, func() { s.Probability = sampler.CurrentProbability(e.sampler) })
	for _, outcome := range publisher.Outcomes() {
		s.Outcomes[outcome] = e.outcomes[outcome].Load()
	}
	for _, reason := range publisher.SkipReasons() {
		for i := range e.skips {
			s.Skips[reason] += e.skips[i].by[reason].Load()
		}
	}
	for _, fault := range publisher.Faults() {
		s.Faults[fault] = e.faults[fault].Load()
	}
	s.Faults[publisher.FaultMask] += e.masker.Faults()
	return s
}
