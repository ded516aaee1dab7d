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
		elements := make([]any, 0, n.start)
		for i++; i < n.end; i = d.after(i) {
			elements = append(elements, d.tree(i, seen))
		}
		return elements
	case '{':
		members := make(map[string]any, n.start/2)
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

// sharedLevels bounds the work of twin, which may compare a value once for each level above it.
const sharedLevels = 6

// twin builds the tree of node j of b, which differs from node i of a. Where
// their children are equal it takes them from model, the tree of node i.
func (p *pair) twin(model any, i, j int32, seen names, levels int) any {
	x, y := p.a.nodes[i], p.b.nodes[j]
	if x.kind != y.kind || levels == 0 {
		return p.b.tree(j, seen)
	}
	child := func(model any, i, j int32) any {
		if p.links = p.links[:0]; p.equal(i, j) {
			return model
		}
		return p.twin(model, i, j, seen, levels-1)
	}
	switch model := model.(type) {
	case []any:
		elements := make([]any, 0, y.start)
		for i, j = i+1, j+1; j < y.end; j = p.b.after(j) {
			if i < x.end {
				elements, i = append(elements, child(model[len(elements)], i, j)), p.a.after(i)
			} else {
				elements = append(elements, p.b.tree(j, seen))
			}
		}
		return elements
	case map[string]any:
		// Wrappers such as {"data": ...} are the gain. With a repeated name, model and nodes do not pair up.
		if len(model) > fewMembers || len(model) != int(x.start/2) {
			break
		}
		members := make(map[string]any, y.start/2)
		for j++; j < y.end; j = p.b.after(j + 1) {
			name := seen.intern(p.b.text(p.b.nodes[j]))
			_, repeated := members[name] // comparing each repeat with the model would be quadratic
			if value, ok := model[name]; ok && !repeated {
				addMember(members, name, child(value, p.a.member(i, name), j+1))
			} else {
				addMember(members, name, p.b.tree(j+1, seen))
			}
		}
		return members
	}
	return p.b.tree(j, seen)
}

// member returns the node of the value called name, which the object must have.
func (d *document) member(object int32, name string) int32 {
	i := object + 1
	for string(d.text(d.nodes[i])) != name {
		i = d.after(i + 1)
	}
	return i + 1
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
