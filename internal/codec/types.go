package codec

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"net/netip"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	anyType   = reflect.TypeFor[any]()
	errorType = reflect.TypeFor[error]()
)

var standardTypes = func() map[string]reflect.Type {
	types := map[string]reflect.Type{"any": anyType, "error": errorType}
	for _, v := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0),
		float32(0), 0.0, complex64(0), 0i, time.Time{}, time.Second, time.January, time.Monday, big.Int{}, big.Rat{}, big.Float{},
		json.Number(""), json.RawMessage{}, url.URL{}, url.Values{}, netip.Addr{}, netip.AddrPort{}, netip.Prefix{},
		sql.NullBool{}, sql.NullByte{}, sql.NullFloat64{}, sql.NullInt16{}, sql.NullInt32{}, sql.NullInt64{}, sql.NullString{}, sql.NullTime{},
		fs.PathError{}, strconv.NumError{}, url.Error{},
	} {
		types[ownName(reflect.TypeOf(v))] = reflect.TypeOf(v)
	}
	return types
}()

// oneofTypes holds, by name, the wrappers that protobuf messages declare.
var oneofTypes sync.Map

// ownName leaves out the import path, so that cases outlive a package's move.
func ownName(t reflect.Type) string {
	if t == anyType {
		return "any"
	}
	// The arguments of a generic type must not read as the syntax around it.
	return punctuation.Replace(t.String())
}

var punctuation = strings.NewReplacer("[", "<", "]", ">", " ", "_", ";", ",", "{", "(", "}", ")")

func (c *Codec) register(t reflect.Type) error {
	if t == nil {
		return errors.New("a registered type is nil")
	}
	if t.Name() != "" {
		if other, ok := c.named[ownName(t)]; ok && other != t {
			return fmt.Errorf("two registered types are called %v, in %s and %s: register only one", t, other.PkgPath(), t.PkgPath())
		}
		c.named[ownName(t)] = t
		return nil
	}
	switch t.Kind() {
	case reflect.Map:
		return errors.Join(c.register(t.Key()), c.register(t.Elem()))
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return c.register(t.Elem())
	}
	c.named[ownName(t)] = t
	return nil
}

func (c *Codec) lookUp(name string) reflect.Type {
	if t, ok := c.named[name]; ok {
		return t
	}
	t, _ := oneofTypes.Load(name)
	known, _ := t.(reflect.Type)
	return known
}

func (c *Codec) unknownType(name string) error {
	return fmt.Errorf("the type %.200s inside an interface is not registered: %s", name, cmp.Or(c.options.TypeAdvice, "register it"))
}

// nameOf returns a name from which typeOf gets t back.
func (c *Codec) nameOf(t reflect.Type) (string, error) {
	if name, ok := c.names.Load(t); ok {
		return name.(string), nil
	}
	var unknown reflect.Type
	name := c.spell(t, &unknown)
	if unknown != nil {
		return "", c.unknownType(unknown.String())
	}
	if back, err := c.typeOf(name); err != nil || back != t {
		return "", c.unknownType(t.String())
	}
	c.names.Store(t, name)
	return name, nil
}

func (c *Codec) spell(t reflect.Type, unknown *reflect.Type) string {
	switch kind := t.Kind(); {
	case c.lookUp(ownName(t)) == t:
		return ownName(t)
	case t.Name() != "":
	case kind == reflect.Pointer:
		return "*" + c.spell(t.Elem(), unknown)
	case kind == reflect.Slice:
		return "[]" + c.spell(t.Elem(), unknown)
	case kind == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), c.spell(t.Elem(), unknown))
	case kind == reflect.Map:
		return "map[" + c.spell(t.Key(), unknown) + "]" + c.spell(t.Elem(), unknown)
	case kind == reflect.Struct:
		var fields []string
		for f := range t.Fields() {
			field := f.Name + " " + c.spell(f.Type, unknown)
			if f.Tag != "" {
				field += " " + strconv.Quote(string(f.Tag))
			}
			fields = append(fields, field)
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	*unknown = t
	return ""
}

const (
	maxTypeName = 16 << 10
	maxTypeSize = 1 << 20
)

func (c *Codec) typeOf(name string) (t reflect.Type, err error) {
	if t, ok := c.parsed.Load(name); ok {
		return t.(reflect.Type), nil
	}
	p := typeParser{Codec: c, rest: name}
	defer func() {
		if recover() != nil { // reflect refuses what is no type in this way, and so does the parser
			t, err = nil, c.unknownType(cmp.Or(p.unknown, name))
		}
	}()
	p.require(len(name) <= maxTypeName)
	t = p.next(0)
	p.require(p.rest == "")
	c.parsed.Store(strings.Clone(name), t)
	return t, nil
}

type typeParser struct {
	*Codec
	rest, unknown string
}

func (p *typeParser) require(ok bool) {
	if !ok {
		panic("not a type")
	}
}

func (p *typeParser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *typeParser) word() string {
	word := p.rest
	if end := strings.IndexAny(word, "]; }"); end >= 0 {
		word = word[:end]
	}
	p.rest = p.rest[len(word):]
	return word
}

func (p *typeParser) next(depth int) reflect.Type {
	depth++
	p.require(depth <= 32)
	switch {
	case p.take("*"):
		return reflect.PointerTo(p.next(depth))
	case p.take("[]"):
		return reflect.SliceOf(p.next(depth))
	case p.take("["):
		n, err := strconv.Atoi(p.word())
		p.require(err == nil && p.take("]"))
		elem := p.next(depth)
		p.require(n <= maxTypeSize/max(1, int(elem.Size())))
		return reflect.ArrayOf(n, elem)
	case p.take("map["):
		key := p.next(depth)
		p.require(p.take("]"))
		return reflect.MapOf(key, p.next(depth))
	case p.take("struct{"):
		var fields []reflect.StructField
		for !p.take("}") {
			f := reflect.StructField{Name: p.word()}
			p.require(p.take(" "))
			if f.Type = p.next(depth); p.take(" ") {
				quoted, err := strconv.QuotedPrefix(p.rest)
				p.require(err == nil && p.take(quoted))
				tag, _ := strconv.Unquote(quoted)
				f.Tag = reflect.StructTag(tag)
			}
			p.take("; ")
			fields = append(fields, f)
		}
		return reflect.StructOf(fields)
	}
	name := p.word()
	t := p.lookUp(name)
	if t == nil {
		p.unknown = name
	}
	p.require(t != nil)
	return t
}
