package jsonvalue

import "bytes"

// Tokens gives the values and member names of a document in order, each container
// before what it holds.
type Tokens struct {
	*pair
	at int
}

// Read calls use with the tokens of data, which must be valid and at most MaxBytes long.
func Read(data []byte, use func(Tokens)) {
	p := pairs.Get().(*pair)
	defer p.release()
	p.a.index(data)
	use(Tokens{pair: p, at: -1})
}

// Count returns how many values the document has, and a bound on the bytes in
// the Text of all its tokens.
func (t *Tokens) Count() (values, text int) {
	values = len(t.a.nodes)
	for _, n := range t.a.nodes {
		switch n.kind {
		case '{':
			values -= n.length()
		case '[':
		case '"':
			text += int(n.end-n.start) - 2
			if n.escaped {
				text -= bytes.Count(t.a.data[n.start+1:n.end-1], []byte{'"'}) // each has a backslash
			}
		default:
			text += int(n.end - n.start)
		}
	}
	return values, text
}

// Take appends to dst the text of the string at a path of member names, which is null
// from then on. If the path or the string is empty, or there is none, it does nothing.
func (t *Tokens) Take(dst []byte, path []string) []byte {
	d, at := &t.a, int32(0)
	for _, name := range path {
		if at = d.member(at, name); at < 0 {
			return dst
		}
	}
	if n := &d.nodes[at]; at > 0 && n.kind == '"' && n.end-n.start > 2 {
		dst = append(dst, d.text(*n)...)
		*n = node{kind: 'n', start: n.start, end: n.start}
	}
	return dst
}

// member returns the value of the first member of a name in node i, or -1.
func (d *document) member(i int32, name string) int32 {
	if object := d.nodes[i]; object.kind == '{' {
		for i++; i < object.end; i = d.after(i + 1) {
			if string(d.text(d.nodes[i])) == name {
				return i + 1
			}
		}
	}
	return -1
}

// Next moves to the next token, of which there must be one, and returns its kind:
// '{', '[', '"', '0', 't', 'f' or 'n'.
func (t *Tokens) Next() byte {
	t.at++
	return t.a.nodes[t.at].kind
}

// Text returns what a scalar says. The next call may overwrite it.
func (t *Tokens) Text() []byte { return t.a.text(t.a.nodes[t.at]) }

// Len returns the number of elements or members in a container.
func (t *Tokens) Len() int { return t.a.nodes[t.at].length() }

// Offset returns where the token starts.
func (t *Tokens) Offset() int { return int(t.a.nodes[t.at].start) }

func (n *node) length() int {
	if n.kind == '{' {
		return int(n.children / 2)
	}
	return int(n.children)
}
