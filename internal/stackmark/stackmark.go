// Package stackmark lets code find a value that a caller on its own goroutine
// has left, where no context leads to it.
//
// Go has no goroutine identity, so each value takes a slot and spells the
// slot's number in stack frames. A goroutine does not inherit marks.
package stackmark

import (
	"runtime"
	"sync"
)

var table struct {
	sync.Mutex
	slots []any
	free  []uint
}

// Run calls f beneath a mark that holds v.
//
//go:noinline
func Run(v any, f func()) {
	slot := take(v)
	defer release(slot)
	spell(slot, f)
}

func take(v any) (slot uint) {
	table.Lock()
	defer table.Unlock()
	if n := len(table.free); n > 0 {
		slot, table.free = table.free[n-1], table.free[:n-1]
		table.slots[slot] = v
		return slot
	}
	table.slots = append(table.slots, v)
	return uint(len(table.slots) - 1)
}

func release(slot uint) {
	table.Lock()
	defer table.Unlock()
	table.slots[slot], table.free = nil, append(table.free, slot)
}

// spell calls f beneath one frame for each bit of n.
//
//go:noinline
func spell(n uint, f func()) {
	switch {
	case n == 0:
		f()
	case n&1 == 0:
		spellZero(n>>1, f)
	default:
		spellOne(n>>1, f)
	}
}

//go:noinline
func spellZero(n uint, f func()) { spell(n, f) }

//go:noinline
func spellOne(n uint, f func()) { spell(n, f) }

// The return addresses that stand for the bits of a number, and for its end.
var zeroPC, onePC, endPC uintptr

func init() {
	var pcs [4]uintptr
	above := func() { runtime.Callers(2, pcs[:]) }
	spell(0b10, above) // spell, spellOne, spell, spellZero
	onePC, zeroPC = pcs[1], pcs[3]
	Run(nil, above) // slot 0: spell, Run
	endPC = pcs[1]
}

// Innermost returns the nearest value on this goroutine's stack that is a T.
// It takes time in proportion to the frames above that.
func Innermost[T any]() (v T, ok bool) {
	var near [64]uintptr
	for pcs := near[:]; ; pcs = make([]uintptr, 4*len(pcs)) {
		depth, slot := runtime.Callers(2, pcs), uint(0)
		for _, pc := range pcs[:depth] {
			switch pc {
			case zeroPC:
				slot <<= 1
			case onePC:
				slot = slot<<1 | 1
			case endPC:
				if v, ok = valueIn(slot).(T); ok {
					return v, true
				}
				slot = 0
			}
		}
		if depth < len(pcs) {
			return v, false
		}
	}
}

func valueIn(slot uint) any {
	table.Lock()
	defer table.Unlock()
	return table.slots[slot]
}
