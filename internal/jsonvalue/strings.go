package jsonvalue

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// Strings are read a word of eight bytes at a time.
const ones, highs = 0x0101010101010101, 0x8080808080808080

func wordAt(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[i : i+8]) }

// marks returns the high bit of each byte of word that is c.
func marks(word uint64, c byte) uint64 {
	word ^= ones * uint64(c)
	return highs &^ (word&^highs + (highs - ones) | word)
}

// first returns the index of the first byte that is marked.
func first(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }

// without returns word less the bytes that are marked.
func without(word, marks uint64) uint64 {
	for marks != 0 {
		before := (marks&-marks)>>7 - 1
		word, marks = word&before|word>>8&^before, marks&(marks-1)>>8
	}
	return word
}

// stringAt returns the node of the valid string that starts at i.
func stringAt(data []byte, i int) node {
	end := quoteOrBackslash(data, i+1)
	escaped := data[end] != '"'
	if escaped {
		end = closingQuote(data, end+2)
	}
	return node{kind: '"', escaped: escaped, start: int32(i), end: int32(end + 1)}
}

// quoteOrBackslash returns the offset of the first of either from i on. There must be one.
func quoteOrBackslash(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		word := wordAt(data, i)
		quotes, slashes := word^ones*'"', word^ones*'\\' // a zero byte where there is one
		if found := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & highs; found != 0 {
			return i + first(found)
		}
	}
	return i + bytes.IndexAny(data[i:], `"\`)
}

// closingQuote returns the end of the valid string that has an escape at i-2. It
// does not stop at a quote after a single backslash: JSON in a string is full of them.
func closingQuote(data []byte, i int) int {
	for ; ; i++ {
		for ; i+8 <= len(data); i += 8 {
			escaped := marks(wordAt(data, i-1), '\\') &^ marks(wordAt(data, i-2), '\\')
			if found := marks(wordAt(data, i), '"') &^ escaped; found != 0 {
				i += first(found)
				break
			}
		}
		if data[i] == '"' && (i-len(bytes.TrimRight(data[:i], `\`)))%2 == 0 {
			return i
		}
	}
}

// unescape decodes a string. jsontext.AppendUnquote would turn every lone
// surrogate into U+FFFD.
func (d *document) unescape(n node) []byte {
	text := d.data[n.start+1 : n.end-1]
	d.unescaped = slices.Grow(d.unescaped[:0], len(text))
	out, o := d.unescaped[:len(text)], 0 // no escape is shorter than what it stands for
	for i := 0; i < len(text); {
		if i+8 < len(text) {
			word := wordAt(text, i)
			binary.LittleEndian.PutUint64(out[o:o+8], word)
			found := marks(word, '\\')
			if found == 0 {
				i, o = i+8, o+8
				continue
			}
			if found&^marks(wordAt(text, i+1), '"') == 0 { // JSON in a string has few other escapes
				binary.LittleEndian.PutUint64(out[o:o+8], without(word, found))
				i, o = i+8, o+8-bits.OnesCount64(found)
				continue
			}
			i, o = i+first(found), o+first(found)
		} else if text[i] != '\\' {
			out[o] = text[i]
			i, o = i+1, o+1
			continue
		}
		if c := text[i+1]; c != 'u' {
			out[o] = escapes[c]
			i, o = i+2, o+1
		} else {
			r, size := codePoint(text[i:])
			i, o = i+size, len(appendCodePoint(out[:o], r))
		}
	}
	return out[:o]
}

// codePoint reads a valid \uXXXX, and the next one too if they are a surrogate pair.
func codePoint(text []byte) (r rune, size int) {
	if r = codeUnit(text); utf16.IsSurrogate(r) && bytes.HasPrefix(text[6:], []byte(`\u`)) {
		if pair := utf16.DecodeRune(r, codeUnit(text[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// codeUnit reads a valid \uXXXX.
func codeUnit(escape []byte) rune {
	var unit [2]byte
	_, _ = hex.Decode(unit[:], escape[2:6])
	return rune(unit[0])<<8 | rune(unit[1])
}

// appendCodePoint writes a lone surrogate as WTF-8 does: as three bytes that
// valid UTF-8 never holds, so that it equals only itself.
func appendCodePoint(dst []byte, r rune) []byte {
	if utf16.IsSurrogate(r) {
		return append(dst, 0xE0|byte(r>>12), 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
	}
	return utf8.AppendRune(dst, r)
}
