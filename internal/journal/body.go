package journal

import (
	"context"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/penguin/penguin/internal/role"
)

// Within runs the body of call e. Calls made by it, or with its context, are
// nested in e: a candidate that is answered for e need not make them. A panic
// or Goexit passes through, and spoils the run.
func (j *Journal) Within(ctx context.Context, e *Entry, body func(context.Context)) {
	if e == nil {
		body(ctx)
		return
	}
	slot, returned := j.bodies.enter(e), false
	defer func() {
		j.bodies.leave(slot)
		if !returned && !j.IsCandidate() {
			e.Spoil("it panicked or called runtime.Goexit in the control, so it has no answer")
		}
	}()
	inner := role.With(ctx, j.inside(e))
	spell(slot, func() { body(inner) })
	returned = true
}

func (j *Journal) inside(e *Entry) *Journal {
	if j == nil {
		return nil
	}
	view := &Journal{book: j.book, within: j.within, outer: j.outer.inside(e)}
	if own := e.in(j.book); own != nil {
		view.within = own
	}
	return view
}

// bodies knows which call's body a goroutine is in, even if the body uses a
// context from outside, as closures and transactions do. Go has no goroutine
// identity, so each running body takes a slot and spells its number in stack
// frames. The stack is read only while some body is running.
type bodies struct {
	running atomic.Int32
	mu      sync.Mutex
	slots   []*Entry
	free    []uint
}

func (b *bodies) enter(e *Entry) (slot uint) {
	b.running.Add(1)
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.free); n > 0 {
		slot, b.free = b.free[n-1], b.free[:n-1]
		b.slots[slot] = e
		return slot
	}
	b.slots = append(b.slots, e)
	return uint(len(b.slots) - 1)
}

func (b *bodies) leave(slot uint) {
	b.running.Add(-1)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.slots[slot], b.free = nil, append(b.free, slot)
}

// current returns the innermost call whose body this goroutine is in, or nil.
func (b *bodies) current() *Entry {
	if b.running.Load() == 0 {
		return nil
	}
	slot, ok := spelled()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !ok || slot >= uint(len(b.slots)) {
		return nil
	}
	return b.slots[slot]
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

var spellEntry, zeroEntry, oneEntry = entryOf(spell), entryOf(spellZero), entryOf(spellOne)

func entryOf(f func(uint, func())) uintptr { return reflect.ValueOf(f).Pointer() }

// spelled reads the innermost number on the stack.
func spelled() (n uint, found bool) {
	var pcs [256]uintptr
	for _, pc := range pcs[:runtime.Callers(3, pcs[:])] {
		switch runtime.FuncForPC(pc - 1).Entry() {
		case spellEntry:
			found = true
		case zeroEntry:
			n <<= 1
		case oneEntry:
			n = n<<1 | 1
		default:
			if found {
				return n, true
			}
		}
	}
	return 0, false
}
