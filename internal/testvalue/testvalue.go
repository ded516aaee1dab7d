// Package testvalue draws random types and values for property tests.
package testvalue

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"time"

	"pgregory.net/rapid"
)

var (
	timeType = reflect.TypeFor[time.Time]()
	scalars  = []reflect.Type{
		reflect.TypeFor[string](), reflect.TypeFor[int](), reflect.TypeFor[bool](), reflect.TypeFor[int8](),
		reflect.TypeFor[uint16](), reflect.TypeFor[int32](), reflect.TypeFor[uint64](), reflect.TypeFor[byte](),
	}
	leaves = append([]reflect.Type{
		timeType, reflect.TypeFor[any](), reflect.TypeFor[float64](), reflect.TypeFor[float32](),
		reflect.TypeFor[complex128](), reflect.TypeFor[map[string]string](), reflect.TypeFor[struct{}](),
	}, scalars...)
)

// A Recipe builds one value of a random type, as often as wanted. The values
// are trees of plain data with exported fields, times, NaNs, nils and empties.
type Recipe struct{ Seed uint64 }

// Draw draws a recipe.
func Draw(t *rapid.T) Recipe { return Recipe{rapid.Uint64().Draw(t, "recipe")} }

// Build returns the value, addressable and sharing no memory with other builds.
func (r Recipe) Build() reflect.Value {
	v, _ := r.build(-1)
	return v
}

// Mutant is Build with one change, whose place is picked by choice. The result
// differs from Build's unless ok is false: there was nothing to change.
func (r Recipe) Mutant(choice uint) (v reflect.Value, ok bool) {
	v, places := r.build(-1)
	if places == 0 {
		return v, false
	}
	v, _ = r.build(int(choice % uint(places)))
	return v, true
}

func (r Recipe) build(change int) (reflect.Value, int) {
	b := builder{Rand: rand.New(rand.NewPCG(r.Seed, 0)), change: change}
	v := reflect.New(b.newType(4)).Elem()
	b.fill(v, 6)
	return v, b.places
}

type builder struct {
	*rand.Rand
	places, change int
}

// changed counts a place where a mutant could differ, and returns 1 if this one does.
func (b *builder) changed() int {
	if b.places++; b.places-1 == b.change {
		return 1
	}
	return 0
}

func (b *builder) newType(depth int) reflect.Type {
	if depth == 0 {
		return leaves[b.IntN(len(leaves))]
	}
	switch b.IntN(8) {
	case 0:
		return reflect.PointerTo(b.newType(depth - 1))
	case 1, 2:
		return reflect.SliceOf(b.newType(depth - 1))
	case 3:
		return reflect.ArrayOf(b.IntN(4), b.newType(depth-1))
	case 4:
		return reflect.MapOf(scalars[b.IntN(1+b.IntN(len(scalars)))], b.newType(depth-1))
	case 5, 6:
		fields := make([]reflect.StructField, 1+b.IntN(5))
		for i := range fields {
			fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: b.newType(b.IntN(depth))}
		}
		return reflect.StructOf(fields)
	}
	return b.newType(0)
}

func (b *builder) fill(v reflect.Value, depth int) {
	switch t := v.Type(); v.Kind() {
	case reflect.Struct:
		if t == timeType {
			zone := time.FixedZone("", 3600*(b.IntN(3)+b.changed()))
			v.Set(reflect.ValueOf(time.Unix(b.Int64N(2e9), int64(b.changed())).In(zone)))
			return
		}
		for i := range v.NumField() {
			b.fill(v.Field(i), depth)
		}
	case reflect.Array:
		for i := range v.Len() {
			b.fill(v.Index(i), depth)
		}
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		if depth > 0 && b.IntN(8) > 0 {
			b.fillReference(v, depth-1)
			if b.changed() == 1 {
				v.SetZero()
			}
		}
	case reflect.String:
		text := make([]byte, b.IntN(20))
		for i := range text {
			text[i] = byte('a' + b.IntN(25))
		}
		if at := b.IntN(20); len(text) > 0 {
			text[at%len(text)] += byte(b.changed())
		}
		v.SetString(string(text) + "+"[:b.changed()])
	default:
		b.fillNumber(v)
	}
}

func (b *builder) fillNumber(v reflect.Value) {
	float := func() float64 {
		f := []float64{0, 1.5, -2, math.NaN(), math.Inf(1)}[b.IntN(5)]
		if b.changed() == 1 {
			return 7
		}
		return f
	}
	switch {
	case v.CanFloat():
		v.SetFloat(float())
	case v.CanComplex():
		v.SetComplex(complex(float(), float()))
	case v.CanInt():
		v.SetInt(b.Int64() ^ int64(b.changed())<<b.IntN(v.Type().Bits()))
	case v.CanUint():
		v.SetUint(b.Uint64() ^ uint64(b.changed())<<b.IntN(v.Type().Bits()))
	default:
		v.SetBool(b.IntN(2) != b.changed())
	}
}

func (b *builder) fillReference(v reflect.Value, depth int) {
	filled := func(t reflect.Type) reflect.Value {
		part := reflect.New(t).Elem()
		b.fill(part, depth)
		return part
	}
	switch t, n := v.Type(), b.IntN(5); v.Kind() {
	case reflect.Pointer:
		v.Set(filled(t.Elem()).Addr())
	case reflect.Interface:
		held := b.newType(min(depth, 2))
		if held.Kind() == reflect.Interface {
			held = scalars[0]
		}
		v.Set(filled(held))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, 0, n+b.IntN(2)))
		for range n {
			v.Set(reflect.Append(v, filled(t.Elem())))
		}
	default:
		v.Set(reflect.MakeMap(t))
		for i := range n {
			key := reflect.New(t.Key()).Elem()
			switch {
			case key.Kind() == reflect.String:
				key.SetString("k" + strconv.Itoa(i) + "+"[:b.changed()])
			case key.CanInt():
				key.SetInt(int64(i))
			case key.CanUint():
				key.SetUint(uint64(i))
			case i > 0:
				return // a bool key stays false
			}
			v.SetMapIndex(key, filled(t.Elem()))
		}
	}
}
