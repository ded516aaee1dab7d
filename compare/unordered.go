package compare

import (
	"cmp"
	"hash/crc32"
	"reflect"
	"slices"

	"github.com/penguin/penguin/internal/align"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/render"
)

// maxEffort bounds the trials that one comparison spends on elements that
// neither hashing nor sorting could pair.
const maxEffort = 1 << 18

// The same for an ordered list: for each element, and in all.
const (
	orderedEffort    = 16
	maxOrderedEffort = 1 << 14
)

func (w *walker) unordered(n *node, a, b reflect.Value) {
	if !w.affords(a.Len() + b.Len()) {
		return
	}
	p := w.pairShuffled(n, a, b)
	if p == nil {
		p = newPairing(n, a, b, 0, a.Len(), b.Len())
		w.pairEqual(p, w.digests(p, a, a.Len()), w.digests(p, b, b.Len()))
	}
	if p.FirstCrossing() >= 0 {
		w.hit(n.rules[unorders][0])
	}
	w.pairSimilar(p, false)
	w.reportPairs(p)
}

// pairShuffled settles the usual case, the same records in another order, and
// else returns nil. Records mostly differ in their own fields, so what those
// point to, which is dear to hash, is only read once, to compare it.
func (w *walker) pairShuffled(n *node, a, b reflect.Value) *pairing {
	if elem := n.elem(); a.Len() != b.Len() || elem.kind != reflect.Struct || elem.relaxed || elem.ignored != nil || n.state.numbered || !w.shortcuts(elem) {
		return nil
	}
	p, meter := newPairing(n, a, b, 0, a.Len(), b.Len()), w.meter
	if p.Equal(deep.ShallowHashes(a, meter), deep.ShallowHashes(b, meter)); slices.Contains(p.A, align.None) {
		return nil
	}
	for i, j := range p.A {
		p.prefetchPartners(i)
		if p.settled[i] = deep.EqualValues(a.Index(i), b.Index(j), &meter); !p.settled[i] {
			return nil
		}
	}
	w.meter = meter
	return p
}

// pairEqual pairs elements that hash alike, equal ones first. It reports
// whether none had to be paired with one that it is known to differ from.
func (w *walker) pairEqual(p *pairing, x, y []digest) bool {
	exact := true
	for is, js := range align.Groups(hashesOf(x), hashesOf(y)) {
		if w.stopped() {
			return false
		}
		if len(is) > 1 || len(js) > 1 {
			is, js = w.pairGroup(p, is, js, x, y)
			exact = exact && len(is) == 0
		}
		// What is left is compared later, which shows how it differs.
		for k := range min(len(is), len(js)) {
			p.Join(is[k], js[k])
		}
	}
	return exact
}

// pairGroup pairs as many equal elements as can be, and returns the others.
func (w *walker) pairGroup(p *pairing, is, js []int, x, y []digest) (restA, restB []int) {
	equal := func(i, j int) bool {
		child := w.enterElement(p, p.keysA, i)
		same := w.try(child, p.a.Index(p.from+i), p.b.Index(p.from+j))
		w.pop()
		return same
	}
	if paired := p.sweep(is, js, x, y, equal); min(len(is), len(js))-paired > orderedEffort && p.n.elem().sortsByText {
		restA, restB = p.unpaired(slices.Clone(is), slices.Clone(js))
		sortByText(p.a, p.from, restA, x)
		sortByText(p.b, p.from, restB, y)
		p.sweep(restA, restB, x, y, equal)
	}
	// For bare numbers the sweep is the best there is. Otherwise a tolerance
	// may have given an element the only partner that another could have had.
	hits, decided := len(w.hits), true
	ordered, effort, limit := p.n.rules[unorders] == nil && p.keysA == nil, &w.effort, maxEffort
	if ordered { // only the wording is at stake
		effort, limit = new(int), min(orderedEffort*len(is), maxOrderedEffort)
	}
	if elem := p.n.elem(); elem.kind != reflect.Float64 && elem.kind != reflect.Float32 || elem.rules[decidesEquality] != nil {
		decided = p.Augment(is, js, func(i, j int) (same, more bool) {
			*effort++
			return equal(i, j), *effort < limit && !w.stopped()
		})
		w.hits = w.hits[:hits]
	}
	restA, restB = p.unpaired(is, js)
	if decided || ordered {
		return restA, restB
	}
	w.obstruct("too many elements of this list look alike to pair them: add compare.KeyedBy with a field that tells them apart", false)
	for k := range min(len(restA), len(restB)) {
		p.settled[restA[k]] = true
	}
	return restA, restB
}

// sweep sorts both sides and pairs the equal elements that meet. It returns how many.
func (p *pairing) sweep(is, js []int, x, y []digest, equal func(i, j int) bool) (paired int) {
	slices.SortStableFunc(is, func(i, j int) int { return cmp.Compare(x[i].near, x[j].near) })
	slices.SortStableFunc(js, func(i, j int) int { return cmp.Compare(y[i].near, y[j].near) })
	for s, t := 0, 0; s < len(is) && t < len(js); {
		switch i, j := is[s], js[t]; {
		case equal(i, j):
			p.Join(i, j)
			p.settled[i] = true
			paired++
			s, t = s+1, t+1
		case x[i].near == y[j].near:
			s, t = s+1, t+1
		case cmp.Less(x[i].near, y[j].near):
			s++
		default:
			t++
		}
	}
	return paired
}

// unpaired filters both lists in place.
func (p *pairing) unpaired(is, js []int) (restA, restB []int) {
	return slices.DeleteFunc(is, func(i int) bool { return p.A[i] != align.None }),
		slices.DeleteFunc(js, func(j int) bool { return p.B[j] != align.None })
}

// sortByText gives elements that cannot be hashed, such as decimals, something
// to be sorted by: those that are equal mostly print alike.
func sortByText(list reflect.Value, from int, positions []int, digests []digest) {
	for _, i := range positions {
		if digests[i].near == 0 {
			digests[i].near = float64(crc32.ChecksumIEEE([]byte(render.Value(raw(list.Index(from + i))))))
		}
	}
}
