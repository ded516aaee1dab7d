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
	spans := findCredentials(nil, text)
	spans = findPairs(spans, text, Role)
	spans = findEmails(spans, text)
	spans = findNumbers(spans, text)
	spans = findEscaped(spans, text)
	return Merge(findEncoded(spans, text))
}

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

// keyPrefixes start JWTs and the API keys of well-known services.
var keyPrefixes = strings.Fields(`eyJ sk_live_ sk_test_ rk_live_ whsec_ sk-proj- sk-ant- ghp_ gho_ ghs_ github_pat_ glpat- xoxb- xoxp- AKIA AIza`)

func findCredentials(spans []Span, text string) []Span {
	for i := 0; i < len(text); i++ {
		var start, end int
		switch text[i] {
		case 'B', 'b':
			start, end = schemeToken(text, i)
		case 'e', 's', 'r', 'w', 'g', 'x', 'A':
			start, end = prefixedKey(text, i)
		case ':':
			start, end = userinfo(text, i)
		case '@':
			if strings.HasPrefix(text[i:], "@tcp(") || strings.HasPrefix(text[i:], "@unix(") {
				start, end = skipBack(text, i, i-maxUserinfo, isBare), i
			}
		case '-':
			start, end = privateKey(text, i)
		}
		if start < end {
			spans = append(spans, Span{start, end, Secret})
			i = max(i, end-1)
		}
	}
	return spans
}

func schemeToken(text string, i int) (start, end int) {
	for _, scheme := range [...]string{"bearer ", "basic "} {
		if len(text)-i < len(scheme) || !strings.EqualFold(text[i:i+len(scheme)], scheme) {
			continue
		}
		start = skip(text, i+len(scheme), isSpace)
		end = skip(text, start, isTokenByte)
		isWord := end-start < 12 && skip(text, min(start+1, end), isLower) >= end
		if !Ordinary(text[start:end]) && (scheme != "basic " || !isWord) {
			return start, end
		}
	}
	return 0, 0
}

func prefixedKey(text string, i int) (start, end int) {
	const shortest = 16
	if len(text)-i < shortest || i > 0 && isLetter(text[i-1]) && !strings.HasPrefix(text[i:], "eyJ") {
		return 0, 0
	}
	for _, prefix := range keyPrefixes {
		if text[i] == prefix[0] && strings.HasPrefix(text[i:], prefix) {
			if end = skip(text, i, isKeyByte); end-i >= shortest {
				return i, end
			}
		}
	}
	return 0, 0
}

const maxUserinfo = 256

// userinfo allows for passwords with an unescaped slash or question mark.
func userinfo(text string, i int) (start, end int) {
	if !strings.HasPrefix(text[i:], "://") {
		return 0, 0
	}
	start = i + len("://")
	inPassword := false
	for j := start; j < len(text) && isBare(text[j]) && !strings.HasPrefix(text[j:], "://"); j++ {
		switch c := text[j]; {
		case c == '@':
			end, inPassword = j, false
		case c == ':' && end == 0 && text[start] != '[':
			afterPort := skip(text, j+1, isDigit)
			inPassword = afterPort < len(text) && !oneOf(text[afterPort], "/?#")
		case oneOf(c, "/?#") && !inPassword:
			return start, end
		}
	}
	return start, end
}

func privateKey(text string, i int) (start, end int) {
	if !strings.HasPrefix(text[i:], "-----BEGIN ") || !strings.Contains(text[i:min(len(text), i+48)], "PRIVATE KEY") {
		return 0, 0
	}
	if n := strings.Index(text[i:], "-----END "); n >= 0 {
		return i, i + n
	}
	return i, len(text)
}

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
