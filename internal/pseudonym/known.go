package pseudonym

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

const (
	maxPhrase      = 256 // a longer value is known by its words alone
	shortestInner  = 4   // bytes of a Latin word that is also looked for inside others
	shortestDigits = 4   // shorter numbers are too often the same by chance
)

// known is the first pass. It gathers what is hidden, folded, in an Aho-Corasick
// automaton, which finds all copies in one reading of a text.
type known struct {
	states []state
	edges  map[edge]int32
	linked bool
}

type edge struct {
	from int32
	by   byte
}

type state struct {
	edge
	depth    int32
	fallback int32 // the longest suffix that is a state
	shorter  int32 // the longest suffix that is a hidden text
	level    level // of the text that ends here, if any
	isWord   bool
	doubtful bool // it is known only as the first word of a message
}

func (k *known) opaque(data string) string { return data }

func (k *known) edit(l leaf) string {
	for _, s := range l.hidden {
		text := l.text[s.start:s.end]
		if l.kind == render.Literal {
			// Other times on the day of a hidden time are not its copies, but a birthday is a date.
			if day, isDate := strings.CutSuffix(text[:min(len(text), 19)], "T00:00:00"); isDate {
				k.add(day, s.level)
			}
			k.add(text, s.level)
			continue
		}
		k.learn(strings.Trim(unescape(text, anyEscapes), " \t\r\n'\""), s.level)
	}
	return l.text
}

func (k *known) learn(text string, l level) {
	k.add(text, l)
	// The domain of an address is shared with hosts that the code names.
	if at := strings.LastIndexByte(text, '@'); at > 0 && !strings.Contains(text, " ") {
		text = text[:at]
		k.add(text, l)
	}
	for start, end := range words(text) {
		word := text[start:end]
		first, _ := utf8.DecodeRuneInString(word)
		couldName := l > prose || unicode.IsUpper(first) && !isThing(text, start, end) || first >= utf8.RuneSelf
		if couldName && len(word) >= 3 && !isVocabulary(fold(word)) && (len(word) > shortestDigits || !isDigits(word)) {
			k.note(word, min(l, whole), l == prose && start == 0 && opensMessage(text[end:]))
		}
	}
}

// opensMessage reports whether a word that rest follows could be the subject of
// "Voucher Not Found" or "Voucher redeemed".
func opensMessage(rest string) bool {
	for start, end := range words(rest) {
		return rest[:start] == " " && (sensitive.Ordinary(rest[start:end]) || 'a' <= rest[start] && rest[start] <= 'z')
	}
	return false
}

// readsAsCode reports whether a copy of a doubtful word is the whole name of a parameter,
// or in the plural a whole segment of a path. The code would not find either under a pseudonym.
func (l leaf) readsAsCode(start, end int) bool {
	rest := l.text[end:]
	return start == 0 && l.text == fold(l.text) && (l.slot == parameterName && rest == "" || l.slot == pathSegment && (rest == "s" || rest == "es"))
}

func (k *known) add(text string, l level) { k.note(text, l, false) }

func (k *known) note(text string, l level, doubtful bool) {
	text = fold(text)
	if len(text) < 2 || isCommonText(text) || len(text) < shortestDigits && !strings.ContainsFunc(text, unicode.IsLetter) {
		return
	}
	isWord := false
	for start, end := range words(text) {
		isWord = start == 0 && end == len(text)
		break
	}
	if len(text) > maxPhrase && (!isWord || l == prose) {
		return
	}
	if k.states == nil {
		k.states, k.edges = make([]state, 1), map[edge]int32{}
	}
	at := int32(0)
	for i := range len(text) {
		e := edge{at, text[i]}
		if at = k.edges[e]; at == 0 {
			at = int32(len(k.states))
			k.edges[e], k.states = at, append(k.states, state{edge: e, depth: int32(i + 1)})
		}
	}
	s := &k.states[at]
	s.doubtful = doubtful && (s.doubtful || s.level == shown)
	s.level, s.isWord = max(s.level, l), isWord
}

func (k *known) step(at int32, c byte) int32 {
	for {
		if next := k.edges[edge{at, c}]; next != 0 || at == 0 {
			return next
		}
		at = k.states[at].fallback
	}
}

func (k *known) link() {
	var byDepth [][]int32
	for i, s := range k.states {
		if int(s.depth) == len(byDepth) {
			byDepth = append(byDepth, nil)
		}
		byDepth[s.depth] = append(byDepth[s.depth], int32(i))
	}
	for _, layer := range byDepth[2:] {
		for _, i := range layer {
			s := &k.states[i]
			s.fallback = k.step(k.states[s.from].fallback, s.by)
			if s.shorter = s.fallback; k.states[s.fallback].level == shown {
				s.shorter = k.states[s.fallback].shorter
			}
		}
	}
	k.linked = true
}

// copies returns, for each place where hidden texts end in l, the longest
// that is wanted. Short ones, and all in a key, count only as whole words, in scripts that have them.
func (k *known) copies(l leaf, wanted func(*state) bool) (spans []span) {
	if k.states == nil {
		return nil
	}
	if !k.linked {
		k.link()
	}
	folded, at := fold(l.text), int32(0)
	for i := range len(folded) {
		at = k.step(at, folded[i])
		for hit := at; hit != 0; hit = k.states[hit].shorter {
			s := &k.states[hit]
			start, inner := i+1-int(s.depth), !l.isKey && s.depth >= shortestInner
			if s.level != shown && wanted(s) && mayCut(l.text, start, inner) && mayCut(l.text, i+1, inner) && (!s.doubtful || !l.readsAsCode(start, i+1)) {
				spans = append(spans, span{start, i + 1, s.level})
				break
			}
		}
	}
	return spans
}

// mayCut reports whether a copy may start or end at i. Inside a number it never does.
func mayCut(text string, i int, inner bool) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	return !joins(before, after) || isUnspaced(after) || inner && (!unicode.IsDigit(before) || !unicode.IsDigit(after))
}
