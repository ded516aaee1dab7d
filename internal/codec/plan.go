package codec

import (
	"reflect"
	"sync"
	"time"

	"github.com/penguin/penguin/internal/deep"
)

// A plan is what there is to know of one type.
type plan struct {
	class  deep.Class
	fields []reflect.StructField
	text   *textForm // nil unless values are written as one string
	header bool      // its underlying type is map[string][]string
}

var plans sync.Map // reflect.Type to *plan

var basicPlan plan

func planOf(t reflect.Type) *plan {
	if kind := t.Kind(); (kind <= reflect.Float64 || kind == reflect.String) && t.PkgPath() == "" {
		return &basicPlan
	}
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	p := &plan{class: deep.ClassOf(t), header: t.Kind() == reflect.Map && headerType.AssignableTo(t)}
	p.text = textFormOf(t, p.class)
	if t.Kind() == reflect.Struct {
		p.fields = deep.Fields(t)
	}
	if p.class == deep.Proto {
		learnOneofs(t)
	}
	plans.Store(t, p)
	return p
}

// opaque reports whether only the zero value can be stored.
func (p *plan) opaque() bool {
	return p.class == deep.Live || p.class == deep.Identity && p.text == nil
}

// learnOneofs asks a generated message for the types that its oneofs may hold,
// without importing protobuf.
func learnOneofs(message reflect.Type) {
	defer func() { _ = recover() }() // an older generator: its users register the types
	reflection := reflect.New(message).MethodByName("ProtoReflect").Call(nil)[0].Elem()
	info := reflection.MethodByName("ProtoMessageInfo").Call(nil)[0].Elem()
	for _, wrapper := range info.FieldByName("OneofWrappers").Interface().([]any) {
		t := reflect.TypeOf(wrapper).Elem()
		oneofTypes.LoadOrStore(ownName(t), t)
	}
}

func isBytes(t reflect.Type) bool { return t.Elem().Kind() == reflect.Uint8 }

func isInteger(kind reflect.Kind) bool { return reflect.Int <= kind && kind <= reflect.Uintptr }

// addressOf returns a pointer to v, or to a copy of it.
func addressOf(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v.Addr()
	}
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer
}

// as returns a pointer to v as the type on which its own is defined.
func as[T any](v reflect.Value) *T {
	pointer := addressOf(v)
	if same, ok := pointer.Interface().(*T); ok {
		return same
	}
	return pointer.Convert(reflect.TypeFor[*T]()).Interface().(*T)
}

var (
	stringType   = reflect.TypeFor[string]()
	headerType   = reflect.TypeFor[map[string][]string]()
	durationType = reflect.TypeFor[time.Duration]()
	locationType = reflect.TypeFor[*time.Location]()
)
