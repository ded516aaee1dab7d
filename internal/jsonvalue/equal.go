package jsonvalue

import (
	"bytes"
	"slices"
	"sync"
)

// Compare reports whether two documents mean the same. If not, it calls
// different, unless that is nil, with trees that must be completed before it
// returns or never. An error is an [*Error].
func Compare(a, b []byte, different func(*Trees)) (equal bool, _ error) {
	same := bytes.Equal(a, b)
	a, err := validate(a)
	if err != nil {
		return false, err
	}
	if same {
		return true, nil
	}
	p := pairs.Get().(*pair)
	defer p.release()
	p.a.index(a)
	p.b.data, p.unchecked = bytes.TrimPrefix(b, byteOrderMark), b
	if len(b) <= MaxBytes {
		if end := p.match(0, 0); end != none && p.skipSpace(end) == len(p.b.data) {
			return true, nil
		}
	}
	if !p.valid() {
		p.err.Second = true
		return false, p.err
	}
	if different != nil {
		p.b.index(p.b.data)
		t := &Trees{pair: p, names: names{}, known: slices.Clone(p.stops[max(0, len(p.stops)-splitLevels):])}
		t.A, t.B = t.split(0, 0, splitLevels, true)
		different(t)
	}
	return false, nil
}

// A pair is two documents and the space to compare them. The text of b is
// matched against the nodes of a. As far as it has a's own tokens between the
// right punctuation it is valid, so it is checked only once it has not.
type pair struct {
	a, b      document
	unchecked []byte // all of b
	checked   bool
	err       *Error
	links     []int32 // a stack of memberTables
	stops     []stop  // the way to the last mismatch, innermost first
}

// A stop is an array or object of a that does not match b at an offset.
type stop struct {
	node, at int32
	matched  int // elements before the mismatch
}

var pairs = sync.Pool{New: func() any { return new(pair) }}

func (p *pair) release() {
	// One giant document must not stay in memory behind a stream of small ones.
	const maxPooled = 8 << 20
	if len(p.a.data)+len(p.b.data) <= maxPooled {
		p.a.data, p.b.data = nil, nil
		*p = pair{a: p.a, b: p.b, links: p.links[:0], stops: p.stops[:0]}
		pairs.Put(p)
	}
}

func (p *pair) valid() bool {
	if !p.checked {
		p.checked = true
		_, p.err = validate(p.unchecked)
	}
	return p.err == nil
}

// none is the offset after a mismatch. Whatever is matched at it fails too.
const none = MaxBytes + 1

func (p *pair) skipSpace(at int) int {
	for b := p.b.data; at < len(b) && isSpace[b[at]]; {
		at++
	}
	return at
}

// expect returns the offset after the punctuation c.
func (p *pair) expect(c byte, at int) int {
	for b := p.b.data; at < len(b); at++ {
		if b[at] == c {
			return at + 1
		} else if !isSpace[b[at]] {
			break
		}
	}
	return none
}

// spelt returns the offset after a's token n, if b has the same bytes.
func (p *pair) spelt(n node, at int) int {
	if token := p.a.data[n.start:n.end]; len(token) <= len(p.b.data)-at && string(token) == string(p.b.data[at:at+len(token)]) {
		return at + len(token)
	}
	return none
}

// scalarAt reads the string or number of b that starts at an offset, if there is one.
func (p *pair) scalarAt(kind byte, at int) (n node, ok bool) {
	if at >= len(p.b.data) || kinds[p.b.data[at]] != kind || !p.valid() {
		return n, false
	}
	if kind == '"' {
		return stringAt(p.b.data, at), true
	}
	return node{kind: kind, start: int32(at), end: int32(wordEnd(p.b.data, at))}, true
}

// match returns the offset after the value of b that equals node i of a.
func (p *pair) match(i int32, at int) int {
	n := p.a.nodes[i]
	if at = p.skipSpace(at); n.kind == '[' || n.kind == '{' {
		return p.matchContainer(i, n, at)
	}
	if end := p.spelt(n, at); end != none && (n.kind == '"' || end == len(p.b.data) || endsWord[p.b.data[end]]) {
		return end
	}
	other, ok := p.scalarAt(n.kind, at)
	if ok && (n.kind == '0' && equalNumbers(p.a.text(n), p.b.text(other)) || n.kind == '"' && bytes.Equal(p.a.text(n), p.b.text(other))) {
		return int(other.end)
	}
	return none
}

func (p *pair) matchContainer(i int32, n node, start int) int {
	at, matched := p.expect(n.kind, start), 0
	switch {
	case at == none || n.children == 0:
	case n.kind == '{':
		at = p.matchMembers(i+1, n.children/2, at)
	default:
		for child := i + 1; ; at = p.expect(',', at) {
			if at = p.match(child, at); at == none {
				break
			}
			if child, matched = p.a.after(child), matched+1; child == n.end {
				break
			}
		}
	}
	if at = p.expect(n.kind+']'-'[', at); at == none {
		p.stops = append(p.stops, stop{i, int32(start), matched})
	}
	return at
}

func equalNumbers(s, t []byte) bool {
	var x, y [48]byte
	return bytes.Equal(appendNumber(x[:0], s), appendNumber(y[:0], t))
}
