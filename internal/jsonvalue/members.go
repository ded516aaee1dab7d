package jsonvalue

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// fewMembers is how many members are quicker to search than to hash.
const fewMembers = 16

// matchMembers matches the n members from the name at node i on. Each member
// of b claims the first unclaimed one with its name, so those that repeat a
// name must come in the same order.
func (p *pair) matchMembers(i, n int32, at int) int {
	for ; n > fewMembers; i, n = p.a.after(i+1), n-1 {
		end := p.spelt(p.a.nodes[i], p.skipSpace(at))
		if end == none {
			return p.matchManyMembers(i, n, at)
		}
		if at = p.expect(',', p.match(i+1, p.expect(':', end))); at == none {
			return none
		}
	}
	var names [fewMembers]int32
	escaped := false
	for k := range names[:n] {
		escaped = escaped || p.a.nodes[i].escaped
		names[k], i = i, p.a.after(i+1)
	}
	for unclaimed := names[:n]; ; {
		k, end := p.findName(unclaimed, p.skipSpace(at), escaped)
		if end == none {
			return none
		}
		if at = p.match(unclaimed[k]+1, p.expect(':', end)); at == none || len(unclaimed) == 1 {
			return at
		}
		for ; k > 0; k-- {
			unclaimed[k] = unclaimed[k-1]
		}
		if unclaimed, at = unclaimed[1:], p.expect(',', at); at == none {
			return none
		}
	}
}

// findName returns the first of names that b has at an offset, and its end. If
// some are escaped, the first that is spelt alike may not be the first.
func (p *pair) findName(names []int32, at int, escaped bool) (k, end int) {
	if b := p.b.data; !escaped {
		for k, i := range names {
			n := &p.a.nodes[i]
			if end := at + int(n.end-n.start); end <= len(b) && b[end-1] == '"' && b[at+1] == p.a.data[n.start+1] && p.spelt(*n, at) != none {
				return k, end
			}
		}
	}
	if name, ok := p.scalarAt('"', at); ok {
		text := p.b.text(name)
		for k, i := range names {
			if bytes.Equal(text, p.a.text(p.a.nodes[i])) {
				return k, int(name.end)
			}
		}
	}
	return 0, none
}

func (p *pair) matchManyMembers(i, n int32, at int) int {
	base := len(p.links)
	defer func() { p.links = p.links[:base] }()
	for table := p.tabulate(&p.a, i, n); at != none; at = p.expect(',', at) {
		name, ok := p.scalarAt('"', p.skipSpace(at))
		if !ok {
			break
		}
		if i = table.claim(&p.a, p.b.text(name)); i == 0 {
			break
		}
		if at, n = p.match(i+1, p.expect(':', int(name.end))), n-1; n == 0 {
			return at
		}
	}
	return none
}

// memberTable is a chained hash table of an object's unclaimed members. The
// hash only says where to look; names are then compared in full.
type memberTable struct {
	// The first links are the buckets. Each member then has two: the next
	// member in its chain (0 for none), and the node of its name.
	links   []int32
	buckets int32
}

func (p *pair) tabulate(d *document, name, n int32) memberTable {
	t := memberTable{buckets: 1 << bits.Len32(uint32(n))}
	base, size := len(p.links), t.buckets+2*n
	p.links = slices.Grow(p.links, int(size))[:base+int(size)]
	t.links = p.links[base:]
	clear(t.links[:t.buckets])
	for at := t.buckets; at < size; at, name = at+2, d.after(name+1) {
		t.links[at+1] = name
	}
	for at := size - 2; at >= t.buckets; at -= 2 { // backwards, so that chains are in document order
		bucket := t.bucket(d.text(d.nodes[t.links[at+1]]))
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
