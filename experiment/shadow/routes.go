package shadow

import (
	"fmt"
	"net/http"
	"reflect"

	"github.com/penguin/penguin/internal/route"
)

func addPatterns(to **route.Set, option string, patterns []string) (err error) {
	if *to, err = (*to).With(patterns...); err != nil {
		return fmt.Errorf("%s: %w", option, err)
	}
	return nil
}

// A finder asks a router for a request's pattern, without serving the request.
type finder func(*http.Request) string

// finderOf knows chi and gorilla/mux by their methods, so that neither is linked in.
func finderOf(router http.Handler) finder {
	switch router := router.(type) {
	case *http.ServeMux:
		return func(r *http.Request) string {
			if r.Method == http.MethodConnect { // its redirects give the path for a pattern
				return ""
			}
			_, pattern := router.Handler(r)
			return pattern
		}
	case nil:
		return nil
	}
	v := reflect.ValueOf(router)
	if find := v.MethodByName("Find"); takes(find, "*chi.Context", "string", "string") {
		return func(r *http.Request) string {
			state, path := reflect.New(find.Type().In(0).Elem()), r.URL.RawPath
			if path == "" {
				path = r.URL.Path
			}
			return find.Call([]reflect.Value{state, reflect.ValueOf(r.Method), reflect.ValueOf(path)})[0].String()
		}
	}
	if match := v.MethodByName("Match"); takes(match, "*http.Request", "*mux.RouteMatch") {
		return func(r *http.Request) (pattern string) {
			found := reflect.New(match.Type().In(1).Elem())
			match.Call([]reflect.Value{reflect.ValueOf(r), found})
			if route := found.Elem().FieldByName("Route"); !route.IsNil() {
				pattern, _ = route.Interface().(interface{ GetPathTemplate() (string, error) }).GetPathTemplate()
			}
			return pattern
		}
	}
	return nil
}

func takes(method reflect.Value, parameters ...string) bool {
	if !method.IsValid() || method.Type().NumIn() != len(parameters) || method.Type().NumOut() != 1 {
		return false
	}
	for i, name := range parameters {
		if method.Type().In(i).String() != name {
			return false
		}
	}
	return true
}

// routeLabel has a bounded set of values, whatever clients send.
func routeLabel(method, pattern string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
	default:
		method = "OTHER"
	}
	if pattern = route.WithoutMethod(pattern); pattern == "" {
		pattern = "(unknown)"
	}
	return method + " " + pattern
}
