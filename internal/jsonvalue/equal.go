package jsonvalue

import (
	"bytes"
	"hash/maphash"
	"math/bits"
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
	if b, err = validate(b); err != nil {
		err.Second = true
		return false, err
	}
	p := pairs.Get().(*pair)
	defer p.release()
	p.a.index(a)
	p.b.index(b)
	if equal = p.equal(0, 0); !equal && different != nil {
		t := &Trees{pair: p, names: names{}}
		t.A, t.B = t.split(0, 0, splitLevels, true)
		different(t)
	}
	return equal, nil
}

// A pair is two documents and the space to compare them.
type pair struct {
	a, b  document
	links []int32 // a stack of equalMembers' tables
}

var pairs = sync.Pool{New: func() any { return new(pair) }}

func (p *pair) release() {
	// One giant document must not stay in memory behind a stream of small ones.
	const maxPooled = 8 << 20
	if len(p.a.data)+len(p.b.data) <= maxPooled {
		p.a.data, p.b.data, p.links = nil, nil, p.links[:0]
		pairs.Put(p)
	}
}

// equal compares node i of a with node j of b.
func (p *pair) equal(i, j int32) bool {
	x, y := p.a.nodes[i], p.b.nodes[j]
	if x.kind != y.kind {
		return false
	}
	switch x.kind {
	case '"':
		return bytes.Equal(p.a.text(x), p.b.text(y))
	case '0':
		s, t := p.a.text(x), p.b.text(y)
		return bytes.Equal(s, t) || equalNumbers(s, t)
	case '[':
		if x.start != y.start {
			return false
		}
		for i, j = i+1, j+1; i < x.end; i, j = p.a.after(i), p.b.after(j) {
			if !p.equal(i, j) {
				return false
			}
		}
	case '{':
		return x.start == y.start && p.equalMembers(i+1, j+1, x.start/2)
	}
	return true
}

func equalNumbers(s, t []byte) bool {
	var x, y [48]byte
	return bytes.Equal(appendNumber(x[:0], s), appendNumber(y[:0], t))
}

// equalMembers compares n members, from the names at i in a and j in b. Each
// member of a claims the first unclaimed member of b with its name, so those
// that repeat a name must come in the same order.
func (p *pair) equalMembers(i, j, n int32) bool {
	for ; n > 0 && p.equal(i, j); i, j, n = p.a.after(i+1), p.b.after(j+1), n-1 {
		if !p.equal(i+1, j+1) {
			return false
		}
	}
	if n <= fewMembers {
		return n == 0 || p.equalFewMembers(i, j, n)
	}
	base := len(p.links)
	table := p.tabulate(j, n)
	for ; n > 0; i, n = p.a.after(i+1), n-1 {
		j := table.claim(&p.b, p.a.text(p.a.nodes[i]))
		if j == 0 || !p.equal(i+1, j+1) {
			return false
		}
	}
	p.links = p.links[:base]
	return true
}

// fewMembers is how many members are quicker to search than to hash.
const fewMembers = 16

func (p *pair) equalFewMembers(i, j, n int32) bool {
	var names [fewMembers]int32
	for k := range names[:n] {
		names[k], j = j, p.b.after(j+1)
	}
	for unclaimed := uint32(1)<<n - 1; unclaimed != 0; i = p.a.after(i + 1) {
		name, left := p.a.text(p.a.nodes[i]), unclaimed
		for ; left != 0; left &= left - 1 {
			j = names[bits.TrailingZeros32(left)%fewMembers]
			if other := p.b.nodes[j]; int(other.end-other.start) == len(name) && bytes.Equal(name, p.b.text(other)) {
				break
			}
		}
		if left == 0 || !p.equal(i+1, j+1) {
			return false
		}
		unclaimed &^= left & -left
	}
	return true
}

// memberTable is a chained hash table of an object's unclaimed members. The
// hash only says where to look; names are then compared in full.
type memberTable struct {
	// The first links are the buckets. Each member then has two: the next
	// member in its chain (0 for none), and the node of its name.
	links   []int32
	buckets int32
}

func (p *pair) tabulate(name, n int32) memberTable {
	t := memberTable{buckets: 1 << bits.Len32(uint32(n))}
	base, size := len(p.links), t.buckets+2*n
	p.links = slices.Grow(p.links, int(size))[:base+int(size)]
	t.links = p.links[base:]
	clear(t.links[:t.buckets])
	for at := t.buckets; at < size; at, name = at+2, p.b.after(name+1) {
		t.links[at+1] = name
	}
	for at := size - 2; at >= t.buckets; at -= 2 { // backwards, so that chains are in document order
		bucket := t.bucket(p.b.text(p.b.nodes[t.links[at+1]]))
		t.links[at], *bucket = *bucket, at
	}
	return t
}

var seed = maphash.MakeSeed()

func (t *memberTable) bucket(name []byte) *int32 {
	return &t.links[int32(maphash.Bytes(seed, name))&(t.buckets-1)]
}

// claim removes the first member called name and returns its name's node, or 0.
func (t *memberTable) claim(d *document, name []byte) int32 {
	for link := t.bucket(name); *link != 0; link = &t.links[*link] {
		if found := t.links[*link+1]; bytes.Equal(d.text(d.nodes[found]), name) {
			*link = t.links[*link]
			return found
		}
	}
	return 0
}
