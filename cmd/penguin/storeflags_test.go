package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// useStore makes the commands of a test work on a new store.
func useStore(t *testing.T) string {
	location := filepath.Join(t.TempDir(), "penguin.db")
	t.Setenv(storeVariable, location)
	return location
}

func onEachDatabase(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, useStore(t)) })
	t.Run("PostgreSQL", func(t *testing.T) {
		location := testdb.Postgres(t)
		t.Setenv(storeVariable, location)
		test(t, location)
	})
}

func publishTo(t *testing.T, location string, times int, results ...publisher.Result) {
	t.Helper()
	s, err := store.Open(location)
	noError(t, err)
	for range times {
		for _, r := range results {
			noError(t, s.Publish(t.Context(), r))
		}
	}
	noError(t, s.Close(t.Context()))
}

type invoice struct{ Total, Tax, Lines int }

var (
	totalFingerprint = compare.Fingerprint(compare.Changed, "Total", "")
	taxFingerprint   = compare.Fingerprint(compare.Changed, "Tax", "")
	everyCall        = ramp.Plan{Steps: []ramp.Step{{Probability: 1}}, Ready: ramp.Criteria{Limit: 0.1}}
)

// A migratingJob's candidate returns the invoice that it is given, and its control an empty one.
type migratingJob struct {
	*store.Migration
	experiment *experiment.Experiment
	t          *testing.T
}

func startJob(t *testing.T, location, name string, plan ramp.Plan) migratingJob {
	t.Helper()
	s, err := store.Open(location, store.WithInterval(20*time.Millisecond), store.WithStartTimeout(time.Minute))
	noError(t, err)
	m := s.Migration(plan)
	e, err := experiment.New(name, experiment.WithVersion("v1"), experiment.WithBudget(time.Minute),
		experiment.WithSampler(m), experiment.WithPublisher(m), experiment.WithRules(compare.PhantomsFrom(m)))
	noError(t, err)
	t.Cleanup(func() { noError(t, errors.Join(e.Close(context.Background()), s.Close(context.Background()))) })
	noError(t, m.Flush(t.Context()))
	return migratingJob{m, e, t}
}

// call returns once the results are in the store. A negative number of lines panics.
func (j migratingJob) call(times int, candidate invoice) {
	for range times {
		_, _ = experiment.Run(j.t.Context(), func(context.Context) (invoice, error) { return invoice{}, nil }, func(context.Context) (invoice, error) {
			_ = make([]int, candidate.Lines)
			return candidate, nil
		}, experiment.Using(j.experiment), experiment.Key("tenant-7"))
	}
	testenv.Eventually(j.t, "the results to be published", func() bool { return j.experiment.Stats().InFlight == 0 })
	noError(j.t, j.Flush(j.t.Context()))
}

func decoded[T any](t *testing.T, o outcome) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &v); err != nil {
		t.Fatalf("%v in %+v", err, o)
	}
	return v
}

var storeCommands = [][]string{
	{"report"}, {"check"}, {"metrics"}, {"metrics", "--listen", "0"}, {"ramp", "show"}, {"ramp", "off"}, {"ramp", "set", "5%", "-m", "why"},
	{"phantom", "list"}, {"phantom", "add", "abcd", "-m", "why"}, {"phantom", "remove", "abcd"}, {"retire", "billing"},
}

func TestNoCommandCreatesAStoreOrTouchesAnotherFile(t *testing.T) {
	location := useStore(t)
	for _, args := range storeCommands {
		penguin(t, args...).want(t, exitTrouble, location, "no store has been created there")
	}
	if left, _ := os.ReadDir(filepath.Dir(location)); len(left) > 0 {
		t.Fatalf("they left %v", left)
	}
	penguin(t, "report", "--store", filepath.Dir(location)).want(t, exitTrouble, "is a folder")
	notes := strings.Repeat("not a database\n", 100)
	noError(t, os.WriteFile(location, []byte(notes), 0o600))
	for _, args := range storeCommands {
		penguin(t, args...).want(t, exitTrouble, location, "not a database")
	}
	if text, _ := os.ReadFile(location); string(text) != notes {
		t.Error("the file was changed")
	}
}

func TestTheFlagBeatsTheVariableEvenWhenEmpty(t *testing.T) {
	other := useStore(t)
	publishTo(t, other, 1, publisher.Result{Experiment: "other", Outcome: publisher.Match})
	publishTo(t, useStore(t), 1, publisher.Result{Experiment: "usual", Outcome: publisher.Match})
	penguin(t, "report").want(t, exitOK, "usual")
	penguin(t, "report", "-s", other).want(t, exitOK, "other").without(t, "usual")
	penguin(t, "ramp", "--store", "", "off").want(t, exitTrouble, "no store is named", storeVariable)
}

func TestAStoresPasswordIsNeverShown(t *testing.T) {
	t.Setenv(storeVariable, "postgres://ops:hunter2@"+testenv.FreeAddr(t)+"/penguin")
	penguin(t, "report", "--help").want(t, exitOK, storeVariable).without(t, "hunter2")
	penguin(t, "check").want(t, exitTrouble, "refused").without(t, "hunter2")
}

func TestReadingNeedsNoRightToWrite(t *testing.T) {
	location := testdb.Postgres(t)
	startJob(t, location, "billing", everyCall).call(1, invoice{})
	t.Setenv(storeVariable, testdb.Reader(t, location))
	for _, args := range [][]string{{"report"}, {"check"}, {"metrics"}, {"ramp", "show"}, {"phantom", "list"}} {
		penguin(t, args...).want(t, exitOK)
	}
	penguin(t, "ramp", "off").want(t, exitTrouble, "permission denied")
}

func TestAMistypedSubcommandIsTrouble(t *testing.T) {
	penguin(t, "ramp", "of").want(t, exitTrouble, `unknown command "of"`, "off")
	penguin(t, "phantom", "delete", "abcd").want(t, exitTrouble, "remove")
	penguin(t, "ramp").want(t, exitOK, "Examples:")
}

func TestTheShellCompletesNamesFromTheStore(t *testing.T) {
	location := useStore(t)
	complete := func(args ...string) outcome { return penguin(t, append([]string{"__complete"}, args...)...) }
	complete("report", "").want(t, exitOK, ":4\n").without(t, "store")
	startJob(t, location, "billing", everyCall).call(1, invoice{Total: 1})
	publishTo(t, location, 1, publisher.Result{Experiment: "search", Candidate: "fast"}, publisher.Result{Experiment: "odd\nname"})
	for _, command := range [][]string{{"report"}, {"check"}, {"metrics"}, {"ramp", "up"}, {"ramp", "show"}, {"phantom", "add"}, {"phantom", "list"}} {
		complete(append(command, "")...).want(t, exitOK, "billing\nsearch\n:4\n").without(t, "odd")
	}
	t.Setenv(storeVariable, "")
	complete("report", "--store", location, "bi").want(t, exitOK, "billing\n").without(t, "search")
	t.Setenv(storeVariable, location)
	complete("report", "billing", "").without(t, "billing")
	complete("report", "billing", "--version", "").want(t, exitOK, "v1\n")
	complete("report", "search", "--candidate", "").want(t, exitOK, "fast\n")
	complete("phantom", "add", "billing", "").want(t, exitOK, totalFingerprint+"\t🐧 value at Total\n")
	complete("phantom", "remove", "billing", "").without(t, totalFingerprint)
	penguin(t, "phantom", "add", "billing", totalFingerprint, "-m", "fine").want(t, exitOK)
	complete("phantom", "remove", "billing", "").want(t, exitOK, totalFingerprint)
}
