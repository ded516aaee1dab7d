package journal

import (
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/penguin/penguin/internal/deep"
)

// A shape is what the walks in this package need to know of a type.
type shape struct {
	id       uint64 // names alone do not tell types apart
	class    deep.Class
	isError  bool // behind a pointer, so never copied and known by its message
	special  bool // not to be walked into
	fields   []field
	volatile []int
}

type field struct {
	index      int
	name       string
	shape      *shape
	emptyIsNil bool
}

var (
	shapes  sync.Map // reflect.Type → *shape
	shapeID atomic.Uint64
)

func shapeOf(t reflect.Type) *shape {
	s, ok := shapes.Load(t)
	if !ok {
		s, _ = shapes.LoadOrStore(t, newShape(t))
	}
	return s.(*shape)
}

func newShape(t reflect.Type) *shape {
	s := &shape{id: shapeID.Add(1), class: deep.ClassOf(t)}
	s.isError = t.Kind() == reflect.Pointer && t.Implements(reflect.TypeFor[error]())
	s.special = s.isError || s.class != deep.Plain && s.class != deep.Proto && s.class != deep.OwnEqual
	if t.Kind() != reflect.Struct {
		return s
	}
	for _, f := range deep.Fields(t) {
		if tag := strings.TrimSpace(f.Tag.Get("ledger")); tag == "volatile" || tag == "-" {
			s.volatile = append(s.volatile, f.Index[0])
		} else {
			s.fields = append(s.fields, field{f.Index[0], f.Name, shapeOf(f.Type), deep.EmptyIsNil(t, f)})
		}
	}
	return s
}

// A walk visits each part of a value once.
type walk struct {
	seen  map[reference]reflect.Value // what stands for each reference
	queue []reflect.Value             // references still to follow, so that no depth overflows the stack
	size  int64
	scrub bool // copy the way down, and zero the volatile fields of the copy
}

// sizeOf estimates the memory that *v holds. It may stop counting past limit.
func sizeOf[T any](v *T, limit int64) int64 {
	w := walk{size: int64(reflect.TypeFor[T]().Size())}
	w.all(reflect.ValueOf(v).Elem(), limit)
	return w.size
}

// withoutVolatile returns v with its volatile fields zeroed. It neither changes
// v nor follows those fields, which others may be using.
func withoutVolatile(v any) any {
	w := walk{scrub: true}
	w.all(reflect.ValueOf(&v).Elem(), 1<<62)
	return v
}

func (w *walk) all(v reflect.Value, limit int64) {
	w.value(v, shapeOf(v.Type()))
	for len(w.queue) > 0 && w.size <= limit {
		last := len(w.queue) - 1
		v, w.queue = w.queue[last], w.queue[:last]
		w.follow(v)
	}
}

// value visits v, which is settable when scrubbing.
func (w *walk) value(v reflect.Value, s *shape) {
	if s.special {
		return
	}
	switch v.Kind() {
	case reflect.String:
		w.size += int64(v.Len())
	case reflect.Struct:
		for i := 0; w.scrub && i < len(s.volatile); i++ {
			deep.Field(v, s.volatile[i]).SetZero()
		}
		for _, f := range s.fields {
			w.value(deep.Field(v, f.index), f.shape)
		}
	case reflect.Array:
		w.elements(v)
	case reflect.Interface:
		if !v.IsNil() {
			if held := w.held(v.Elem()); w.scrub {
				v.Set(held)
			}
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if !v.IsNil() {
			w.reference(v)
		}
	}
}

func (w *walk) reference(v reflect.Value) {
	key := referenceOf(v)
	target, seen := w.seen[key]
	if !seen {
		if target = v; w.scrub {
			target = shallowCopy(v)
		}
		if w.seen == nil {
			w.seen = map[reference]reflect.Value{}
		}
		w.seen[key], w.queue = target, append(w.queue, target)
	}
	if w.scrub {
		v.Set(target)
	}
}

func shallowCopy(v reflect.Value) (copied reflect.Value) {
	switch t := v.Type(); v.Kind() {
	case reflect.Pointer:
		copied = reflect.New(t.Elem())
		copied.Elem().Set(v.Elem())
	case reflect.Slice:
		copied = reflect.MakeSlice(t, v.Len(), v.Len())
		reflect.Copy(copied, v)
	default:
		copied = reflect.MakeMapWithSize(t, v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, value)
		}
	}
	return copied
}

// held visits a value that cannot be changed in place, and returns its replacement.
func (w *walk) held(v reflect.Value) reflect.Value {
	if w.scrub {
		settable := reflect.New(v.Type()).Elem()
		settable.Set(v)
		v = settable
	}
	w.size += int64(v.Type().Size())
	w.value(v, shapeOf(v.Type()))
	return v
}

func (w *walk) follow(v reflect.Value) {
	elem := v.Type().Elem()
	switch v.Kind() {
	case reflect.Pointer:
		w.size += int64(elem.Size())
		w.value(v.Elem(), shapeOf(elem))
	case reflect.Slice:
		w.size += int64(elem.Size()) * int64(v.Len())
		w.elements(v)
	default:
		for key, value := range v.Seq2() {
			if !w.scrub { // keys are left whole, or they could collide
				w.held(key)
			}
			if value = w.held(value); w.scrub && key.Equal(key) { // a NaN key would be added again
				v.SetMapIndex(key, value)
			}
		}
	}
}

func (w *walk) elements(v reflect.Value) {
	elem := v.Type().Elem()
	if elem.Kind() <= reflect.Complex128 || elem.Size() == 0 {
		return
	}
	s := shapeOf(elem)
	for i := range v.Len() {
		w.value(v.Index(i), s)
	}
}
