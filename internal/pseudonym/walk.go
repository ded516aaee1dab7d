package pseudonym

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/decision"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// A level says how thoroughly text is hidden.
type level uint8

const (
	shown  level = iota
	prose        // every word but the commonest
	whole        // every word
	secret       // and also where the user has revealed a copy
)

func levelOf(class sensitive.Class) level {
	return [...]level{sensitive.Personal: whole, sensitive.Secret: secret}[class]
}

type span struct {
	start, end int
	level
}

// A slot is a place in a URL or form by which code finds its way.
type slot uint8

const (
	noSlot slot = iota
	pathSegment
	parameterName
)

// A leaf is text with no structure left in it, and what the masker hides of it.
type leaf struct {
	text   string
	kind   render.LeafKind
	isKey  bool
	slot   slot
	quoted bool // a string literal of SQL
	hidden []span
	echoes level // copies of what is hidden elsewhere count from this level on
}

// An editor is one pass over a case. It returns the new text.
type editor interface {
	edit(leaf) string
	opaque(data string) string
}

// A walker finds the leaves of trees, and of the formats inside their strings.
type walker struct {
	editor
	at         decision.Cursor
	path       compare.Path
	root       int      // the steps of path that lead to the part
	columns    []string // the sensitive headings of the rows here
	slot       slot
	inLiterals bool
	inProse    bool
	layers     int                   // formats entered
	revealed   map[string]bool       // texts that the user shows, such as column labels
	isNoise    func(key string) bool // may be nil; such a key says nothing of its value
	readOnly   bool
	changed    bool
	err        error
}

func (w *walker) enter(s compare.Step) {
	if w.isNoise != nil && w.isNoise(s.Name) {
		s = keyStep("")
	}
	w.at.Descend(s)
	w.path = append(w.path, s)
}

func (w *walker) leave() {
	w.at.Leave()
	w.path = w.path[:len(w.path)-1]
}

func keyStep(name string) compare.Step {
	return compare.Step{Kind: compare.KeyStep, Name: name, Key: name}
}

func (w *walker) child(s compare.Step, n *codec.Node) {
	w.enter(s)
	if n.Kind == codec.String && (isTaggedSQL(s.Tag) || n.Type == nil && sqlStart.MatchString(n.Text)) { // a parsed tree has no tags
		w.set(&n.Text, w.sql(n.Text))
	} else {
		w.node(n)
	}
	w.leave()
}

func (w *walker) set(text *string, to string) {
	if *text != to && !w.readOnly {
		*text, w.changed = to, true
	}
}

func (w *walker) fail(problem string) {
	if w.err == nil {
		w.err = fmt.Errorf("cannot mask %s: %s", w.where(), problem)
	}
}

// where leaves out the keys, which are data.
func (w *walker) where() string {
	return w.path.Format(func(_ int, s compare.Step) string {
		if s.Kind == compare.FieldStep || sensitive.Structural(s.Name) {
			return s.Name
		}
		return "*"
	})
}

func (w *walker) node(n *codec.Node) {
	switch n.Kind {
	case codec.Bool, codec.Number, codec.String:
		w.scalar(n, false)
	case codec.List:
		w.list(n)
	case codec.Object:
		w.object(n)
	case codec.Pairs:
		for _, pair := range n.Items {
			key := untyped(&pair.Items[0])
			if w.child(keyStep(key.Text), &pair.Items[1]); key.Kind == codec.String {
				w.scalar(key, true)
			} else {
				w.node(key)
			}
		}
		if w.changed {
			n.SortKeys()
		}
	case codec.Typed, codec.Pointer:
		w.node(&n.Items[0])
	case codec.Error:
		w.failure(n)
	}
}

func (w *walker) list(n *codec.Node) {
	w.cells(func(i int) bool { return i < len(n.Items) }, func(step compare.Step, heading string) string {
		item := &n.Items[step.Index]
		text := untyped(item).Text
		if heading != "" {
			w.enter(step)
			w.child(keyStep(heading), item)
			w.leave()
		} else {
			w.child(step, item)
		}
		return text
	})
}

// untyped returns the value that n holds, if it stands in an interface.
func untyped(n *codec.Node) *codec.Node {
	for n.Kind == codec.Typed {
		n = &n.Items[0]
	}
	return n
}

func (w *walker) object(n *codec.Node) {
	defer func(outer []string) { w.columns = outer }(w.columns)
	renamed, label := false, labelOf(n)
	for i := range n.Items {
		item := &n.Items[i]
		if label != "" && strings.EqualFold(item.Name, "value") {
			w.enter(compare.Step{Name: item.Name, Tag: item.Tag})
			w.child(keyStep(label), item)
			w.leave()
			continue
		}
		// A parsed tree does not tell fields from keys, so there an exported name is a field.
		if n.Form == codec.Struct || n.Type == nil && isIdentifier(item.Name) && unicode.IsUpper(rune(item.Name[0])) {
			w.child(compare.Step{Name: item.Name, Tag: item.Tag}, item)
			continue
		}
		name := item.Name
		w.child(keyStep(name), item)
		l := render.Leaf{Text: name, IsKey: true}
		if n.Form == codec.NumberMap {
			l.Kind = render.Number
		}
		if n.Type != nil {
			l.Class = classOf(n.Type.Key())
		}
		w.set(&item.Name, w.plain(l))
		renamed = renamed || item.Name != name
	}
	if renamed {
		n.SortKeys() // the old order would say something of the old keys
		for i := 1; i < len(n.Items); i++ {
			if n.Items[i].Name == n.Items[i-1].Name {
				w.fail("the pseudonym of one key is another key")
			}
		}
	}
}

// labelOf returns the sensitive name that speaks for the Value of a pair, as in
// {Key: "password", Value: ...} or an http.Cookie.
func labelOf(n *codec.Node) string {
	if n.Form == codec.Struct && classOf(n.Type) == sensitive.Secret {
		return "secret"
	}
	for _, item := range n.Items {
		if isLabelMember(item.Name) && sensitive.Name(item.Text) >= sensitive.Personal {
			return item.Text
		}
	}
	return ""
}

func isLabelMember(name string) bool {
	return slices.ContainsFunc([]string{"key", "name", "type", "field"}, func(label string) bool { return strings.EqualFold(name, label) })
}

func (w *walker) failure(n *codec.Node) {
	if n.Get("is") != nil {
		return // a sentinel's message is code
	}
	w.set(&n.Text, w.plain(render.Leaf{Kind: render.Message, Text: n.Text}))
	if value := n.Get("value"); value != nil {
		w.node(value)
	}
	if wraps := n.Get("wraps"); wraps != nil {
		w.node(wraps)
	}
}

var stringerType = reflect.TypeFor[fmt.Stringer]()

// classOf returns what the name of a type says, as in `type Email string`.
func classOf(t reflect.Type) sensitive.Class {
	if t == nil || t.PkgPath() == "" || t.Kind() <= reflect.Float64 && t.Implements(stringerType) {
		return sensitive.Harmless
	}
	return sensitive.Name(t.Name())
}

func (w *walker) scalar(n *codec.Node, isKey bool) {
	l := render.Leaf{Text: n.Text, Class: classOf(n.Type), IsKey: isKey}
	switch {
	case n.Form == codec.Constant:
	case n.Kind == codec.Bool:
		// Any other pseudonym of a boolean would give it away.
		if w.at.Forced() || strings.Contains(n.Tag.Get("penguin"), "mask") {
			w.set(&n.Text, "false")
		}
	case n.Kind == codec.Number || n.Form == codec.Numeric || n.Form == codec.Duration || spellsNumber(n):
		l.Kind = render.Number
		w.setParsable(n, l)
	case n.Form == codec.Time || n.Type == nil && isTime(n.Text):
		l.Kind = render.Literal
		w.setParsable(n, l)
	case n.Form == codec.Hex:
		data, _ := hex.DecodeString(n.Text)
		isID := n.Type.Implements(stringerType)
		if strings.Trim(n.Text, "0") != "" && (w.at.ByPlace(l) != sensitive.Harmless || !isID && !w.at.Revealed()) {
			w.set(&n.Text, hex.EncodeToString([]byte(w.opaque(string(data)))))
		}
	case n.Form == codec.Marshaled:
		w.setParsable(n, l)
	default:
		w.set(&n.Text, w.text(l))
	}
}

func spellsNumber(n *codec.Node) bool {
	if n.Type != nil {
		return n.Type.String() == "json.Number"
	}
	if !strings.HasPrefix(n.Text, "(") {
		return false
	}
	_, err := strconv.ParseComplex(n.Text, 128)
	return err == nil
}

// setParsable goes on to the pseudonym's pseudonym until the type accepts one.
func (w *walker) setParsable(n *codec.Node, l render.Leaf) {
	for range 1000 {
		text := w.text(l)
		if text == l.Text && text == n.Text || n.Parses(text) {
			w.set(&n.Text, text)
			return
		}
		l.Text = text
	}
	w.fail(fmt.Sprintf("no pseudonym is a valid %v", n.Type))
}

// plain passes text to the editor as one leaf.
func (w *walker) plain(l render.Leaf) string {
	if l.Text == "" {
		return ""
	}
	out := leaf{text: l.Text, kind: l.Kind, isKey: l.IsKey, slot: w.slot, echoes: prose}
	if w.at.Revealed() {
		out.echoes, w.revealed[l.Text] = secret, true
	}
	if class := w.at.ByPlace(l); class != sensitive.Harmless && (!l.IsKey || !w.isSchema(l.Text) && !w.revealed[l.Text]) {
		out.hidden = []span{{0, len(l.Text), levelOf(class)}}
		return w.edit(out)
	}
	all, parts := w.at.ByContent(l)
	if w.inProse && all == sensitive.Harmless && !w.at.Revealed() {
		all = sensitive.Personal
	}
	switch {
	case all == sensitive.Harmless:
	case l.Kind == render.Number:
		out.hidden = []span{{0, len(l.Text), whole}}
	default:
		if parts = sensitive.Find(l.Text); !isCommonText(l.Text) && (!l.IsKey || !w.revealed[l.Text]) {
			out.hidden = []span{{0, len(l.Text), prose}}
		}
	}
	out.hidden = append(out.hidden, spansOf(parts)...)
	// An audit does not guess, since a baseline brings back the code's own constants.
	if l.Kind == render.Text && !l.IsKey && !w.readOnly && !w.at.Revealed() && all == sensitive.Harmless {
		if out.quoted = w.inLiterals && (w.layers > 1 || strings.ContainsAny(l.Text, "'\"`$")); out.quoted || w.indexed(2) {
			out.hidden = append(out.hidden, likelyNames(l.Text)...)
		}
	}
	return w.edit(out)
}

func spansOf(parts []sensitive.Span) (spans []span) {
	for _, p := range parts {
		spans = append(spans, span{p.Start, p.End, levelOf(p.Class)})
	}
	return spans
}

func isIdentifier(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r != '_' && (r > 'z' || !unicode.IsLetter(r) && !unicode.IsDigit(r)) })
}
