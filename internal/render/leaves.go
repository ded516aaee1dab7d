package render

import (
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/sensitive"
)

// maxBits bounds the big numbers that are written out, which takes more than linear time.
const maxBits = 4096

var (
	errorType    = reflect.TypeFor[error]()
	stringerType = reflect.TypeFor[fmt.Stringer]()
	timeType     = reflect.TypeFor[time.Time]()
)

func (p *printer) leaf(l Leaf) {
	l.IsKey = p.inKey
	text, placeholder := p.filter.Show(l)
	switch {
	case p.silent:
	case placeholder:
		p.write(text)
	case l.Kind == Text:
		p.out = appendQuoted(p.out, text, p.text)
	case l.Kind == Message:
		p.write("error(")
		p.out = appendQuoted(p.out, text, p.text)
		p.write(")")
	default:
		p.write(Line(text, p.text))
	}
}

// special writes the values whose fields say less than their methods, and those
// that must not be read at all.
func (p *printer) special(v reflect.Value) bool {
	t := v.Type()
	if t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String {
		return t.NumMethod() > 0 && p.failure(v)
	}
	if p.failure(v) {
		return true
	}
	class := deep.ClassOf(t)
	if l, ok := described(v, class); ok {
		p.leaf(l)
		return true
	}
	switch class {
	case deep.Live, deep.Guarded, deep.Lock, deep.Identity:
		name := t.String()
		p.write("<" + Line(name, 80) + ">")
		return true
	}
	return false
}

func (p *printer) failure(v reflect.Value) bool {
	if p.silent || !v.Type().Implements(errorType) {
		return false
	}
	err := v.Interface().(error)
	text, ok := ErrorText(err)
	if ok {
		p.leaf(Leaf{Kind: Message, Text: text, Err: err})
	}
	return ok
}

// described returns the text of a value that is known to describe itself in
// full and to hold nothing under a sensitive name.
func described(v reflect.Value, class deep.Class) (Leaf, bool) {
	t := v.Type()
	switch {
	case class == deep.Time && t.ConvertibleTo(timeType):
		return Leaf{Kind: Literal, Text: v.Convert(timeType).Interface().(time.Time).Format(time.RFC3339Nano)}, true
	case class == deep.Big:
		return bigNumber(v)
	case class == deep.Identity, t.PkgPath() == "net/url", t.PkgPath() == "net/netip":
		switch known := v.Interface().(type) {
		case *time.Location, reflect.Type, netip.Addr, netip.AddrPort, netip.Prefix:
			return Leaf{Kind: Literal, Text: known.(fmt.Stringer).String()}, true
		case url.URL:
			return Leaf{Kind: Text, Text: known.String()}, true
		}
	case t.Kind() != reflect.Pointer && t.Implements(stringerType) && (class == deep.OwnEqual || isByteArray(t) || t.String() == "net.IP") && isModest(v, 4):
		text, ok := call(v.Interface().(fmt.Stringer).String)
		l := Leaf{Kind: Text, Text: text, Class: sensitive.Name(t.Name())}
		if _, err := strconv.ParseFloat(text, 64); err == nil && t.Kind() == reflect.Struct {
			l.Kind = Number
		}
		return l, ok
	}
	return Leaf{}, false
}

func bigNumber(v reflect.Value) (Leaf, bool) {
	if v.Kind() != reflect.Pointer {
		pointer := reflect.New(v.Type())
		pointer.Elem().Set(v)
		v = pointer
	}
	l := Leaf{Kind: Number, Text: "<huge number>"}
	switch n := v.Interface().(type) {
	case *big.Int:
		if n.BitLen() <= maxBits {
			l.Text = n.String()
		}
	case *big.Rat:
		if n.Num().BitLen()+n.Denom().BitLen() <= maxBits {
			l.Text = n.RatString()
		}
	case *big.Float:
		if exp := n.MantExp(nil); n.Prec() <= maxBits && max(exp, -exp) <= maxBits {
			l.Text = n.Text('g', -1)
		}
	default:
		return l, false
	}
	return l, true
}

// isModest reports whether a String method can be trusted with v: it is small,
// like a decimal, and holds no text and nothing under a sensitive name.
func isModest(v reflect.Value, depth int) bool {
	switch v.Kind() {
	case reflect.Pointer:
		return v.IsNil() || depth > 0 && deep.ClassOf(v.Type()) != deep.Guarded && isModest(v.Elem(), depth-1)
	case reflect.Slice, reflect.Array:
		return v.Len() <= maxBits/64 && v.Type().Elem().Kind() <= reflect.Complex128
	case reflect.Struct:
		for i := range v.NumField() {
			f, value := v.Type().Field(i), v.Field(i)
			hugeExponent := f.Name == "exp" && value.CanInt() && max(value.Int(), -value.Int()) > maxBits
			if hugeExponent || f.Tag != "" || sensitive.Name(f.Name) != sensitive.Harmless || !isModest(value, depth) {
				return false
			}
		}
		return true
	}
	return v.Kind() <= reflect.Complex128
}

func isByteArray(t reflect.Type) bool {
	return t.Kind() == reflect.Array && t.Elem().Kind() == reflect.Uint8
}

// TextOf returns the text of a string, of bytes, or of a pointer to either.
func TextOf(v any) (string, bool) { return textOf(reflect.ValueOf(v)) }

func textOf(v reflect.Value) (string, bool) {
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.String:
		return v.String(), true
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 && !v.IsNil() {
			return string(v.Bytes()), true
		}
	}
	return "", false
}

// maxBytesRead bounds the copy made of a byte slice in order to show it.
const maxBytesRead = 1 << 20

// scalar writes numbers, booleans and text.
func (p *printer) scalar(v reflect.Value) bool {
	t := v.Type()
	switch kind := v.Kind(); {
	case kind == reflect.String:
		p.textLeaf(v.String(), t)
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && t.Elem().NumMethod() == 0:
		text := string(v.Bytes()[:min(v.Len(), maxBytesRead)])
		if p.textLeaf(text, t); len(text) < v.Len() {
			p.elide()
			p.write("(" + strconv.Itoa(v.Len()) + " bytes in all)")
		}
	case isByteArray(t) && t.Elem().NumMethod() == 0:
		data := make([]byte, min(v.Len(), maxBytesRead))
		for i := range data {
			data[i] = byte(v.Index(i).Uint())
		}
		p.textLeaf(string(data), t)
	case kind == reflect.Bool:
		p.leaf(Leaf{Kind: Literal, Text: strconv.FormatBool(v.Bool())})
	case v.CanInt():
		p.number(v, strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		p.number(v, strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		format := byte('g')
		if size := math.Abs(v.Float()); 1e-6 <= size && size < 1e21 {
			format = 'f'
		}
		p.number(v, strconv.FormatFloat(v.Float(), format, -1, t.Bits()))
	case v.CanComplex():
		p.number(v, strconv.FormatComplex(v.Complex(), 'g', -1, t.Bits()))
	default:
		return false
	}
	return true
}

func (p *printer) textLeaf(text string, t reflect.Type) {
	l := Leaf{Kind: Text, Text: text}
	if t.PkgPath() != "" {
		l.Class = sensitive.Name(t.Name())
	}
	if t.Name() == "Number" && strings.Contains(t.PkgPath(), "json") && isJSONNumber(text) {
		l.Kind = Number
	}
	if l.Class >= sensitive.Personal || p.inKey || p.filter.Mode() != Open || !p.json(text) {
		p.leaf(l)
	}
}

// number writes an enum as Name(2). The name is only written if the filter
// leaves both alone, since either gives the other away.
func (p *printer) number(v reflect.Value, digits string) {
	l := Leaf{Kind: Number, Text: digits, IsKey: p.inKey}
	t := v.Type()
	isEnum := t.NumMethod() > 0 && t.Implements(stringerType)
	if !isEnum && t.PkgPath() != "" {
		l.Class = sensitive.Name(t.Name())
	}
	if isEnum && !p.silent && p.allows(l) {
		name, ok := call(v.Interface().(fmt.Stringer).String)
		if _, isDuration := v.Interface().(time.Duration); isDuration {
			p.write(name)
			return
		}
		if ok && name != digits && name != "" && len(name) <= 64 && !sensitive.Prose(name) && p.allows(Leaf{Kind: Text, Text: name}) {
			p.write(Line(name, p.text) + "(" + digits + ")")
			return
		}
	}
	p.leaf(l)
}

func (p *printer) allows(l Leaf) bool {
	text, placeholder := p.filter.Show(l)
	return !placeholder && text == l.Text
}
