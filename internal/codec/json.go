package codec

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"github.com/penguin/penguin/internal/jsonvalue"
)

// The first member of an object that is not an Object. Any other name that
// starts with one $ is a type; a name of the user's gets a second $.
const (
	base64Mark  = "$base64"
	pairsMark   = "$map"
	pointerMark = "$pointer"
	errorMark   = "$error"
)

// IsText reports whether s is UTF-8 without the control characters of binary data.
func IsText(s string) bool {
	for i := range len(s) {
		if c := s[i]; c < ' ' && c != '\n' && c != '\t' && c != '\r' && c != '\x1b' {
			return false
		}
	}
	return utf8.ValidString(s)
}

// Marshal writes n as indented JSON that ends in a newline. Equal trees give equal bytes.
func Marshal(n *Node) []byte { return append(appendNode(nil, n, 0), '\n') }

func appendNode(out []byte, n *Node, depth int) []byte {
	switch n.Kind {
	case Bool, Number:
		return append(out, n.Text...)
	case String:
		return appendText(out, n.Text)
	case List:
		return appendItems(out, "[]", n.Items, depth)
	case Object:
		return appendItems(out, "{}", n.Items, depth)
	case Pairs:
		return append(appendItems(appendMark(out, pairsMark), "[]", n.Items, depth), '}')
	case Typed:
		return append(appendNode(appendMark(out, "$"+n.Text), &n.Items[0], depth), '}')
	case Pointer:
		return append(appendNode(appendMark(out, pointerMark), &n.Items[0], depth), '}')
	case Error:
		out = appendText(appendMark(out, errorMark), n.Text)
		for i := range n.Items {
			out = appendNode(appendName(append(out, ", "...), n.Items[i].Name), &n.Items[i], depth)
		}
		return append(out, '}')
	}
	return append(out, "null"...)
}

func appendItems(out []byte, brackets string, items []Node, depth int) []byte {
	out = append(out, brackets[0])
	for i := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendIndent(out, depth+1)
		if brackets == "{}" {
			name := items[i].Name
			if strings.HasPrefix(name, "$") {
				name = "$" + name
			}
			out = appendName(out, name)
		}
		out = appendNode(out, &items[i], depth+1)
	}
	if len(items) > 0 {
		out = appendIndent(out, depth)
	}
	return append(out, brackets[1])
}

// indent stops growing, so that the text of a deep value stays linear in size.
var indent = "\n" + strings.Repeat("  ", 40)

func appendIndent(out []byte, depth int) []byte {
	return append(out, indent[:min(1+2*depth, len(indent))]...)
}

func appendMark(out []byte, mark string) []byte { return appendName(append(out, '{'), mark) }

func appendName(out []byte, name string) []byte {
	out, _ = jsontext.AppendQuote(out, name) // Encode makes Pairs of a map with keys that are not text
	return append(out, ": "...)
}

func appendText(out []byte, text string) []byte {
	if IsText(text) {
		out, _ = jsontext.AppendQuote(out, text) // fails only on invalid UTF-8
		return out
	}
	out = append(appendMark(out, base64Mark), '"')
	return append(base64.StdEncoding.AppendEncode(out, []byte(text)), `"}`...)
}

// Parse reads what Marshal wrote, however it has been indented since, with any
// line ends and byte order mark. The tree shares no memory with data.
func Parse(data []byte) (Node, error) {
	if len(data) > MaxSize {
		return Node{}, ErrTooLarge
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data) // damage shows as a syntax error
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var p parser
	var root Node
	var err error
	if jsontext.Value(data).IsValid() {
		jsonvalue.Read(data, func(tokens jsonvalue.Tokens) { err = p.parse(tokens, &root) })
	} else {
		p.offset, err = diagnose(data)
	}
	if err != nil {
		return Node{}, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:p.offset], []byte("\n")), err)
	}
	return root, nil
}

// diagnose says where and why data is not valid.
func diagnose(data []byte) (offset int, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	_, err = decoder.ReadValue()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return len(data), errors.New("the JSON ends too soon")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return min(int(syntax.ByteOffset), len(data)), syntax.Err
	}
	rest := bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n")
	return len(data) - len(rest), errors.New("there is more after the end of the value")
}

// A parser makes a tree with two allocations: one for its nodes, one for their texts.
type parser struct {
	tokens jsonvalue.Tokens
	nodes  []Node // those that are still free
	texts  strings.Builder
	offset int // of an error
}

func (p *parser) parse(tokens jsonvalue.Tokens, root *Node) error {
	values, text := tokens.Count()
	p.tokens, p.nodes = tokens, make([]Node, values-1)
	p.texts.Grow(text)
	return p.value(root)
}

// text returns a copy of the current token's.
func (p *parser) text() string {
	start := p.texts.Len()
	p.texts.Write(p.tokens.Text())
	return p.texts.String()[start:]
}

func (p *parser) value(n *Node) (err error) {
	switch p.tokens.Next() {
	case '"':
		n.Kind, n.Text = String, p.text()
	case '0':
		n.Kind, n.Text = Number, p.text()
	case 't', 'f':
		n.Kind, n.Text = Bool, p.text()
	case '[':
		n.Kind, err = List, p.items(n, false)
	case '{':
		start := p.tokens.Offset()
		if n.Kind, err = Object, p.items(n, true); err != nil {
			return err
		}
		if err = n.readMarks(); err != nil {
			p.offset = start
		}
	}
	return err
}

func (p *parser) items(n *Node, named bool) error {
	if size := p.tokens.Len(); size > 0 {
		n.Items, p.nodes = p.nodes[:size:size], p.nodes[size:]
	}
	for i := range n.Items {
		if named {
			p.tokens.Next()
			n.Items[i].Name = p.text()
		}
		if err := p.value(&n.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

// readMarks makes a JSON object what the $ in its names says that it is.
func (n *Node) readMarks() error {
	for i := range n.Items {
		if name := n.Items[i].Name; strings.HasPrefix(name, "$$") {
			n.Items[i].Name = name[1:]
		} else if strings.HasPrefix(name, "$") {
			marked, err := markedNode(n.Items, i)
			*n = marked.Named(n.Name)
			return err
		}
	}
	return nil
}

func markedNode(members []Node, at int) (Node, error) {
	mark, held := members[at].Name, members[at]
	members[at].Name = ""
	switch {
	case mark == errorMark && held.Kind == String:
		return Node{Kind: Error, Text: held.Text, Items: slices.Delete(members, at, at+1)}, nil
	case len(members) > 1:
		return Node{}, fmt.Errorf("%.60q must be alone in its object; a name that starts with $ is written with $$", mark)
	case mark == base64Mark && held.Kind == String:
		data, err := base64.StdEncoding.DecodeString(held.Text)
		return NewString(string(data)), err
	case mark == pairsMark && held.Kind == List && !slices.ContainsFunc(held.Items, func(n Node) bool { return n.Kind != List || len(n.Items) != 2 }):
		return Node{Kind: Pairs, Items: held.Items}, nil
	case mark == pointerMark:
		return Node{Kind: Pointer, Items: members}, nil
	case mark == errorMark, mark == base64Mark, mark == pairsMark:
		return Node{}, fmt.Errorf("%s is damaged: it holds %v", mark, held.Kind)
	}
	return Node{Kind: Typed, Text: mark[1:], Items: members}, nil
}
