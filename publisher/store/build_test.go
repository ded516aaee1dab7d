package store

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/penguin/penguin/publisher"
)

func TestACommitIsTheVersionOnlyIfItPinsAllTheCode(t *testing.T) {
	released := debug.Module{Version: "v1.2.3"}
	for name, c := range map[string]struct {
		modified string
		dep      debug.Module
		want     string
	}{
		"clean":         {"false", released, "0123456789ab"},
		"a fork":        {"false", debug.Module{Version: "v1.0.0", Replace: &released}, "0123456789ab"},
		"uncommitted":   {"true", released, ""},
		"not stamped":   {"", released, ""},
		"a workspace":   {"false", debug.Module{Version: "(devel)"}, ""},
		"local replace": {"false", debug.Module{Version: "v1.0.0", Replace: &debug.Module{Path: "../rules", Version: "(devel)"}}, ""},
	} {
		info := &debug.BuildInfo{Deps: []*debug.Module{&c.dep}, Settings: []debug.BuildSetting{
			{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: c.modified}}}
		if got := commitOf(info); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestResultsWithoutAVersionBelongToThisBuild(t *testing.T) {
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(filepath.Join(t.TempDir(), "penguin.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close(t.Context())
	for _, err := range []error{
		s.Watch(publisher.Source{Experiment: "a"}), s.Publish(t.Context(), publisher.Result{Experiment: "a", Outcome: publisher.Match}), s.Flush(t.Context()),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := s.Report(t.Context(), Query{})
	if want := fmt.Sprintf("build-%.6x", sha256.Sum256(program)); err != nil || r.Version != want || len(r.Versions) != 1 || r.Verdict.Runs.Matches != 1 {
		t.Errorf("got %+v, %v; want one match of %s", r, err, want)
	}
}
