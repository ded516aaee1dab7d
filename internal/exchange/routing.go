package exchange

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"reflect"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/role"
)

// Routers are known by the names of their types, so that none is linked in.
const (
	chiKey     = "*chi.contextKey"
	chiState   = "*chi.Context"
	gorillaKey = "mux.contextKey"
)

// routing is what routers had put in a request's context before the handler
// ran. chi changes its state while routing and reuses it for another request.
type routing struct {
	saved   []contextValue
	live    patterned
	pattern string
}

type patterned interface{ RoutePattern() string }

type contextValue struct{ key, value any }

var (
	contextType      = reflect.TypeFor[context.Context]()
	valueContextType = reflect.TypeOf(context.WithValue(context.Background(), role.Key{}, nil))
	connectionKey    = reflect.ValueOf(http.LocalAddrContextKey).Pointer() // what lies beneath it is older than the request
)

// save has to walk the chain of contexts, as the routers' keys are out of reach.
func (s *routing) save(ctx context.Context) {
	for v := reflect.ValueOf(ctx); v.IsValid(); v = parentOf(v) {
		if v.Type() != valueContextType {
			continue
		}
		const keyField, valueField = 1, 2
		link := v.Elem()
		key := link.Field(keyField).Elem()
		if key.Kind() == reflect.Pointer && key.Pointer() == connectionKey {
			return
		}
		if name := key.Type().String(); name == chiKey || name == gorillaKey {
			s.keep(deep.Field(link, keyField).Interface(), deep.Field(link, valueField).Interface())
		}
	}
}

func parentOf(ctx reflect.Value) reflect.Value {
	if ctx = reflect.Indirect(ctx); ctx.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	for i := range ctx.NumField() {
		switch field := ctx.Field(i); {
		case field.Type() == contextType:
			return field.Elem()
		case i == 0 && field.Kind() == reflect.Struct && field.NumField() > 0 && field.Field(0).Type() == contextType:
			return field // an embedded context, as in the one with a deadline
		}
	}
	return reflect.Value{}
}

func (s *routing) keep(key, value any) {
	if _, shadowed := lookUp(s.saved, key); shadowed {
		return
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return
	}
	if state, ok := value.(patterned); ok {
		s.live = state
	}
	s.saved = append(s.saved, contextValue{key, copyState(value)})
}

func lookUp(values []contextValue, key any) (any, bool) {
	for _, v := range values {
		if v.key == key {
			return v.value, true
		}
	}
	return nil, false
}

func isChiState(value any) bool { return value != nil && reflect.TypeOf(value).String() == chiState }

func copyState(value any) any {
	if vars, ok := value.(map[string]string); ok {
		return maps.Clone(vars)
	}
	if !isChiState(value) {
		return value
	}
	state := reflect.ValueOf(value).Elem()
	clone := reflect.New(state.Type())
	clone.Elem().Set(state)
	cloneSlices(clone.Elem())
	return clone.Interface()
}

func cloneSlices(v reflect.Value) {
	for i := range v.NumField() {
		switch field := deep.Field(v, i); field.Kind() {
		case reflect.Struct:
			cloneSlices(field)
		case reflect.Slice:
			if field.Len() == 0 {
				field.SetZero()
			} else {
				field.Set(reflect.AppendSlice(reflect.Zero(field.Type()), field))
			}
		}
	}
}

// patternOnEntry is the route as the routers around the handler knew it.
func (s *routing) patternOnEntry() (pattern string) {
	for _, saved := range s.saved {
		switch state := saved.value.(type) {
		case interface{ GetPathTemplate() (string, error) }:
			pattern, _ = state.GetPathTemplate()
		case patterned:
			pattern = state.RoutePattern()
		}
		if pattern != "" {
			break
		}
	}
	return pattern
}

// finish reads the pattern, now that routers inside the handler have had their say.
func (s *routing) finish(served *http.Request) {
	if s.live != nil {
		s.pattern, s.live = s.live.RoutePattern(), nil
	}
	if s.pattern == "" {
		s.pattern = cmp.Or(s.patternOnEntry(), served.Pattern)
	}
}

func (s *routing) restore(ctx context.Context) context.Context {
	restored := &routedContext{Context: ctx}
	for _, v := range s.saved {
		restored.values = append(restored.values, contextValue{v.key, copyState(v.value)})
	}
	return restored
}

type routedContext struct {
	context.Context
	values []contextValue
}

func (c *routedContext) Value(key any) any {
	if value, ok := lookUp(c.values, key); ok {
		return value
	}
	value := c.Context.Value(key)
	if !isChiState(value) {
		return value
	}
	// A context of an unusual make hid it from save, and it is another request's by now.
	if r := role.From(c.Context); r != nil {
		r.Spoil("the route context of chi could not be copied for the candidate")
	}
	return nil
}

// sameContext is ==, but for the contexts that == would panic on.
func sameContext(a, b context.Context) bool {
	t := reflect.TypeOf(a)
	return t == reflect.TypeOf(b) && (t.Kind() == reflect.Pointer || t.Size() == 0 && t.Comparable()) && a == b
}
