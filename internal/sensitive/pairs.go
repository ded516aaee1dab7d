package sensitive

import (
	"strings"
	"unicode/utf8"
)

// queryCredentials are harmless as field names but carry secrets in a URL.
var queryCredentials = set(`key sig code state ticket`)

// searches are the parameters that hold what a person typed.
var searches = set(`q query search keyword keywords term searchterm search_term search_query`)

// Parameter classifies the name of a query parameter.
func Parameter(name string) Class {
	if hasFolded(queryCredentials, name) {
		return Secret
	}
	if hasFolded(searches, name) {
		return Personal
	}
	return Name(name)
}

// linkActions are the segments that a one-time link has before its token.
var linkActions = set(`reset verify verification confirm confirmation invite invites invitation invitations
	activate activation unsubscribe magic recover recovery`)

// Segment classifies a segment of a URL's path, given the one before it. It is
// Secret if it looks like a token, and else Harmless.
func Segment(previous, segment string) Class {
	const shortestToken, shortestRandom = 8, 20
	if len(segment) < shortestToken || skip(segment, 0, isTokenByte) < len(segment) {
		return Harmless
	}
	var lower, upper, digit bool
	for i := range len(segment) {
		lower, upper, digit = lower || isLower(segment[i]), upper || isUpper(segment[i]), digit || isDigit(segment[i])
	}
	isSlug := 8*(strings.Count(segment, "-")+strings.Count(segment, "_")) >= len(segment)
	if len(segment) >= shortestRandom && lower && upper && digit && !isSlug {
		return Secret
	}
	for start, end := range Words(previous) {
		if (digit || upper) && hasFolded(linkActions, previous[start:end]) {
			return Secret
		}
	}
	return Harmless
}

// findLinkTokens finds the tokens in the paths of URLs.
func findLinkTokens(spans []Span, text string) []Span {
	previous := ""
	for i := strings.IndexByte(text, '/'); i >= 0 && i < len(text); i++ {
		if text[i] != '/' {
			previous = ""
			continue
		}
		end := skip(text, i+1, func(c byte) bool { return c != '/' && isTokenByte(c) })
		if Segment(previous, text[i+1:end]) == Secret {
			spans = append(spans, Span{i + 1, end, Secret})
		}
		previous, i = text[i+1:end], end-1
	}
	return spans
}

func isNameByte(c byte) bool { return isKeyByte(c) || c == '[' || c == ']' || c >= utf8.RuneSelf }

// findPairs finds the values in name=value, "name": value and <name>value whose
// name is at least of class least.
func findPairs(spans []Span, text string, least Class) []Span {
	floor := 0
	for i := 0; i < len(text); i++ {
		separator := text[i]
		if separator != '=' && separator != ':' && separator != '>' {
			continue
		}
		nameEnd := skipBack(text, i, floor, func(c byte) bool { return isSpace(c) || oneOf(c, `"'\`) })
		nameStart := skipBack(text, nameEnd, max(floor, nameEnd-maxName), isNameByte)
		name, opener := text[nameStart:nameEnd], text[max(0, nameStart-1):nameStart]
		floor = i + 1
		if name == "" || separator == '>' && opener != "<" || strings.HasPrefix(text[i:], "://") {
			continue
		}
		class := Name(name)
		if opener == "?" || opener == "&" {
			class = Parameter(name)
		}
		// "load user: ..." is a wrapped error and user:42 a key; "auth.go:12" is a position.
		if class < least || separator == ':' && (class < Personal && nameEnd == i || strings.HasSuffix(name, ".go")) {
			continue
		}
		start, end := valueAfter(text, i, name)
		if start < end && (class >= Personal || skip(text, start, isDigit) < end) { // user=42 is an id
			spans = append(spans, Span{start, end, max(class, Personal)})
		}
		i = max(i, end-1)
		floor = i + 1
	}
	return spans
}

// valueAfter finds the value that follows the separator at i.
func valueAfter(text string, i int, name string) (start, end int) {
	start = skip(text, i+1, isSpace)
	if text[i] == '=' && strings.HasPrefix(text[start:], ">") {
		start = skip(text, start+1, isSpace)
	}
	quote := skip(text, start, func(c byte) bool { return c == '\\' })
	switch {
	case quote == len(text):
		return start, quote
	case text[i] == '>':
		if n := strings.Index(text[start:], "</"+name); n >= 0 {
			return start, start + n
		}
		return start, len(text)
	case oneOf(text[quote], `"'`):
		return quote + 1, closingQuote(text, quote+1, text[start:quote+1])
	case oneOf(text[start], "{[("):
		return start, closingBracket(text, start)
	case text[i] == ':' && hasFolded(wholeLineHeaders, name):
		return start, skip(text, start, func(c byte) bool { return c != '\n' && c != '\r' })
	}
	end = start
	for next := start; next < len(text); next = end + 1 {
		wordEnd := bareValueEnd(text, next)
		word := strings.TrimRight(text[next:wordEnd], ",;:)]}")
		// After "token: " may come the rest of a sentence, and after a value the next pair.
		if (next > start || start > i+1 && text[i] == ':') && Ordinary(word) || next > start && (word == "" || startsPair(text, next)) {
			break
		}
		if end = next + len(word); end == len(text) || text[end] != ' ' {
			break
		}
	}
	return start, end
}

var wholeLineHeaders = set(`cookie set-cookie authorization proxy-authorization`)

// bareValueEnd stops at punctuation only where another pair follows, since a
// password may hold any.
func bareValueEnd(text string, i int) int {
	for ; i < len(text) && !isSpace(text[i]); i++ {
		if oneOf(text[i], "&;,") && startsPair(text, i+1) || text[i] == '"' && (i+1 == len(text) || !isAlnum(text[i+1])) {
			break
		}
	}
	return i
}

func startsPair(text string, i int) bool {
	start := skip(text, i, func(c byte) bool { return c == '"' })
	end := skip(text, start, isNameByte)
	separator := skip(text, end, func(c byte) bool { return c == '"' })
	return end > start && separator < len(text) && oneOf(text[separator], "=:")
}

// closingQuote returns where the unescaped quote stands, or else the end.
func closingQuote(text string, i int, quote string) int {
	for ; i < len(text); i++ {
		if strings.HasPrefix(text[i:], quote) {
			return i
		}
		if text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

// closingBracket returns the end of the bracketed text at i, or else of text.
func closingBracket(text string, i int) int {
	for depth := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			i = closingQuote(text, i+1, `"`)
		case '{', '[', '(':
			depth++
		case '}', ']', ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
