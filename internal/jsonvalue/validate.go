package jsonvalue

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on a document.
const (
	MaxDepth = 10_000  // the tokenizer's own limit
	MaxBytes = 1 << 30 // offsets fit in 32 bits
)

// Error says why a document was refused. It quotes none of the document.
type Error struct {
	Second bool // of two documents, the second
	Offset int  // in bytes from the start
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset, e.Reason) }

// The tokenizer would refuse lone surrogates along with invalid UTF-8, though
// the grammar allows them, so UTF-8 is checked apart.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

var byteOrderMark = []byte("\uFEFF")

// validate returns data less any byte order mark, or the reason it is not JSON.
func validate(data []byte) ([]byte, *Error) {
	if len(data) > MaxBytes {
		return nil, &Error{Offset: MaxBytes, Reason: "the document is larger than the limit of 1 GiB"}
	}
	text := bytes.TrimPrefix(data, byteOrderMark)
	if jsontext.Value(text).IsValid(lenient...) && utf8.Valid(text) {
		return text, nil
	}
	offset, reason := diagnose(text)
	return nil, &Error{Offset: offset + len(data) - len(text), Reason: reason}
}

// diagnose uses its own words, because the tokenizer's quote the document.
func diagnose(text []byte) (offset int, reason string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), lenient...)
	_, err := decoder.ReadValue()
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return len(text), "the document ends in the middle of a value"
	case errors.As(err, &syntax) && strings.Contains(syntax.Err.Error(), "max depth"):
		return int(syntax.ByteOffset), fmt.Sprintf("nesting is deeper than the limit of %d levels", MaxDepth)
	case syntax != nil:
		return int(syntax.ByteOffset), "a character or escape that JSON does not allow here"
	case err != nil:
		return len(text), "the document is empty; JSON for no value is null"
	}
	if rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return len(text) - len(rest), "more follows the first value; a document holds exactly one"
	}
	for offset < len(text) {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		offset += size
	}
	return offset, "the text is not UTF-8"
}
