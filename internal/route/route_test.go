package route_test

import (
	"net/http/httptest"
	"testing"

	"github.com/penguin/penguin/internal/route"
)

func TestPatternsAreReadAsTypedAndRedirectsAreNoMatch(t *testing.T) {
	var none *route.Set
	set, err := none.With(" get  /users/{name}", "GET /users/{name}", "/files/")
	if err != nil {
		t.Fatal(err)
	}
	for target, want := range map[string]string{"/users/ann": "/users/{name}", "/files/a": "/files/", "/files": "", "/other": ""} {
		r := httptest.NewRequestWithContext(t.Context(), "GET", target, nil)
		if got := route.WithoutMethod(set.Find(r)); got != want || none.Find(r) != "" {
			t.Errorf("%s matched %q, want %q", target, got, want)
		}
	}
	if _, err := set.With("/{"); err == nil {
		t.Error("a bad pattern was accepted")
	}
}
