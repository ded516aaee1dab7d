package publisher

import (
	"strings"

	"github.com/penguin/penguin/compare"
)

// A catalog's bounds.
const (
	catalogRoomy  = 512  // from this many entries on, catalogFanOut applies
	catalogFanOut = 32   // the branches that one path may have
	catalogFull   = 2048 // from here on, one more entry for each cause
	catalogCauses = 64   // and from here on, one for everything
	catalogDepth  = 12   // the steps of a path that are told apart
)

// A catalog keeps an E for each distinct finding, in bounded memory and
// without ever evicting one. Fingerprints run into thousands only where data
// has got into a path, as with a map keyed by names. Such a flood is folded
// into one entry at the place where it branches (Stock.**), which leaves room
// for a rare finding anywhere else.
type catalog[E any] struct {
	entries  map[identity]*entry[E]
	ordered  []*entry[E]
	prefixes map[identity]load
}

// load is what lies beneath one prefix of a pattern.
type load struct{ entries, branches int }

type entry[E any] struct {
	finding Finding // without a fingerprint if it stands for many
	visit   uint64  // the owner's mark, to count an entry once for each result
	state   E
}

// identity tells findings apart. One fingerprint may be both accepted and
// not, depending on the values.
type identity struct {
	scope       scope
	cause       string
	phantom     bool
	fingerprint string
	prefix      string
}

type scope struct{ experiment, candidate string }

func (r *Result) scope() scope { return scope{r.Experiment, r.Candidate} }

func (s scope) String() string {
	if s.candidate == "" {
		return s.experiment
	}
	return s.experiment + "/" + s.candidate
}

func (c *catalog[E]) find(s scope, f *Finding) *entry[E] {
	family := identity{scope: s, cause: f.Cause.Name, phantom: f.Cause.Phantom()}
	id := family
	id.fingerprint = f.Fingerprint
	if e := c.entries[id]; e != nil {
		return e
	}
	if len(c.entries) >= catalogFull {
		return c.fold(family, f)
	}
	if crowded, ok := c.branch(family, f); !ok {
		return c.fold(crowded, f)
	}
	return c.add(id, *f)
}

// branch records f's path, or returns the prefix that has no room for it.
func (c *catalog[E]) branch(at identity, f *Finding) (crowded identity, ok bool) {
	var path [catalogDepth + 1]identity
	depth := 0
	for ; ; depth++ {
		path[depth] = at
		last := len(at.prefix) == len(f.Pattern) || depth == catalogDepth
		if !last {
			at.prefix = nextPrefix(f.Pattern, len(at.prefix))
		}
		// The last branch is f itself, beside other kinds and classes at its path.
		sprouts := last || c.prefixes[at].entries == 0
		here := c.prefixes[path[depth]]
		// Reasons for being inconclusive are free text, so they get no room to spare.
		tight := len(c.entries) >= catalogRoomy || last && f.Cause == compare.InconclusiveCause
		if sprouts && here.branches >= catalogFanOut && tight {
			return path[depth], false
		}
		// A longer prefix has a smaller share, so it fills before its parent does.
		if here.entries >= catalogFull/(depth+1) {
			return path[depth], false
		}
		if last {
			break
		}
	}
	c.occupy(path[:depth+1])
	return identity{}, true
}

func (c *catalog[E]) occupy(path []identity) {
	if c.prefixes == nil {
		c.prefixes = map[identity]load{}
	}
	for i, prefix := range path {
		here := c.prefixes[prefix]
		here.entries++
		if i == len(path)-1 || c.prefixes[path[i+1]].entries == 0 {
			here.branches++
		}
		c.prefixes[prefix] = here
	}
}

func nextPrefix(pattern string, done int) string {
	if i := strings.IndexAny(pattern[done+1:], ".["); i >= 0 {
		return pattern[:done+1+i]
	}
	return pattern
}

func (c *catalog[E]) fold(id identity, f *Finding) *entry[E] {
	cause := f.Cause
	if c.entries[id] == nil && len(c.entries) >= catalogFull+catalogCauses {
		id = identity{phantom: id.phantom}
		cause = compare.Cause{Name: "other", Emoji: cause.Emoji, Reason: cause.Reason}
	}
	if e := c.entries[id]; e != nil {
		return e
	}
	return c.add(id, Finding{Pattern: strings.TrimPrefix(id.prefix+".**", "."), Cause: cause})
}

func (c *catalog[E]) add(id identity, f Finding) *entry[E] {
	if c.entries == nil {
		c.entries = map[identity]*entry[E]{}
	}
	f.Count, f.Noise = 0, ""
	e := &entry[E]{finding: f}
	c.entries[id] = e
	c.ordered = append(c.ordered, e)
	return e
}
