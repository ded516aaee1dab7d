package jsonvalue

// Elided stands, in both [Trees], for a part that is the same in both.
type Elided struct{}

// Trees holds two documents that differ, as [Parse] would give them, but for
// the parts that are [Elided]: building those is most of the cost of a small
// difference. The two may share parts that are equal.
//
// A part is elided only in objects and arrays that can be paired in no other
// way than by name and position: an object's equal objects and arrays, the equal
// elements at both ends of an array, and all equal ones if the lengths agree.
type Trees struct {
	A, B any

	*pair
	names names
	known []stop
	fills []func()
}

// Complete builds all that is elided, in place.
func (t *Trees) Complete() {
	for _, fill := range t.fills {
		fill()
	}
	t.fills = nil
}

// splitLevels bounds the work of split, which may compare a value once for each level above it.
const splitLevels = 6

// split builds node i of a and node j of b, which differ.
func (t *Trees) split(i, j int32, levels int, elide bool) (a, b any) {
	switch x, y := t.a.nodes[i], t.b.nodes[j]; {
	case x.kind != y.kind || levels == 0:
	case x.kind == '[':
		return t.splitArrays(t.a.children(i), t.b.children(j), max(0, t.knownPrefix(i, j)), levels-1, elide)
	case x.kind == '{':
		if a, b, ok := t.splitObjects(i, j, levels-1, elide); ok {
			return a, b
		}
	}
	return t.a.tree(i, t.names), t.b.tree(j, t.names)
}

func (t *Trees) same(i, j int32) bool {
	t.stops = t.stops[:0]
	return t.knownPrefix(i, j) < 0 && t.match(i, int(t.b.nodes[j].start)) != none
}

// knownPrefix returns how many elements of two nodes were found equal on the
// way to the first mismatch, or -1 if they were not on that way.
func (t *Trees) knownPrefix(i, j int32) int {
	for _, s := range t.known {
		if s.node == i && s.at == t.b.nodes[j].start {
			return s.matched
		}
	}
	return -1
}

func (d *document) children(array int32) []int32 {
	n := d.nodes[array]
	children := make([]int32, 0, n.children)
	for i := array + 1; i < n.end; i = d.after(i) {
		children = append(children, i)
	}
	return children
}

func (t *Trees) splitArrays(is, js []int32, from, levels int, elide bool) (a, b []any) {
	a, b = make([]any, len(is)), make([]any, len(js))
	endA, endB := len(a), len(b)
	for from < min(endA, endB) && t.same(is[from], js[from]) {
		from++
	}
	for from < min(endA, endB) && t.same(is[endA-1], js[endB-1]) {
		endA, endB = endA-1, endB-1
	}
	for k := range from {
		a[k], b[k] = Elided{}, Elided{}
	}
	for k := range len(a) - endA {
		a[endA+k], b[endB+k] = Elided{}, Elided{}
	}
	alone := endA == from+1 && endB == from+1
	for k := from; k < max(endA, endB); k++ {
		switch {
		case k >= endB:
			a[k] = t.a.tree(is[k], t.names)
		case k >= endA:
			b[k] = t.b.tree(js[k], t.names)
		case k == from || !t.same(is[k], js[k]):
			a[k], b[k] = t.split(is[k], js[k], levels, elide && alone)
		case endA == endB:
			a[k], b[k] = Elided{}, Elided{}
		default:
			a[k] = t.shared(is[k])
			b[k] = a[k]
		}
	}
	if elide {
		t.fills = append(t.fills, func() { t.fillElements(a, b, is, endA) })
	} else {
		t.fillElements(a, b, is, endA)
	}
	return a, b
}

// fillElements builds the elided elements. From endA on they are counted from the end.
func (t *Trees) fillElements(a, b []any, is []int32, endA int) {
	for k := range a {
		if a[k] != (Elided{}) {
			continue
		}
		if a[k] = t.shared(is[k]); k < endA {
			b[k] = a[k]
		} else {
			b[k+len(b)-len(a)] = a[k]
		}
	}
}

func (t *Trees) shared(i int32) any { return t.a.tree(i, t.names) }

// splitObjects fails if a name is repeated.
func (t *Trees) splitObjects(i, j int32, levels int, elide bool) (a, b map[string]any, ok bool) {
	x, y := t.a.nodes[i], t.b.nodes[j]
	countA, countB := int(x.children/2), int(y.children/2)
	a, b = make(map[string]any, countA), make(map[string]any, countB)
	base := len(t.links)
	table := t.tabulate(&t.b, j+1, y.children/2)
	for i++; i < x.end; i = t.a.after(i + 1) {
		text := t.a.text(t.a.nodes[i])
		name, twin, value := t.names.intern(text), table.claim(&t.b, text), i+1
		switch kind := t.a.nodes[value].kind; {
		case twin == 0:
			a[name] = t.a.tree(value, t.names)
		case !t.same(value, twin+1):
			a[name], b[name] = t.split(value, twin+1, levels, elide)
		case elide && (kind == '{' || kind == '['):
			a[name], b[name] = Elided{}, Elided{}
			t.fillMember(a, b, name, value)
		default:
			shared := t.shared(value)
			a[name], b[name] = shared, shared
		}
	}
	t.links = t.links[:base]
	for j++; len(b) < countB && j < y.end; j = t.b.after(j + 1) {
		text := t.b.text(t.b.nodes[j])
		if _, claimed := b[string(text)]; !claimed {
			b[t.names.intern(text)] = t.b.tree(j+1, t.names)
		}
	}
	return a, b, len(a) == countA && len(b) == countB
}

func (t *Trees) fillMember(a, b map[string]any, name string, value int32) {
	t.fills = append(t.fills, func() {
		shared := t.shared(value)
		a[name], b[name] = shared, shared
	})
}
