package pseudonym

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/render"
)

// A rewriter is the second pass.
type rewriter struct {
	known  known
	cipher *cipher
	given  map[string]string // folded words and their pseudonyms
	taken  map[string]bool
	issued map[string]bool // the words of all that was put in, for the Receipt
	// readable has the folded words that stand in the masked case, if it has literals.
	readable map[string]bool
	err      error
}

func newRewriter(c *cipher) *rewriter {
	return &rewriter{cipher: c, given: map[string]string{}, taken: map[string]bool{}, issued: map[string]bool{}}
}

func (r *rewriter) opaque(data string) string {
	noise := r.cipher.noise(data)
	r.issued[noise] = true
	return noise
}

func (r *rewriter) edit(l leaf) string {
	if l.quoted {
		l.hidden = append(l.hidden, r.onlyInLiteral(l.text)...)
		return r.replace(l)
	}
	out := r.replace(l)
	if r.readable != nil {
		for start, end := range words(out) {
			r.readable[fold(out[start:end])] = true
		}
	}
	return out
}

func (r *rewriter) replace(l leaf) string {
	copies := r.known.copies(l, func(s *state) bool {
		// A number is a copy only as a whole, and a time only by its date.
		return s.level >= l.echoes && (l.kind != render.Number || int(s.depth) == len(l.text)) && (l.kind != render.Literal || s.depth >= 10)
	})
	if len(copies)+len(l.hidden) == 0 {
		return l.text
	}
	var out string
	switch l.kind {
	case render.Number:
		out = r.number(l.text)
	case render.Literal:
		out = r.time(l.text)
	default:
		out = r.marked(l.text, marks(len(l.text), append(copies, l.hidden...)))
		if out == l.text && len(l.hidden) > 0 && l.hidden[0] == (span{0, len(out), secret}) {
			out = r.cipher.symbols(out)
		}
	}
	issue := func(text string) {
		for start, end := range words(text) {
			r.issued[fold(text[start:end])] = true
		}
	}
	issue(out)
	issue(unescape(out, anyEscapes))
	return out
}

// marks returns the level of each byte.
func marks(size int, spans []span) []level {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	levels := make([]level, size)
	var done [secret + 1]int
	for _, s := range spans {
		for i := max(s.start, done[s.level]); i < s.end; i++ {
			levels[i] = max(levels[i], s.level)
		}
		done[s.level] = max(done[s.level], s.end)
	}
	return levels
}

// marked replaces each run of hidden bytes.
func (r *rewriter) marked(text string, levels []level) string {
	var out strings.Builder
	for start, end := 0, 0; start < len(text); start = end {
		for end < len(text) && (levels[end] == shown) == (levels[start] == shown) {
			end++
		}
		run, runLevels := text[start:end], levels[start:end]
		if levels[start] == shown {
			out.WriteString(run)
			continue
		}
		out.WriteString(respell(run, anyEscapes, func(plain string) string {
			if len(plain) != len(run) {
				runLevels = slices.Repeat([]level{slices.Max(runLevels)}, len(plain))
			}
			return r.phrase(plain, runLevels)
		}))
	}
	return out.String()
}

// figures are the dates and grouped numbers that span several words.
var figures = regexp.MustCompile(`\b([12]\d{3})([-/.年])(\d\d?)([-/.月])(\d\d?)(?:T\d\d:\d\d[\d:.]*(?:Z|[-+]\d\d:\d\d)?| \d\d:\d\d:\d\d)?\b|\b\d{2,6}(?:[- ]\d{2,6}){2,4}\b`)

func (r *rewriter) phrase(text string, levels []level) string {
	var out strings.Builder
	done := 0
	if strings.ContainsAny(text, "0123456789") && strings.ContainsAny(text, "-/. 年") {
		for _, at := range figures.FindAllStringSubmatchIndex(text, -1) {
			if figure, ok := r.figure(text, at); ok {
				r.words(&out, text[done:at[0]], levels[done:])
				out.WriteString(figure)
				done = at[1]
			}
		}
	}
	r.words(&out, text[done:], levels[done:])
	return out.String()
}

func (r *rewriter) figure(text string, at []int) (string, bool) {
	group := func(i int) string { return text[at[2*i]:at[2*i+1]] }
	if at[2] < 0 {
		// A card or phone number is one word however it is grouped.
		digits := strings.NewReplacer("-", "", " ", "").Replace(group(0))
		if len(digits) < 9 {
			return "", false
		}
		digits = r.word(digits)
		return strings.Map(func(c rune) rune {
			if unicode.IsDigit(c) {
				c, digits = rune(digits[0]), digits[1:]
			}
			return c
		}, group(0)), true
	}
	date, err := time.Parse("2006 1 2", group(1)+" "+group(3)+" "+group(5))
	if err != nil {
		return "", false
	}
	date = r.cipher.date(date)
	return fmt.Sprintf("%04d%s%0*d%s%0*d%s", date.Year(), group(2), len(group(3)), date.Month(), group(4), len(group(5)), date.Day(), text[at[11]:at[1]]), true
}

func (r *rewriter) words(out *strings.Builder, text string, levels []level) {
	done := 0
	for start, end := range words(text) {
		out.WriteString(withoutInvalid(text[done:start]))
		word := text[start:end]
		if folded := fold(word); !isCommon(folded) || slices.Max(levels[start:end]) > prose {
			word = recase(r.word(folded), word)
		}
		out.WriteString(word)
		done = end
	}
	out.WriteString(withoutInvalid(text[done:]))
}

// withoutInvalid drops what bytes in another encoding would say.
func withoutInvalid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.Repeat("\xff", len(text))
}

var errCollision = errors.New("two values of the case got the same pseudonym")

// word returns the pseudonym of a folded word. One that is made of other hidden
// words is made of their pseudonyms, so that joining two names still replays.
func (r *rewriter) word(word string) string {
	if given, ok := r.given[word]; ok {
		return given
	}
	given := r.compound(word)
	if given == "" || given == word || r.taken[given] {
		given = r.cipher.word(word)
	}
	for r.taken[given] && given != word { // a compound has taken it, so go on along the ring
		given = r.cipher.word(given)
	}
	if r.taken[given] || given == word && r.cipher.word(word) != word {
		r.err = errCollision
	}
	r.given[word], r.taken[given] = given, true
	return given
}

func (r *rewriter) compound(word string) string {
	if len(word) > maxPhrase {
		return ""
	}
	for _, honorific := range honorifics {
		if name, ok := strings.CutSuffix(word, honorific); ok && name != "" {
			return r.word(name) + honorific
		}
	}
	parts := r.known.copies(leaf{text: word}, func(s *state) bool { return s.isWord && int(s.depth) < len(word) })
	if len(parts) == 0 {
		return ""
	}
	longest := slices.MaxFunc(parts, func(a, b span) int { return (a.end - a.start) - (b.end - b.start) })
	var out string
	for _, piece := range []string{word[:longest.start], word[longest.start:longest.end], word[longest.end:]} {
		if piece != "" {
			out += r.word(piece)
		}
	}
	return out
}

// digitRuns finds the digits of a number, and apart from them what is no part of its size.
var digitRuns = regexp.MustCompile(`[eE][-+]?\d+|\[.*|-?\d+`)

func (r *rewriter) number(text string) string {
	return digitRuns.ReplaceAllStringFunc(text, func(run string) string {
		digits, negative := strings.CutPrefix(run, "-")
		switch n, err := strconv.ParseUint(digits, 10, 64); {
		case !isDigits(digits):
			return run
		case !negative:
			return r.word(digits)
		case err == nil && slices.Contains(integerLimits, n-1): // the least value of its type has no positive twin
			digits = strconv.FormatUint(n-1, 10)
		}
		return "-" + r.word(digits)
	})
}

// time moves the date, and keeps the time of day and the zero time.
func (r *rewriter) time(text string) string {
	date, err := time.Parse(time.DateOnly, text[:min(len(text), 10)])
	switch {
	case err != nil:
		return r.number(text)
	case date.IsZero():
		return text
	}
	return r.cipher.date(date).Format(time.DateOnly) + text[10:]
}
