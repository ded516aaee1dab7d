package compare

import (
	"reflect"
	"slices"
)

// A node that several paths lead to is walked once. Patterns tell the paths
// apart by themselves, but a test, a classifier or a fingerprint may excuse a
// difference for the path that it happened to be found by. Such a difference is
// therefore judged again at the other paths.

const (
	maxDetourEffort = 1 << 26 // in steps along paths
	detourStepCost  = 32      // of building a step, against following one
)

// A detour is a later way to the node that was walked at first.
type detour struct{ first, later *place }

// excuse is a difference that was ignored or accepted.
type excuse struct {
	n          *node
	difference Difference
	a, b       reflect.Value
	at         *place
}

// judgesByPath reports whether a verdict can depend on more of a path than patterns see.
func (w *walker) judgesByPath() bool { return w.classify != nil || w.plan.set.judgesByPath }

// excused notes that the difference at the walker's place is not counted as real.
func (w *walker) excused(n *node, d Difference, a, b reflect.Value) {
	if len(w.visited) > 0 && w.judgesByPath() {
		w.excuses = append(w.excuses, excuse{n: n, difference: d, a: a, b: b, at: w.here()})
	}
}

// rejudge reports each excused difference that is real at the end of a detour.
func (w *walker) rejudge() {
	if len(w.excuses) == 0 || len(w.detours) == 0 {
		return
	}
	j := rejudging{walker: w, ways: map[*place][]*place{}}
	for _, d := range w.detours {
		if j.effort < maxDetourEffort && !j.leadsThrough(d.later, d.first) { // once more round a cycle is no other place
			j.ways[d.first] = append(j.ways[d.first], d.later)
		}
	}
	for i := 0; i < len(w.excuses) && len(j.ways) > 0 && j.effort < maxDetourEffort; i++ {
		j.taken = map[detour]bool{}
		j.follow(&w.excuses[i], w.excuses[i].at, nil)
	}
	if j.effort >= maxDetourEffort {
		w.obstruct("too many paths lead to the same accepted differences to judge each: select them with At, Type or Field alone", false)
	}
}

type rejudging struct {
	*walker
	ways   map[*place][]*place
	taken  map[detour]bool
	effort int
}

func (j *rejudging) leadsThrough(path, node *place) bool {
	for j.effort++; path.depth > node.depth; j.effort++ {
		path = path.parent
	}
	return path == node
}

// follow takes each detour to a node above at, having come through those passed.
func (j *rejudging) follow(e *excuse, at *place, passed []*place) {
	var below []*Step
	for node := at; node != nil && j.effort < maxDetourEffort; node, j.effort = node.parent, j.effort+1 {
		for _, later := range j.ways[node] {
			j.effort += detourStepCost
			if j.effort >= maxDetourEffort || j.taken[detour{node, later}] ||
				slices.ContainsFunc(passed, func(p *place) bool { return j.leadsThrough(later, p) }) {
				continue
			}
			j.taken[detour{node, later}] = true
			if end, excused := j.judge(e, later, below); excused {
				j.follow(e, end, append(slices.Clip(passed), node))
			}
		}
		below = append(below, &node.step)
	}
}

// judge reports e's difference, unless it is excused, at from and then the steps below, last first.
func (j *rejudging) judge(e *excuse, from *place, below []*Step) (end *place, excused bool) {
	frames, hits := len(j.frames), len(j.hits)
	j.resume(from)
	for _, step := range slices.Backward(below) {
		j.push(frame{step: step})
		j.here() // one at a time, since it recurses
	}
	j.effort += detourStepCost * len(below)
	s := subject{Difference: e.difference, a: e.a, b: e.b}
	bug, ignored := j.screen(e.n, &s)
	if !ignored {
		s.Cause = j.causeOf(e.n, &s, bug)
	}
	if excused = ignored || s.Cause.Phantom(); !excused {
		j.record(&s, bug)
	}
	end = j.here()
	j.frames, j.hits = j.frames[:frames], j.hits[:hits]
	return end, excused
}
