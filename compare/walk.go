package compare

import (
	"fmt"
	"reflect"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/jsonvalue"
)

const (
	maxNesting     = 64     // of calls; what lies deeper is queued
	maxTrials      = 500    // trials inside trials
	shortcutDepth  = 10     // below it, trying the fast path at every level could take quadratic time
	maxRevisits    = 10_000 // until then, what two paths share is reported at both
	visitCost      = 8      // bytes charged for a value that the walker looks at itself
	ignoredPeekMax = 64 << 10
)

// walker finds the differences between two values that are not plainly equal.
type walker struct {
	plan  *plan
	meter deep.Meter
	trail
	start    Path
	gathered *report
	bugs     map[bugKey]*bug
	classify func(Difference) (Cause, bool)
	hits     []*declaration
	trees    *jsonvalue.Trees // of AddJSON
	found    int              // differences and obstacles so far

	knownUnequal bool // the fast path has failed on this value, or on the pointer or interface that holds it

	nesting int
	inGraph bool // beneath a linked type
	breadth bool // beneath a collection, where links are queued so that each is reached by its shortest path
	queue   []task
	visited map[visit]*place // where first; nil unless judgesByPath
	visits  int
	detours []detour
	excuses []excuse
	keep    []reflect.Value // normalised copies, whose addresses must not be used again

	trials  int     // in a trial, nothing is reported
	failed  bool    // the trial has met a difference
	undo    []visit // what trials have added to visited
	unequal map[visit]bool
	effort  int // spent on searching for partners
}

type task struct {
	n       *node
	a, b    reflect.Value
	at      *place
	inGraph bool
}

type visit struct {
	a, b       uintptr
	lenA, lenB int
	n          *node // the same pair under other rules is another visit
}

func visitOf(n *node, a, b reflect.Value) visit {
	v := visit{a: a.Pointer(), b: b.Pointer(), n: n}
	if n.kind == reflect.Slice {
		v.lenA, v.lenB = a.Len(), b.Len()
	}
	return v
}

func (w *walker) stopped() bool { return w.failed || w.meter.Left < 0 }

// walk compares a and b, which have n's type. For an interface type they may
// also be the values inside, invalid for nil.
func (w *walker) walk(n *node, a, b reflect.Value) {
	if w.meter.Left -= visitCost; w.stopped() {
		return
	}
	switch {
	case n.ignored != nil:
		w.peek(n, a, b)
	case w.plainlyEqual(n, a, b):
	case n.rules[normalizes] != nil:
		w.normalize(n, a, b)
	case n.rules[decidesEquality] != nil && w.askRule(n, a, b):
	case n.class != deep.Plain && w.special(n, a, b):
	case n.open && n.kind != reflect.Interface:
		w.open(n, a, b)
	default:
		w.descend(n, a, b)
	}
}

// peek looks into an ignored value just far enough to count a hit.
func (w *walker) peek(n *node, a, b reflect.Value) {
	left := w.meter.Left
	if w.meter.Left = ignoredPeekMax; !deep.EqualValues(a, b, &w.meter) {
		w.hit(n.ignored)
	}
	w.meter.Left = left
}

// shortcuts reports whether the fast path may be tried on n's values.
func (w *walker) shortcuts(n *node) bool {
	return !n.open || !n.linked && !w.inGraph && w.depth() < shortcutDepth
}

func (w *walker) plainlyEqual(n *node, a, b reflect.Value) bool {
	if w.knownUnequal = w.knownUnequal && n.isContainer(); w.knownUnequal || !w.shortcuts(n) {
		return false
	}
	left := w.meter.Left
	if deep.EqualValues(a, b, &w.meter) {
		return true
	}
	// What is too large as a whole may have an ignored part.
	if w.meter.Left >= 0 || n.relaxed && w.plan.set.ignores && n.hasParts() {
		w.meter.Left = left // it is charged as it is walked
	}
	return w.stopped()
}

// open guards a value that may be part of a cycle, or very deep.
func (w *walker) open(n *node, a, b reflect.Value) {
	if n.kind == reflect.Struct || n.kind == reflect.Array || a.IsNil() || b.IsNil() {
		w.descend(n, a, b)
		return
	}
	v := visitOf(n, a, b)
	if w.trials > 0 && w.unequal[v] {
		w.failed = true
		return
	}
	if first, seen := w.visited[v]; seen || v.a == v.b && v.lenA == v.lenB {
		if first != nil {
			w.detours = append(w.detours, detour{first, w.here()})
		}
		return
	}
	if w.visited == nil {
		w.visited = map[visit]*place{}
	}
	if w.visited[v] = nil; w.judgesByPath() {
		w.visited[v] = w.here()
	}
	if w.visits++; w.trials > 0 {
		w.undo = append(w.undo, v)
	}
	inGraph := n.linked || w.inGraph
	if w.nesting >= maxNesting || w.breadth && inGraph && n.kind == reflect.Pointer {
		w.queue = append(w.queue, task{n, a, b, w.here(), w.inGraph})
		return
	}
	w.visit(v, a, b)
	if !inGraph && w.visits < maxRevisits {
		delete(w.visited, v)
	}
}

// visit remembers a failed trial, or trials inside trials would take exponential time.
func (w *walker) visit(v visit, a, b reflect.Value) {
	if w.descend(v.n, a, b); w.failed && w.trials > 1 {
		if w.unequal == nil {
			w.unequal = map[visit]bool{}
		}
		w.unequal[v] = true
	}
}

func (w *walker) descend(n *node, a, b reflect.Value) {
	inGraph, breadth := w.inGraph, w.breadth
	w.inGraph = inGraph || n.linked
	w.nesting++
	w.knownUnequal = w.knownUnequal && (n.kind == reflect.Pointer || n.kind == reflect.Interface)
	switch n.kind {
	case reflect.Struct:
		if n.whole {
			w.differ(n, Difference{Kind: Changed}, a, b)
			break
		}
		for i := range n.fields {
			f := &n.fields[i]
			w.push(frame{step: &f.step})
			w.walk(n.field(i), deep.Field(a, f.Index[0]), deep.Field(b, f.Index[0]))
			w.pop()
		}
	case reflect.Pointer:
		if a.IsNil() || b.IsNil() {
			w.nilness(n, a, b, a.IsNil(), b.IsNil())
		} else {
			w.walk(n.elem(), a.Elem(), b.Elem())
		}
	case reflect.Interface:
		w.dynamic(n, concrete(a), concrete(b))
	case reflect.Slice, reflect.Array, reflect.Map:
		w.breadth = true
		w.collection(n, a, b)
		if !breadth && w.trials == 0 {
			w.drain()
		}
	default:
		w.scalar(n, a, b)
	}
	w.nesting--
	w.inGraph, w.breadth = inGraph, breadth
}

// drain walks what is queued, nearest first.
func (w *walker) drain() {
	nesting, inGraph, breadth := w.nesting, w.inGraph, w.breadth
	for len(w.queue) > 0 && !w.stopped() {
		t := w.queue[0]
		w.queue = w.queue[1:]
		w.nesting, w.inGraph, w.breadth = 0, t.inGraph, true
		w.resume(t.at)
		w.visit(visitOf(t.n, t.a, t.b), t.a, t.b)
		w.pop()
	}
	w.queue, w.nesting, w.inGraph, w.breadth = nil, nesting, inGraph, breadth
}

// try reports whether a and b are equal under the rules. If not, it leaves no trace.
func (w *walker) try(n *node, a, b reflect.Value) bool {
	if w.stopped() {
		return false
	}
	if w.trials >= maxTrials {
		w.obstruct(fmt.Sprintf("unordered lists are nested more than %d deep: use KeyedBy", maxTrials), false)
		return false
	}
	queue, hits, undo, left := w.queue, len(w.hits), len(w.undo), w.meter.Left
	detours, excuses := len(w.detours), len(w.excuses)
	w.queue = nil
	w.trials++
	w.walk(n, a, b)
	w.drain()
	w.trials--
	equal := !w.stopped()
	if w.failed {
		for _, v := range w.undo[undo:] {
			delete(w.visited, v)
		}
		w.hits, w.undo, w.meter.Left = w.hits[:hits], w.undo[:undo], left
		w.detours, w.excuses = w.detours[:detours], w.excuses[:excuses]
	}
	w.queue, w.failed = queue, false
	return equal
}

func (w *walker) collection(n *node, a, b reflect.Value) {
	switch {
	case n.kind != reflect.Array && a.Len() == 0 && b.Len() == 0:
		if a.IsNil() != b.IsNil() && !n.emptyIsNil && !w.allows(n, equatesEmpty) {
			w.differ(n, Difference{Kind: Changed, Class: "nil or empty", Note: "one is nil, the other empty"}, a, b)
		}
	case n.kind == reflect.Map:
		w.maps(n, a, b)
	case !isList(n.t):
		w.bytes(n, a, b)
	default:
		w.lists(n, a, b)
	}
}

func (w *walker) nilness(n *node, a, b reflect.Value, aNil, bNil bool) {
	switch {
	case aNil && !bNil:
		w.differ(n, Difference{Kind: Changed, Class: "nil → set"}, a, b)
	case bNil && !aNil:
		w.differ(n, Difference{Kind: Changed, Class: "set → nil"}, a, b)
	}
}

// allows counts a hit for the first rule at n with the effect, if there is one.
func (w *walker) allows(n *node, e effect) bool {
	if n.rules[e] == nil {
		return false
	}
	w.hit(n.rules[e][0])
	return true
}

func (w *walker) hit(c *clause) { w.hits = append(w.hits, c.declaration) }
