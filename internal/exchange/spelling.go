package exchange

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/jsonvalue"
)

// A document is valid JSON with the place of each name and value in it.
type document struct {
	data  []byte
	nodes []node
	fancy bool // some scalar is not in its plainest spelling
}

type node struct {
	lead, start, end int32 // the text from lead to start follows the token before
	closing          int32 // of a container: where its last token ends
	next             int32 // the node after this one and all inside it
}

func index(data []byte) (d document) {
	d.data = data
	d.nodes = make([]node, 0, 1+len(data)/8)
	skipped := len(data) - len(bytes.TrimPrefix(data, []byte("\uFEFF")))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data[skipped:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var open []int
	for lead := int32(0); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return d
		}
		end := int32(decoder.InputOffset()) + int32(skipped)
		if kind := token.Kind(); kind == '}' || kind == ']' {
			n := &d.nodes[open[len(open)-1]]
			n.closing, n.end, n.next, open = lead, end, int32(len(d.nodes)), open[:len(open)-1]
		} else {
			start := max(lead, int32(skipped))
			for data[start] <= ' ' || data[start] == ',' || data[start] == ':' {
				start++
			}
			if kind == '{' || kind == '[' {
				open = append(open, len(d.nodes))
			} else if !d.fancy {
				d.fancy = !isPlainest(data[start:end])
			}
			d.nodes = append(d.nodes, node{lead: lead, start: start, end: end, next: int32(len(d.nodes)) + 1})
		}
		lead = end
	}
}

func (d *document) text(i int32) []byte { return d.data[d.nodes[i].start:d.nodes[i].end] }
func (d *document) gap(i int32) []byte  { return d.data[d.nodes[i].lead:d.nodes[i].start] }
func (d *document) closingGap(i int32) []byte {
	return d.data[d.nodes[i].closing : d.nodes[i].end-1]
}

// A speller finds what a comparison by meaning passes over. It looks only at
// what both documents have, so an ignored or tolerated value hides nothing else.
type speller struct {
	c        *compare.Comparison
	a, b     document
	path     compare.Path
	reported map[string]bool
	names    map[string]*member // by spelling
	arrays   int                // around the current value
	adrift   bool               // elements differed in meaning, so they may have moved
}

func compareSpelling(c *compare.Comparison, control, candidate []byte) {
	s := speller{c: c, a: index(control), b: index(candidate), path: slices.Clone(bodyPath), reported: map[string]bool{}, names: map[string]*member{}}
	tailA, tailB := control[s.a.nodes[0].end:], candidate[s.b.nodes[0].end:]
	if class, note := textChange(string(tailA), string(tailB)); class == "newline" && !bytes.Equal(tailA, tailB) {
		s.report(class, note)
	} else {
		s.spacing(tailA, tailB)
	}
	s.spacing(s.a.gap(0), s.b.gap(0))
	if s.value(0, 0); s.adrift && (s.a.fancy || s.b.fancy) {
		s.movedValues()
	}
}

// report adds one difference for a habit of the encoder, wherever it shows.
func (s *speller) report(class, note string) {
	if !s.reported[class] {
		s.reported[class] = true
		s.c.Add(compare.Difference{Path: bodyPath, Kind: JSONSpelling, Control: string(s.a.data), Candidate: string(s.b.data), Note: note, Class: class})
	}
}

const sameJSON = "same JSON in other bytes: "

func (s *speller) spacing(a, b []byte) {
	if !bytes.Equal(a, b) {
		s.report("spacing", sameJSON+"spacing")
	}
}

func (s *speller) value(i, j int32) {
	a, b := s.a.text(i), s.b.text(j)
	switch {
	case (len(s.path) <= maxRuleDepth || isScalar(a)) && bytes.Equal(a, b):
	case a[0] == '{' && b[0] == '{':
		s.object(i, j)
	case a[0] == '[' && b[0] == '[':
		s.array(i, j)
	case isScalar(a) && isScalar(b) && (!isPlainest(a) || !isPlainest(b)) && meaningOf(a) == meaningOf(b):
		s.respelt(a)
	default:
		s.adrift = s.adrift || s.arrays > 0
	}
}

func isScalar(text []byte) bool { return text[0] != '{' && text[0] != '[' }

// isPlainest holds for at most one spelling of each value.
func isPlainest(scalar []byte) bool {
	switch scalar[0] {
	case '"':
		return bytes.IndexByte(scalar, '\\') < 0
	case 't', 'f', 'n':
		return true
	}
	padded := scalar[len(scalar)-1] == '0' && bytes.IndexByte(scalar, '.') >= 0
	return !padded && !bytes.ContainsAny(scalar, "eE") && string(scalar) != "-0"
}

func meaningOf(scalar []byte) any {
	if scalar[0] == '"' && bytes.IndexByte(scalar, '\\') < 0 {
		return string(scalar[1 : len(scalar)-1])
	}
	v, _ := jsonvalue.Parse(scalar)
	return v
}

func (s *speller) respelt(scalar []byte) {
	if scalar[0] == '"' {
		s.report("escapes", sameJSON+"escapes")
	} else {
		s.report("numbers", sameJSON+"number format")
	}
}

// movedValues covers lists that a rule compares in any order: a value that the
// control always spells one way under some name must be spelt so by the candidate.
func (s *speller) movedValues() {
	type use struct {
		name    string
		meaning any
	}
	spellings := map[use][]byte{}
	s.scalars(&s.a, 0, "", func(name string, text []byte) {
		key := use{name, meaningOf(text)}
		if earlier, seen := spellings[key]; seen && !bytes.Equal(earlier, text) {
			text = nil
		}
		spellings[key] = text
	})
	s.scalars(&s.b, 0, "", func(name string, text []byte) {
		if want := spellings[use{name, meaningOf(text)}]; want != nil && !bytes.Equal(want, text) {
			s.respelt(text)
		}
	})
}

func (s *speller) scalars(d *document, i int32, name string, visit func(name string, text []byte)) {
	text := d.text(i)
	if isScalar(text) {
		visit(name, text)
	}
	for n, x := 0, i+1; x < d.nodes[i].next; n, x = n+1, d.nodes[x].next {
		step, under := compare.Step{Kind: compare.IndexStep, Index: n}, name
		if text[0] == '{' {
			m := s.member(d, x)
			under, step, x = m.name, m.step, x+1
		}
		s.inside(step, func() { s.scalars(d, x, under, visit) })
	}
}

// edges compares the space inside the brackets of two containers.
func (s *speller) edges(i, j int32) {
	emptyA, emptyB := s.a.nodes[i].next == i+1, s.b.nodes[j].next == j+1
	if emptyA == emptyB {
		s.spacing(s.a.closingGap(i), s.b.closingGap(j))
	}
	if !emptyA && !emptyB {
		s.spacing(s.a.gap(i+1), s.b.gap(j+1))
	}
}

// maxRuleDepth bounds the work that is repeated at each level of a deep document.
const maxRuleDepth = 32

func (s *speller) inside(step compare.Step, look func()) {
	if s.path = append(s.path, step); len(s.path) > maxRuleDepth || !s.c.Ignores(s.path) {
		look()
	}
	s.path = s.path[:len(s.path)-1]
}

func (s *speller) array(i, j int32) {
	s.edges(i, j)
	s.arrays++
	defer func() { s.arrays-- }()
	for n, x, y := 0, i+1, j+1; x < s.a.nodes[i].next && y < s.b.nodes[j].next; n++ {
		s.spacing(s.a.gap(x), s.b.gap(y))
		s.inside(compare.Step{Kind: compare.IndexStep, Index: n}, func() { s.value(x, y) })
		x, y = s.a.nodes[x].next, s.b.nodes[y].next
	}
}

// A member is what a name leads to. Lists of objects repeat their names, so each is read once.
type member struct {
	name string
	step compare.Step
}

func (s *speller) member(d *document, i int32) *member {
	m := s.names[string(d.text(i))]
	if m == nil {
		name, _ := jsontext.AppendUnquote(nil, d.text(i))
		m = &member{string(name), memberStep(string(name))}
		s.names[string(d.text(i))] = m
	}
	return m
}

// A place is where the candidate has a name.
type place struct {
	name  string
	node  int32
	taken int // in the first place of a name: how many of them are paired
}

func (s *speller) object(i, j int32) {
	s.edges(i, j)
	places := make([]place, 0, 16)
	for y := j + 1; y < s.b.nodes[j].next; y = s.b.nodes[y+1].next {
		places = append(places, place{name: s.member(&s.b, y).name, node: y})
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.node, b.node)) })
	last := j
	for x := i + 1; x < s.a.nodes[i].next; x = s.a.nodes[x+1].next {
		m := s.member(&s.a, x)
		first, found := slices.BinarySearchFunc(places, m.name, func(p place, name string) int { return strings.Compare(p.name, name) })
		if !found {
			continue
		}
		next := first + places[first].taken
		if next == len(places) || places[next].name != m.name {
			continue
		}
		places[first].taken++
		y := places[next].node
		if x > i+1 && y > j+1 {
			s.spacing(s.a.gap(x), s.b.gap(y))
		}
		s.spacing(s.a.gap(x+1), s.b.gap(y+1))
		if y < last {
			s.report("member order", sameJSON+"member order")
		}
		last = y
		s.value(x, y)
		s.inside(m.step, func() { s.value(x+1, y+1) })
	}
}
