package main

import (
	"strings"
	"testing"
)

func TestTheFiveDriftsAreShownAndNothingElse(t *testing.T) {
	var out strings.Builder
	if err := demonstrate(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"trailing newline missing", "Content-Type in another spelling", "302 → 303\n",
		`"invalid_client" → "invalid_scope"`, "404 → 200", "5 drifts in 12 requests",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
