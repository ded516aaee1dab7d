package journal

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/failure"
)

// The kinds of difference between two lists of calls, besides compare's
// Missing, Extra and Reordered.
const (
	FanOut   compare.Kind = "fan-out"
	FanIn    compare.Kind = "fan-in"
	Repeated compare.Kind = "repeated"
)

// Order says which lists of calls count as the same. The zero Order is exact.
type Order struct {
	Any        bool // as multisets
	WritesOnly bool
}

var callsPart = compare.Part("calls")

func pathOf(e *Entry) compare.Path {
	return append(slices.Grow(callsPart[:1:1], 2),
		compare.Step{Kind: compare.FieldStep, Name: e.Op}, compare.Step{Kind: compare.IndexStep, Index: e.place})
}

// Compare seals a candidate's journal and adds to c how its calls differ from
// the control's. An error says why the run can be neither match nor mismatch.
func (j *Journal) Compare(c *compare.Comparison, order Order) error {
	return j.CompareAfter(nil, c, order)
}

// CompareAfter is Compare for sides that may have failed. It tells the
// differences that follow from a failure, and a failure that follows from one.
func (j *Journal) CompareAfter(failed *failure.Report, c *compare.Comparison, order Order) error {
	j.Seal()
	if reason := j.Spoiled(); reason != "" {
		return errors.New(reason)
	}
	a := alignment{c: c, order: order, f: j.follower, failed: failed}
	a.sortOut(j.Entries())
	a.measureReach()
	for _, e := range a.repeats {
		a.add(Repeated, e, a.candidate.class(e), nil, e, "made more often than in the control")
	}
	for _, g := range a.groups {
		a.explainWithin(g)
	}
	a.explainAcross()
	if !order.Any {
		a.reportReordered()
	}
	return a.judge(j.Entries())
}

// An alignment pairs the two sides' calls and names what is left over.
type alignment struct {
	c      *compare.Comparison
	order  Order
	f      *follower
	failed *failure.Report

	control, candidate reach

	pairs   []pair
	groups  []*group
	byCall  map[groupKey]*group
	repeats []*Entry
	strays  []*Entry // the candidate's writes without a twin
	altered []pair   // those that stand for a write with other arguments
}

type pair struct{ control, candidate *Entry }

type groupKey struct {
	op   string
	mode Mode
}

// A group is the calls of one operation that have no twin.
type group struct {
	mode               Mode
	control, candidate []*Entry
	gap                int // how many pairs come before its first call
}

func (a *alignment) counts(e *Entry) bool {
	if e.Mode > Write || e.Mode == Read && a.order.WritesOnly {
		return false
	}
	return !a.c.Ignores(compare.Path{callsPart[0], {Kind: compare.FieldStep, Name: e.Op}}) // Path.Field would allocate
}

// sortOut finds the pairs and groups. A nested call takes part only if the
// other side made it too, or if it is a write that nothing else stands for.
func (a *alignment) sortOut(candidate []*Entry) {
	a.pairs = make([]pair, 0, len(candidate))
	paired := 0
	for _, e := range a.f.control.Entries() {
		switch {
		case !a.counts(e) || a.f.covered(e):
		case a.f.claims[e.Index] != nil:
			paired++
		case e.Parent == nil || e.isOutermostWrite():
			g := a.groupOf(e, paired)
			g.control = append(g.control, e)
		}
	}
	for _, e := range candidate {
		hasTwin := e.twin != nil && !a.f.covered(e.twin)
		if e.Mode == Write && !hasTwin {
			a.strays = append(a.strays, e)
		}
		switch {
		case !a.counts(e):
		case hasTwin:
			a.pairs = append(a.pairs, pair{e.twin, e})
		case e.Parent != nil && e.Mode == Read:
		case e.twin != nil || e.echo != nil:
			a.repeats = append(a.repeats, e)
		default:
			g := a.groupOf(e, len(a.pairs))
			g.candidate = append(g.candidate, e)
		}
	}
}

func (a *alignment) groupOf(e *Entry, gap int) *group {
	key := groupKey{e.Op, e.Mode}
	g := a.byCall[key]
	if g == nil {
		if a.byCall == nil {
			a.byCall = map[groupKey]*group{}
		}
		g = &group{mode: e.Mode, gap: gap}
		a.byCall[key], a.groups = g, append(a.groups, g)
	}
	return g
}

// explainWithin deals with an operation that both sides called differently.
func (a *alignment) explainWithin(g *group) {
	if a.reportFan(g, g) {
		return
	}
	n := min(len(g.control), len(g.candidate))
	for i := range n {
		control, candidate := g.control[i], g.candidate[i]
		a.pairs = append(a.pairs, pair{control, candidate})
		if g.mode == Write {
			a.altered = append(a.altered, pair{control, candidate})
		}
		compare.AddValues(a.c, pathOf(control), new(shown(control)), &candidate.Args)
	}
	g.control, g.candidate = g.control[n:], g.candidate[n:]
}

// explainAcross finds an operation that has wholly replaced another, and
// reports the calls that are left.
func (a *alignment) explainAcross() {
	type place struct {
		mode Mode
		gap  int
	}
	placeOf := func(g *group) place {
		if a.order.Any {
			return place{mode: g.mode}
		}
		return place{g.mode, g.gap}
	}
	var kept map[string]bool // the operations that both sides call
	if len(a.groups) > 1 {
		kept = map[string]bool{}
		for _, p := range a.pairs {
			kept[p.control.Op] = true
		}
	}
	isStep := func(e *Entry) bool { return e.isStep("begin", "commit", "rollback") }
	dropped := map[place][]*group{}
	for _, g := range a.groups {
		if len(g.control) > 0 && !kept[g.control[0].Op] && !isStep(g.control[0]) {
			dropped[placeOf(g)] = append(dropped[placeOf(g)], g)
		}
	}
	for _, g := range a.groups {
		if here := dropped[placeOf(g)]; len(g.candidate) > 0 && len(here) > 0 && !isStep(g.candidate[0]) && a.reportFan(here[0], g) {
			dropped[placeOf(g)] = here[1:]
		}
	}
	for _, g := range a.groups {
		for _, e := range g.control {
			a.add(compare.Missing, e, a.control.class(e), e, nil, "only the control made this call")
		}
		for _, e := range g.candidate {
			a.add(compare.Extra, e, a.candidate.class(e), nil, e, "only the candidate made this call")
		}
	}
}

// reportFan reports, and takes away, calls whose number at least doubled or halved.
func (a *alignment) reportFan(from, to *group) bool {
	before, after := len(from.control), len(to.candidate)
	kind := FanOut
	if before > after {
		kind = FanIn
	}
	if few := min(before, after); few == 0 || max(before, after) < 2*few {
		return false
	}
	control, candidate := from.control[0], to.candidate[0]
	// A side that failed has made fewer writes without having batched any.
	cutShort := kind == FanIn && a.control.follows(from.control[before-1]) || kind == FanOut && a.candidate.follows(to.candidate[after-1])
	if cutShort && from.mode == Write {
		return false
	}
	note, class := fmt.Sprintf("%s: %d → %d calls", kind, before, after), ""
	if from != to {
		note, class = note+", now to "+candidate.Op, candidate.Op
	}
	a.add(kind, control, class, control, candidate, note)
	from.control, to.candidate = nil, nil
	return true
}

// reportReordered blames the fewest calls that, if moved, would restore the order.
func (a *alignment) reportReordered() {
	slices.SortFunc(a.pairs, func(p, q pair) int { return p.candidate.Index - q.candidate.Index })
	if slices.IsSortedFunc(a.pairs, func(p, q pair) int { return p.control.Index - q.control.Index }) {
		return
	}
	for i, kept := range longestRun(a.pairs) {
		if p := a.pairs[i]; !kept {
			note := fmt.Sprintf("call %d became call %d", p.control.place, p.candidate.place)
			a.add(compare.Reordered, p.control, "", p.control, p.candidate, note)
		}
	}
}

// longestRun marks a longest subsequence that is in the control's order.
func longestRun(pairs []pair) []bool {
	var ends []int // for each length, where the run with the lowest end ends
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(ends), func(k int) bool { return pairs[ends[k]].control.Index > p.control.Index })
		if previous[i] = -1; n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	kept := make([]bool, len(pairs))
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		kept[i] = true
	}
	return kept
}

func (a *alignment) add(kind compare.Kind, at *Entry, class string, control, candidate *Entry, note string) {
	a.c.Add(compare.Difference{
		Path: pathOf(at), Kind: kind, Class: class, Note: note, Cause: compare.CallsCause,
		Control: shown(control), Candidate: shown(candidate),
	})
}

// asStored is a type of its own, so that no argument can equal it.
type asStored string

// shown returns a call's arguments for a difference. Stored ones that the code
// gave no type for are decoded as well as they can be without.
func shown(e *Entry) any {
	if e == nil {
		return nil
	}
	stored, ok := e.Args.(Stored)
	if !ok {
		return e.Args
	}
	var args any
	if stored.Decode(&args) != nil {
		return asStored(stored.JSON())
	}
	return args
}
