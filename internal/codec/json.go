package codec

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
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
	p := parsers.Get().(*parser)
	defer p.release()
	p.source = string(data)
	p.Reset(bytes.NewBuffer(data))
	n, err := p.value()
	if err == nil {
		if _, err = p.ReadToken(); errors.Is(err, io.EOF) {
			return n, nil
		}
		err = errors.New("there is more after the end of the value")
	}
	offset := p.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the JSON ends too soon")
	}
	return Node{}, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:min(int(offset), len(data))], []byte("\n")), err)
}

type parser struct {
	jsontext.Decoder
	source string // texts without escapes are parts of it
	stack  []Node // the items of the unfinished lists and objects

	unquoted []byte // scratch
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) release() {
	p.Reset(new(bytes.Buffer))
	clear(p.stack)
	if p.source, p.stack = "", p.stack[:0]; cap(p.stack) <= 1<<12 && cap(p.unquoted) <= 1<<20 {
		parsers.Put(p)
	}
}

// scalar returns the next token, which is no bracket, without its quotes.
func (p *parser) scalar() (string, error) {
	raw, err := p.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(p.InputOffset())
	switch {
	case raw[0] != '"':
		return p.source[end-len(raw) : end], nil
	case bytes.IndexByte(raw, '\\') < 0:
		return p.source[end-len(raw)+1 : end-1], nil
	}
	p.unquoted, err = jsontext.AppendUnquote(p.unquoted[:0], raw)
	return string(p.unquoted), err
}

func (p *parser) value() (n Node, err error) {
	switch p.PeekKind() {
	case '[':
		n.Kind = List
		n.Items, err = p.items(']')
		return n, err
	case '{':
		if n.Items, err = p.items('}'); err != nil {
			return n, err
		}
		return objectOf(n.Items)
	case 'n':
		_, err = p.ReadToken()
		return n, err
	case '"':
		n.Kind = String
	case '0':
		n.Kind = Number
	default:
		n.Kind = Bool
	}
	n.Text, err = p.scalar()
	return n, err
}

func (p *parser) items(closer jsontext.Kind) ([]Node, error) {
	if _, err := p.ReadToken(); err != nil {
		return nil, err
	}
	base := len(p.stack)
	for p.PeekKind() != closer {
		var name string
		var err error
		if closer == '}' {
			if name, err = p.scalar(); err != nil {
				return nil, err
			}
		}
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		item.Name = name
		p.stack = append(p.stack, item)
	}
	items := append([]Node(nil), p.stack[base:]...)
	clear(p.stack[base:])
	p.stack = p.stack[:base]
	_, err := p.ReadToken()
	return items, err
}

func objectOf(members []Node) (Node, error) {
	for i := range members {
		if name := members[i].Name; strings.HasPrefix(name, "$$") {
			members[i].Name = name[1:]
		} else if strings.HasPrefix(name, "$") {
			return markedNode(members, i)
		}
	}
	return Node{Kind: Object, Items: members}, nil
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
