// Package totals keeps the running totals from which every metric is made.
package totals

import (
	"context"
	"slices"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher"
)

// Totals are one experiment's running totals.
// Fill them through Add, Merge and Expect, which keep the labels bounded and start
// every built-in series at zero.
type Totals struct {
	Experiment string                `json:"experiment"`
	Version    string                `json:"version"`
	Candidates map[string]*Candidate `json:"candidates"` // by name, which is empty for a single unnamed one
	Stats      publisher.Stats       `json:"stats"`      // its Outcomes are not used
}

// Candidate holds the totals of one candidate.
type Candidate struct {
	Windows       map[string]*Counts `json:"windows"` // by name, which is empty outside a named window
	ControlTime   Histogram          `json:"control_time"`
	CandidateTime Histogram          `json:"candidate_time"`
}

// Counts holds the results of one candidate in one window.
type Counts struct {
	Outcomes [label.NumOutcomes]uint64 `json:"outcomes"`
	Causes   map[string]uint64         `json:"causes"` // by the name of the leading cause
}

// A Histogram counts durations.
type Histogram struct {
	Buckets [len(bounds) + 1]uint64 `json:"buckets"` // not cumulative; see [Bounds]
	Seconds float64                 `json:"seconds"` // their sum
}

var bounds = [...]time.Duration{
	10 * time.Microsecond, 30 * time.Microsecond, 100 * time.Microsecond, 300 * time.Microsecond,
	time.Millisecond, 3 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond,
	100 * time.Millisecond, 300 * time.Millisecond, time.Second, 3 * time.Second,
	10 * time.Second, 30 * time.Second, 100 * time.Second,
}

// Bounds returns the inclusive upper end of each of a Histogram's buckets but the last.
func Bounds() []time.Duration { return slices.Clone(bounds[:]) }

func (h *Histogram) observe(d time.Duration) {
	i, _ := slices.BinarySearch(bounds[:], d)
	h.Buckets[i]++
	h.Seconds += d.Seconds()
}

// Counts returns the counts of a candidate in a window, adding them at zero if
// need be. It keeps the names valid as labels, and their number bounded.
func (t *Totals) Counts(candidate, window string) *Counts {
	return t.candidate(candidate).window(window)
}

// Add counts a result.
func (t *Totals) Add(r publisher.Result) {
	c := t.candidate(r.Candidate)
	counts := c.window(r.Window)
	if r.Outcome >= label.NumOutcomes {
		r.Outcome = publisher.Inconclusive
	}
	counts.Outcomes[r.Outcome]++
	if r.Cause.Name != "" {
		counts.addCause(r.Cause.Name, 1)
	}
	// Both or neither, so that the two histograms describe the same calls.
	if r.CandidateDuration > 0 {
		c.ControlTime.observe(max(r.ControlDuration, 0))
		c.CandidateTime.observe(r.CandidateDuration)
	}
}

// addCause counts n results under a cause, within the bounds on labels.
func (c *Counts) addCause(name string, n uint64) {
	c.Causes[label.Bounded(c.Causes, name, label.MaxCauses)] += n
}

func (t *Totals) candidate(name string) *Candidate {
	if c := t.Candidates[name]; c != nil {
		return c
	}
	if t.Candidates == nil {
		t.Candidates = map[string]*Candidate{}
	}
	name = label.Bounded(t.Candidates, name, label.MaxCandidates)
	if t.Candidates[name] == nil {
		t.Candidates[name] = &Candidate{Windows: map[string]*Counts{}}
	}
	return t.Candidates[name]
}

func (c *Candidate) window(name string) *Counts {
	if counts := c.Windows[name]; counts != nil {
		return counts
	}
	name = label.Bounded(c.Windows, name, label.MaxWindows)
	if c.Windows[name] == nil {
		counts := &Counts{Causes: map[string]uint64{}}
		for _, cause := range compare.BuiltinCauses() {
			counts.addCause(cause.Name, 0)
		}
		c.Windows[name] = counts
	}
	return c.Windows[name]
}

// Merge adds other's counts to t, and takes its version and probability as the newer ones.
func (t *Totals) Merge(other *Totals) {
	t.Experiment, t.Version = other.Experiment, other.Version
	t.Stats = t.Stats.Plus(other.Stats)
	for name, from := range other.Candidates {
		to := t.candidate(name)
		to.ControlTime.merge(&from.ControlTime)
		to.CandidateTime.merge(&from.CandidateTime)
		for window, counts := range from.Windows {
			to.window(window).merge(counts)
		}
	}
}

func (c *Counts) merge(other *Counts) {
	for o, n := range other.Outcomes {
		c.Outcomes[o] += n
	}
	for cause, n := range other.Causes {
		c.addCause(cause, n)
	}
}

func (h *Histogram) merge(other *Histogram) {
	for i, n := range other.Buckets {
		h.Buckets[i] += n
	}
	h.Seconds += other.Seconds
}

// Expect starts at zero every series that source is known to produce.
func (t *Totals) Expect(source publisher.Source) {
	t.Version = source.Version
	candidates := source.Candidates
	if len(candidates) == 0 {
		candidates = []string{""}
	}
	for _, candidate := range candidates {
		for _, window := range append([]string{""}, source.Windows...) {
			counts := t.Counts(candidate, window)
			for _, cause := range source.Causes {
				counts.addCause(cause.Name, 0)
			}
		}
	}
}

// OfStore reads each experiment's totals from a *store.Store, over all processes
// and versions. They never fall, whatever retention removes, and every known
// series is there from zero. The probability is the ramp's step, or else what a
// job last reported. Package store sets it, so that Totals stay out of its API.
var OfStore func(ctx context.Context, store any) ([]Totals, error)
