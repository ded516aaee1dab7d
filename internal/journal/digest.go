package journal

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/penguin/penguin/internal/deep"
)

// A Digest stands for a call's arguments: all of them, unexported fields
// included, whatever their addresses and the order of their maps. Its key is
// random and never leaves the process.
type Digest [16]byte

const (
	maxDepth       = 10_000
	unwatchedDepth = 8 // cycles are looked for only below it
	maxPooled      = 64 << 10
)

var (
	digestKey = rand.Text()
	encoders  = sync.Pool{New: func() any { return new(encoder) }}

	errTooDeep = fmt.Errorf("they are nested more than %d deep", maxDepth)
)

// keepArgs returns a copy of args without their volatile fields, and its digest and size.
func keepArgs(args any, room int64) (kept any, digest Digest, size int64, err error) {
	if args, digest, size, err = digestArgs(args, room); err != nil {
		return nil, digest, 0, err
	}
	// The encoder has refused every live object but errors, which it knows by their messages.
	kept, err = deep.Copy(args, &deep.CopyOptions{MaxBytes: room, KeepLive: true})
	return kept, digest, size, err
}

// digestArgs is keepArgs for arguments that nobody will change, which need no copy.
func digestArgs(args any, room int64) (kept any, digest Digest, size int64, err error) {
	enc := encoders.Get().(*encoder)
	*enc = encoder{out: append(enc.out[:0], digestKey...), room: room + int64(len(digestKey))}
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("an Error method panicked with a %T", r)
		}
		if cap(enc.out) <= maxPooled {
			encoders.Put(enc)
		}
	}()
	if err := enc.dynamic(reflect.ValueOf(args)); err != nil {
		return nil, digest, 0, err
	}
	sum := sha256.Sum256(enc.out)

	if enc.sawVolatile {
		args = withoutVolatile(args)
	}
	return args, Digest(sum[:]), int64(len(enc.out) - len(digestKey)), nil
}

// An encoder writes a value so that no two different values read the same.
type encoder struct {
	out         []byte
	room        int64
	depth       int
	above       map[reference]int // the depth of each reference on the way here
	sawVolatile bool
}

type reference struct {
	address uintptr
	length  int
	typ     reflect.Type
}

func referenceOf(v reflect.Value) reference {
	r := reference{address: v.Pointer(), typ: v.Type()}
	if v.Kind() == reflect.Slice {
		r.length = v.Len()
	}
	return r
}

func (enc *encoder) number(n uint64) { enc.out = binary.LittleEndian.AppendUint64(enc.out, n) }

func (enc *encoder) float(f float64) {
	if math.IsNaN(f) {
		f = math.NaN()
	} else if f == 0 {
		f = 0
	}
	enc.number(math.Float64bits(f))
}

func (enc *encoder) flag(set bool) bool {
	if set {
		enc.out = append(enc.out, 1)
	} else {
		enc.out = append(enc.out, 0)
	}
	return set
}

func text[T string | []byte](enc *encoder, s T) error {
	if int64(len(enc.out)+len(s)) > enc.room {
		return deep.ErrTooLarge
	}
	enc.out = append(binary.AppendUvarint(enc.out, uint64(len(s))), s...)
	return nil
}

// dynamic writes what an interface holds, with its type.
func (enc *encoder) dynamic(v reflect.Value) error {
	if enc.flag(!v.IsValid()) {
		return nil
	}
	s := shapeOf(v.Type())
	enc.number(s.id)
	return enc.value(v, s)
}

func (enc *encoder) value(v reflect.Value, s *shape) error {
	if int64(len(enc.out)) > enc.room {
		return deep.ErrTooLarge
	}
	if s.special {
		if done, err := enc.special(v, s); done {
			return err
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return text(enc, v.String())
	case v.CanInt():
		enc.number(uint64(v.Int()))
	case v.CanUint():
		enc.number(v.Uint())
	case v.CanFloat():
		enc.float(v.Float())
	case v.CanComplex():
		enc.float(real(v.Complex()))
		enc.float(imag(v.Complex()))
	case kind == reflect.Bool:
		enc.flag(v.Bool())
	case kind == reflect.Struct:
		return enc.fields(v, s)
	case kind == reflect.Array:
		return enc.elements(v)
	case kind == reflect.Interface:
		return enc.dynamic(v.Elem())
	case !enc.flag(v.IsNil()):
		return enc.follow(v)
	}
	return nil
}

func (enc *encoder) special(v reflect.Value, s *shape) (done bool, err error) {
	switch {
	case s.class == deep.Lock:
	case s.class == deep.Time:
		t := as[time.Time](v)
		_, offset := t.Zone()
		enc.number(uint64(t.Unix()))
		enc.number(uint64(offset)<<32 | uint64(t.Nanosecond()))
	case s.class == deep.Big:
		return true, text(enc, bigText(v))
	case v.Kind() == reflect.Struct && s.class == deep.Identity:
		return false, nil // a unique.Handle is known by the value in it
	case enc.flag(v.IsZero()):
	case s.class == deep.Identity:
		return true, text(enc, fmt.Sprint(v.Interface()))
	case s.isError:
		return true, text(enc, v.Interface().(error).Error())
	default:
		return true, &deep.LiveError{Type: v.Type()}
	}
	return true, nil
}

func as[T any](v reflect.Value) T {
	if t := reflect.TypeFor[T](); v.Type() != t {
		v = v.Convert(t)
	}
	typed, _ := reflect.TypeAssert[T](v)
	return typed
}

func bigText(v reflect.Value) string {
	switch {
	case v.CanConvert(reflect.TypeFor[big.Int]()):
		return new(as[big.Int](v)).Text(16)
	case v.CanConvert(reflect.TypeFor[big.Rat]()):
		r := new(as[big.Rat](v))
		return r.Num().Text(16) + "/" + r.Denom().Text(16)
	}
	return new(as[big.Float](v)).Text('p', 0)
}

func (enc *encoder) fields(v reflect.Value, s *shape) error {
	enc.sawVolatile = enc.sawVolatile || len(s.volatile) > 0
	for _, f := range s.fields {
		field := deep.Field(v, f.index)
		if f.emptyIsNil && enc.flag(field.Len() == 0) {
			continue
		}
		if err := enc.value(field, f.shape); err != nil {
			return beneath(f.name, err)
		}
	}
	return nil
}

// beneath puts a step before the path of a live object.
func beneath(step string, err error) error {
	const maxPath = 200
	if live, ok := errors.AsType[*deep.LiveError](err); ok && len(live.Path) < maxPath {
		if live.Path != "" && !strings.HasPrefix(live.Path, "[") {
			step += "."
		}
		live.Path = step + live.Path
	}
	return err
}

// follow writes what a pointer, slice or map refers to.
func (enc *encoder) follow(v reflect.Value) error {
	if enc.depth++; enc.depth > maxDepth {
		return errTooDeep
	}
	defer func() { enc.depth-- }()
	if enc.depth > unwatchedDepth {
		here := referenceOf(v)
		if depth, again := enc.above[here]; enc.flag(again) {
			enc.number(uint64(depth))
			return nil
		}
		if enc.above == nil {
			enc.above = map[reference]int{}
		}
		enc.above[here] = enc.depth
		defer delete(enc.above, here)
	}
	switch v.Kind() {
	case reflect.Pointer:
		return enc.value(v.Elem(), shapeOf(v.Type().Elem()))
	case reflect.Map:
		return enc.entries(v)
	}
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return text(enc, v.Bytes())
	}
	return enc.elements(v)
}

func (enc *encoder) elements(v reflect.Value) error {
	enc.number(uint64(v.Len()))
	elem := v.Type().Elem()
	if elem.Size() == 0 {
		return nil
	}
	s := shapeOf(elem)
	for i := range v.Len() {
		if err := enc.value(v.Index(i), s); err != nil {
			return beneath("[*]", err)
		}
	}
	return nil
}

// entries writes a map's entries in the order of their encodings.
func (enc *encoder) entries(v reflect.Value) error {
	enc.number(uint64(v.Len()))
	t := v.Type()
	keyShape, elemShape := shapeOf(t.Key()), shapeOf(t.Elem())
	key, elem := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
	start := len(enc.out)
	var spans [][2]int
	for entries := v.MapRange(); entries.Next(); {
		from := len(enc.out)
		key.SetIterKey(entries)
		elem.SetIterValue(entries)
		err := enc.value(key, keyShape)
		if err == nil {
			err = enc.value(elem, elemShape)
		}
		if err != nil {
			return beneath("[*]", err)
		}
		spans = append(spans, [2]int{from, len(enc.out)})
	}
	if len(spans) < 2 {
		return nil
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return bytes.Compare(enc.out[a[0]:a[1]], enc.out[b[0]:b[1]]) })
	end := len(enc.out)
	for _, span := range spans {
		enc.out = append(enc.out, enc.out[span[0]:span[1]]...)
	}
	enc.out = append(enc.out[:start], enc.out[end:]...)
	return nil
}
