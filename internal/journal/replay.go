package journal

import (
	"context"
	"reflect"
)

// Stored is a value that is still in storage.
type Stored interface {
	// Decode fills the zero value that into points to with a fresh copy. It
	// fails if what was stored does not have that type.
	Decode(into any) error
	// JSON returns the value as it is stored.
	JSON() string
	inStorage()
}

// InStorage is embedded in every [Stored]. Users cannot name it, so their arguments
// and results are never taken for stored ones, whatever methods they have.
type InStorage struct{}

func (InStorage) inStorage() {}

// Saved is what there is to store of an [Entry]. Digests are not stored, so
// replaying needs no key.
type Saved struct {
	Op           string
	Mode         Mode
	Parent       int // 1 + the index of an earlier call; 0 at the top level
	Args, Result any // the value itself or a Stored
	Err          error
	OpMasked     bool // Op may not be what the code calls it
	Boxed        bool // Result is asked for as an interface, so its type must be stored too
}

// Save seals j and returns its calls, which are only to be read. A candidate's
// have the answers that it was given.
func (j *Journal) Save() []Saved {
	j.Seal()
	entries := j.Entries()
	calls := make([]Saved, len(entries))
	for i, e := range entries {
		answer := e
		if e.twin != nil {
			answer = e.twin
		} else if e.echo != nil && (e.Mode == Read || e.Mode == Clock) {
			answer = e.echo
		}
		calls[i] = Saved{Op: e.Op, Mode: e.Mode, Args: e.Args, Result: answer.Result, Err: answer.Err, Boxed: answer.boxed}
		if e.Parent != nil {
			calls[i].Parent = e.Parent.Index + 1
		}
	}
	return calls
}

// storedCalls is the state of a candidate that is answered from storage.
type storedCalls struct {
	tried      map[typedOp]bool
	unanswered []string

	substitutes map[groupKey][]*Entry
	misnamed    []*Entry // their operations were masked
}

type typedOp struct {
	op   string
	args reflect.Type
}

// Replay starts a candidate's journal that is answered from calls, and under
// which nothing is really called. Stored arguments are decoded into the type
// with which the code makes the same operation.
func Replay(ctx context.Context, calls []Saved, maxSize int64) (context.Context, *Journal) {
	control := &Journal{book: &book{maxSize: maxSize, values: ctx}}
	stored := new(storedCalls)
	for i, call := range calls {
		e := &Entry{
			Op: call.Op, Mode: call.Mode, Args: call.Args, Result: call.Result, Err: call.Err,
			book: control.book, described: true, complete: true,
		}
		if call.Parent < 0 || call.Parent > i {
			e.Spoil("its stored parent is not an earlier call")
		} else if call.Parent > 0 {
			e.Parent = control.entries[call.Parent-1]
		}
		if _, ok := call.Args.(Stored); !ok {
			e.restoreArgs(call.Args)
		}
		if control.append(e); call.OpMasked {
			stored.misnamed = append(stored.misnamed, e)
		}
	}
	ctx, j := control.Follow(ctx)
	j.follower.stored = stored
	return ctx, j
}

func (e *Entry) restoreArgs(args any) {
	var err error
	if e.Args, e.Digest, _, err = digestArgs(args, e.book.maxSize); err != nil {
		e.Spoil("its stored arguments cannot be read: " + err.Error())
	}
}

// decodeFor makes the stored calls that could be e's twin ready to be claimed.
func (s *storedCalls) decodeFor(e *Entry, control *book) {
	kind := typedOp{e.Op, reflect.TypeOf(e.Args)}
	if s == nil || kind.args == nil || s.tried[kind] {
		return
	}
	undecoded := callKey{op: e.Op, stored: true}
	next := control.index[undecoded].first
	delete(control.index, undecoded)
	for call := next; call != nil; call = next {
		next, call.next = call.next, nil
		if into := reflect.New(kind.args); call.Args.(Stored).Decode(into.Interface()) == nil {
			call.restoreArgs(into.Elem().Interface())
		} else if s.tried == nil {
			s.tried = map[typedOp]bool{kind: true}
		} else {
			s.tried[kind] = true
		}
		control.link(call)
	}
}

// Offline reports whether j was started by [Replay].
func (j *Journal) Offline() bool { return j.follower != nil && j.follower.stored != nil }

// Unanswered returns the operations of the reads that could not be replayed.
func (j *Journal) Unanswered() []string {
	if !j.Offline() {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.follower.stored.unanswered
}
