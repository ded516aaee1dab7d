// Package journal is the one format in which boundary calls are recorded,
// answered and compared.
//
// A [Journal] is the role in a side's context. [Record] starts one for code
// that really acts. [Journal.Follow] starts one for a candidate, answered from
// such a record, and [Replay] one that is answered from storage.
package journal

import (
	"context"
	"fmt"
	"sync"

	"github.com/penguin/penguin/internal/role"
)

// DefaultMaxSize is the number of bytes that a journal holds unless told otherwise.
const DefaultMaxSize = 32 << 20

// A Journal is one side's list of calls, as seen from one place in that side's
// code. It is safe for concurrent use, and none of its methods panics.
type Journal struct {
	*book
	within *Entry   // the call whose body is running
	outer  *Journal // the enclosing record, which sees the same calls
}

// A book is what all views of one journal share.
type book struct {
	maxSize  int64
	bodies   *bodies
	follower *follower // nil in a control
	bare     bool
	base     role.Role       // the experiment's own role for a candidate
	values   context.Context // for attachments made before the journal existed
	sealOnce sync.Once
	attached sync.Map

	mu      sync.Mutex
	entries []*Entry
	places  int
	size    int64
	sealed  bool
	spoiled string
	index   map[callKey]chain // built by Seal
}

// From returns the journal of the running side, or nil outside any. A candidate
// always has one, though without a ledger it records nothing.
func From(ctx context.Context) *Journal {
	switch r := ctx.Value(role.Key{}).(type) {
	case nil:
	case *Journal:
		return r
	case role.Role:
		if r.IsCandidate() {
			return &Journal{book: &book{bare: true, base: r, values: ctx}}
		}
	}
	return nil
}

// Record starts a journal for code whose calls really happen. An enclosing
// record goes on seeing them. Inside a candidate nothing really happens, so ctx
// comes back unchanged and the journal is spoiled.
func Record(ctx context.Context, maxSize int64) (context.Context, *Journal) {
	j := &Journal{book: &book{maxSize: maxSize, bodies: new(bodies), values: ctx}}
	if outer := From(ctx); outer != nil {
		if outer.IsCandidate() {
			j.spoiled = "calls cannot be recorded inside a candidate"
			return ctx, j
		}
		j.outer, j.bodies = outer, outer.bodies
	}
	return role.With(ctx, j), j
}

// Follow seals j and starts a candidate's journal that is answered from it. Any
// number may follow one record.
func (j *Journal) Follow(ctx context.Context) (context.Context, *Journal) {
	j.Seal()
	candidate := &Journal{book: &book{
		maxSize: j.maxSize, bodies: new(bodies), base: role.From(ctx), values: ctx, follower: newFollower(j),
	}}
	return role.With(ctx, candidate), candidate
}

// IsCandidate reports whether writes must be withheld.
func (j *Journal) IsCandidate() bool { return j.bare || j.follower != nil }

// Bare reports whether this is a candidate without a ledger, for which every
// entry is nil and a write spoils the run.
func (j *Journal) Bare() bool { return j.bare }

// Control returns the record that a candidate follows, or nil.
func (j *Journal) Control() *Journal {
	if j.follower == nil {
		return nil
	}
	return j.follower.control
}

// Spoil makes the run inconclusive and ends recording, in enclosing records
// too. The first reason is kept. It must hold no user data.
func (j *Journal) Spoil(reason string) {
	for ; j != nil; j = j.outer {
		j.spoil(reason)
	}
}

func (b *book) spoil(reason string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spoilLocked(reason)
}

func (b *book) spoilLocked(reason string) {
	if b.spoiled == "" {
		b.spoiled = reason
	}
	if b.base != nil {
		b.base.Spoil(reason)
	}
}

// Spoiled returns why the journal, or the record that it follows, cannot be
// relied on, or "".
func (j *Journal) Spoiled() string {
	if control := j.Control(); control != nil {
		if reason := control.Spoiled(); reason != "" {
			return reason
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.spoiled
}

// Entries returns the calls in the order in which they began, nested ones
// included. Their fields may be read once the journal is sealed, and never changed.
func (j *Journal) Entries() []*Entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.entries[:len(j.entries):len(j.entries)]
}

// Seal ends the journal, because its side has returned. A call that is still
// running, or begins later, spoils it.
func (j *Journal) Seal() {
	j.sealOnce.Do(func() {
		j.mu.Lock()
		var streams []*Entry
		for _, e := range j.entries {
			if !e.complete && e.partial != nil {
				streams = append(streams, e)
			}
		}
		j.mu.Unlock()
		for _, e := range streams {
			e.settle(e.partial()) // without the lock: a stream calls Grow under its own
		}

		j.mu.Lock()
		defer j.mu.Unlock()
		j.sealed = true
		if j.IsCandidate() {
			return
		}
		j.index = make(map[callKey]chain, len(j.entries))
		for _, e := range j.entries {
			if e.complete && !e.described {
				j.spoilLocked(fmt.Sprintf("call %s ended before all of its arguments had been sent", e.Op))
			} else if !e.complete {
				j.spoilLocked(fmt.Sprintf("call %s was still running when the control returned", e.Op))
			} else {
				j.link(e)
			}
		}
	})
}

// Attach gives a candidate's journal a value, from Session.Candidate. It works
// whether the ledger's sandbox comes before or after the caller's.
func Attach(ctx context.Context, key, value any) context.Context {
	if j, ok := role.From(ctx).(*Journal); ok && j.IsCandidate() {
		j.attached.Store(key, value)
		return ctx
	}
	return context.WithValue(ctx, key, value)
}

// Attached returns what was attached under key, or nil.
func (j *Journal) Attached(key any) any {
	if v, ok := j.attached.Load(key); ok {
		return v
	}
	return j.values.Value(key)
}
