package pseudonym

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escapes lists the bytes that may start an escape.
type escapes string

const (
	jsonEscapes  escapes = `\`
	pathEscapes  escapes = `%`
	queryEscapes escapes = `%+`
	anyEscapes   escapes = `%\` // inside text of no known format
)

// next returns the first character of spelt, and how many bytes spell it.
func (e escapes) next(spelt string) (char string, size int) {
	switch c := spelt[0]; {
	case strings.IndexByte(string(e), c) < 0:
	case c == '+':
		return " ", 1
	case c == '%':
		var data []byte
		for ; size+3 <= len(spelt) && spelt[size] == '%' && !utf8.FullRune(data); size += 3 {
			b, err := hex.DecodeString(spelt[size+1 : size+3])
			if err != nil {
				break
			}
			data = append(data, b[0])
		}
		if size > 0 {
			_, n := utf8.DecodeRune(data)
			return string(data[:n]), 3 * n
		}
	case strings.HasPrefix(spelt, `\u`):
		if r, ok := codeUnit(spelt); ok {
			if low, ok := codeUnit(spelt[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
				return string(utf16.DecodeRune(r, low)), 12
			}
			return string(r), 6
		}
	case len(spelt) > 1:
		// In free text \n may as well be a folder, as in C:\nakamura.
		if i := strings.IndexByte(`"\/bfnrt`, spelt[1]); i >= 0 && e == jsonEscapes {
			return "\"\\/\b\f\n\r\t"[i : i+1], 2
		}
	}
	_, size = utf8.DecodeRuneInString(spelt)
	return spelt[:size], size
}

func codeUnit(spelt string) (rune, bool) {
	if len(spelt) < 6 || !strings.HasPrefix(spelt, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(spelt[2:6], 16, 16)
	return rune(unit), err == nil
}

func unescape(spelt string, e escapes) string {
	if !strings.ContainsAny(spelt, string(e)) {
		return spelt
	}
	var text strings.Builder
	for spelt != "" {
		char, size := e.next(spelt)
		text.WriteString(char)
		spelt = spelt[size:]
	}
	return text.String()
}

// respell edits what spelt stands for. A character that stays keeps its
// spelling, and a new one is spelt in the manner of the old.
func respell(spelt string, e escapes, edit func(string) string) string {
	text := unescape(spelt, e)
	edited := edit(text)
	if edited == text {
		return spelt
	}
	var out []byte
	for edited != "" {
		r, n := utf8.DecodeRuneInString(edited)
		char, old, oldSpelling := edited[:n], "", ""
		if edited = edited[n:]; spelt != "" {
			var size int
			old, size = e.next(spelt)
			oldSpelling, spelt = spelt[:size], spelt[size:]
		}
		wasEscaped := len(oldSpelling) > len(old)
		switch {
		case char == old:
			out = append(out, oldSpelling...)
		case wasEscaped && oldSpelling[0] == '\\', e == jsonEscapes && (r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError):
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		case wasEscaped, (e == pathEscapes || e == queryEscapes) && !isWordRune(r):
			for i := range len(char) {
				out = fmt.Appendf(out, "%%%02X", char[i])
			}
		default:
			out = append(out, char...)
		}
	}
	return string(out)
}
