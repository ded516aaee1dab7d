package compare

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/penguin/penguin/internal/align"
	"github.com/penguin/penguin/internal/deep"
)

// pairing is two lists, or the same stretch of both, whose elements are being paired.
type pairing struct {
	align.Pairs
	n            *node
	a, b         reflect.Value
	from         int // where the stretch begins
	settled      []bool
	keySource    *keySource
	keysA, keysB []reflect.Value // of a keyed list; invalid for an element that has none
}

func newPairing(n *node, a, b reflect.Value, from, endA, endB int) *pairing {
	return &pairing{Pairs: align.New(endA-from, endB-from), n: n, a: a, b: b, from: from, settled: make([]bool, endA-from)}
}

func (w *walker) lists(n *node, a, b reflect.Value) {
	if n.rules[keys] != nil || n.rules[unorders] != nil || !w.shortcuts(n) || a.Len() != b.Len() && (n.relaxed || n.state.numbered) {
		w.complete()
	}
	switch rule := n.keyRule(a, b); {
	case rule != nil:
		w.keyed(rule, n, a, b)
	case n.open && a.Len() == 1 && b.Len() == 1: // nothing to pair, and hashing may be dear
		w.byPosition(n, a, b, 0)
	case n.rules[unorders] != nil:
		w.unordered(n, a, b)
	case n.state.numbered || n.elem().ignored != nil || w.trials > 0 && n.rules[ignores] == nil:
		w.byPosition(n, a, b, 0)
	case a.Len() == b.Len():
		w.sameLength(n, a, b)
	default:
		w.otherLength(n, a, b)
	}
}

// skipEqual returns the first position from i on at which the lists may differ.
func (w *walker) skipEqual(n *node, a, b reflect.Value, i int) int {
	if !w.shortcuts(n) || i >= min(a.Len(), b.Len()) {
		return i
	}
	left := w.meter.Left
	next := deep.Mismatch(a, b, i, &w.meter)
	if w.meter.Left < 0 && n.relaxed && w.plan.set.ignores {
		w.meter.Left = left - int64(next-i+1)*int64(n.t.Elem().Size()) // what was too large may be ignored
	}
	return next
}

// byPosition compares the lists from i on, element by element.
func (w *walker) byPosition(n *node, a, b reflect.Value, i int) {
	for i = w.skipEqual(n, a, b, i); i < max(a.Len(), b.Len()) && !w.stopped(); i = w.skipEqual(n, a, b, i+1) {
		w.push(frame{index: i, in: n})
		switch {
		case i >= b.Len():
			w.alone(n.index(i), Missing, a.Index(i))
		case i >= a.Len():
			w.alone(n.index(i), Extra, b.Index(i))
		default:
			w.walk(n.index(i), a.Index(i), b.Index(i))
		}
		w.pop()
	}
}

// settles reports whether two elements are equal under the rules. In a graph
// it does not look, since an element may lead everywhere.
func (w *walker) settles(n *node, a, b reflect.Value, i, j int) bool {
	if !w.shortcuts(n) {
		return false
	}
	w.push(frame{index: i, in: n})
	equal := w.try(n.elem(), a.Index(i), b.Index(j))
	w.pop()
	return equal
}

// nextDifference returns the first position from i on at which the lists may
// differ under the rules.
func (w *walker) nextDifference(n *node, a, b reflect.Value, i int) int {
	end := min(a.Len(), b.Len())
	for i = w.skipEqual(n, a, b, i); i < end && n.relaxed && w.settles(n, a, b, i, i); {
		i = w.skipEqual(n, a, b, i+1)
	}
	return i
}

func (w *walker) sameLength(n *node, a, b reflect.Value) {
	if !w.shortcuts(n) && w.hashAlike(n, a, b) {
		w.byPosition(n, a, b, 0)
		return
	}
	first := w.nextDifference(n, a, b, 0)
	hits, left := len(w.hits), w.meter.Left
	differing := make([]int, 0, 8)
	for i := first; i < a.Len() && !w.stopped(); i = w.nextDifference(n, a, b, i+1) {
		differing = append(differing, i)
	}
	if w.stopped() {
		return
	}
	if len(differing) < 2 || w.changedInPlace(n, a, b, differing) {
		for _, i := range differing {
			w.push(frame{index: i, in: n})
			w.walk(n.elem(), a.Index(i), b.Index(i))
			w.pop()
		}
		return
	}
	w.complete()
	w.hits, w.meter.Left = w.hits[:hits], left // the rest is looked at again
	end := differing[len(differing)-1] + 1
	if p := newPairing(n, a, b, first, end, end); w.alignLists(p) {
		w.reportInOrder(p)
		first = end
	}
	w.byPosition(n, a, b, first)
}

// hashAlike reports whether each element hashes as its opposite does.
func (w *walker) hashAlike(n *node, a, b reflect.Value) bool {
	for i := range a.Len() {
		if w.digest(n.elem(), a.Index(i)).hash != w.digest(n.elem(), b.Index(i)).hash {
			return false
		}
	}
	return true
}

// changedInPlace spares the alignment where it would find nothing: no element
// that differs from its opposite is found elsewhere, and a sample of them
// differ in one field at most.
func (w *walker) changedInPlace(n *node, a, b reflect.Value, differing []int) bool {
	const samples = 32
	if !w.shortcuts(n) {
		return false
	}
	var x, y []uint64
	for k := 0; k < len(differing); k += 1 + len(differing)/samples {
		x, y = w.features(n.elem(), a.Index(differing[k]), x[:0]), w.features(n.elem(), b.Index(differing[k]), y[:0])
		if len(slices.DeleteFunc(x, func(feature uint64) bool { return slices.Contains(y, feature) })) > 1 {
			return false
		}
	}
	seen := make(map[uint64]struct{}, len(differing))
	for _, i := range differing {
		seen[w.digest(n.elem(), a.Index(i)).hash] = struct{}{}
	}
	return !slices.ContainsFunc(differing, func(i int) bool {
		_, moved := seen[w.digest(n.elem(), b.Index(i)).hash]
		return moved
	})
}

func (w *walker) otherLength(n *node, a, b reflect.Value) {
	from, endA, endB := w.nextDifference(n, a, b, 0), a.Len(), b.Len()
	for from < min(endA, endB) && w.settles(n, a, b, endA-1, endB-1) {
		endA, endB = endA-1, endB-1
	}
	if !w.affords(endA + endB - 2*from) {
		return
	}
	p := newPairing(n, a, b, from, endA, endB)
	if from < min(endA, endB) {
		w.alignLists(p)
	}
	w.reportInOrder(p)
}

// affords reports whether the size limit leaves room to pair so many elements.
func (w *walker) affords(elements int) bool {
	if int64(elements)*visitCost/2 > w.meter.Left {
		w.meter.Left = -1
	}
	return !w.stopped()
}

// alignLists pairs the elements of ordered lists. It reports whether that
// explains them better than comparing by position does.
func (w *walker) alignLists(p *pairing) bool {
	x, y := w.digests(p, p.a, len(p.A)), w.digests(p, p.b, len(p.B))
	hashesX, hashesY := hashesOf(x), hashesOf(y)
	differing, balance := 0, uint64(0)
	for i := range min(len(x), len(y)) {
		if balance += mix(x[i].hash, 1) - mix(y[i].hash, 1); x[i].hash != y[i].hash {
			differing++
		}
	}
	if len(x) == len(y) && balance == 0 {
		hits := len(w.hits)
		if w.pairEqual(p, x, y) || differing > 0 {
			return true
		}
		w.hits = w.hits[:hits]
		return false
	}
	composite := len(w.features(p.n.elem(), p.a.Index(p.from), nil)) > 1
	if !p.Common(hashesX, hashesY) && !composite {
		p.Equal(hashesX, hashesY)
		p.Uncross()
	}
	similar := 0
	if composite {
		p.Equal(hashesX, hashesY)
		similar = w.pairSimilar(p, true)
	}
	p.Neighbours()
	return len(x) != len(y) || p.Edits(hashesX, hashesY)-similar < differing
}

func (w *walker) digests(p *pairing, list reflect.Value, count int) []digest {
	digests := make([]digest, count)
	for i := range digests {
		digests[i] = w.digest(p.n.elem(), list.Index(p.from+i))
	}
	return digests
}

func hashesOf(digests []digest) []uint64 {
	hashes := make([]uint64, len(digests))
	for i, d := range digests {
		hashes[i] = d.hash
	}
	return hashes
}

// pairSimilar pairs leftovers that have most of their fields in common, and
// returns how many of them changed position.
func (w *walker) pairSimilar(p *pairing, ordered bool) int {
	features := func(list reflect.Value) func(int, []uint64) []uint64 {
		return func(i int, into []uint64) []uint64 { return w.features(p.n.elem(), list.Index(p.from+i), into) }
	}
	return p.Similar(features(p.a), features(p.b), ordered)
}

func (w *walker) reportInOrder(p *pairing) {
	if i := p.FirstCrossing(); i >= 0 {
		w.complete()
		note := fmt.Sprintf("the control's [%d] is the candidate's [%d]", p.from+i, p.from+p.A[i])
		w.differ(p.n, Difference{Kind: Reordered, Note: note}, p.a, p.b)
	}
	w.reportPairs(p)
}

// reportPairs compares the pairs and reports the rest. A path has the
// control's index, or the candidate's for what only the candidate has.
func (w *walker) reportPairs(p *pairing) {
	for i, j := range p.A {
		p.prefetchPartners(i)
		if p.settled[i] || w.stopped() {
			continue
		}
		if child := w.enterElement(p, p.keysA, i); j < 0 {
			w.alone(child, Missing, p.a.Index(p.from+i))
		} else {
			w.walk(child, p.a.Index(p.from+i), p.b.Index(p.from+j))
		}
		w.pop()
	}
	for j, i := range p.B {
		if i == align.None && !w.stopped() {
			w.alone(w.enterElement(p, p.keysB, j), Extra, p.b.Index(p.from+j))
			w.pop()
		}
	}
}

// prefetchPartners readies, once a batch, the next elements of b, which may lie in any order.
func (p *pairing) prefetchPartners(from int) {
	if from%deep.PrefetchBatch != deep.PrefetchBatch-1 {
		return
	}
	var batch [deep.PrefetchBatch]reflect.Value
	for k, j := range p.A[from:min(from+len(batch), len(p.A))] {
		if j != align.None && !p.settled[from+k] {
			batch[k] = p.b.Index(p.from + j)
		}
	}
	deep.Prefetch(batch[:])
}

func (w *walker) enterElement(p *pairing, keys []reflect.Value, i int) *node {
	if keys != nil && keys[i].IsValid() {
		w.push(frame{key: keys[i], in: p.n, source: p.keySource})
		return p.n.entry(keys[i])
	}
	w.push(frame{index: p.from + i, in: p.n})
	return p.n.index(p.from + i)
}
