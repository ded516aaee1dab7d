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
	kind    byte // '{', '[', '"', '0', 't', 'f' or 'n'
	escaped bool // the text is in document.unescaped
	// A string's or number's text lies from start to end. In an array or object,
	// start counts the children and end is the node after the last descendant.
	start, end int32
}

// A document is valid JSON and its nodes.
type document struct {
	data      []byte
	nodes     []node
	unescaped []byte
}

func (d *document) text(n node) []byte {
	if n.escaped {
		return d.unescaped[n.start:n.end]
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
	d.data, d.unescaped = data, d.unescaped[:0]
	nodes := d.nodes[:0]
	// While a container is open, its node holds its parent's values of these two.
	var open, children int32
	for i := 0; i < len(data); i++ {
		switch c := data[i]; c {
		case '"':
			n := node{kind: '"', start: int32(i + 1)}
			if i = quoteOrBackslash(data, i+1); data[i] == '"' {
				n.end = int32(i)
			} else {
				n, i = d.unescape(int(n.start))
			}
			nodes = append(nodes, n)
			children++
		case '{', '[':
			nodes = append(nodes, node{kind: c, start: children + 1, end: open})
			open, children = int32(len(nodes)-1), 0
		case '}', ']':
			n := &nodes[open]
			children, n.start = n.start, children
			open, n.end = n.end, int32(len(nodes))
		case ',', ':', ' ', '\t', '\r', '\n':
			continue
		default:
			start := i
			for i+1 < len(data) && !endsScalar[data[i+1]] {
				i++
			}
			if c <= '9' {
				c = '0'
			}
			nodes = append(nodes, node{kind: c, start: int32(start), end: int32(i + 1)})
			children++
		}
		if i+1 < len(data) && (data[i+1] == ',' || data[i+1] == ':') {
			i++ // spares a trip through the switch
		}
	}
	d.nodes = nodes
}

var endsScalar = [256]bool{',': true, ']': true, '}': true, ' ': true, '\t': true, '\r': true, '\n': true}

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

// unescape decodes the string whose text begins at i, and returns its node and
// the offset of its closing quote. jsontext.AppendUnquote would turn every
// lone surrogate into U+FFFD.
func (d *document) unescape(i int) (node, int) {
	data, out := d.data, d.unescaped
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
	n := node{kind: '"', escaped: true, start: int32(len(d.unescaped)), end: int32(len(out))}
	d.unescaped = out
	return n, i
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
