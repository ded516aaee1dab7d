package codec

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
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
