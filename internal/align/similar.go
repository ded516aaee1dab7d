package align

import "slices"

// Features appends a hash for each part of element i.
type Features func(i int, into []uint64) []uint64

// Similar pairs leftovers that share more than half of their features, one of
// which no other leftover has. In ordered lists it first takes elements that
// stand in the same place and differ in one feature. It returns how many pairs
// of different positions it made.
func (p Pairs) Similar(ofA, ofB Features, ordered bool) (moved int) {
	var x, y []uint64
	if ordered {
		for i := range p.A {
			if j := p.following(i); p.A[i] == None && j != None {
				if x, y = ofA(i, x[:0]), ofB(j, y[:0]); len(x) > 2 && shared(x, y) >= max(len(x), len(y))-1 {
					p.Join(i, j)
				}
			}
		}
	}
	if !slices.Contains(p.A, None) {
		return 0
	}
	holder := map[uint64]int{} // None if several have the feature
	for j, i := range p.B {
		if i != None {
			continue
		}
		y = ofB(j, y[:0])
		for _, feature := range y {
			if _, taken := holder[feature]; taken {
				holder[feature] = None
			} else {
				holder[feature] = j
			}
		}
	}
	var votes []int
	for i := range p.A {
		if p.A[i] != None || len(holder) == 0 {
			continue
		}
		x, votes = ofA(i, x[:0]), votes[:0]
		for _, feature := range x {
			if j, ok := holder[feature]; ok && j != None && p.B[j] == None {
				votes = append(votes, j)
			}
		}
		if j := commonest(votes); j != None {
			if y = ofB(j, y[:0]); 2*shared(x, y) > max(len(x), len(y)) {
				if p.Join(i, j); i != j {
					moved++
				}
			}
		}
	}
	return moved
}

func shared(x, y []uint64) (count int) {
	slices.Sort(y)
	for _, feature := range x {
		if _, found := slices.BinarySearch(y, feature); found {
			count++
		}
	}
	return count
}

func commonest(votes []int) int {
	slices.Sort(votes)
	best, most, start := None, 0, 0
	for k, j := range votes {
		if j != votes[start] {
			start = k
		}
		if k-start+1 > most {
			best, most = j, k-start+1
		}
	}
	return best
}

// Augment makes as many pairs between is and js as equal allows, changing
// partners where that frees one for another. It returns false if equal called
// a halt before it was known whether all can be paired.
func (p Pairs) Augment(is, js []int, equal func(i, j int) (same, more bool)) bool {
	free := slices.DeleteFunc(slices.Clone(js), func(j int) bool { return p.B[j] != None })
	// What a search reached in vain is of no use to the next, until a pair is made.
	reachedFrom := map[int]int{}
	hopeless := len(is) != len(js)
	for _, start := range is {
		if p.A[start] != None {
			continue
		}
		for queue := []int{start}; len(queue) > 0 && len(free) > 0 && p.A[start] == None; queue = queue[1:] {
			for k := range len(free) + len(js) {
				var j int
				if k < len(free) {
					j = free[k]
				} else if j = js[k-len(free)]; p.B[j] == None {
					continue
				}
				if _, reached := reachedFrom[j]; reached {
					continue
				}
				same, more := equal(queue[0], j)
				if !more {
					return hopeless
				}
				if !same {
					continue
				}
				if reachedFrom[j] = queue[0]; p.B[j] != None {
					queue = append(queue, p.B[j])
					continue
				}
				for free = slices.Delete(free, k, k+1); j != None; {
					i, next := reachedFrom[j], p.A[reachedFrom[j]]
					p.Join(i, j)
					j = next
				}
				clear(reachedFrom)
				break
			}
		}
		hopeless = hopeless || p.A[start] == None
	}
	return true
}
