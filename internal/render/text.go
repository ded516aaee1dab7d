package render

import (
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/penguin/penguin/internal/sensitive"
)

// Line returns at most limit bytes of text, with invalid bytes and control and
// invisible characters escaped. Text that needs neither is returned as it is.
func Line(text string, limit int) string {
	if len(text) <= limit && !strings.ContainsFunc(text, isInvisible) {
		return text
	}
	head := text[:RuneStart(text, limit)]
	out := appendEscaped(nil, head, isInvisible)
	if len(head) < len(text) {
		out = append(out, "…"...)
	}
	return string(out)
}

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r == utf8.RuneError || r == '\u2800' || !strconv.IsPrint(r) ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func escapedInQuotes(r rune) bool { return r == '"' || r == '\\' || isInvisible(r) }
func escapedInASCII(r rune) bool  { return r >= utf8.RuneSelf || escapedInQuotes(r) }

func appendEscaped(out []byte, text string, escaped func(rune) bool) []byte {
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if escaped(r) {
			quoted := strconv.QuoteToASCII(text[:size])
			out = append(out, quoted[1:len(quoted)-1]...)
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return out
}

func appendQuoted(out []byte, text string, limit int) []byte {
	return appendExcerpt(out, text, 0, limit, escapedInQuotes)
}

// appendExcerpt quotes text[from:to], marking the ends that were cut.
func appendExcerpt(out []byte, text string, from, to int, escaped func(rune) bool) []byte {
	from, to = RuneStart(text, from), RuneStart(text, to)
	if from > 0 {
		out = append(out, "…"...)
	}
	out = append(appendEscaped(append(out, '"'), text[from:to], escaped), '"')
	if to < len(text) {
		out = append(out, "…"...)
	}
	return out
}

// RuneStart moves i into text, and back to the start of a character.
func RuneStart(text string, i int) int {
	if i >= len(text) {
		return len(text)
	}
	for j := i; j >= 0 && j > i-utf8.UTFMax; j-- {
		if utf8.RuneStart(text[j]) {
			return j
		}
	}
	return max(i, 0)
}

// CommonPrefix returns the byte offset of the first character in which a and b differ.
func CommonPrefix(a, b string) int {
	const block = 256
	n, i := min(len(a), len(b)), 0
	for i+block <= n && a[i:i+block] == b[i:i+block] {
		i += block
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return min(RuneStart(a, i), RuneStart(b, i))
}

// Pair renders two differing values that stand under the field or key name.
// Long text is cut to the part that differs, and types are shown if only they do.
func Pair(name string, control, candidate any) (string, string) {
	var a, b string
	textA, isTextA := PlainText(control)
	textB, isTextB := PlainText(candidate)
	switch {
	case sensitive.Credential(name):
		a, b = sealedUnlessNil(control), sealedUnlessNil(candidate)
	case isTextA && isTextB && textA != textB:
		return excerpts(textA, textB)
	default:
		a, b = Value(control), Value(candidate)
	}
	if a == secret && b == secret {
		return secret, otherSecret
	}
	return WithTypes(a, b, control, candidate)
}

// WithTypes adds the types of two values to their texts if only the types differ.
func WithTypes(a, b string, control, candidate any) (string, string) {
	if a != b || reflect.TypeOf(control) == reflect.TypeOf(candidate) {
		return a, b
	}
	return withType(a, control), withType(b, candidate)
}

func withType(text string, v any) string {
	if v == nil {
		return text
	}
	return Line(reflect.TypeOf(v).String(), 80) + "(" + text + ")"
}

func sealedUnlessNil(v any) string {
	if isNil(reflect.ValueOf(v)) {
		return "nil"
	}
	return secret
}

// PlainText is TextOf for the types that Value shows as ordinary text.
func PlainText(v any) (string, bool) {
	t := reflect.TypeOf(v)
	if t == nil || t.Kind() == reflect.Pointer || t.Name() == "Number" || t.Implements(errorType) || t.String() == "net.IP" || sensitive.Credential(t.Name()) {
		return "", false
	}
	return TextOf(v)
}

func excerpts(a, b string) (string, string) {
	const before, after, short = 32, 64, 100
	// Credentials go first, so that no cut can part one from its name.
	at := CommonPrefix(a, b)
	from := max(0, at-maxBytesRead)
	a = withoutCredentials(a[from:min(len(a), at+scanWindow)])
	b = withoutCredentials(b[from:min(len(b), at+scanWindow)])
	if at = CommonPrefix(a, b); a == b {
		at = max(0, strings.Index(a, secret))
		b = strings.Replace(b, secret, otherSecret, 1)
	}
	start, end := at-before, at+after
	if max(len(a), len(b)) <= short {
		start, end = 0, short
	}
	escaped := escapedInQuotes
	if from := RuneStart(a, start); norm.NFC.String(a[from:]) == norm.NFC.String(b[from:]) {
		escaped = escapedInASCII // the two would look the same
	}
	return string(appendExcerpt(nil, a, start, end, escaped)), string(appendExcerpt(nil, b, start, end, escaped))
}
