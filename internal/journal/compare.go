package journal

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/penguin/penguin/compare"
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
	j.Seal()
	if reason := j.Spoiled(); reason != "" {
		return errors.New(reason)
	}
	a := alignment{c: c, order: order, f: j.follower, ignored: map[string]bool{}}
	a.sortOut(j.Entries())
	for _, g := range a.groups {
		a.explainWithin(g)
	}
	a.explainAcross()
	if !order.Any {
		a.reportReordered()
	}
	if a.stray != nil && !slices.ContainsFunc(c.Diff().Findings, isAboutWrites(a.strayOps)) {
		return fmt.Errorf(`the candidate's write %s has no twin in the control, so it got no real answer and rules cannot make it a match: tag arguments that may differ ledger:"volatile"`, a.stray.Op)
	}
	return nil
}

// isAboutWrites returns a test for a finding that keeps the run from being a
// match on account of its calls: a real one, or a phantom that names one of ops.
func isAboutWrites(ops map[string]bool) func(compare.Finding) bool {
	return func(f compare.Finding) bool {
		if !f.Cause.Phantom() {
			return true
		}
		for op := range ops {
			rest, ok := strings.CutPrefix(f.Pattern, callsPart.Field(op).Pattern())
			if ok && strings.HasPrefix(rest, "[") || f.Class == op {
				return true
			}
		}
		return false
	}
}

// An alignment pairs the two sides' calls and names what is left over.
type alignment struct {
	c       *compare.Comparison
	order   Order
	f       *follower
	ignored map[string]bool

	pairs    []pair
	groups   []*group
	byCall   map[groupKey]*group
	stray    *Entry // the first write without a twin
	strayOps map[string]bool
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
	ignored, known := a.ignored[e.Op]
	if !known {
		ignored = a.c.Ignores(callsPart.Field(e.Op))
		a.ignored[e.Op] = ignored
	}
	return !ignored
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
			if a.stray == nil {
				a.stray, a.strayOps = e, map[string]bool{}
			}
			a.strayOps[e.Op] = true
		}
		switch {
		case !a.counts(e):
		case hasTwin:
			a.pairs = append(a.pairs, pair{e.twin, e})
		case e.Parent != nil && e.Mode == Read:
		case e.twin != nil || e.echo != nil:
			a.add(Repeated, e, "", nil, e, "made more often than in the control")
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
		compare.AddValues(a.c, pathOf(control), new(shown(control)), &candidate.Args)
	}
	g.control, g.candidate = g.control[n:], g.candidate[n:]
}

// explainAcross finds an operation that stands where another stood, and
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
	dropped := map[place][]*group{}
	for _, g := range a.groups {
		if len(g.control) > 0 {
			dropped[placeOf(g)] = append(dropped[placeOf(g)], g)
		}
	}
	for _, g := range a.groups {
		if here := dropped[placeOf(g)]; len(g.candidate) > 0 && len(here) > 0 && a.reportFan(here[0], g) {
			dropped[placeOf(g)] = here[1:]
		}
	}
	for _, g := range a.groups {
		for _, e := range g.control {
			a.add(compare.Missing, e, "", e, nil, "only the control made this call")
		}
		for _, e := range g.candidate {
			a.add(compare.Extra, e, "", nil, e, "only the candidate made this call")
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
	note, class := fmt.Sprintf("%d → %d calls", before, after), ""
	if from != to {
		class = candidate.Op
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
		return stored
	}
	return args
}
