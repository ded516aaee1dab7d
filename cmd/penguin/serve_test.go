package main

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

func TestServeShowsTheStoreOnLoopbackUntilItIsStopped(t *testing.T) {
	location := filepath.Join(t.TempDir(), "penguin.db")
	penguin(t, "serve", "--store", location, "--listen", "0").want(t, exitTrouble, "no store has been created there")

	s, err := store.Open(location)
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Publish(t.Context(), publisher.Result{Experiment: "prices", Outcome: publisher.Match}); err != nil {
		t.Fatal(err)
	}
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	penguin(t, "serve", "--store", location, "--listen", "nowhere").want(t, exitTrouble, "--listen", "not an address")

	serve := startPenguin(t, "serve", "--store", location, "--listen", "0", "--allow-host", "proxy.example")
	url := serve.await(t, `(http://127\.0\.0\.1:\d+/)`)
	for _, c := range []struct {
		host, path string
		status     int
		text       string
	}{
		{"", "", http.StatusOK, "prices"},
		{"proxy.example", "?experiment=prices", http.StatusOK, "Not enough evidence"},
		{"rebound.example", "", http.StatusForbidden, "--allow-host"},
		{"", "favicon.ico", http.StatusNotFound, ""},
	} {
		request, err := http.NewRequest(http.MethodGet, url+c.path, nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Host, request.Close = c.host, true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != c.status || !strings.Contains(string(body), c.text) {
			t.Errorf("%+v: got %d:\n%s", c, response.StatusCode, body)
		}
	}
	serve.stop().want(t, exitOK).without(t, "no login")
}
