// Package align pairs the elements of two lists, given their hashes. Every
// method takes close to linear time and gives the same answer each time.
package align

import (
	"iter"
	"slices"
	"sort"
)

// None stands for the partner of an element that has none.
const None = -1

// maxEdits is where the search for a longest common subsequence gives up.
const maxEdits = 256

// Pairs holds, for each element of either list, the index of its partner in the other.
type Pairs struct{ A, B []int }

// New returns the pairs of two lists in which nothing is paired yet.
func New(lenA, lenB int) Pairs {
	return Pairs{slices.Repeat([]int{None}, lenA), slices.Repeat([]int{None}, lenB)}
}

// Join makes a pair.
func (p Pairs) Join(i, j int) { p.A[i], p.B[j] = j, i }

// Common pairs a longest common subsequence, by Myers's method. If the lists
// are too far apart it pairs nothing and returns false.
func (p Pairs) Common(a, b []uint64) bool {
	// reach[d][s] is how far into a one gets with d edits, s of them deletions.
	var reach [][]int
	for d := 0; d <= maxEdits; d++ {
		row := make([]int, d+1)
		reach = append(reach, row)
		for s := range row {
			i, _ := afterEdit(reach, d, s)
			j := i - s + (d - s)
			for i < len(a) && j < len(b) && a[i] == b[j] {
				i, j = i+1, j+1
			}
			if row[s] = i; i == len(a) && j == len(b) {
				p.retrace(reach, s)
				return true
			}
		}
	}
	return false
}

// afterEdit returns the position in a after the best d-th edit, and the deletions before it.
func afterEdit(reach [][]int, d, s int) (i, before int) {
	switch {
	case d == 0:
		return 0, 0
	case s == 0 || s < d && reach[d-1][s-1] < reach[d-1][s]:
		return reach[d-1][s], s
	}
	return reach[d-1][s-1] + 1, s - 1
}

func (p Pairs) retrace(reach [][]int, s int) {
	for d := len(reach) - 1; d >= 0; d-- {
		start, before := afterEdit(reach, d, s)
		for i := start; i < reach[d][s]; i++ {
			p.Join(i, i+d-2*s)
		}
		s = before
	}
}

// Groups yields, for each hash that both lists have, its positions in each, in
// the order in which a first has them. The caller may change the slices.
func Groups(a, b []uint64) iter.Seq2[[]int, []int] {
	return func(yield func(is, js []int) bool) {
		ids := make(map[uint64]int32, len(a))
		groupA, groupB := make([]int32, len(a)), make([]int32, len(b))
		for i, hash := range a {
			id, ok := ids[hash]
			if !ok {
				id = int32(len(ids)) + 1
				ids[hash] = id
			}
			groupA[i] = id
		}
		for j, hash := range b {
			groupB[j] = ids[hash]
		}
		is, endA := sortByGroup(groupA, len(ids))
		js, endB := sortByGroup(groupB, len(ids))
		for id := range len(ids) {
			if endB[id] < endB[id+1] && !yield(is[endA[id]:endA[id+1]], js[endB[id]:endB[id+1]]) {
				return
			}
		}
	}
}

// sortByGroup returns the positions in order of their groups, and where each group ends.
func sortByGroup(groups []int32, count int) (positions []int, ends []int32) {
	positions, ends = make([]int, len(groups)), make([]int32, count+2)
	for _, g := range groups {
		ends[g+1]++
	}
	for g := range count {
		ends[g+1] += ends[g]
	}
	for i, g := range groups {
		positions[ends[g]] = i
		ends[g]++
	}
	return positions, ends
}

// Equal pairs the leftovers that have the same hash, first with first.
func (p Pairs) Equal(a, b []uint64) {
	for is, js := range Groups(a, b) {
		is = slices.DeleteFunc(is, func(i int) bool { return p.A[i] != None })
		js = slices.DeleteFunc(js, func(j int) bool { return p.B[j] != None })
		for k := range min(len(is), len(js)) {
			p.Join(is[k], js[k])
		}
	}
}

// Uncross parts as few pairs as it takes to leave the rest in order.
func (p Pairs) Uncross() {
	var tails []int // tails[k] ends the best run of k+1 pairs
	previous := make([]int, len(p.A))
	for i, j := range p.A {
		if j == None {
			continue
		}
		k := sort.Search(len(tails), func(k int) bool { return p.A[tails[k]] > j })
		if previous[i] = None; k > 0 {
			previous[i] = tails[k-1]
		}
		if k == len(tails) {
			tails = append(tails, i)
		}
		tails[k] = i
	}
	if len(tails) == 0 {
		return
	}
	keep := tails[len(tails)-1]
	for i, j := range slices.Backward(p.A) {
		if i == keep {
			keep = previous[i]
		} else if j != None {
			p.A[i], p.B[j] = None, None
		}
	}
}

// following returns the unpaired element of b that stands where element i of a does.
func (p Pairs) following(i int) int {
	j := 0
	if i > 0 {
		if j = p.A[i-1] + 1; j == 0 {
			return None
		}
	}
	if j >= len(p.B) || p.B[j] != None {
		return None
	}
	return j
}

// Neighbours pairs the leftovers that stand in the same place.
func (p Pairs) Neighbours() {
	for i := range p.A {
		if j := p.following(i); p.A[i] == None && j != None {
			p.Join(i, j)
		}
	}
}

// FirstCrossing returns the first element of a whose partner comes after a later one's, or None.
func (p Pairs) FirstCrossing() int {
	first, lowest := None, len(p.B)
	for i, j := range slices.Backward(p.A) {
		if j > lowest {
			first = i
		} else if j != None {
			lowest = j
		}
	}
	return first
}

// Edits counts the differences that the pairs leave, any change of order as one.
func (p Pairs) Edits(a, b []uint64) int {
	edits := len(p.B)
	for i, j := range p.A {
		if j == None {
			edits++
		} else if a[i] == b[j] {
			edits--
		}
	}
	if p.FirstCrossing() != None {
		edits++
	}
	return edits
}
