package codec

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/penguin/penguin/internal/deep"
)

type decoder struct {
	*Codec
	budget
}

func mismatch(n *Node, t reflect.Type) error {
	return fmt.Errorf("%v is stored, but the type is now %v", n.Kind, t)
}

func (d *decoder) value(n *Node, v reflect.Value) error {
	if d.depth++; d.depth > MaxDepth {
		return errTooDeep
	}
	err := d.fill(n, v)
	d.depth--
	return err
}

func (d *decoder) fill(n *Node, v reflect.Value) error {
	t := v.Type()
	p, kind := planOf(t), t.Kind()
	switch {
	case n.Kind == Null && (p.opaque() || kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice || kind == reflect.Interface):
		v.SetZero()
	case p.opaque(), p.class == deep.Time && n.Kind != String, t == locationType && n.Kind != String:
		return mismatch(n, t)
	case p.text != nil && n.Kind == String:
		if err := p.text.read(n.Text, v); err != nil {
			return fmt.Errorf("%.60q is no %v: %w", n.Text, t, err)
		}
	case kind == reflect.Pointer:
		if n.Kind == Pointer {
			n = &n.Items[0]
		}
		held, err := d.fresh(n, t.Elem())
		if err != nil {
			return err
		}
		v.Set(held.Addr())
	case kind == reflect.Interface:
		return d.dynamic(n, v)
	case kind == reflect.String && n.Kind == String:
		v.SetString(n.Text)
	case kind == reflect.Slice && n.Kind == String && isBytes(t):
		v.SetBytes(slices.Clip([]byte(n.Text)))
	case kind == reflect.Bool && n.Kind == Bool:
		v.SetBool(n.Text == "true")
	case isInteger(kind) && n.Kind == Number, v.CanFloat() && (n.Kind == Number || n.Kind == String && isNonFinite(n.Text)):
		return setNumber(n.Text, v)
	case kind == reflect.Struct && n.Kind == Object:
		return d.fields(n, v, p.fields)
	case (kind == reflect.Slice || kind == reflect.Array) && n.Kind == List:
		return d.list(n, v)
	case p.header && d.header(n, v):
	case kind == reflect.Map && (n.Kind == Object || n.Kind == Pairs):
		return d.entries(n, v)
	default:
		return mismatch(n, t)
	}
	return nil
}

func isNonFinite(text string) bool { return text == "NaN" || text == "+Inf" || text == "-Inf" }

func (d *decoder) fresh(n *Node, t reflect.Type) (reflect.Value, error) {
	if err := d.spend(1, t.Size()); err != nil {
		return reflect.Value{}, err
	}
	v := reflect.New(t).Elem()
	return v, d.value(n, v)
}

func setNumber(text string, v reflect.Value) (err error) {
	switch bits := v.Type().Bits(); {
	case v.CanInt():
		var n int64
		n, err = strconv.ParseInt(text, 10, bits)
		v.SetInt(n)
	case v.CanUint():
		var n uint64
		n, err = strconv.ParseUint(text, 10, bits)
		v.SetUint(n)
	default:
		var f float64
		f, err = strconv.ParseFloat(text, bits)
		v.SetFloat(f)
	}
	if err != nil {
		return fmt.Errorf("the stored number %.40s does not fit in %v", text, v.Type())
	}
	return nil
}

func (d *decoder) fields(n *Node, v reflect.Value, fields []reflect.StructField) error {
	at := 0
	for i := range n.Items {
		item := &n.Items[i]
		if at >= len(fields) || fields[at].Name != item.Name {
			if at = slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Name == item.Name }); at < 0 {
				return under("."+item.Name, fmt.Errorf("this field is stored, but %v no longer has it", v.Type()))
			}
		}
		if err := d.value(item, deep.Field(v, fields[at].Index[0])); err != nil {
			return under("."+item.Name, err)
		}
		at++
	}
	return nil
}

func (d *decoder) list(n *Node, v reflect.Value) error {
	if v.Kind() == reflect.Slice {
		if err := d.spend(len(n.Items), v.Type().Elem().Size()); err != nil {
			return err
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
	} else if v.Len() != len(n.Items) {
		return fmt.Errorf("%d elements are stored, but the type is now %v", len(n.Items), v.Type())
	}
	for i := range n.Items {
		if err := d.value(&n.Items[i], v.Index(i)); err != nil {
			return underIndex(i, err)
		}
	}
	return nil
}

func (d *decoder) entries(n *Node, v reflect.Value) error {
	t := v.Type()
	if err := d.spend(len(n.Items), t.Key().Size()+t.Elem().Size()); err != nil {
		return err
	}
	v.Set(reflect.MakeMapWithSize(t, len(n.Items)))
	key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
	for i := range n.Items {
		storedKey, stored := NewString(n.Items[i].Name), &n.Items[i]
		if n.Kind == Pairs {
			storedKey, stored = stored.Items[0], &stored.Items[1]
		} else if isInteger(key.Kind()) {
			storedKey.Kind = Number
		}
		key.SetZero()
		value.SetZero()
		err := d.value(&storedKey, key)
		if err == nil {
			err = d.value(stored, value)
		}
		if err == nil && n.Kind == Pairs && !key.Comparable() {
			err = errors.New("this cannot be the key of a map")
		}
		if err == nil {
			if v.SetMapIndex(key, value); v.Len() <= i {
				err = errors.New("this key is stored twice")
			}
		}
		if err != nil {
			return under(fmt.Sprintf("[%.60q]", strings.TrimSpace(storedKey.Text)), err)
		}
	}
	return nil
}

// header is a short cut for maps such as http.Header, of which an HTTP case has
// several. It leaves all that is unusual, errors included, to entries.
func (d *decoder) header(n *Node, v reflect.Value) bool {
	count := 0
	for i := range n.Items {
		list := &n.Items[i]
		if list.Kind != List {
			return false
		}
		for j := range list.Items {
			if count++; list.Items[j].Kind != String {
				return false
			}
		}
	}
	if n.Kind != Object || d.depth+2 > MaxDepth || d.spend(3*len(n.Items)+count, stringType.Size()) != nil {
		return false
	}
	header, values := make(map[string][]string, len(n.Items)), make([]string, count)
	for i := range n.Items {
		list := &n.Items[i]
		for j := range list.Items {
			values[j] = list.Items[j].Text
		}
		size := len(list.Items)
		header[list.Name], values = values[:size:size], values[size:]
	}
	v.Set(reflect.ValueOf(header))
	return len(header) == len(n.Items)
}

func (d *decoder) dynamic(n *Node, v reflect.Value) (err error) {
	var held reflect.Value
	switch t := untagged[n.Kind]; {
	case n.Kind == Error:
		var failure error
		failure, err = d.failure(n)
		held = reflect.ValueOf(failure)
	case n.Kind == Typed:
		if t, err = d.typeOf(n.Text); err == nil {
			held, err = d.fresh(&n.Items[0], t)
		}
	case t != nil:
		held, err = d.fresh(n, t)
	default:
		return mismatch(n, v.Type())
	}
	if err != nil {
		return err
	}
	if !held.Type().Implements(v.Type()) {
		return fmt.Errorf("a %v is stored, which is no %v", held.Type(), v.Type())
	}
	v.Set(held)
	return nil
}
