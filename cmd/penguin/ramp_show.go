package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

const briefChanges = 10

type namedRamp struct {
	Experiment string `json:"experiment"`
	*store.Ramp
}

func (r *rampCommand) newShow() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show [EXPERIMENT...]", Short: "Show the steps, where the ramp stands, and its history",
		Example:           "  penguin ramp show\n  penguin ramp show allocate --format json",
		ValidArgsFunction: r.completeExperiments,
	}
	all := cmd.Flags().Bool("all", false, "show the whole history")
	format := addChoice(cmd, cmd.Flags(), "format", "write the ramps as", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return r.read(cmd, func(ctx context.Context, s *store.Store) error {
			ramps, err := readRamps(ctx, s, names)
			if err != nil {
				return err
			}
			if *format == "json" {
				return writeJSON(cmd.OutOrStdout(), map[string]any{"format": 1, "ramps": ramps})
			}
			d := newTerminalDocument(newScreen(cmd, cmd.OutOrStdout()))
			for _, r := range ramps {
				r.write(d, *all)
			}
			return d.flush()
		})
	}
	return cmd
}

func readRamps(ctx context.Context, s *store.Store, names []string) (ramps []namedRamp, err error) {
	experiments, err := selection.Experiments(ctx, s, names)
	if err != nil {
		return nil, err
	}
	for _, e := range experiments {
		switch r, err := s.Ramp(ctx, e.Name); {
		case err != nil:
			return nil, err
		case r != nil:
			ramps = append(ramps, namedRamp{e.Name, r})
		case len(names) > 0:
			return nil, errNoRamp(e.Name)
		}
	}
	if len(ramps) == 0 {
		return nil, fmt.Errorf("store %v has no ramp: no job that uses a store.Migration has reported", s)
	}
	return ramps, nil
}

// standing says in one line where a ramp is.
func standing(r *store.Ramp) phrase {
	p := say(r.State.Step).in(bold)
	if r.State.Number > 0 {
		p = say(p, ", step ", r.State.Number, " of ", len(r.Plan.Steps))
	}
	p = say(p, ", since ", moment(r.State.Since), " UTC")
	if r.State.Alarm != "" {
		p = say(p, ", ", say("lowered by a guard").in(yellow))
	}
	return p
}

func (r namedRamp) write(d document, all bool) {
	d.title(say("🐧 ", verbatim(r.Experiment)))
	facts := []fact{factOf("Ramp", standing(r.Ramp)), factOf("Reason", verbatim(r.State.Reason))}
	if r.State.Alarm != "" && r.State.Alarm != r.State.Reason {
		facts = append(facts, factOf("Guard", verbatim(r.State.Alarm).in(yellow)))
	}
	if r.State.Number > 0 && r.State.Number < len(r.Plan.Steps) {
		facts = append(facts, factOf("Next", cmp.Or(r.Waiting, "due, when a job next reports")))
	}
	d.facts(facts...)

	var steps []row
	for i, step := range r.Plan.Steps {
		steps = append(steps, stepRow(fmt.Sprint(i+1), step, step.String() == r.State.Step.String()))
	}
	if !slices.ContainsFunc(r.Plan.Steps, func(s ramp.Step) bool { return s.String() == r.State.Step.String() }) {
		at := min(r.State.Number, len(steps))
		if at == 1 && r.State.Step.Probability < r.Plan.Steps[0].Probability {
			at = 0
		}
		steps = slices.Insert(steps, at, stepRow("", r.State.Step, true))
	}
	d.table([]string{"", ">Step", ">Share", "Hours"}, steps)

	changes := slices.Clone(r.Changes)
	slices.Reverse(changes)
	var history []row
	for _, c := range atMost(changes, briefChanges, all) {
		by := say(c.By)
		if c.By == ramp.ByGuard {
			by = by.in(yellow)
		}
		history = append(history, rowOf(moment(c.Time), by, c.From, c.To, verbatim(c.Reason)))
	}
	if more := len(changes) - len(history); more > 0 {
		history = append(history, rowOf("", "", "", "", say("and ", number(more), " earlier: add --all").in(dim)))
	}
	d.table([]string{"Changed (UTC)", "By", "From", "To", "Reason"}, history)
}

func stepRow(number string, step ramp.Step, current bool) row {
	probability, hours := ramp.Step{Probability: step.Probability}.String(), "round the clock"
	if step.Probability == 0 {
		hours = ""
	} else if step.String() != probability {
		hours = step.Window.String()
	}
	r := rowOf("", number, probability, hours)
	if current {
		r.cells[0] = say("▶")
		for i := range r.cells {
			r.cells[i] = r.cells[i].in(bold.and(green))
		}
	}
	return r
}
