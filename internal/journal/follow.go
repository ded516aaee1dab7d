package journal

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/penguin/penguin/internal/deep"
)

// callKey is equal for identical calls. Nested calls are kept apart, so that one
// is taken for a top-level call only when there is no better twin.
type callKey struct {
	op     string
	digest Digest
	mode   Mode
	nested bool
	stored bool // the arguments are not decoded yet, so only op is known
}

type chain struct{ first, last *Entry }

func (e *Entry) key() callKey {
	if _, stored := e.Args.(Stored); stored {
		return callKey{op: e.Op, stored: true}
	}
	return callKey{op: e.Op, digest: e.Digest, mode: e.Mode, nested: e.Parent != nil}
}

func (b *book) link(e *Entry) {
	key := e.key()
	c := b.index[key]
	if c.first == nil {
		c.first = e
	} else {
		c.last.next = e
	}
	c.last = e
	b.index[key] = c
}

// A follower is a candidate's progress through a record, guarded by its book's lock.
type follower struct {
	control *Journal
	claims  []*Entry // by the control's index: the candidate's twin
	cursors []*Entry // by the index of a chain's first entry: the last one passed
	stored  *storedCalls

	writesLeft int // of the control's, not yet claimed
	lastWrite  int // the index of the candidate's latest write
	strayed    bool
	doubts     []string
	stale      string // why some read had no true answer
	staleFrom  int    // how many calls had been made by then
}

func newFollower(control *Journal) *follower {
	entries := control.Entries()
	f := &follower{control: control, lastWrite: -1, claims: make([]*Entry, len(entries)), cursors: make([]*Entry, len(entries))}
	for _, e := range entries {
		if e.isOutermostWrite() {
			f.writesLeft++
		}
	}
	return f
}

func (e *Entry) isOutermostWrite() bool {
	for up := e.Parent; up != nil; up = up.Parent {
		if up.Mode == Write {
			return false
		}
	}
	return e.Mode == Write
}

func (f *follower) claim(e *Entry) {
	f.stored.decodeFor(e, f.control.book)
	key := e.key()
	for range 2 {
		if c, ok := f.control.index[key]; ok {
			if e.twin = f.take(c); e.twin != nil {
				f.claims[e.twin.Index], e.echo = e, nil
				break
			}
			if e.echo == nil {
				e.echo = c.last
			}
		}
		key.nested = !key.nested
	}
	if e.twin == nil && e.echo == nil {
		if e.twin = f.substitute(e); e.twin != nil {
			f.claims[e.twin.Index] = e
		}
	}
	switch {
	case e.Mode == Write && e.twin == nil:
		f.strayed = true
	case e.Mode == Write:
		f.lastWrite = e.Index
		if e.twin.isOutermostWrite() {
			f.writesLeft--
		}
	case e.Mode == Read && e.echo != nil:
		if first := f.claims[e.echo.Index]; first != nil && first.Index < f.lastWrite {
			f.doubt(e) // it reads back a write, and is given the answer from before
		}
	}
}

// take returns the next call of c that is still free.
func (f *follower) take(c chain) *Entry {
	cursor := &f.cursors[c.first.Index]
	for *cursor != c.last {
		if *cursor == nil {
			*cursor = c.first
		} else {
			*cursor = (*cursor).next
		}
		if f.claims[(*cursor).Index] == nil && !f.covered(*cursor) {
			return *cursor
		}
	}
	return nil
}

// covered reports whether the control made e inside a call that the candidate
// has claimed whole.
func (f *follower) covered(e *Entry) bool {
	for up := e.Parent; up != nil; up = up.Parent {
		if f.claims[up.Index] != nil {
			return true
		}
	}
	return false
}

// doubt notes an answer that may not be what the candidate would get if it ran
// alone. After a write of its own making, it differs whatever it reads.
func (f *follower) doubt(e *Entry) {
	if !f.strayed && (len(f.doubts) == 0 || f.doubts[len(f.doubts)-1] != e.Op) {
		f.doubts = append(f.doubts, e.Op)
	}
}

// Doubts returns the operations of the candidate's reads whose answers were out
// of step with its writes.
func (j *Journal) Doubts() []string {
	if j.follower == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.follower.doubts
}

// Twin returns the control's call that a candidate's call has claimed, or nil.
func (e *Entry) Twin() *Entry {
	if e == nil {
		return nil
	}
	return e.twin
}

// Answer returns a fresh copy of what the control got for a candidate's call,
// or false if there is nothing to give. A read or a clock that is repeated more
// often than in the control gets the last answer again. An answer that cannot
// be given as a T spoils the run.
func Answer[T any](e *Entry) (result T, ok bool, err error) {
	source := e.Twin()
	if source == nil && e != nil && (e.Mode == Read || e.Mode == Clock) {
		source = e.echo
	}
	if source == nil {
		return result, false, nil
	}
	result, problem := copyAs[T](source.Result)
	if problem != nil {
		e.Spoil("the control's answer cannot be given to the candidate: " + problem.Error())
		return result, false, nil
	}
	return result, true, source.Err
}

func copyAs[T any](v any) (result T, err error) {
	if stored, ok := v.(Stored); ok {
		decoded := new(T)
		err = stored.Decode(decoded)
		return *decoded, err
	}
	result, ok := v.(T)
	if !ok && v != nil {
		return result, fmt.Errorf("it is a %T, not a %v", v, reflect.TypeFor[T]())
	}
	return deep.Copy(result, nil)
}

// ErrWithheld is for a candidate's write that has no answer.
var ErrWithheld = errors.New("the candidate's write was withheld, and there is no answer to give it")

// ErrCannotReplay is what a read gets when there is neither an answer nor a
// world to ask.
var ErrCannotReplay = errors.New("cannot replay: the call was never recorded")

// GoThrough must be asked before a candidate's read e, which has no answer, is
// really made. It fails when replaying. With live, the read sees the world as
// the control left it rather than a snapshot, and may become a doubt.
func (j *Journal) GoThrough(e *Entry, op string, live bool) error {
	f := j.follower
	if f == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if f.stored != nil {
		f.stored.unanswered = append(f.stored.unanswered, op)
		return fmt.Errorf("%s: %w", op, ErrCannotReplay)
	}
	if live && e != nil && f.writesLeft > 0 {
		f.doubt(e)
	}
	return nil
}
