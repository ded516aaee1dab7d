package pseudonym

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/codec"
)

const (
	maxMoved        = 200 // bounds the search for texts that have both moved and changed
	shortestRenamed = 3   // a shorter key, such as q, is too often a pseudonym by chance
)

// Renamed tells where an input has pseudonyms in places by which code may find its way.
// Only a run can say whether such a word was data or the code's own.
type Renamed struct {
	Key  bool // a key or parameter name that could be an identifier
	Path bool // a segment of a URL's path, or the host

	words  map[string]bool
	issued checksums
	walker walker
}

// FindRenamed reads the parsed input of a stored case. It needs no key.
func FindRenamed(input Part, receipt Receipt) *Renamed {
	r := &Renamed{words: map[string]bool{}, issued: receipt.checksums()}
	r.walker = walker{editor: r, revealed: map[string]bool{}, readOnly: true}
	r.walker.walk(nil, []Part{input})
	if input.Node != nil {
		r.members(input.Node)
	}
	return r
}

// members finds the capitalised keys, which the walker of a parsed tree takes for fields.
func (r *Renamed) members(n *codec.Node) {
	for i := range n.Items {
		r.note(n.Items[i].Name, &r.Key, isCodeKey(n.Items[i].Name))
		r.members(&n.Items[i])
	}
}

func isCodeKey(key string) bool { return !strings.ContainsAny(key, "@ ") }

func (r *Renamed) opaque(data string) string { return data }

func (r *Renamed) edit(l leaf) string {
	r.note(l.text, &r.Key, l.isKey && isCodeKey(l.text))
	local, _, _ := strings.Cut(unescape(l.text, pathEscapes), "@") // a domain shares its words with any link
	r.note(local, &r.Path, l.slot == pathSegment || r.walker.under("host"))
	return l.text
}

func (r *Renamed) note(text string, found *bool, counts bool) {
	for start, end := range words(text) {
		if word := fold(text[start:end]); counts && len(word) >= shortestRenamed && !isCommon(word) && !isDigits(word) && r.issued.has(word) {
			r.words[word], *found = true, true
		}
	}
}

// Lost reports whether masked repeats a renamed word and got does not. Then the
// word was the code's own, and the code has missed it.
func (r *Renamed) Lost(masked, got []string) bool {
	repeated := func(texts []string) map[string]bool {
		found := map[string]bool{}
		for _, text := range texts {
			for start, end := range words(text) {
				found[fold(text[start:end])] = true
			}
		}
		return found
	}
	before, after := repeated(masked), repeated(got)
	for word := range r.words {
		isLost := func(part string) bool { return before[part] && !after[part] }
		if isLost(word) {
			return true
		}
		// A plural or compound holds the pseudonym of its stem.
		for start := range min(len(word), longestKey) {
			for end := start + shortestInner; end <= min(len(word), longestKey); end++ {
				if isLost(word[start:end]) {
					return true
				}
			}
		}
	}
	return false
}

// Restores reports whether got could be what masked was before masking: the code's own
// wording. The order may differ, since pseudonyms sort otherwise.
func (r *Renamed) Restores(masked, got []string) bool {
	if len(masked) != len(got) || r.Lost(masked, got) {
		return false
	}
	spare := map[string]int{}
	for _, text := range got {
		spare[text]++
	}
	var changed []string
	for _, text := range masked {
		if spare[text] > 0 {
			spare[text]--
		} else {
			changed = append(changed, text)
		}
	}
	got = slices.DeleteFunc(slices.Clone(got), func(text string) bool {
		spare[text]--
		return spare[text] < 0
	})
	for _, text := range changed {
		i := slices.IndexFunc(got[:min(len(got), maxMoved)], func(other string) bool { return r.restores(text, other) })
		if i < 0 {
			return false
		}
		got[i] = got[0]
		got = got[1:]
	}
	return true
}

func (r *Renamed) restores(masked, got string) bool {
	if !utf8.ValidString(got) && r.issued.has(masked) {
		return len(masked) == len(got) // noise in place of binary data
	}
	return slices.EqualFunc(pieces(masked), pieces(got), func(a, b string) bool {
		return a == b || utf8.RuneCountInString(a) == utf8.RuneCountInString(b) && isDigits(a) == isDigits(b) && r.issued.has(fold(a))
	})
}

// pieces cuts text into its words and what stands between them.
func pieces(text string) (list []string) {
	done := 0
	for start, end := range words(text) {
		list, done = append(list, text[done:start], text[start:end]), end
	}
	return append(list, text[done:])
}
