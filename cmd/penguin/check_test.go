package main

import (
	"testing"
	"time"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/alert"
)

func TestCheckExitsAsDiffDoes(t *testing.T) {
	location := useStore(t)
	publishTo(t, location, 190, publisher.Result{Experiment: "billing", Outcome: publisher.Match}, publisher.Result{Experiment: "clean", Outcome: publisher.Match})
	publishTo(t, location, 50, publisher.Result{Experiment: "billing", Outcome: publisher.Panic, Time: time.Now().Add(-3 * time.Hour)})
	publishTo(t, location, 9, publisher.Result{Experiment: "billing", Outcome: publisher.Mismatch})
	penguin(t, "check").want(t, exitOK, "ok    billing\nok    clean\n")
	if o := penguin(t, "check", "-q"); o != (outcome{}) {
		t.Errorf("cron would mail %+v", o)
	}
	penguin(t, "check", "--min-count", "9").want(t, exitFailed)

	publishTo(t, location, 1, publisher.Result{Experiment: "billing", Outcome: publisher.Mismatch})
	penguin(t, "check", "-q").want(t, exitFailed, "FAIL  billing: 10 of 200 judged runs in the last 1h mismatched: 5%, above the limit of 1% [mismatch_rate]\n").without(t, "clean")
	penguin(t, "check", "clean").want(t, exitOK)
	penguin(t, "check", "--max-mismatch-rate", "1/20").want(t, exitOK)
	penguin(t, "check", "--ignore", "Mismatch-Rate, silent").want(t, exitOK)
	penguin(t, "check", "--period", "1 day", "--max-mismatch-rate", "5%").want(t, exitFailed, "50 of 250", "[panics]")
	penguin(t, "check", "--period", "1d", "--max-mismatch-rate", "5%", "--max-panics", "50").want(t, exitOK)
	penguin(t, "check", "clean", "--silence", "0.000001s").want(t, exitFailed, "[silent]")
	got := decoded[struct {
		OK     bool
		Alerts []alert.Alert
	}](t, penguin(t, "check", "--format", "json").want(t, exitFailed))
	if got.OK || len(got.Alerts) != 1 || got.Alerts[0].Count != 10 {
		t.Errorf("got %+v", got)
	}

	penguin(t, "check", "biling").want(t, exitTrouble, "billing")
	penguin(t, "check", "--ignore", "mismatch").want(t, exitTrouble, "mismatch_rate")
	penguin(t, "check", "--max-mismatch-rate", "1").want(t, exitTrouble, "write 1%")
	penguin(t, "check", "--period", "5s").want(t, exitTrouble, "a minute or more")
}

func TestARateOfZeroIsNotTheDefault(t *testing.T) {
	location := useStore(t)
	publishTo(t, location, 500, publisher.Result{Experiment: "billing", Outcome: publisher.Match})
	publishTo(t, location, 1, publisher.Result{Experiment: "billing", Outcome: publisher.Mismatch})
	penguin(t, "check", "--min-count", "1").want(t, exitOK)
	penguin(t, "check", "--min-count", "1", "--max-mismatch-rate", "0").want(t, exitFailed, "limit of 0%")
}

func TestCheckCanWaitForReady(t *testing.T) {
	job := startJob(t, useStore(t), "billing", everyCall)
	job.call(5, invoice{})
	penguin(t, "check").want(t, exitOK)
	penguin(t, "check", "--ready").want(t, exitFailed, "not enough evidence", "[not_ready]")
	job.call(200, invoice{})
	penguin(t, "check", "--ready").want(t, exitOK)
}
