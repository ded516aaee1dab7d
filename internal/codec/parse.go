package codec

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"github.com/penguin/penguin/internal/jsonvalue"
)

// Parse reads what Marshal wrote, however it has been indented since, with any
// line ends and byte order mark. The tree shares no memory with data.
func Parse(data []byte) (Node, error) { return new(Memory).Parse(data) }

// Memory holds one parsed tree after another. Only a tree's strings outlast the next.
type Memory struct {
	nodes []Node
	texts int // the bytes that nodes point to
	apart []byte
}

// Size estimates the bytes that m keeps from being collected.
func (m *Memory) Size() int { return cap(m.nodes)*NodeSize + m.texts + cap(m.apart) }

// Apart returns the text that was left out of the tree, if any.
func (m *Memory) Apart() []byte { return slices.Clip(m.apart) }

// Parse is [Parse] into m. Text that stands at the path of member names apart is
// null in the tree, and never becomes a string: see [Memory.Apart].
func (m *Memory) Parse(data []byte, apart ...string) (Node, error) {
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
		jsonvalue.Read(data, func(tokens jsonvalue.Tokens) {
			m.apart = tokens.Take(m.apart[:0], apart)
			err = p.parse(tokens, m, &root)
		})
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

// A parser makes a tree in one list of nodes, with one string for all their texts.
type parser struct {
	tokens jsonvalue.Tokens
	nodes  []Node // those that are still free
	texts  strings.Builder
	offset int // of an error
}

func (p *parser) parse(tokens jsonvalue.Tokens, m *Memory, root *Node) error {
	values, text := tokens.Count()
	clear(m.nodes)
	m.nodes, m.texts = slices.Grow(m.nodes[:0], values-1)[:values-1], text
	p.tokens, p.nodes = tokens, m.nodes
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
