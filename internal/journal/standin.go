package journal

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Substitute lets a replayed call of one of the modes, if it has no twin, take
// the answer of the first free stored call of its operation. That is for
// rewriting a case, where arguments are known to have changed: such a journal
// must not be compared. Failing that, a call takes one whose operation was
// masked and is as long as its own, as a pseudonym would be.
func (j *Journal) Substitute(modes ...Mode) {
	free := map[groupKey][]*Entry{}
	for _, e := range j.Control().Entries() {
		if slices.Contains(modes, e.Mode) {
			key := groupKey{e.Op, e.Mode}
			free[key] = append(free[key], e)
		}
	}
	for _, e := range j.follower.stored.misnamed {
		key := maskedKey(e)
		free[key] = append(free[key], e)
	}
	j.follower.stored.substitutes = free
}

// substitute returns the stored call that stands in for e's twin, or nil.
func (f *follower) substitute(e *Entry) *Entry {
	if f.stored == nil || f.stored.substitutes == nil {
		return nil
	}
	for _, key := range []groupKey{{e.Op, e.Mode}, maskedKey(e)} {
		for i, call := range f.stored.substitutes[key] {
			if f.claims[call.Index] == nil && !f.covered(call) {
				f.stored.substitutes[key] = f.stored.substitutes[key][i+1:]
				return call
			}
		}
	}
	return nil
}

// maskedKey is the same for an operation and its pseudonym.
func maskedKey(e *Entry) groupKey {
	return groupKey{strings.Repeat("\x00", utf8.RuneCountInString(e.Op)), e.Mode}
}

// Retold seals a replayed journal and returns the calls that a case would need
// for this run to match: as [Journal.Save], and after each call those that its
// twin made inside it.
func (j *Journal) Retold() []Saved {
	own, stored := j.Save(), j.Control().Entries()
	inside := map[*Entry][]*Entry{}
	for _, e := range stored {
		if e.Parent != nil {
			inside[e.Parent] = append(inside[e.Parent], e)
		}
	}
	var calls []Saved
	var addInside func(twin *Entry)
	addInside = func(twin *Entry) {
		parent := len(calls)
		for _, e := range inside[twin] {
			calls = append(calls, Saved{Op: e.Op, Mode: e.Mode, Parent: parent, Args: e.Args, Result: e.Result, Err: e.Err})
			addInside(e)
		}
	}
	moved := make([]int, len(own)+1) // from a Parent in own to one in calls
	for i, e := range j.Entries() {
		own[i].Parent = moved[own[i].Parent]
		calls = append(calls, own[i])
		moved[i+1] = len(calls)
		addInside(e.twin)
	}
	return calls
}

// Size returns the bytes that j has recorded.
func (j *Journal) Size() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.size
}
