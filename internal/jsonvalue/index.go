package jsonvalue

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
		return d.unescape(n)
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
		case '"': // stringAt, which is too large to be inlined: calling it slows a comparison by a sixth
			start, end := i, quoteOrBackslash(data, i+1)
			escaped := data[end] != '"'
			if i = end + 1; escaped {
				i = closingQuote(data, end+2) + 1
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
			for i++; i < len(data) && data[i] == ' '; {
				i++
			}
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

// wordEnd returns the end of the number or literal that starts at i.
func wordEnd(data []byte, i int) int {
	for i < len(data) && !endsWord[data[i]] {
		i++
	}
	return i
}
