package publisher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/penguin/penguin/internal/label"
)

const maxSummarized = 256 // candidates, over all experiments

// A Summary is a Publisher that sorts results into ranked clusters, in bounded
// memory. Several experiments may share one. The zero Summary is ready to use.
type Summary struct {
	mu         sync.Mutex
	candidates map[scope]*digest
}

// NewSummary returns an empty Summary.
func NewSummary() *Summary { return new(Summary) }

// Publish counts r.
func (s *Summary) Publish(_ context.Context, r Result) error {
	if r.Outcome >= label.NumOutcomes {
		return fmt.Errorf("publisher: a result of %q has the unknown %v", r.Experiment, r.Outcome)
	}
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
	d.Add(&r)
	return nil
}

// Reports returns a Report for each experiment and candidate seen so far, sorted by name.
func (s *Summary) Reports() []Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	var reports []Report
	for _, name := range slices.SortedFunc(maps.Keys(s.candidates), func(a, b scope) int {
		return cmp.Or(cmp.Compare(a.experiment, b.experiment), cmp.Compare(a.candidate, b.candidate))
	}) {
		reports = append(reports, s.candidates[name].Report(name.experiment, name.candidate))
	}
	return reports
}

// String returns every report as text.
func (s *Summary) String() string {
	var texts []string
	for _, r := range s.Reports() {
		texts = append(texts, r.String())
	}
	return cmp.Or(strings.Join(texts, "\n"), "no results\n")
}
