package main

import (
	"testing"

	"github.com/penguin/penguin/publisher"
)

func TestARetiredExperimentIsLetBeAndCanBeDeleted(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		publishTo(t, location, 1, publisher.Result{Experiment: "billing", Outcome: publisher.Match}, publisher.Result{Experiment: "search", Outcome: publisher.Match})
		const atOnce = "--silence=0.000001s"
		penguin(t, "check", "billing", atOnce).want(t, exitFailed, "[silent]")
		penguin(t, "retire").want(t, exitTrouble, "EXPERIMENT")
		penguin(t, "retire", "").want(t, exitTrouble, "not found")
		penguin(t, "retire", "billing", "--delete").want(t, exitTrouble, "not retired")

		penguin(t, "retire", "billing").want(t, exitOK, "billing: retired")
		penguin(t, "check", atOnce, "--ready").want(t, exitFailed, "ok    billing", "FAIL  search")
		penguin(t, "check", "billing", "--ready").want(t, exitFailed, "[not_ready]")
		penguin(t, "report", "billing").want(t, exitOK, "Retired", "1 match")
		penguin(t, "report").want(t, exitOK, "retired")
		penguin(t, "metrics", "billing").want(t, exitOK, `penguin_store_retired{experiment="billing"`)

		penguin(t, "retire", "billing", "--delete").want(t, exitOK, "billing: deleted")
		penguin(t, "report").want(t, exitOK, "search", "1 match").without(t, "billing")
		publishTo(t, location, 2, publisher.Result{Experiment: "billing", Outcome: publisher.Match})
		penguin(t, "report", "billing").want(t, exitOK, "2 match").without(t, "Retired")
	})
}

func TestRetiringTurnsTheRampOffAndRaisingItRevives(t *testing.T) {
	startJob(t, useStore(t), "billing", everyCall)
	penguin(t, "retire", "billing").want(t, exitOK)
	penguin(t, "ramp", "show").want(t, exitOK, "off", "retired")
	penguin(t, "ramp", "up", "-m", "one more look").want(t, exitOK)
	penguin(t, "check", "--silence=0.000001s").want(t, exitFailed, "[silent]")
}
