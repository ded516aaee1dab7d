package shadow_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/gorilla/mux"

	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
)

func TestCandidatesSeeTheirOwnRouteAndResultsNameIt(t *testing.T) {
	const pattern = "/api/users/{id}"
	type wrap = func(control, candidate http.Handler, opts ...shadow.Option) http.Handler
	standard := func(h http.Handler) http.Handler { m := http.NewServeMux(); m.Handle("GET "+pattern, h); return m }
	chiAt := func(pattern string, h http.Handler) chi.Router { m := chi.NewRouter(); m.Handle(pattern, h); return m }
	gorilla := func(h http.Handler) http.Handler { m := mux.NewRouter(); m.Handle(pattern, h); return m }
	timed := func(h http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), time.Minute)
			defer cancel()
			h.ServeHTTP(w, r.WithContext(ctx))
		})
	}
	pathValue := func(r *http.Request) string { return r.PathValue("id") }
	urlParam := func(r *http.Request) string { return chi.URLParam(r, "id") }
	vars := func(r *http.Request) string { return mux.Vars(r)["id"] }

	for name, c := range map[string]struct {
		id    func(*http.Request) string
		build func(s wrap, a, b http.Handler) http.Handler
	}{
		"around ServeMux":    {pathValue, func(s wrap, a, b http.Handler) http.Handler { return s(standard(a), standard(b)) }},
		"inside ServeMux":    {pathValue, func(s wrap, a, b http.Handler) http.Handler { return standard(s(a, b)) }},
		"around chi":         {urlParam, func(s wrap, a, b http.Handler) http.Handler { return s(chiAt(pattern, a), chiAt(pattern, b)) }},
		"inside chi":         {urlParam, func(s wrap, a, b http.Handler) http.Handler { return chiAt(pattern, timed(s(a, b))) }},
		"around gorilla/mux": {vars, func(s wrap, a, b http.Handler) http.Handler { return s(gorilla(a), gorilla(b)) }},
		"inside gorilla/mux": {vars, func(s wrap, a, b http.Handler) http.Handler { return gorilla(s(a, b)) }},
		"mounted in chi": {urlParam, func(s wrap, a, b http.Handler) http.Handler {
			m := chi.NewRouter()
			m.Mount("/api", s(chiAt("/users/{id}", a), chiAt("/users/{id}", b)))
			return m
		}},
		"as chi middleware": {urlParam, func(s wrap, a, b http.Handler) http.Handler {
			m := chi.NewRouter()
			m.Use(func(next http.Handler) http.Handler { return s(next, chiAt(pattern, b)) })
			m.Handle(pattern, a)
			return m
		}},
		"with middleware between": {pathValue, func(s wrap, a, b http.Handler) http.Handler {
			return s(timed(standard(a)), timed(standard(b)), shadow.WithRouter(standard(a)))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l, recycled := newLab(t), make(chan struct{})
			control := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { say(w, c.id(r)) })
			candidate := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { <-recycled; control(w, r) })
			h := c.build(func(a, b http.Handler, opts ...shadow.Option) http.Handler {
				return shadow.Handler(l.Experiment, a, b, opts...)
			}, control, candidate)
			for i := range 30 {
				if got := call(h, "GET", fmt.Sprint("/api/users/", i), "").Body.String(); got != fmt.Sprint(i) {
					t.Fatalf("got %q, want %d", got, i)
				}
			}
			close(recycled)
			for range 30 {
				if route := l.expect(publisher.Match).Labels[shadow.RouteLabel]; route != "GET "+pattern {
					t.Fatalf("route %q", route)
				}
			}
		})
	}
}

func TestOuterMiddlewareStillSeesThePattern(t *testing.T) {
	l, m := newLab(t), http.NewServeMux()
	m.Handle("POST /users/{id}", echo)
	r := httptest.NewRequest(http.MethodPost, "/users/7", http.MaxBytesReader(nil, http.NoBody, 1))
	body := r.Body
	shadow.Handler(l.Experiment, m, m, shadow.AllowMethods("POST")).ServeHTTP(httptest.NewRecorder(), r)
	if l.expect(publisher.Match); r.Pattern != "POST /users/{id}" || r.PathValue("id") != "7" || r.Body != body {
		t.Errorf("got %+v", r)
	}
}

func TestARouteIsNeverARawPath(t *testing.T) {
	l, m := newLab(t), http.NewServeMux()
	m.Handle("/users/{id}/", echo)
	h := shadow.Handler(l.Experiment, m, m, shadow.AllowMethods("BREW"))
	for _, c := range [][3]string{{"GET", "/nowhere/7", "GET (unknown)"}, {"GET", "/users/7", "GET /users/{id}/"}, {"BREW", "/users/7/", "OTHER /users/{id}/"}} {
		call(h, c[0], c[1], "")
		if got := l.expect(publisher.Match).Labels[shadow.RouteLabel]; got != c[2] {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}
