package journal

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/penguin/penguin/internal/deep"
)

// Mode says what a call does to the world.
type Mode uint8

// The modes. Clock and Draw calls are answered, but never compared.
const (
	Read  Mode = iota // a candidate may make it
	Write             // a candidate never makes it
	Clock             // past the record, the last answer is repeated
	Draw              // a random number or an id: past the record, a new one is made
)

// An Entry is one call. A nil *Entry stands for a call that is not recorded,
// and every method accepts it.
type Entry struct {
	Op     string
	Mode   Mode
	Index  int    // in Entries
	Parent *Entry // the call in whose body this one was made
	Args   any    // a copy, with volatile fields zeroed
	Digest Digest // of Args
	Result any
	Err    error

	book      *book
	place     int    // as users count: among top-level reads and writes
	outer     *Entry // the same call in the enclosing record
	partial   func() (any, error)
	described bool
	complete  bool
	blank     bool
	boxed     bool

	next *Entry // in a record: the next identical call
	twin *Entry // in a candidate: the control's call that this one has claimed
	echo *Entry // in a candidate: the control's last identical call, when all are taken
}

var entrySize = int64(reflect.TypeFor[Entry]().Size())

// Begin adds a call, with a copy of args, and in a candidate claims the
// control's first identical call that is still free. A control must go on to
// [Entry.Complete] or [Finish] it.
func (j *Journal) Begin(op string, mode Mode, args any) *Entry {
	e := j.Reserve(op, mode)
	e.SetArgs(args)
	return e
}

// Reserve is Begin for a call whose arguments stream. [Entry.SetArgs] must follow.
func (j *Journal) Reserve(op string, mode Mode) *Entry {
	if j.bare {
		if mode == Write {
			j.base.Spoil(fmt.Sprintf("the candidate's write %s was withheld, and there is no record to compare it with: add experiment.WithSandbox(ledger.Ordered())", op))
		}
		return nil
	}
	return j.reserve(op, mode, j.bodies.current())
}

func (j *Journal) reserve(op string, mode Mode, running *Entry) *Entry {
	var outer *Entry
	if j.outer != nil {
		outer = j.outer.reserve(op, mode, running)
	}
	parent := j.within
	if own := running.in(j.book); own != nil && (parent == nil || own.Index > parent.Index) {
		parent = own
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	if j.sealed && mode <= Write {
		j.spoilLocked(fmt.Sprintf("call %s was made after its side had returned, by a goroutine that outlived it", op))
	}
	if !j.charge(op, entrySize+int64(len(op))) {
		return outer
	}
	return j.append(&Entry{Op: op, Mode: mode, Parent: parent, outer: outer})
}

func (b *book) append(e *Entry) *Entry {
	e.book, e.Index, e.place = b, len(b.entries), b.places
	if e.Parent != nil {
		e.place = e.Parent.place
	} else if e.Mode <= Write {
		b.places++
	}
	b.entries = append(b.entries, e)
	return e
}

// in returns the entry that stands for e's call in b, or nil.
func (e *Entry) in(b *book) *Entry {
	for e != nil && e.book != b {
		e = e.outer
	}
	return e
}

// charge takes n bytes, under the lock, and reports whether b still records.
func (b *book) charge(op string, n int64) bool {
	if b.sealed || b.spoiled != "" {
		return false
	}
	if b.size += n; b.size > b.maxSize {
		b.spoilLocked(tooLarge(op, b.maxSize))
		return false
	}
	return true
}

func tooLarge(op string, limit int64) string {
	return fmt.Sprintf("at call %s the ledger passed its limit of %d bytes: see ledger.WithMaxSize", op, limit)
}

// update charges n bytes to each record of the call and applies change where
// they were granted. It reports whether any was.
func (e *Entry) update(n int64, change func(*Entry)) (granted bool) {
	for ; e != nil; e = e.outer {
		e.book.mu.Lock()
		if e.book.charge(e.Op, n) {
			change(e)
			granted = true
		}
		e.book.mu.Unlock()
	}
	return granted
}

// Room returns the most bytes that [Entry.Grow] could still grant.
func (e *Entry) Room() (room int64) {
	e.update(0, func(e *Entry) { room = max(room, e.book.maxSize-e.book.size, 1) })
	return room
}

// Grow accounts for n more bytes of a result that streams. If it returns false
// nothing records the call any longer, and the caller should drop what it has kept.
func (e *Entry) Grow(n int64) bool { return e.update(n, func(*Entry) {}) }

// Spoil makes every record of the call inconclusive, with its operation named.
func (e *Entry) Spoil(problem string) {
	for ; e != nil; e = e.outer {
		e.book.spoil(fmt.Sprintf("call %s: %s", e.Op, problem))
	}
}

// SetArgs gives a reserved call its arguments, which are copied.
func (e *Entry) SetArgs(args any) { e.describe(args, keepArgs) }

// AdoptArgs is SetArgs for arguments that nobody else holds, which need no copy.
func (e *Entry) AdoptArgs(args any) { e.describe(args, digestArgs) }

func (e *Entry) describe(args any, keep func(any, int64) (any, Digest, int64, error)) {
	room := e.Room()
	if room == 0 {
		return
	}
	kept, digest, size, err := keep(args, room)
	if err != nil {
		e.refuse("its arguments", `pass plain data, or tag the field ledger:"volatile"`, err)
		return
	}
	e.update(size, func(e *Entry) {
		e.Args, e.Digest, e.described = kept, digest, true
		if f := e.book.follower; f != nil {
			f.claim(e)
		}
	})
}

func (e *Entry) refuse(what, remedy string, err error) {
	if errors.Is(err, deep.ErrTooLarge) {
		e.Grow(e.Room() + 1)
		return
	}
	e.Spoil(fmt.Sprintf("%s cannot be recorded: %v; %s", what, err, remedy))
}

// Complete ends a call. The journal takes result as it is: nobody may change it
// afterwards, and its size has been given to Grow. Only the first call counts.
func (e *Entry) Complete(result any, err error) {
	for ; e != nil; e = e.outer {
		e.settle(result, err)
	}
}

func (e *Entry) settle(result any, err error) {
	e.book.mu.Lock()
	defer e.book.mu.Unlock()
	if !e.complete && !e.book.sealed {
		e.Result, e.Err, e.complete = result, err, true
	}
}

// Finish ends a call with a copy of a result that its caller goes on to use.
func Finish[T any](e *Entry, result T, err error) {
	room := e.Room()
	if room == 0 {
		return
	}
	kept, copyErr := deep.Copy(result, &deep.CopyOptions{MaxBytes: room})
	if copyErr != nil {
		e.refuse("its result", "return plain data, or give the type a Clone method", copyErr)
		return
	}
	boxed := reflect.TypeFor[T]().Kind() == reflect.Interface
	if e.update(sizeOf(&kept, room), func(e *Entry) { e.boxed = boxed }) {
		e.Complete(kept, err)
	}
}

// Partial says how to get the result so far, should the side return while the
// call still streams. It may run once for each enclosing record, on another
// goroutine, and what it returns must not change afterwards.
func (e *Entry) Partial(soFar func() (result any, err error)) {
	e.update(0, func(e *Entry) { e.partial = soFar })
}
