package httpdiff

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/requestlist"
	"github.com/penguin/penguin/internal/route"
)

// A tally gathers results in any order into the same report. It keeps no response.
type tally struct {
	items []requestlist.Item
	named *route.Set

	mu             sync.Mutex
	counts         Counts
	causes         map[string]*sightings
	troubles, held map[string][]int
	routes         map[[2]string]*Route
}

type sightings struct {
	finding compare.Finding
	example Example
	first   int // the request that the example is from
	indices []int
}

func newTally(items []requestlist.Item, named *route.Set) *tally {
	return &tally{
		items: items, named: named, causes: map[string]*sightings{},
		troubles: map[string][]int{}, held: map[string][]int{}, routes: map[[2]string]*Route{},
	}
}

func (t *tally) hold(i int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held[t.items[i].Held] = append(t.held[t.items[i].Held], i)
	t.counts.Held++
}

func (t *tally) patternOf(item *requestlist.Item) string {
	if r, err := item.Incoming(context.Background()); err == nil {
		if pattern := t.named.Find(r); pattern != "" {
			return route.WithoutMethod(pattern)
		}
	}
	return guessRoute(item.Target)
}

func (t *tally) add(i int, r result) {
	method, pattern := t.items[i].Method, t.patternOf(&t.items[i])
	t.mu.Lock()
	defer t.mu.Unlock()
	route := t.routes[[2]string{method, pattern}]
	if route == nil {
		route = &Route{Method: method, Pattern: pattern, Statuses: map[int]int{}}
		t.routes[[2]string{method, pattern}] = route
	}
	for _, counts := range []*Counts{&t.counts, &route.Counts} {
		switch {
		case r.trouble != nil:
			counts.Trouble++
		case r.saved:
			counts.Saved++
		case r.diff.Equal():
			counts.Same++
		default:
			counts.Different++
		}
	}
	if r.trouble == nil {
		route.Statuses[r.status]++
	}
	for _, reason := range r.trouble {
		t.troubles[reason] = append(t.troubles[reason], i)
	}
	for _, finding := range r.diff.Findings {
		s := t.causes[finding.Fingerprint]
		if s == nil {
			s = &sightings{finding: finding, first: len(t.items)}
			t.causes[finding.Fingerprint] = s
		}
		s.indices = append(s.indices, i)
	}
	for _, d := range r.diff.Differences {
		if s := t.causes[d.Fingerprint]; i < s.first {
			s.first, s.example = i, showDifference(d)
		}
	}
}

func (t *tally) report() *Report {
	r := &Report{
		Format: ReportFormat, Verdict: Same, Counts: t.counts,
		Causes: []Cause{}, Troubles: t.groups(t.troubles), HeldBack: t.groups(t.held), Routes: []Route{},
	}
	switch {
	case r.Trouble > 0 || r.Held == r.Total():
		r.Verdict = Trouble
	case r.Different > 0:
		r.Verdict = Different
	case r.Saved > 0:
		r.Verdict = Saved
	case r.Held > 0:
		r.Verdict = Partial
	}
	for _, s := range slices.SortedFunc(maps.Values(t.causes), func(a, b *sightings) int {
		return cmp.Or(len(b.indices)-len(a.indices), a.first-b.first, cmp.Compare(b.finding.Pattern, a.finding.Pattern), cmp.Compare(a.finding.Class, b.finding.Class), cmp.Compare(a.finding.Kind, b.finding.Kind))
	}) {
		f := s.finding
		r.Causes = append(r.Causes, Cause{f.Fingerprint, f.Cause, f.Kind, withoutCredentials(f.Pattern), s.example, t.requests(s.indices)})
	}
	for _, route := range t.routes {
		r.Routes = append(r.Routes, *route)
	}
	slices.SortFunc(r.Routes, func(a, b Route) int {
		return cmp.Or(cmp.Compare(a.Pattern, b.Pattern), cmp.Compare(a.Method, b.Method))
	})
	return r
}

func (t *tally) groups(byReason map[string][]int) []Group {
	groups := []Group{}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		groups = append(groups, Group{reason, t.requests(byReason[reason])})
	}
	return groups
}

func (t *tally) requests(indices []int) []Request {
	slices.Sort(indices)
	requests := make([]Request, 0, len(indices))
	for _, i := range slices.Compact(indices) {
		item := &t.items[i]
		requests = append(requests, Request{item.Method, ShowTarget(item.Target), item.Place()})
	}
	return requests
}
