package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher/store"
)

type reportCommand struct {
	storeFlags
	query  store.Query
	format *string
	all    bool
}

func newReportCommand() *cobra.Command {
	r := new(reportCommand)
	cmd := &cobra.Command{
		Use:   "report [EXPERIMENT...]",
		Short: "Show the verdict, the ranked causes and the trend",
		Long: `Show where a migration stands: the verdict, the causes in the order to fix them,
the trend, day and night, both sides' times, and the keys that got slower.

With several experiments in the store and none named, show one line for each.
Times are in UTC. The exit code is 0 whatever the verdict: see 'penguin check'.`,
		Example: `  penguin report --store penguin.db
  penguin report allocate --since 7d
  penguin report allocate --version v3 --all
  penguin report allocate --format markdown > status.md
  penguin report --format json | jq -r '.reports[].verdict.status'`,
		ValidArgsFunction: r.completeExperiments,
		RunE:              r.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	r.addTo(cmd)
	flags.StringVar(&r.query.Version, "version", "", "the candidate's `version` (default the current one)")
	flags.StringVar(&r.query.Candidate, "candidate", "", "only the candidate with this `name`")
	flags.Var(parsedValue(&r.query.Since, "time", "", parseSince), "since", "start the trend this long ago, or at this date: 12h, 7d, 2026-03-31")
	flags.BoolVar(&r.all, "all", false, "show every experiment, cause and example, with stacks")
	r.format = addChoice(cmd, flags, "format", "write the report as", "text", "json", "markdown")
	suggest(cmd, "since", "1h", "1d", "7d", "30d")
	must(cmd.RegisterFlagCompletionFunc("candidate", r.completeFrom(func(e store.Experiment) []string { return e.Candidates })))
	must(cmd.RegisterFlagCompletionFunc("version", r.completeFrom(func(e store.Experiment) (names []string) {
		for _, v := range e.Versions {
			names = append(names, v.Name)
		}
		return names
	})))
	return cmd
}

func (r *reportCommand) run(cmd *cobra.Command, names []string) error {
	var reports []*store.Report
	err := r.read(cmd, func(ctx context.Context, s *store.Store) error {
		experiments, err := s.Experiments(ctx)
		if err != nil {
			return err
		}
		r.query.Brief = len(names) == 0 && len(experiments) > 1 && !r.all && *r.format != "json"
		reports, err = readReports(ctx, s, names, r.query)
		return err
	})
	if err != nil {
		return err
	}
	if *r.format == "json" {
		return writeJSON(cmd.OutOrStdout(), map[string]any{"format": store.ReportFormat, "reports": reports})
	}
	var d document = newTerminalDocument(newScreen(cmd, cmd.OutOrStdout()))
	if *r.format == "markdown" {
		d = markdownDocument{bufio.NewWriter(cmd.OutOrStdout())}
	}
	if len(reports) > 1 || r.query.Brief {
		writeOverview(d, reports)
	}
	if r.query.Brief {
		d.paragraph(say("Name an experiment for its causes and trend, or add --all.").in(dim))
		return d.flush()
	}
	for _, report := range reports {
		reportPage{d, report, r.all, time.Now()}.write()
	}
	return d.flush()
}

// readReports returns at least one report: one for each candidate of each experiment that q fits.
func readReports(ctx context.Context, s *store.Store, names []string, q store.Query) (reports []*store.Report, err error) {
	experiments, err := selection.Experiments(ctx, s, names)
	if err != nil {
		return nil, err
	}
	unfit := fmt.Errorf("store %v: no job has reported yet", s)
	for _, e := range experiments {
		for _, candidate := range candidatesFor(e, q) {
			q := q
			q.Experiment, q.Candidate = e.Name, candidate
			switch report, err := s.Report(ctx, q); {
			case errors.Is(err, store.ErrNotFound) && len(names) == 0:
				unfit = err // another experiment may have that version or candidate
			case err != nil:
				return nil, err
			default:
				reports = append(reports, report)
			}
		}
	}
	if len(reports) == 0 {
		return nil, unfit
	}
	return reports, nil
}

// candidatesFor leaves out the candidates that only other versions had.
func candidatesFor(e store.Experiment, q store.Query) []string {
	if q.Candidate != "" {
		return []string{q.Candidate}
	}
	i := slices.IndexFunc(e.Versions, func(v store.Version) bool { return q.Version == "" || v.Name == q.Version })
	if i < 0 || len(e.Versions[i].Candidates) == 0 {
		return e.Candidates
	}
	return e.Versions[i].Candidates
}
