package main

import (
	"encoding/json"
	"net/http"
)

// rewrite would pass its own tests, and has drifted from legacy in five ways.
func rewrite(tokens *table) http.Handler {
	reply := func(w http.ResponseWriter, status int, v any) {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(v)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", health)
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/authorize")
		w.WriteHeader(http.StatusSeeOther) // Drift: it was 302.
	})
	mux.HandleFunc("GET /scopes", func(w http.ResponseWriter, _ *http.Request) {
		body, _ := json.Marshal(scopes) // Drift: an Encoder ends with a newline.
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		_, _ = w.Write(body)
	})
	mux.HandleFunc("POST /tokens", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !knownScope(r): // Drift: the client was checked first.
			reply(w, http.StatusBadRequest, problem{"invalid_scope"})
		case !knownClient(r):
			reply(w, http.StatusBadRequest, problem{"invalid_client"})
		default:
			token := tokens.next(r.FormValue("scope"))
			tokens.insert(token.ID, token)
			reply(w, http.StatusCreated, token)
		}
	})
	mux.HandleFunc("GET /tokens/{id}", func(w http.ResponseWriter, r *http.Request) {
		if token, ok := tokens.find(r.PathValue("id")); ok {
			reply(w, http.StatusOK, token)
			return
		}
		w.Header().Set("Content-Type", "application/json;charset=UTF-8") // Drift: another spelling.
		w.WriteHeader(http.StatusNotFound)
		_ = json.NewEncoder(w).Encode(problem{"not_found"})
	})
	mux.HandleFunc("HEAD /tokens/{id}", tokens.probe)
	mux.HandleFunc("DELETE /tokens/{id}", func(w http.ResponseWriter, r *http.Request) {
		tokens.remove(r.PathValue("id")) // Drift: this finds its own rows, but none that legacy wrote.
		w.WriteHeader(http.StatusNoContent)
	})
	return mux
}
