package route_test

import (
	"strings"
	"testing"

	"github.com/penguin/penguin/internal/route"
)

func TestAGuessKeepsOnlyPlainWords(t *testing.T) {
	var g route.Guesser
	for path, want := range map[string]string{
		"/": "/", "*": "", "/api/v2/orders/7/": "/api/v2/orders/{id}/", "/items/SKU-12/stockLevel": "/items/{id}/stockLevel",
		"/.well-known/openid-configuration": "/.well-known/openid-configuration", "/static/app.js": "/static/app.js",
		"/users/taro/orders": "/users/{id}/orders", "/token/abcdef": "/token/{id}", "/s/xKqPzRtW": "/s/{id}",
		"/to/a@example.com": "/to/{id}", "/wiki/%E5%B1%B1%E7%94%B0": "/wiki/{id}", "/wiki/Taro_Yamada": "/wiki/{id}",
		"/a/b/c/d/e/f/g/h/i/j": "/a/b/c/d/e/f/g/h/{rest...}",
	} {
		for range 2 {
			if got := g.Guess(path, true, nil); got != want {
				t.Errorf("%s: got %q, want %q", path, got, want)
			}
		}
	}
	if known, scanned := g.Guess("/api/v2/orders/8/", false, nil), g.Guess("/wp-admin", false, nil); known != "/api/v2/orders/{id}/" || scanned != "" {
		t.Errorf("paths that were not found gave %q and %q", known, scanned)
	}
}

func TestGuessesAreBounded(t *testing.T) {
	for prefix, limit := range map[string]int{"/posts/": 33, "/": 1025} {
		var g route.Guesser
		seen := map[string]bool{}
		for i := range 5000 {
			slug := strings.Map(func(r rune) rune { return 'g' + r }, string([]rune{rune(i % 20), rune(i / 20 % 20), rune(i / 400)}))
			seen[g.Guess(prefix+slug, true, nil)] = true
		}
		if len(seen) != limit {
			t.Errorf("%s: %d patterns, want %d", prefix, len(seen), limit)
		}
	}
}
