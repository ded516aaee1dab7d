package deep

import (
	"math/bits"
	"sync"
	"unsafe"
)

// maxDepth is how many references are followed by recursion before the rest is put off.
const maxDepth = 128

// A visit is n values of one plan at a and at b, or with n == wholeMap two maps.
// When copying, a is the source and b its copy.
type visit struct {
	a, b unsafe.Pointer
	plan *plan
	n    int
}

const wholeMap = -1

// visited is a hash set of visits. A built-in map would cost more than the
// comparison that it serves, and could not be pooled by size.
type visited struct {
	slots *[]visit // a power of two long, at most half full
	count int
}

var slotPools [bits.UintSize]sync.Pool // by the logarithm of the length

// slot returns v's place: where it is, or else where it would go. If anyB is
// set then v.b is not part of the key.
func (s *visited) slot(v visit, anyB bool) *visit {
	slots := *s.slots
	key := uintptr(v.a) + uintptr(v.n)<<20
	if !anyB {
		key += uintptr(v.b) * 31
	}
	for i := spread(key); ; i++ {
		e := &slots[i&uint64(len(slots)-1)]
		if e.plan == nil || e.a == v.a && e.plan == v.plan && e.n == v.n && (anyB || e.b == v.b) {
			return e
		}
	}
}

// find returns the visit with v's key, or nil.
func (s *visited) find(v visit, anyB bool) *visit {
	if s.count > 0 {
		if e := s.slot(v, anyB); e.plan != nil {
			return e
		}
	}
	return nil
}

func (s *visited) add(v visit, anyB bool) {
	if s.slots == nil || 2*s.count >= len(*s.slots) {
		s.grow(anyB)
	}
	*s.slot(v, anyB) = v
	s.count++
}

func (s *visited) grow(anyB bool) {
	old, size := *s, 16
	if old.slots != nil {
		size = 4 * len(*old.slots)
	}
	if s.slots, _ = slotPools[bits.Len(uint(size))].Get().(*[]visit); s.slots == nil {
		slots := make([]visit, size)
		s.slots = &slots
	}
	if old.slots != nil {
		for _, e := range *old.slots {
			if e.plan != nil {
				*s.slot(e, anyB) = e
			}
		}
		old.release()
	}
}

func (s *visited) release() {
	if s.slots != nil {
		clear(*s.slots)
		slotPools[bits.Len(uint(len(*s.slots)))].Put(s.slots)
		*s = visited{}
	}
}
