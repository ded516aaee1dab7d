package main

import (
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

func storedPhantoms(t *testing.T) []listedPhantom {
	t.Helper()
	return decoded[struct{ Phantoms []listedPhantom }](t, penguin(t, "phantom", "list", "--format", "json")).Phantoms
}

func TestARunningJobPicksUpAPhantomAndItsRemoval(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		job := startJob(t, location, "billing", everyCall)
		await := func(want string) {
			testenv.Eventually(t, "the job to follow", func() bool { reason, _ := job.Phantom(totalFingerprint); return reason == want })
		}
		expect := func(mismatches, phantoms uint64) {
			t.Helper()
			if got := job.experiment.Stats().Outcomes; got[publisher.Mismatch] != mismatches || got[publisher.Phantom] != phantoms {
				t.Fatalf("got %v, want %d mismatches and %d phantoms", got, mismatches, phantoms)
			}
		}
		job.call(2, invoice{Total: 1})
		penguin(t, "phantom", "add", totalFingerprint[:4], "-m", "finance agrees").want(t, exitOK, "billing: accepted 🐧 value at Total ["+totalFingerprint+"]")
		await("finance agrees")
		job.call(3, invoice{Total: 1})
		expect(2, 3)
		penguin(t, "phantom", "list").want(t, exitOK, "  3  🐧 value at Total", "finance agrees")
		penguin(t, "report").want(t, exitOK, "Phantoms", "finance agrees", "these results are from before", "only the 3 judged runs since")

		penguin(t, "phantom", "remove", "billing", " ["+strings.ToUpper(totalFingerprint)+"]").want(t, exitOK, "no longer accepts")
		await("")
		job.call(1, invoice{Total: 1})
		expect(3, 3)
		penguin(t, "phantom", "list").want(t, exitOK, "No phantoms")
	})
}

func TestAPhantomExpiresWhenAskedAndCanBeRenewed(t *testing.T) {
	startJob(t, useStore(t), "billing", everyCall).call(1, invoice{Total: 1})
	for flag, want := range map[string]time.Time{
		"--unseen":           time.Now().Add(90 * oneDay),
		"--for=2 weeks":      time.Now().Add(14 * oneDay),
		"--until=2999/12/31": time.Date(2999, 12, 31, 0, 0, 0, 0, time.UTC),
	} {
		penguin(t, "phantom", "add", totalFingerprint, "-m", "fine", flag).want(t, exitOK)
		if got := storedPhantoms(t); len(got) != 1 || got[0].Expired || got[0].Expires.Sub(want).Abs() > time.Hour {
			t.Errorf("%s: got %+v, want %v", flag, got, want)
		}
	}
	penguin(t, "phantom", "add", totalFingerprint, "-m", "fine", "--for", "2s").want(t, exitOK, "renewed").without(t, "afresh")
	testenv.Eventually(t, "the expiry", func() bool { return storedPhantoms(t)[0].Expired })
	penguin(t, "phantom", "list").want(t, exitOK, "expired")
}

func TestAddingAPhantomNamesWhatStillMismatches(t *testing.T) {
	startJob(t, useStore(t), "billing", everyCall).call(1, invoice{Total: 1, Tax: 1})
	penguin(t, "phantom", "add", totalFingerprint, "-m", "fine").want(t, exitOK, "also show 🐧 value at Tax ["+taxFingerprint+"]")
	penguin(t, "phantom", "add", totalFingerprint, taxFingerprint, "-m", "fine").want(t, exitOK, "renewed", "accepted").without(t, "also show")
}

func TestABadPhantomChangesNothing(t *testing.T) {
	location := useStore(t)
	job := startJob(t, location, "billing", everyCall)
	job.call(1, invoice{Total: 1})
	job.call(1, invoice{Lines: -1})
	publishTo(t, location, 1, publisher.Result{Experiment: "plain"})
	var panicked string
	for _, c := range decoded[struct{ Reports []store.Report }](t, penguin(t, "report", "billing", "--format", "json")).Reports[0].Clusters {
		if c.Outcome == publisher.Panic {
			panicked = c.Findings[0].Fingerprint
		}
	}
	for args, want := range map[string]string{
		"add billing FP":                                "say with -m why",
		"add billing -m x":                              "give a fingerprint",
		"add FP -m x":                                   "name the experiment",
		"add biling FP -m x":                            `experiment "biling"`,
		"add plain FP -m x":                             "store.Migration",
		"add billing FP Total -m x":                     `"Total" is not a fingerprint`,
		"add billing FP 0123456789ab -m x":              "--unseen",
		"add billing 0123 --unseen -m x":                "starts with 0123",
		"add billing FP " + panicked + " -m x":          "only a difference can be accepted",
		"add billing FP -m x --for 30":                  "with its unit",
		"add billing FP -m x --until 2001-01-01":        "in the future",
		"add billing FP -m x --until 2999-1-1 --for 1d": "none of the others",
		"remove billing FP":                             "not among",
	} {
		penguin(t, strings.Fields("phantom "+strings.ReplaceAll(args, "FP", totalFingerprint))...).want(t, exitTrouble, want)
	}
	if got := storedPhantoms(t); len(got) > 0 {
		t.Fatalf("got %+v", got)
	}
	penguin(t, "phantom", "add", "billing", "0123456789ab", "0123456789ac", "--unseen", "-m", "x").want(t, exitOK, "unseen")
	penguin(t, "phantom", "remove", "billing", "0123").want(t, exitTrouble, "0123456789ab, 0123456789ac")
}

func TestEarlierVersionsAreReadOnlyForWhatTheCurrentOneLacks(t *testing.T) {
	location := useStore(t)
	publishTo(t, location, 1, publisher.Result{Experiment: "billing", Version: "v0", Outcome: publisher.Mismatch,
		Findings: []publisher.Finding{{Fingerprint: taxFingerprint, Pattern: "Tax", Kind: compare.Changed, Cause: compare.ValueCause}}})
	startJob(t, location, "billing", everyCall).call(1, invoice{Total: 1})
	penguin(t, "phantom", "add", taxFingerprint[:4], "-m", "fine").want(t, exitOK, "value at Tax")

	testdb.Exec(t, "sqlite", location, `UPDATE penguin_records SET data = 'unreadable' WHERE kind = 'digest' AND version = 'v0'`)
	penguin(t, "phantom", "add", totalFingerprint[:4], "-m", "fine").want(t, exitOK, "value at Total")
	penguin(t, "phantom", "add", taxFingerprint[:4], "-m", "still fine").want(t, exitOK, "renewed 🐧 value at Tax")
	penguin(t, "phantom", "list").want(t, exitOK, "value at Total", "value at Tax")
}
