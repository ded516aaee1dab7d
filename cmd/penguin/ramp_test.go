package main

import (
	"strings"
	"testing"

	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

func TestARunningJobFollowsTheRamp(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		job := startJob(t, location, "billing", ramp.Plan{})
		moves := []struct {
			args, says  string
			probability float64
		}{
			{"up -m quiet", "billing: 1/1000 → 1/500 (step 2)", 0.002},
			{"set billing 25% -m month-end", "1/500 → ", 0.25},
			{"down", "→ 1/5 (step 5)", 0.2},
			{"set --step 8 -m all", "→ 100% (step 8)", 1},
			{"off billing", "100% → off.", 0},
			{"set 1/10 -m again", "off → 1/10", 0.1},
		}
		for _, move := range moves {
			penguin(t, strings.Fields("ramp "+move.args)...).want(t, exitOK, move.says)
			testenv.Eventually(t, move.args, func() bool { return job.Probability() == move.probability })
		}
		penguin(t, "ramp", "show").want(t, exitOK, "1/10, step 4 of 8", "▶     4    1/10", "month-end", noReason, "the first run")
		shown := decoded[struct{ Ramps []namedRamp }](t, penguin(t, "ramp", "show", "--format", "json")).Ramps
		if len(shown) != 1 || shown[0].Experiment != "billing" || len(shown[0].Changes) != len(moves)+1 {
			t.Errorf("got %+v", shown)
		}
	})
}

func TestABadMoveChangesNothing(t *testing.T) {
	location := useStore(t)
	startJob(t, location, "billing", ramp.Plan{})
	publishTo(t, location, 1, publisher.Result{Experiment: "plain"})
	for args, want := range map[string]string{
		"up billing":                   "say why with -m",
		"up -m x":                      `name the experiment, one of ["billing" "plain"]`,
		"up biling -m x":               `there are ["billing" "plain"]`,
		"up plain -m x":                "no ramp",
		"show plain":                   "store.Migration",
		"set billing 1 -m x":           "--step 1 or 100%",
		"set billing 5 -m x":           "5%",
		"set billing -m x":             "not a probability",
		"set billing --step 9 -m x":    "steps 1 to 8",
		"set billing 5% --step 2 -m x": "got 2 arguments",
	} {
		penguin(t, strings.Fields("ramp "+args)...).want(t, exitTrouble, want)
	}
	penguin(t, "ramp", "show").want(t, exitOK, "1/1000, step 1 of 8").without(t, "  hand ", "plain")
}

func TestTheRampShowsHoursAndAShareBetweenSteps(t *testing.T) {
	office, err := sampler.ParseWindow("Mon-Fri 09:00-17:00 UTC")
	noError(t, err)
	startJob(t, useStore(t), "billing", ramp.Plan{Steps: append(ramp.Steps(office, 0.01, 0.5), ramp.Step{Probability: 1})})
	penguin(t, "ramp", "set", "3%", "-m", "x").want(t, exitOK)
	penguin(t, "ramp", "show").want(t, exitOK, `
        1  1/100  Mon-Fri 09:00-17:00 UTC
  ▶           3%  Mon-Fri 09:00-17:00 UTC
        2    1/2  Mon-Fri 09:00-17:00 UTC
        3   100%  round the clock
`)
}

func TestRaisingARampSaysWhyAGuardLoweredIt(t *testing.T) {
	startJob(t, useStore(t), "billing", everyCall).call(1, invoice{Lines: -1})
	penguin(t, "ramp", "show").want(t, exitOK, "lowered by a guard", "panicked")
	penguin(t, "ramp", "up", "-m", "fixed").want(t, exitOK, "off → 100%", "A guard had lowered it because the candidate panicked")
}
