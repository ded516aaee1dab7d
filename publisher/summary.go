package publisher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

const (
	maxSummarized = 256 // candidates, over all experiments
	keptExamples  = 3
	maxKey        = 256
)

// A Summary is a Publisher that sorts results into ranked clusters, in bounded
// memory. Several experiments may share one. The zero Summary is ready to use.
type Summary struct {
	mu         sync.Mutex
	candidates map[scope]*digest
}

// NewSummary returns an empty Summary.
func NewSummary() *Summary { return new(Summary) }

// digest is what a Summary knows about one candidate.
type digest struct {
	version  string
	outcomes [NumOutcomes]uint64
	clusters clustering[evidence]
	times    keyTimes
}

type evidence struct {
	keys     frequentKeys
	examples []Result
}

// Publish counts r.
func (s *Summary) Publish(_ context.Context, r Result) error {
	if r.Outcome >= NumOutcomes {
		return fmt.Errorf("publisher: a result of %q has the unknown %v", r.Experiment, r.Outcome)
	}
	r.Key = clip(r.Key, maxKey)
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.candidates[r.scope()]
	if d == nil {
		if len(s.candidates) == maxSummarized {
			return fmt.Errorf("publisher: a Summary holds at most %d candidates, so %q is left out: put what varies in the call's key, not in the experiment's name", maxSummarized, r.scope())
		}
		if s.candidates == nil {
			s.candidates = map[scope]*digest{}
		}
		d = new(digest)
		s.candidates[r.scope()] = d
	}
	d.add(&r)
	return nil
}

func (d *digest) add(r *Result) {
	d.version = r.Version
	d.outcomes[r.Outcome]++
	// A candidate that panicked or was cut short has no time worth comparing.
	if r.Key != "" && r.CandidateDuration > 0 && r.Outcome != Panic && r.Outcome != Inconclusive {
		d.times.add(r.Key, timePair{r.ControlDuration, r.CandidateDuration})
	}
	if r.Outcome == Match {
		return
	}
	for _, e := range d.clusters.add(&FindingSet{r.findings(), r.MoreFindings, 1, r.Time, r.Time}) {
		e.state.detail.add(r, e.finding.Cause.Phantom())
	}
}

// add keeps the first examples and the latest. Of a phantom it keeps only the
// latest ones, since a new bug may be hiding behind its fingerprint.
func (e *evidence) add(r *Result, phantom bool) {
	if r.Key != "" {
		e.keys.add(r.Key)
	}
	if len(e.examples) == keptExamples {
		if phantom {
			copy(e.examples, e.examples[1:])
		}
		e.examples = e.examples[:keptExamples-1]
	}
	e.examples = append(e.examples, *r)
}

// Reports returns a Report for each experiment and candidate seen so far, sorted by name.
func (s *Summary) Reports() []Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	var reports []Report
	for _, name := range slices.SortedFunc(maps.Keys(s.candidates), func(a, b scope) int {
		return cmp.Or(cmp.Compare(a.experiment, b.experiment), cmp.Compare(a.candidate, b.candidate))
	}) {
		reports = append(reports, s.candidates[name].report(name))
	}
	return reports
}

func (d *digest) report(s scope) Report {
	report := Report{Experiment: s.experiment, Candidate: s.candidate, Version: d.version, Outcomes: map[Outcome]uint64{}}
	for _, o := range Outcomes() {
		report.Outcomes[o] = d.outcomes[o]
	}
	report.Clusters = d.clusters.ranked(func(c *Cluster, e *evidence) {
		c.Keys = e.keys.top()
		for _, r := range e.examples {
			c.AddExample(r)
		}
	})
	report.SlowKeys, report.MoreSlowKeys = d.times.slowest()
	return report
}

// String returns every report as text.
func (s *Summary) String() string {
	var texts []string
	for _, r := range s.Reports() {
		texts = append(texts, r.String())
	}
	return cmp.Or(strings.Join(texts, "\n"), "no results\n")
}
