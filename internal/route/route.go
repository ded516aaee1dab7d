// Package route matches requests against patterns as an [http.ServeMux] does.
package route

import (
	"fmt"
	"net/http"
	"strings"
)

// A Set is a list of patterns. A nil Set matches nothing.
type Set struct {
	mux  http.ServeMux
	seen map[string]bool
}

// matched tells a match from the redirects that a ServeMux makes up.
type matched struct{ http.Handler }

// With adds patterns to s, or to a new Set if s is nil. Repeats, spacing and the
// case of the method do not matter.
func (s *Set) With(patterns ...string) (set *Set, err error) {
	if set = s; set == nil {
		set = &Set{seen: map[string]bool{}}
	}
	defer func() {
		if problem := recover(); problem != nil { // the only way a ServeMux reports one
			err = fmt.Errorf("%v; want a pattern such as \"POST /tokens/{id}\"", problem)
		}
	}()
	for _, pattern := range patterns {
		words := strings.Fields(pattern)
		if len(words) == 2 {
			words[0] = strings.ToUpper(words[0])
		}
		if pattern = strings.Join(words, " "); !set.seen[pattern] {
			set.seen[pattern] = true
			set.mux.Handle(pattern, matched{})
		}
	}
	return set, nil
}

// Find returns the pattern that r matches, or "".
func (s *Set) Find(r *http.Request) string {
	if s == nil {
		return ""
	}
	h, pattern := s.mux.Handler(r)
	if _, ok := h.(matched); !ok {
		return ""
	}
	return pattern
}

// WithoutMethod returns a pattern less its method, if it has one.
func WithoutMethod(pattern string) string {
	if before, path, ok := strings.Cut(pattern, " "); ok && !strings.Contains(before, "/") {
		return strings.TrimSpace(path)
	}
	return pattern
}
