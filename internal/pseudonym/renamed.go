package pseudonym

import (
	"slices"
	"unicode/utf8"
)

// Renamed tells where an input has pseudonyms in places by which code may find its way.
// Only a run can say whether such a word was data or the code's own.
type Renamed struct {
	Key  bool // a key or parameter name, which was masked only for a likeness to other text
	Path bool // a segment of a URL's path

	words  map[string]bool
	issued checksums
}

// FindRenamed reads the parsed input of a stored case. It needs no key.
func FindRenamed(input Part, receipt Receipt) *Renamed {
	r := &Renamed{words: map[string]bool{}, issued: receipt.checksums()}
	w := walker{editor: r, revealed: map[string]bool{}, readOnly: true}
	w.walk(nil, []Part{input})
	return r
}

func (r *Renamed) opaque(data string) string { return data }

func (r *Renamed) edit(l leaf) string {
	isKey, inPath := l.isKey && len(l.hidden) == 0, l.slot == pathSegment
	for start, end := range words(l.text) {
		if word := fold(l.text[start:end]); (isKey || inPath) && !isCommon(word) && r.issued.has(word) {
			r.words[word], r.Key, r.Path = true, r.Key || isKey, r.Path || inPath
		}
	}
	return l.text
}

// Restores reports whether got could be what masked was before masking: the code's
// own wording. A renamed word has to come back as it is, or the code missed it.
func (r *Renamed) Restores(masked, got string) bool {
	if r.issued.has(masked) && !utf8.ValidString(got) {
		return len(masked) == len(got) // noise in place of binary data
	}
	return slices.EqualFunc(pieces(masked), pieces(got), func(a, b string) bool {
		return a == b || r.issued.has(fold(a)) && !r.words[fold(a)] && utf8.RuneCountInString(a) == utf8.RuneCountInString(b) && isDigits(a) == isDigits(b)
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
