package deep

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Which pointers and slices overlap, as an index into a list does with the
// list, is known only once all have been seen. The copy is then made again,
// with each such stretch of the source copied as one block.

// A block is n neighbouring values in the source.
type block struct {
	source, copied unsafe.Pointer
	plan           *plan
	n              int
}

func (b *block) start() uintptr { return uintptr(b.source) }
func (b *block) end() uintptr   { return b.start() + uintptr(b.n)*b.plan.size }

var blockLists = sync.Pool{New: func() any { return new([]block) }}

// note remembers that n values at source were copied on their own.
func (c *copier) note(source unsafe.Pointer, p *plan, n int) {
	if c.noted == nil {
		c.noted = blockLists.Get().(*[]block)
	}
	*c.noted = append(*c.noted, block{source: source, plan: p, n: n})
}

func (c *copier) release() {
	c.seen.release()
	if c.noted != nil {
		clear(*c.noted)
		*c.noted = (*c.noted)[:0]
		blockLists.Put(c.noted)
		c.noted = nil
	}
}

// overlaps returns, in order, the blocks that several of the noted ones lie in.
func (c *copier) overlaps() (shared []block) {
	if c.noted == nil || apart(*c.noted) {
		return nil
	}
	noted := *c.noted
	slices.SortFunc(noted, func(x, y block) int {
		return cmp.Or(cmp.Compare(x.start(), y.start()), cmp.Compare(y.end(), x.end()))
	})
	for len(noted) > 0 {
		outer, members := noted[0], 1
		for ; members < len(noted) && noted[members].start() < outer.end(); members++ {
			// Slices of one array are joined. Whatever else sticks out keeps a copy of its own.
			next := &noted[members]
			if next.end() > outer.end() && next.plan == outer.plan && (next.start()-outer.start())%outer.plan.size == 0 {
				outer.n = int((next.end() - outer.start()) / outer.plan.size)
			}
		}
		if noted = noted[members:]; members > 1 {
			shared = append(shared, outer)
		}
	}
	return shared
}

// apart spares the sort where nearly all blocks are single values of one type,
// which cannot overlap each other. False means "look closer".
func apart(blocks []block) bool {
	const maxOthers = 8
	usual, others := blocks[len(blocks)-1].plan, 0
	for i := range blocks {
		b := &blocks[i]
		if b.plan == usual && b.n == 1 {
			continue
		}
		if others++; others > maxOthers {
			return false
		}
		for j := range blocks {
			if j != i && blocks[j].start() < b.end() && b.start() < blocks[j].end() {
				return false
			}
		}
	}
	return true
}

// blockAround returns the shared block that holds n values at source, or nil.
func (c *copier) blockAround(source unsafe.Pointer, p *plan, n int) *block {
	if c.blocks == nil {
		return nil
	}
	inner := block{source: source, plan: p, n: n}
	i, found := slices.BinarySearchFunc(c.blocks, inner.start(), func(b block, start uintptr) int { return cmp.Compare(b.start(), start) })
	if !found {
		i--
	}
	if i < 0 || inner.end() > c.blocks[i].end() {
		return nil
	}
	return &c.blocks[i]
}

// pointInto moves *ref from its place in b to the same place in b's copy.
func (c *copier) pointInto(b *block, ref *unsafe.Pointer) bool {
	isNew := b.copied == nil
	if isNew {
		if !c.afford(int64(b.end() - b.start())) {
			return false
		}
		b.copied = reflect.MakeSlice(reflect.SliceOf(b.plan.typ), b.n, b.n).UnsafePointer()
		move(b.plan, b.copied, b.source, b.n)
	}
	*ref = unsafe.Add(b.copied, uintptr(*ref)-b.start())
	return !isNew || c.follow(visit{b.source, b.copied, b.plan, b.n})
}
