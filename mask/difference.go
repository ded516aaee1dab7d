package mask

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// Pair is a masked difference.
type Pair struct {
	Path               string
	Control, Candidate string // the absent side of a missing or extra value is empty
	// Hint says how two texts differ where that cannot be seen: their lengths,
	// where they part, and whether only whitespace, case or width differs. It
	// says nothing about a credential.
	Hint   string
	Masked bool // something was hidden
}

// Difference masks d. Errors and panic values keep their wording.
func (m *Masker) Difference(d compare.Difference) (pair Pair) {
	m = m.orDefault()
	defer m.contain(&pair.Masked)
	v := m.viewAt(nil)
	p := Pair{Path: v.follow(d.Path)}
	keysMasked := v.masked
	v.masked, v.sealed = false, false
	switch d.Kind {
	case compare.ErrorDiffers:
		p.Control, p.Candidate = v.failure(d.Control), v.failure(d.Candidate)
	case compare.Panicked:
		if p.Candidate = v.failure(d.Candidate); d.Control != nil {
			p.Control = v.failure(d.Control)
		}
	case compare.Missing:
		p.Control = render.Filtered(d.Control, v)
	case compare.Extra:
		p.Candidate = render.Filtered(d.Candidate, v)
	default:
		p.Control, p.Candidate, p.Hint = v.pair(d.Control, d.Candidate)
	}
	p.Masked = keysMasked || v.masked
	return p
}

func (v *view) failure(value any) string {
	if err, ok := value.(error); ok {
		if text, ok := render.ErrorText(err); ok {
			return strings.Clone(v.text(render.Leaf{Kind: render.Message, Text: text, Err: err}))
		}
	} else if text, ok := value.(string); ok {
		return strings.Clone(v.text(render.Leaf{Kind: render.Message, Text: text}))
	}
	return render.Filtered(value, v)
}

func (v *view) pair(control, candidate any) (a, b, hint string) {
	a, b = render.WithTypes(render.Filtered(control, v), render.Filtered(candidate, v), control, candidate)
	textA, isTextA := render.PlainText(control)
	textB, isTextB := render.PlainText(candidate)
	switch {
	case !isTextA || !isTextB || textA == textB || v.class == sensitive.Secret:
	case v.reveal != byDefault && !v.masked && len(v.m.funcs) == 0 && !isOpened(a) && !isOpened(b) && !v.hidesInside(textA) && !v.hidesInside(textB):
		a, b = render.Pair("", control, candidate)
	case v.masked || a == b:
		hint = hintAt(textA, textB, v.sealed)
	}
	return a, b, hint
}

func isOpened(shown string) bool { return strings.HasPrefix(shown, "json") }

// maxHinted is the longest text that is searched for what sort of change it had.
const maxHinted = 256 << 10

// hintAt describes a and b as if their credentials were one character each.
func hintAt(a, b string, holdsCredential bool) string {
	if max(len(a), len(b)) > maxHinted {
		return fmt.Sprintf("%d and %d bytes, the first %d alike", len(a), len(b), render.CommonPrefix(a, b))
	}
	blank := func(string, sensitive.Class) string { return "*" }
	inA, inB := sensitive.FindCredentials(a), sensitive.FindCredentials(b)
	if holdsCredential && len(inA)+len(inB) == 0 {
		return ""
	}
	if a, b = sensitive.Replace(a, inA, blank), sensitive.Replace(b, inB, blank); a == b {
		return "only a credential differs"
	}
	unit, count := "characters", utf8.RuneCountInString
	if !utf8.ValidString(a) || !utf8.ValidString(b) {
		unit, count = "bytes", func(text string) int { return len(text) }
	}
	hint := fmt.Sprintf("%d and %d %s, the first %d alike", count(a), count(b), unit, count(a[:render.CommonPrefix(a, b)]))
	if unit == "bytes" {
		return hint
	}
	for _, fold := range folds {
		if fold.apply(a) == fold.apply(b) {
			return hint + "; only " + fold.what
		}
	}
	return hint
}

var folds = [...]struct {
	what  string
	apply func(string) string
}{
	{"whitespace differs", withoutSpace},
	{"case differs", strings.ToLower},
	{"Unicode normalization differs", norm.NFC.String},
	{"width differs", norm.NFKC.String},
	{"whitespace, case and width differ", func(text string) string { return strings.ToLower(withoutSpace(norm.NFKC.String(text))) }},
}

func withoutSpace(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}
