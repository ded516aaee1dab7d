package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

var scopes = []string{"read", "write"}

type token struct {
	ID    string `json:"id"`
	Scope string `json:"scope"`
}

type problem struct {
	Error string `json:"error"`
}

func knownClient(r *http.Request) bool { return r.FormValue("client") == "shop" }
func knownScope(r *http.Request) bool  { return slices.Contains(scopes, r.FormValue("scope")) }

func health(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

// A table stands for a database. Each service has its own, so both may write.
type table struct {
	mu     sync.Mutex
	rows   map[string]token
	issued int
}

// seededTable has rows that the legacy service wrote. Rows made up for a test
// would be spelt as the rewrite expects, and hide its worst bug.
func seededTable() *table {
	tokens := &table{rows: map[string]token{}}
	for _, scope := range scopes {
		legacy(tokens).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/tokens?client=shop&scope="+scope, nil))
	}
	return tokens
}

func (t *table) next(scope string) token {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.issued++
	return token{fmt.Sprintf("tk-%d", t.issued), scope}
}

func (t *table) insert(key string, row token) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows[key] = row
}

func (t *table) find(id string) (token, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if row, ok := t.rows[id]; ok {
		return row, true
	}
	row, ok := t.rows[strings.ToUpper(id)]
	return row, ok
}

func (t *table) remove(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.rows, key)
}

// probe answers whether a token is still good.
func (t *table) probe(w http.ResponseWriter, r *http.Request) {
	if _, ok := t.find(r.PathValue("id")); !ok {
		w.WriteHeader(http.StatusNotFound)
	}
}
