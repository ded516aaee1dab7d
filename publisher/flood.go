package publisher

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Each finding may be logged floodBurst times at once, then once in floodEvery.
const (
	floodBurst = 3
	floodEvery = time.Minute
)

// floodGate decides which results are logged, and counts the others.
type floodGate struct {
	mu       sync.Mutex
	findings catalog[allowance]
}

type allowance struct {
	lines *rate.Limiter
	held  heldBack
}

// heldBack counts results under their leading finding, so each counts once.
type heldBack struct {
	scope   scope
	outcome Outcome
	finding Finding
	count   int
}

// admit lets a result through if any of its findings has a line to spare. It
// returns the index of the first that has, or -1, and how many results with
// the same leading finding were held back since the last one was let through.
func (g *floodGate) admit(r *Result, findings []Finding, now time.Time) (by, held int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	by = -1
	var leading *entry[allowance]
	for i := range findings {
		e := g.findings.find(r.scope(), &findings[i])
		if e.state.lines == nil {
			e.state.lines = rate.NewLimiter(rate.Every(floodEvery), floodBurst)
		}
		if e.state.lines.AllowN(now, 1) && by < 0 {
			by = i
		}
		if i == 0 {
			leading = e
		}
	}
	h := &leading.state.held
	if by >= 0 {
		held, h.count = h.count, 0
		return by, held
	}
	h.scope, h.outcome = r.scope(), r.Outcome
	h.count++
	return by, 0
}

// drain returns the counts not reported yet, the largest first.
func (g *floodGate) drain() []heldBack {
	g.mu.Lock()
	defer g.mu.Unlock()
	var all []heldBack
	for _, e := range g.findings.ordered {
		if h := &e.state.held; h.count > 0 {
			all = append(all, heldBack{h.scope, h.outcome, e.finding, h.count})
			h.count = 0
		}
	}
	slices.SortStableFunc(all, func(a, b heldBack) int { return cmp.Compare(b.count, a.count) })
	return all
}
