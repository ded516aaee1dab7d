package jsonvalue

// Tokens gives the values and member names of a document in order, each container
// before what it holds.
type Tokens struct {
	*pair
	next int
}

// A Token is a value, or a member's name.
type Token struct {
	Kind   byte   // '{', '[', '"', '0', 't', 'f' or 'n'
	Text   []byte // of a scalar, unescaped; the next token may overwrite it
	Len    int    // of a container: its elements or members
	Offset int
}

// Read calls use with the tokens of data, which must be valid and at most MaxBytes long.
func Read(data []byte, use func(Tokens)) {
	p := pairs.Get().(*pair)
	defer p.release()
	p.a.index(data)
	use(Tokens{pair: p})
}

// Count returns how many values the document has, and a bound on the bytes in
// the Text of all its tokens.
func (t *Tokens) Count() (values, text int) {
	values = len(t.a.nodes)
	for _, n := range t.a.nodes {
		switch n.kind {
		case '{':
			values -= int(n.children / 2)
		case '[':
		case '"':
			text += int(n.end-n.start) - 2
		default:
			text += int(n.end - n.start)
		}
	}
	return values, text
}

// Next returns the next token. There must be one.
func (t *Tokens) Next() Token {
	n := t.a.nodes[t.next]
	t.next++
	token := Token{Kind: n.kind, Offset: int(n.start)}
	switch n.kind {
	case '{':
		token.Len = int(n.children / 2)
	case '[':
		token.Len = int(n.children)
	default:
		token.Text = t.a.text(n)
	}
	return token
}
