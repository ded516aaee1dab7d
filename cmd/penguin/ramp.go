package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

type rampCommand struct {
	storeFlags
	reason string
}

func newRampCommand() *cobra.Command {
	r := new(rampCommand)
	cmd := &cobra.Command{
		Use:   "ramp",
		Short: "Show or change the share of calls that run the candidate",
		Long: `Show or change the share of calls that run the candidate. A change reaches running
jobs within seconds, and is recorded with its reason. A ramp that was lowered
does not rise by itself until a person has raised it.

The experiment may be left out if the store holds only one.`,
		Example: `  penguin ramp show allocate
  penguin ramp up allocate -m 'a quiet week at 1/100'
  penguin ramp set allocate 25% -m 'before the month-end run'
  penguin ramp off allocate`,
	}
	r.addTo(cmd)
	return withSubcommands(cmd,
		r.newShow(),
		r.newMove("up", "Raise the ramp by one step", ramp.Up(), "", "penguin ramp up allocate -m 'a quiet week at 1/100'"),
		r.newMove("down", "Lower the ramp by one step, and hold it there", ramp.Down(), noReason, "penguin ramp down allocate -m 'the batch is running late'"),
		r.newSet(),
		r.newMove("off", "Stop running the candidate", ramp.Off(), noReason, "penguin ramp off allocate -m 'the migration is done'"),
	)
}

// noReason lets a person lower the ramp in a hurry.
const noReason = "no reason given"

func (r *rampCommand) newMove(name, short string, move ramp.Move, defaultReason, example string) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " [EXPERIMENT]", Short: short, Example: "  " + example,
		Args: optionalExperiment(), ValidArgsFunction: r.completeExperiment,
		RunE: func(cmd *cobra.Command, args []string) error { return r.move(cmd, args, move, defaultReason) },
	}
	addReason(cmd, &r.reason, "why, for the history")
	return cmd
}

func addReason(cmd *cobra.Command, to *string, usage string) {
	cmd.Flags().StringVarP(to, "reason", "m", "", usage)
	suggest(cmd, "reason")
}

func (r *rampCommand) newSet() *cobra.Command {
	var step int
	cmd := &cobra.Command{
		Use:   "set [EXPERIMENT] {PROBABILITY | --step NUMBER}",
		Short: "Move the ramp to a probability or a step",
		Long: `Move the ramp to a probability, such as 1/100, 2.5% or 0.025, or to a step of its
plan. A probability between two steps keeps the hours of the lower one.`,
		Example: `  penguin ramp set allocate 1/10 -m 'back to where it was'
  penguin ramp set allocate --step 8 -m 'nights too'`,
		ValidArgsFunction: r.completeExperiment,
		Args: func(cmd *cobra.Command, args []string) error {
			if step > 0 {
				return optionalExperiment()(cmd, args)
			}
			return optionalExperiment("PROBABILITY")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if step > 0 {
				return r.move(cmd, args, ramp.ToStep(step), "")
			}
			typed := args[len(args)-1]
			probability, err := sampler.ParseProbability(typed)
			if err != nil {
				return usageError(cmd, err)
			}
			if probability == 1 && utf8.RuneCountInString(strings.TrimSpace(typed)) == 1 {
				return errors.New("1 could be the first step or every call; write --step 1 or 100%")
			}
			return r.move(cmd, args[:len(args)-1], ramp.ToProbability(probability), "")
		},
	}
	cmd.Flags().Var(parsedValue(&step, "number", "", parseCount), "step", "the plan's step, as 'penguin ramp show' numbers them")
	suggest(cmd, "step")
	addReason(cmd, &r.reason, "why, for the history")
	return cmd
}

func (r *rampCommand) move(cmd *cobra.Command, names []string, move ramp.Move, defaultReason string) error {
	reason := cmp.Or(strings.TrimSpace(r.reason), defaultReason)
	if reason == "" {
		return usageError(cmd, errors.New("say why with -m, for whoever reads the history"))
	}
	return r.use(cmd, func(ctx context.Context, s *store.Store) error {
		e, err := oneExperiment(ctx, s, names)
		if err != nil {
			return err
		}
		change, err := s.MoveRamp(ctx, e.Name, move, reason)
		if err != nil {
			return err
		}
		d := newTerminalDocument(newScreen(cmd, cmd.OutOrStdout()))
		line := say(verbatim(e.Name), ": ", change.From, " → ", say(change.To).in(bold))
		if change.Number > 0 {
			line = say(line, " (step ", change.Number, ")")
		}
		d.line(say(line, ". Running jobs follow within seconds."))
		if e.Ramp != nil && e.Ramp.Alarm != "" && change.To.Probability >= change.From.Probability {
			d.line(say("A guard had lowered it because ", verbatim(e.Ramp.Alarm), ".").in(yellow))
		}
		return d.flush()
	})
}

func errNoRamp(experiment string) error {
	return fmt.Errorf("the job of %q does not use a store.Migration, so it follows neither a ramp nor the store's phantoms", experiment)
}
