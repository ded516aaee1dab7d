package sensitive

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is the part of a text from byte Start up to End that should be hidden.
type Span struct {
	Start, End int
	Class      Class // Personal or Secret
}

// Find returns the credentials, e-mail addresses, phone and card numbers and
// the values of sensitive name=value pairs in text, in order and disjoint. It
// takes linear time, and allocates only if it finds something.
func Find(text string) []Span {
	// One cheap pass says which finders have anything to look for.
	var seen, digits int
	for i := range len(text) {
		clue := int(clues[text[i]])
		seen, digits = seen|clue, digits+clue&clueDigit
	}
	var spans []Span
	if seen&(clueSpace|cluePair|clueAt) != 0 || len(text) >= shortestKey {
		spans = findCredentials(spans, text)
	}
	if seen&cluePair != 0 {
		spans = findPairs(spans, text, Role)
	}
	if seen&clueAt != 0 {
		spans = findEmails(spans, text)
	}
	if digits >= fewestDigits {
		spans = findNumbers(spans, text)
	}
	if seen&clueEscape != 0 {
		spans = findEscaped(spans, text)
	}
	return Merge(findEncoded(findLinkTokens(spans, text), text))
}

const (
	clueDigit = 1 << iota
	clueSpace
	cluePair
	clueAt
	clueEscape

	shortestKey  = 16
	fewestDigits = 8 // of a phone number
)

var clues = func() (table [256]uint8) {
	// Full-width digits and the full-width @ start with the byte 0xEF.
	for clue, members := range map[uint8]string{
		clueDigit: "0123456789\xef", clueSpace: " ", cluePair: "=:>", clueAt: "@\xef", clueEscape: `%+\`,
	} {
		for i := range len(members) {
			table[members[i]] |= clue
		}
	}
	return table
}()

// FindCredentials is Find for secrets alone.
func FindCredentials(text string) []Span {
	return Merge(findPairs(findCredentials(nil, text), text, Secret))
}

// Merge sorts spans in place and joins those that overlap or touch.
func Merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, s.End)
			merged[last].Class = max(merged[last].Class, s.Class)
		} else if s.Start < s.End {
			merged = append(merged, s)
		}
	}
	return merged
}

// Replace returns text with each of the merged spans replaced.
func Replace(text string, spans []Span, with func(part string, class Class) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.Start])
		out.WriteString(with(text[s.Start:s.End], s.Class))
		done = s.End
	}
	out.WriteString(text[done:])
	return out.String()
}

// skip returns the end of the run of bytes from i on that satisfy ok.
func skip(text string, i int, ok func(byte) bool) int {
	for i < len(text) && ok(text[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of bytes before i, not before floor.
func skipBack(text string, i, floor int, ok func(byte) bool) int {
	for i > max(floor, 0) && ok(text[i-1]) {
		i--
	}
	return i
}

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
func isTokenByte(c byte) bool       { return isAlnum(c) || oneOf(c, "-._~+/=%") }
func isKeyByte(c byte) bool         { return isAlnum(c) || c == '-' || c == '_' || c == '.' }
func isBare(c byte) bool            { return !isSpace(c) && c != '"' }

func findEmails(spans []Span, text string) []Span {
	for i, r := range text {
		if r != '@' && r != '＠' {
			continue
		}
		before, after := text[:i], text[i+utf8.RuneLen(r):]
		start := len(strings.TrimRightFunc(before, func(r rune) bool { return inAddress(r, "._%+-'!#$*^~") }))
		if strings.HasSuffix(before, `"`) { // "a b"@example.com
			start = max(0, strings.LastIndexByte(before[:i-1], '"'))
		}
		start += len(text[start:i]) - len(strings.TrimLeft(text[start:i], "'"))
		domain := after[:len(after)-len(strings.TrimLeftFunc(after, func(r rune) bool { return inAddress(r, ".-_") }))]
		domain = strings.TrimRight(domain, ".-")
		// A last label that starts with a digit is a version, as in module@v1.2.3.
		if top := domain[strings.LastIndexByte(domain, '.')+1:]; start < i && len(top) > 1 && !isDigit(top[0]) && !isDigit(top[1]) {
			spans = append(spans, Span{start, len(text) - len(after) + len(domain), Personal})
		}
	}
	return spans
}

func inAddress(r rune, punctuation string) bool {
	if r = narrow(r); r < utf8.RuneSelf {
		return isAlnum(byte(r)) || oneOf(byte(r), punctuation)
	}
	return isForeign(r)
}

// isForeign reports whether r is part of a word outside ASCII, or an invalid
// byte, which may be the same in another encoding.
func isForeign(r rune) bool {
	return r >= utf8.RuneSelf && (r == utf8.RuneError || unicode.In(r, unicode.L, unicode.M, unicode.N))
}

// narrow maps full-width forms, and the dashes typed in numbers, to ASCII.
func narrow(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '\u3000' || r == '\u00a0':
		return ' '
	case '‐' <= r && r <= '―' || r == '−' || r == 'ー' || r == 'ｰ':
		return '-'
	}
	return r
}

// findEscaped finds words with URL or \u escapes, which can stand for anything.
func findEscaped(spans []Span, text string) []Span {
	inWord := func(c byte) bool { return isKeyByte(c) || c == '%' || c == '+' || c == '\\' }
	for i := 0; i+2 < len(text); i++ {
		c := text[i]
		percent := c == '%' && isHex(text[i+1]) && isHex(text[i+2])
		plus := c == '+' && i > 0 && isLetter(text[i-1]) && isUpper(text[i+1])
		if percent || plus || c == '\\' && oneOf(text[i+1], "ux") && isHex(text[i+2]) {
			start := skipBack(text, i, 0, inWord)
			i = skip(text, i, inWord)
			spans = append(spans, Span{start, i, Personal})
		}
	}
	return spans
}

// findEncoded finds long runs of base64, which may be a key or any text at all.
func findEncoded(spans []Span, text string) []Span {
	const shortest = 32
	for i := 0; i+shortest <= len(text); i++ {
		start := i
		i = skip(text, i, isAlnum)
		if run := text[start:i]; len(run) >= shortest && skip(run, 0, isHex) < len(run) &&
			strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLower) {
			spans = append(spans, Span{skipBack(text, start, start-maxName, isTokenByte), skip(text, i, isTokenByte), Personal})
			i = spans[len(spans)-1].End
		}
	}
	return spans
}

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }

// FindCopies appends each place where the non-empty value stands in text.
func FindCopies(spans []Span, text, value string, class Class) []Span {
	for end := 0; ; {
		i := strings.Index(text[end:], value)
		if i < 0 {
			return spans
		}
		end += i + len(value)
		spans = append(spans, Span{end - len(value), end, class})
	}
}
