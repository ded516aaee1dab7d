package jsonvalue

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// A node is a value, or a member's name. Children follow their parent, and a
// member's value follows its name.
type node struct {
	kind     byte // '{', '[', '"', '0', 't', 'f' or 'n'
	escaped  bool
	children int32
	// A token, with its quotes, lies from start to end. In an array or object,
	// end is the node after the last descendant.
	start, end int32
}

// A document is valid JSON and its nodes.
type document struct {
	data      []byte
	nodes     []node
	unescaped []byte
}

// text returns what a token says. The next call may overwrite it.
func (d *document) text(n node) []byte {
	switch {
	case n.escaped:
		return d.unescape(int(n.start + 1))
	case n.kind == '"':
		return d.data[n.start+1 : n.end-1]
	}
	return d.data[n.start:n.end]
}

// after returns the node that follows node i and its descendants.
func (d *document) after(i int32) int32 {
	if n := d.nodes[i]; n.kind == '{' || n.kind == '[' {
		return n.end
	}
	return i + 1
}

// index finds the nodes of data, which must be valid.
func (d *document) index(data []byte) {
	nodes := d.nodes[:0]
	// While a container is open, its node holds its parent's values of these two.
	var open, children int32
	for i := 0; i < len(data); {
		switch c := data[i]; c {
		case '"':
			start, end := i, quoteOrBackslash(data, i+1)
			escaped := data[end] != '"'
			if i = end + 1; escaped {
				i = int(stringAt(data, start).end)
			}
			nodes = append(nodes, node{kind: c, escaped: escaped, start: int32(start), end: int32(i)})
			children++
		case '{', '[':
			nodes = append(nodes, node{kind: c, children: children + 1, start: int32(i), end: open})
			open, children, i = int32(len(nodes)-1), 0, i+1
		case '}', ']':
			n := &nodes[open]
			children, n.children = n.children, children
			open, n.end, i = n.end, int32(len(nodes)), i+1
		case ',', ':', ' ', '\t', '\r', '\n':
			i++
			continue
		default:
			start := i
			i = wordEnd(data, i)
			nodes = append(nodes, node{kind: kinds[c], start: int32(start), end: int32(i)})
			children++
		}
		if i < len(data) && (data[i] == ',' || data[i] == ':') {
			i++ // spares a trip through the switch
		}
	}
	d.data, d.nodes = data, nodes
}

var (
	isSpace  = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}
	endsWord = [256]bool{',': true, ']': true, '}': true, ' ': true, '\t': true, '\r': true, '\n': true}
	// kinds holds the kind of a scalar by its first byte.
	kinds = [256]byte{
		'"': '"', 't': 't', 'f': 'f', 'n': 'n', '-': '0',
		'0': '0', '1': '0', '2': '0', '3': '0', '4': '0', '5': '0', '6': '0', '7': '0', '8': '0', '9': '0',
	}
)

// stringAt returns the node of the valid string that starts at i.
func stringAt(data []byte, i int) node {
	n := node{kind: '"', start: int32(i)}
	for i = quoteOrBackslash(data, i+1); data[i] != '"'; i = quoteOrBackslash(data, i+2) {
		n.escaped = true
	}
	n.end = int32(i + 1)
	return n
}

// wordEnd returns the end of the number or literal that starts at i.
func wordEnd(data []byte, i int) int {
	for i < len(data) && !endsWord[data[i]] {
		i++
	}
	return i
}

// quoteOrBackslash returns the offset of the first of either from i on. There must be one.
func quoteOrBackslash(data []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		quotes, slashes := word^ones*'"', word^ones*'\\' // a zero byte where there is one
		if found := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i + bytes.IndexAny(data[i:], `"\`)
}

// unescape decodes the string whose text begins at i. jsontext.AppendUnquote
// would turn every lone surrogate into U+FFFD.
func (d *document) unescape(i int) []byte {
	data, out := d.data, d.unescaped[:0]
	for data[i] != '"' {
		switch {
		case data[i] != '\\':
			end := quoteOrBackslash(data, i)
			out, i = append(out, data[i:end]...), end
		case data[i+1] != 'u':
			out, i = append(out, escapes[data[i+1]]), i+2
		default:
			r := codeUnit(data[i:])
			if i += 6; utf16.IsSurrogate(r) && data[i] == '\\' && data[i+1] == 'u' {
				if pair := utf16.DecodeRune(r, codeUnit(data[i:])); pair != utf8.RuneError {
					r, i = pair, i+6
				}
			}
			out = appendCodePoint(out, r)
		}
	}
	d.unescaped = out
	return out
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
