package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

func TestTheStoryMendsEveryBugAndEndsReady(t *testing.T) {
	c := config{orders: testOrders, story: true, store: filepath.Join(t.TempDir(), "penguin.db")}
	var out strings.Builder
	if err := run(t.Context(), c, &out, nil); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, mended := range []string{"🐳", "🔀", "📒", "🦉", "💥", "the slow"} {
		if strings.Count(out.String(), "mend "+mended) != 1 {
			t.Errorf("want %s mended once in:\n%s", mended, &out)
		}
	}

	st, err := store.Open(c.store, store.ReadOnly())
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close(t.Context())
	report, err := st.Report(t.Context(), store.Query{})
	if err != nil {
		t.Fatal(err)
	}
	if report.Verdict.Status != ramp.Ready || report.Version != "v7" || len(report.Clusters) != 0 || report.Ramp.State.Step.Probability != 1 {
		t.Errorf("got %v for %s at %v, with %d clusters", report.Verdict, report.Version, report.Ramp.State.Step, len(report.Clusters))
	}
	if err := run(t.Context(), c, &out, nil); err == nil || !strings.Contains(err.Error(), "already holds") {
		t.Errorf("a second story in one store: got %v", err)
	}
}
