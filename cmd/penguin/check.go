package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher/alert"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

// notReady is the kind of alert that --ready adds.
const notReady alert.Kind = "not_ready"

type checkCommand struct {
	storeFlags
	limits       alert.Limits
	minCount     int
	ignore       []string
	ready, quiet bool
	format       *string
}

func newCheckCommand() *cobra.Command {
	c := new(checkCommand)
	cmd := &cobra.Command{
		Use:   "check [EXPERIMENT...]",
		Short: "Fail if an experiment needs attention",
		Long: `Look at the store's recent results, for cron, CI or a monitoring agent. These fail:

  mismatch_rate  too high a share of judged runs mismatched
  panics         the candidate panicked
  overruns       too high a share of judged runs went over budget
  faults         the experiment itself failed, in a rule or a hook for instance
  lost_runs      calls were drawn but left no result
  ramp_lowered   a guard lowered the ramp, and nobody has moved it since
  silent         no job has reported, and it is neither retired nor off

Exit codes: 0 all is well, 1 something needs attention, 2 trouble.`,
		Example: `  penguin check --store penguin.db
  penguin check --quiet                          # in cron, which mails any output
  penguin check nightly --period 1d --silence 25h --max-mismatch-rate 0.1%
  penguin check allocate --ready --ignore silent # before the switch`,
		ValidArgsFunction: c.completeExperiments,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	c.addTo(cmd)
	flags.Var(parsedValue(&c.limits.Period, "time", "1h", parsePeriod), "period", "how far back to look")
	flags.Var(parsedValue(&c.limits.MaxMismatchRate, "share", "1%", parseRate), "max-mismatch-rate", "the share of judged runs that may mismatch")
	flags.Var(parsedValue(&c.limits.MaxOverrunRate, "share", "1%", parseRate), "max-overrun-rate", "the share of judged runs that may go over budget")
	flags.Var(parsedValue(&c.minCount, "number", "10", parseCount), "min-count", "fewer mismatches or overruns pass at any rate")
	flags.Var(parsedValue(&c.limits.MaxPanics, "number", "0", parseAllowance), "max-panics", "the panics that pass")
	flags.Var(parsedValue(&c.limits.Silence, "time", "1h", parsePeriod), "silence", "how long no job may report")
	flags.StringSliceVar(&c.ignore, "ignore", nil, "the `kinds` to let pass")
	flags.BoolVar(&c.ready, "ready", false, `also fail unless the verdict is "ready"`)
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "print nothing if all is well")
	c.format = addChoice(cmd, flags, "format", "write the alerts as", "text", "json")
	var kinds []string
	for _, kind := range alert.Kinds() {
		kinds = append(kinds, string(kind))
	}
	suggest(cmd, "ignore", kinds...)
	for _, name := range []string{"period", "max-mismatch-rate", "max-overrun-rate", "min-count", "max-panics", "silence"} {
		suggest(cmd, name)
	}
	return cmd
}

// parseRate keeps a typed zero from meaning the default.
func parseRate(text string) (float64, error) {
	rate, err := sampler.ParseProbability(text)
	if err == nil && rate == 1 {
		err = errors.New("no rate is above 100%; write 1% for one in a hundred, or use --ignore")
	}
	return max(rate, math.SmallestNonzeroFloat64), err
}

func parseAllowance(text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("want a whole number, zero or more")
	}
	return n, nil
}

func (c *checkCommand) run(cmd *cobra.Command, names []string) error {
	c.limits.MinCount = uint64(c.minCount)
	for _, kind := range c.ignore {
		c.limits.Ignore = append(c.limits.Ignore, alert.Kind(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(kind)), "-", "_")))
	}
	return c.read(cmd, func(ctx context.Context, s *store.Store) error {
		experiments, err := selection.Experiments(ctx, s, names)
		if err != nil {
			return err
		}
		alerts, err := alert.Check(ctx, s, c.limits, names...)
		if err != nil {
			return err
		}
		if c.ready {
			unready, err := checkReady(ctx, s, names)
			if alerts = append(alerts, unready...); err != nil {
				return err
			}
		}
		if err := c.write(cmd, selection.Names(experiments), alerts); err != nil || len(alerts) == 0 {
			return err
		}
		return exitCode(exitFailed)
	})
}

func checkReady(ctx context.Context, s *store.Store, names []string) (alerts []alert.Alert, err error) {
	reports, err := readReports(ctx, s, names, store.Query{Brief: true, Since: time.Now()})
	for _, r := range reports {
		if r.Verdict.Status != ramp.Ready && (r.Retired.IsZero() || len(names) > 0) {
			alerts = append(alerts, alert.Alert{Kind: notReady, Experiment: r.Experiment, Candidate: r.Candidate, Message: r.Verdict.String()})
		}
	}
	return alerts, err
}

func (c *checkCommand) write(cmd *cobra.Command, experiments []string, alerts []alert.Alert) error {
	if c.quiet && len(alerts) == 0 {
		return nil
	}
	if *c.format == "json" {
		return writeJSON(cmd.OutOrStdout(), map[string]any{"format": 1, "ok": len(alerts) == 0, "experiments": experiments, "alerts": alerts})
	}
	s := newScreen(cmd, cmd.OutOrStdout())
	for _, name := range experiments {
		well := true
		for _, a := range alerts {
			if a.Experiment == name {
				well = false
				s.printf("%s  %s %s\n", paint(bold.and(red), "FAIL"), a, paint(dim, fmt.Sprintf("[%s]", a.Kind)))
			}
		}
		if well && !c.quiet {
			s.printf("%s    %s\n", paint(green, "ok"), name)
		}
	}
	return s.flush()
}
