package jsonvalue

// Repeated holds the values of a name that one object has more than once,
// numbered from 0. Parsers disagree on which counts, so all of them do. It is
// not a slice, so that no rule for lists can excuse their order.
type Repeated map[int]any

// Parse returns a document as a tree of nil, bool, string, [Number], []any,
// map[string]any and [Repeated], sharing no memory with data. An error is an
// [*Error].
func Parse(data []byte) (any, error) {
	data, err := validate(data)
	if err != nil {
		return nil, err
	}
	p := pairs.Get().(*pair)
	defer p.release()
	p.a.index(data)
	return p.a.tree(0, names{}), nil
}

func (d *document) tree(i int32, seen names) any {
	switch n := d.nodes[i]; n.kind {
	case '"':
		return string(d.text(n))
	case '0':
		var room [48]byte
		return Number(appendNumber(room[:0], d.text(n)))
	case '[':
		elements := make([]any, 0, n.children)
		for i++; i < n.end; i = d.after(i) {
			elements = append(elements, d.tree(i, seen))
		}
		return elements
	case '{':
		members := make(map[string]any, n.children/2)
		for i++; i < n.end; i = d.after(i + 1) {
			addMember(members, seen.intern(d.text(d.nodes[i])), d.tree(i+1, seen))
		}
		return members
	case 'n':
		return nil
	default:
		return n.kind == 't'
	}
}

func addMember(members map[string]any, name string, value any) {
	if earlier, ok := members[name]; ok {
		values, ok := earlier.(Repeated)
		if !ok {
			values = Repeated{0: earlier}
		}
		values[len(values)] = value
		value = values
	}
	members[name] = value
}

// names lets the rows of a table share their member names.
type names map[string]string

func (seen names) intern(text []byte) string {
	name, ok := seen[string(text)]
	if !ok {
		if name = string(text); len(seen) < 256 { // past that they are ids, which do not recur
			seen[name] = name
		}
	}
	return name
}
