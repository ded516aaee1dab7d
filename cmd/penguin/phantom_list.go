package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher/store"
)

type listedPhantom struct {
	Experiment string `json:"experiment"`
	store.Phantom
	Expired bool   `json:"expired"`
	Results uint64 `json:"results"` // of the current version, in which it was accepted
	title   phrase
}

func (p *phantomCommand) newList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [EXPERIMENT...]", Aliases: []string{"ls"},
		Short:             "List the store's phantoms, with their reasons",
		Long:              "List the store's phantoms, expired ones too. Those declared in code show in 'penguin report'.",
		Example:           "  penguin phantom list\n  penguin phantom list allocate --format json",
		ValidArgsFunction: p.completeExperiments,
	}
	format := addChoice(cmd, cmd.Flags(), "format", "write the list as", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return p.read(cmd, func(ctx context.Context, s *store.Store) error {
			phantoms, err := listPhantoms(ctx, s, names)
			if err != nil {
				return err
			}
			if *format == "json" {
				return writeJSON(cmd.OutOrStdout(), map[string]any{"format": 1, "phantoms": phantoms})
			}
			d := newTerminalDocument(newScreen(cmd, cmd.OutOrStdout()))
			writePhantoms(d, phantoms)
			return d.flush()
		})
	}
	return cmd
}

func listPhantoms(ctx context.Context, s *store.Store, names []string) ([]listedPhantom, error) {
	experiments, err := selection.Experiments(ctx, s, names)
	if err != nil {
		return nil, err
	}
	phantoms := []listedPhantom{}
	for _, e := range experiments {
		if stored, err := s.Phantoms(ctx, e.Name); err != nil {
			return nil, err
		} else if len(stored) == 0 {
			continue
		}
		known, err := readFingerprints(ctx, s, e, nil)
		if err != nil {
			return nil, err
		}
		for _, f := range known.all {
			if f.phantom != nil {
				phantoms = append(phantoms, listedPhantom{e.Name, *f.phantom, !f.active(), f.accepted, f.title()})
			}
		}
	}
	return phantoms, nil
}

func writePhantoms(d document, phantoms []listedPhantom) {
	if len(phantoms) == 0 {
		d.paragraph(say("No phantoms. Accept a difference with 'penguin phantom add'."))
	}
	var rows []row
	for i, p := range phantoms {
		expires := say(p.Expires.UTC().Format(time.DateOnly))
		if p.Expired {
			expires = say(expires, " expired").in(red)
		} else if time.Until(p.Expires) < 7*oneDay {
			expires = say(expires, " soon").in(yellow)
		}
		r := rowOf(p.Added.UTC().Format(time.DateOnly), expires, tally(p.Results), p.title)
		r.notes = []fact{factOf("reason", verbatim(p.Reason))}
		if rows = append(rows, r); i == len(phantoms)-1 || phantoms[i+1].Experiment != p.Experiment {
			d.title(say("👻 ", verbatim(p.Experiment)))
			d.table([]string{"Added", "Expires", ">Results", "Difference"}, rows)
			rows = nil
		}
	}
}
