package codec

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/penguin/penguin/internal/deep"
)

const (
	nodeCost       = 8  // about the least that a node adds to the text
	unwatchedDepth = 12 // cycles are looked for only below it
)

var errCycle = errors.New("the value refers to itself, and a cycle cannot be stored: use an id for the way back")

type encoder struct {
	*Codec
	budget
	above map[reference]bool
}

type reference struct {
	address uintptr
	length  int
	typ     reflect.Type
}

func (e *encoder) value(v reflect.Value) (Node, error) {
	if e.depth++; e.depth > MaxDepth {
		return Node{}, errTooDeep
	}
	n, err := e.node(v)
	if e.depth--; err != nil {
		return Node{}, err
	}
	if n.Type == nil {
		n.Type = v.Type()
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Interface {
		return n, nil // what it holds has paid
	}
	return n, e.spend(nodeCost+len(n.Text), 1)
}

func (e *encoder) node(v reflect.Value) (Node, error) {
	t := v.Type()
	p := planOf(t)
	if kind := t.Kind(); (p.opaque() || kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice || kind == reflect.Interface) && v.IsZero() {
		return Node{}, nil
	}
	if p.opaque() {
		return Node{}, fmt.Errorf("a %v cannot be stored: leave it nil, or pass plain data", t)
	}
	if p.text != nil {
		if text, ok := p.text.write(v); ok {
			return Node{Kind: String, Form: p.text.form, Text: text}, nil
		}
	}
	switch t.Kind() {
	case reflect.Bool:
		return NewBool(v.Bool()), nil
	case reflect.String:
		return NewString(v.String()), nil
	case reflect.Float32, reflect.Float64:
		return floatNode(v.Float(), t.Bits()), nil
	case reflect.Struct:
		return e.fields(v, p.fields)
	case reflect.Array:
		return e.list(v)
	case reflect.Interface:
		return e.dynamic(v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return e.referred(v)
	}
	return Node{Kind: Number, Text: integerText(v)}, nil
}

func integerText(v reflect.Value) string {
	if v.CanInt() {
		return strconv.FormatInt(v.Int(), 10)
	}
	return strconv.FormatUint(v.Uint(), 10)
}

func floatNode(f float64, bits int) Node {
	format := byte('g')
	if size := math.Abs(f); 1e-6 <= size && size < 1e21 {
		format = 'f'
	}
	text := strconv.FormatFloat(f, format, -1, bits)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Node{Kind: String, Form: Constant, Text: text}
	}
	return Node{Kind: Number, Text: text}
}

func (e *encoder) referred(v reflect.Value) (Node, error) {
	if e.depth > unwatchedDepth {
		ref := reference{address: v.Pointer(), typ: v.Type()}
		if v.Kind() == reflect.Slice {
			ref.length = v.Len()
		}
		if e.above[ref] {
			return Node{}, errCycle
		}
		if e.above == nil {
			e.above = map[reference]bool{}
		}
		e.above[ref] = true
		defer delete(e.above, ref)
	}
	switch {
	case v.Kind() == reflect.Pointer:
		n, err := e.value(v.Elem())
		if n.Kind == Null || n.Kind == Pointer {
			n = Node{Kind: Pointer, Items: []Node{n}}
		}
		return n, err
	case int64(v.Len()) > e.left:
		return Node{}, ErrTooLarge
	case v.Kind() == reflect.Map:
		return e.entries(v)
	case isBytes(v.Type()):
		return NewString(string(v.Bytes())), nil
	}
	return e.list(v)
}

// items makes room for n nodes, if the limit allows for that many.
func (e *encoder) items(n int) ([]Node, error) {
	if int64(n) > e.left/nodeCost {
		return nil, ErrTooLarge
	}
	return make([]Node, n), e.spend(n, 1)
}

func (e *encoder) list(v reflect.Value) (Node, error) {
	items, err := e.items(v.Len())
	for i := 0; i < len(items) && err == nil; i++ {
		if items[i], err = e.value(v.Index(i)); err != nil {
			err = underIndex(i, err)
		}
	}
	return NewList(items...), err
}

func (e *encoder) fields(v reflect.Value, fields []reflect.StructField) (Node, error) {
	items := make([]Node, len(fields))
	for i := range fields {
		f := &fields[i]
		n, err := e.value(deep.Field(v, f.Index[0]))
		if err != nil {
			return Node{}, under("."+f.Name, err)
		}
		n.Name, n.Tag = f.Name, f.Tag
		items[i] = n
		e.left -= int64(len(f.Name))
	}
	return NewObject(items...), nil
}

func (e *encoder) entries(v reflect.Value) (Node, error) {
	values, err := e.items(v.Len())
	if err != nil {
		return Node{}, err
	}
	keys, values := make([]Node, 0, len(values)), values[:0]
	for entry := v.MapRange(); entry.Next(); {
		key, keyErr := e.value(entry.Key())
		value, valueErr := e.value(entry.Value())
		if keyErr != nil {
			return Node{}, under("[key]", keyErr)
		} else if valueErr != nil {
			return Node{}, under("[*]", valueErr) // the key is data, and errors are logged
		}
		keys, values = append(keys, key), append(values, value)
	}
	n, keyType := Node{Kind: Object, Items: values}, v.Type().Key()
	if isInteger(keyType.Kind()) && keyType != durationType {
		n.Form = NumberMap
	} else if keyType.Kind() != reflect.String || slices.ContainsFunc(keys, func(key Node) bool { return !IsText(key.Text) }) {
		n.Kind = Pairs
	}
	for i, key := range keys {
		if n.Kind == Pairs {
			values[i] = NewList(key, values[i])
		} else {
			values[i].Name = key.Text
		}
	}
	n.SortKeys()
	return n, nil
}

// untagged gives the types that a plain JSON value has inside an interface.
var untagged = [Error + 1]reflect.Type{
	Bool: reflect.TypeFor[bool](), Number: reflect.TypeFor[float64](), String: reflect.TypeFor[string](),
	List: reflect.TypeFor[[]any](), Object: reflect.TypeFor[map[string]any](),
}

func (e *encoder) dynamic(v reflect.Value) (Node, error) {
	held := v.Elem()
	if deep.HoldsErrors(v.Type()) && held.Type().Implements(errorType) && (held.Kind() != reflect.Pointer || !held.IsNil()) {
		return e.failure(held.Interface().(error), v.Type())
	}
	n, err := e.value(held)
	if err != nil || untagged[n.Kind] == held.Type() {
		return n, err
	}
	name, err := e.nameOf(held.Type())
	e.left -= int64(len(name))
	return Node{Kind: Typed, Text: name, Items: []Node{n}}, err
}
