package prom

import (
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
)

// Totals are one experiment's running totals, from which every metric is made.
// Fill them through Add and Counts, which keep the labels bounded and start
// every built-in series at zero.
type Totals struct {
	Experiment string
	Version    string
	Candidates map[string]*Candidate // by name, which is empty for a single unnamed one
	Stats      publisher.Stats       // its Outcomes are not used
}

// Candidate holds the totals of one candidate.
type Candidate struct {
	Windows                    map[string]*Counts // by name, which is empty outside a named window
	ControlTime, CandidateTime Histogram
}

// Counts holds the results of one candidate in one window.
type Counts struct {
	Outcomes [publisher.NumOutcomes]uint64
	Causes   map[string]uint64 // by the name of the leading cause
}

// A Histogram counts durations.
type Histogram struct {
	Buckets [len(bounds) + 1]uint64 // not cumulative; see [Bucket]
	Seconds float64                 // their sum
}

var bounds = [...]time.Duration{
	10 * time.Microsecond, 30 * time.Microsecond, 100 * time.Microsecond, 300 * time.Microsecond,
	time.Millisecond, 3 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond,
	100 * time.Millisecond, 300 * time.Millisecond, time.Second, 3 * time.Second,
	10 * time.Second, 30 * time.Second, 100 * time.Second,
}

// Bucket returns the index in Histogram.Buckets at which d counts.
func Bucket(d time.Duration) int {
	i, _ := slices.BinarySearch(bounds[:], d)
	return i
}

func (h *Histogram) observe(d time.Duration) {
	h.Buckets[Bucket(d)]++
	h.Seconds += d.Seconds()
}

// The most values that a label takes in one experiment. Further ones count as other.
const (
	maxCandidates = 16
	maxWindows    = 16
	maxCauses     = 64
	maxRules      = 128
	maxLabel      = 200 // bytes
	other         = "(other)"
)

// Counts returns the counts of a candidate in a window, adding them at zero if
// need be. It keeps the names valid as labels, and their number bounded.
func (t *Totals) Counts(candidate, window string) *Counts {
	return t.candidate(candidate).window(window)
}

// Add counts a result.
func (t *Totals) Add(r publisher.Result) {
	c := t.candidate(r.Candidate)
	counts := c.window(r.Window)
	if r.Outcome >= publisher.NumOutcomes {
		r.Outcome = publisher.Inconclusive
	}
	counts.Outcomes[r.Outcome]++
	if r.Cause.Name != "" {
		counts.AddCause(r.Cause.Name, 1)
	}
	// Both or neither, so that the two histograms describe the same calls.
	if r.CandidateDuration > 0 {
		c.ControlTime.observe(max(r.ControlDuration, 0))
		c.CandidateTime.observe(r.CandidateDuration)
	}
}

// AddCause counts n results under a cause, within the bounds on labels.
func (c *Counts) AddCause(name string, n uint64) {
	c.Causes[bounded(c.Causes, name, maxCauses)] += n
}

func (t *Totals) candidate(name string) *Candidate {
	if c := t.Candidates[name]; c != nil {
		return c
	}
	if t.Candidates == nil {
		t.Candidates = map[string]*Candidate{}
	}
	name = bounded(t.Candidates, name, maxCandidates)
	if t.Candidates[name] == nil {
		t.Candidates[name] = &Candidate{Windows: map[string]*Counts{}}
	}
	return t.Candidates[name]
}

func (c *Candidate) window(name string) *Counts {
	if counts := c.Windows[name]; counts != nil {
		return counts
	}
	name = bounded(c.Windows, name, maxWindows)
	if c.Windows[name] == nil {
		counts := &Counts{Causes: map[string]uint64{}}
		for _, cause := range compare.BuiltinCauses() {
			counts.AddCause(cause.Name, 0)
		}
		c.Windows[name] = counts
	}
	return c.Windows[name]
}

func (t *Totals) clone() Totals {
	clone := *t
	clone.Candidates = make(map[string]*Candidate, len(t.Candidates))
	for name, c := range t.Candidates {
		windows := make(map[string]*Counts, len(c.Windows))
		for window, counts := range c.Windows {
			windows[window] = &Counts{counts.Outcomes, maps.Clone(counts.Causes)}
		}
		clone.Candidates[name] = &Candidate{windows, c.ControlTime, c.CandidateTime}
	}
	return clone
}

// bounded returns the key under which name counts in m.
func bounded[V any](m map[string]V, name string, limit int) string {
	name = label(name)
	if _, ok := m[name]; ok || len(m) < limit {
		return name
	}
	return other
}

// label makes text a valid label value, keeping different texts apart: two
// series with the same labels would fail the whole scrape.
func label(text string) string {
	if !utf8.ValidString(text) {
		quoted := strconv.Quote(text)
		text = quoted[1 : len(quoted)-1]
	}
	if len(text) <= maxLabel {
		return text
	}
	digest := "…" + compare.Fingerprint("label", text, "")
	cut := maxLabel - len(digest)
	for !utf8.RuneStart(text[cut]) {
		cut--
	}
	return text[:cut] + digest
}
