package jsonvalue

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
		default:
			text += int(n.end - n.start)
		}
	}
	return values, text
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
