package main

import (
	"encoding/json"
	"net/http"
	"strings"
)

// legacy is the service whose bytes clients have come to depend on.
func legacy(tokens *table) http.Handler {
	reply := func(w http.ResponseWriter, status int, v any) {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(v)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", health)
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/authorize")
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("GET /scopes", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, scopes)
	})
	mux.HandleFunc("POST /tokens", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !knownClient(r):
			reply(w, http.StatusBadRequest, problem{"invalid_client"})
		case !knownScope(r):
			reply(w, http.StatusBadRequest, problem{"invalid_scope"})
		default:
			token := tokens.next(r.FormValue("scope"))
			tokens.insert(strings.ToUpper(token.ID), token) // a habit from its first database
			reply(w, http.StatusCreated, token)
		}
	})
	mux.HandleFunc("GET /tokens/{id}", func(w http.ResponseWriter, r *http.Request) {
		if token, ok := tokens.find(r.PathValue("id")); ok {
			reply(w, http.StatusOK, token)
		} else {
			reply(w, http.StatusNotFound, problem{"not_found"})
		}
	})
	mux.HandleFunc("HEAD /tokens/{id}", tokens.probe)
	mux.HandleFunc("DELETE /tokens/{id}", func(w http.ResponseWriter, r *http.Request) {
		tokens.remove(strings.ToUpper(r.PathValue("id")))
		w.WriteHeader(http.StatusNoContent)
	})
	return mux
}
