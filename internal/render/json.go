package render

import (
	"errors"
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// json writes text that holds a JSON object or array member by member, so that
// the filter sees their names. It reads only as far as it writes. If that part
// is not JSON it writes nothing and returns false.
func (p *printer) json(text string) bool {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if !OpensJSON(text) || p.depth == 0 {
		return false
	}
	start := len(p.out)
	source := strings.NewReader(text[:min(len(text), maxBytesRead)])
	d := jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p.write("json")
	err := p.jsonValue(d)
	if errors.Is(err, errFull) || err == nil && int(d.InputOffset()) == len(text) {
		return true
	}
	p.cut = p.cut || errors.Is(err, io.ErrUnexpectedEOF) && len(text) > maxBytesRead
	p.out = p.out[:start]
	return false
}

// OpensJSON reports whether text starts as a JSON object or array does.
func OpensJSON(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n\uFEFF")
	return len(text) >= 2 && (text[0] == '{' || text[0] == '[')
}

var errFull = errors.New("no room for more")

func (p *printer) jsonValue(d *jsontext.Decoder) error {
	p.steps--
	kind := d.PeekKind()
	if kind == '{' || kind == '[' {
		if p.filter.Mode() != Seal && p.depth > 0 {
			return p.jsonComposite(d, kind == '{')
		}
		raw, err := d.ReadValue()
		if p.filter.Mode() == Seal {
			p.leaf(Leaf{Kind: Sealed, Text: string(raw)})
		} else {
			p.elide()
		}
		return err
	}
	token, err := d.ReadToken()
	switch {
	case err != nil:
		return err
	case kind == 'n':
		p.write("null")
	case kind == '"' || p.filter.Mode() == Seal:
		p.value(reflect.ValueOf(token.String()))
	case kind == '0':
		p.leaf(Leaf{Kind: Number, Text: token.String()})
	default:
		p.leaf(Leaf{Kind: Literal, Text: token.String()})
	}
	return nil
}

func (p *printer) jsonComposite(d *jsontext.Decoder, isObject bool) error {
	opener, closer := "[", "]"
	if isObject {
		opener, closer = "{", "}"
	}
	p.write(opener)
	p.depth--
	defer func() {
		p.depth++
		p.write(closer)
	}()
	_, err := d.ReadToken()
	for i := 0; err == nil && d.PeekKind() != jsontext.Kind(closer[0]); i++ {
		if i > 0 {
			p.write(", ")
		}
		if p.full() {
			p.elide()
			return errFull
		}
		step := Step{Kind: IndexStep, Index: i}
		if isObject {
			name, err := d.ReadToken()
			if err != nil {
				return err
			}
			step = Step{Kind: MemberStep, Name: name.String()}
			step.Key = step.Name
			p.key(reflect.ValueOf(step.Name))
			p.write(": ")
		}
		p.filter.Enter(step)
		err = p.jsonValue(d)
		p.filter.Leave()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

func isJSONNumber(text string) bool {
	return text != "" && strings.Trim(text, "0123456789+-.eE") == ""
}
