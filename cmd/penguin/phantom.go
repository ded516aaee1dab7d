package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/publisher/store"
)

type phantomCommand struct {
	storeFlags
	reason string
	period time.Duration
	until  time.Time
	unseen bool
}

func newPhantomCommand() *cobra.Command {
	p := new(phantomCommand)
	cmd := &cobra.Command{
		Use:   "phantom",
		Short: "Accept a difference that does no harm, for a while",
		Long: `A phantom is a difference that a person has accepted, with a reason. Results that
show only phantoms count on their own, and not against the candidate. A change
reaches running jobs within seconds.

A difference goes by the fingerprint that reports and logs show in brackets, or
by its first four digits or more. The experiment may be left out if the store
holds only one.`,
		Example: `  penguin phantom add allocate 88ecdabc708b -m 'the old code rounded down; finance agrees'
  penguin phantom list
  penguin phantom remove allocate 88ec`,
	}
	p.addTo(cmd)
	return withSubcommands(cmd, p.newAdd(), p.newList(), p.newRemove())
}

func (p *phantomCommand) newAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add [EXPERIMENT] FINGERPRINT... -m REASON",
		Short: "Accept a difference, or renew a phantom",
		Long: `Accept every difference with a fingerprint, whatever its values, until the phantom
expires. Adding it again renews it.

A new phantom starts afresh the evidence of a candidate that has had mismatches,
since nobody can tell how many of them it would have accepted.`,
		Example: `  penguin phantom add allocate 88ecdabc708b -m 'the old code rounded down; finance agrees'
  penguin phantom add 88ec 41d0 -m 'fixed in the next release' --for 2w`,
		Args: someFingerprints, RunE: p.add,
		ValidArgsFunction: p.completeFingerprints(func(f fingerprint) bool { return f.phantom == nil && f.acceptable() }),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addReason(cmd, &p.reason, "why the difference does no harm (required)")
	flags.Var(parsedValue(&p.period, "time", "90d", parsePeriod), "for", "how long to accept it")
	flags.Var(parsedValue(&p.until, "date", "", parseDate), "until", "when to stop accepting it, in UTC")
	flags.BoolVar(&p.unseen, "unseen", false, "accept a fingerprint that the store has not seen")
	cmd.MarkFlagsMutuallyExclusive("for", "until")
	suggest(cmd, "for", "7d", "30d", "90d", "1y")
	suggest(cmd, "until")
	return cmd
}

func someFingerprints(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usageError(cmd, errNoFingerprint)
	}
	return nil
}

func (p *phantomCommand) add(cmd *cobra.Command, args []string) error {
	if strings.TrimSpace(p.reason) == "" {
		return usageError(cmd, errors.New("say with -m why the difference does no harm"))
	}
	expires := time.Now().Add(p.period)
	if cmd.Flags().Changed("until") {
		expires = p.until
	}
	return p.use(cmd, func(ctx context.Context, s *store.Store) error {
		known, typed, err := fingerprintsFor(ctx, s, args)
		if err != nil {
			return err
		}
		chosen, err := known.choose(typed, p.unseen)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(chosen, func(f fingerprint) bool { return !f.acceptable() }); i >= 0 {
			return fmt.Errorf("%s is %v; only a difference can be accepted", chosen[i].id, chosen[i].finding)
		}
		d := newTerminalDocument(newScreen(cmd, cmd.OutOrStdout()))
		for _, f := range chosen {
			phantom := store.Phantom{Fingerprint: f.id, Reason: p.reason, Expires: expires}
			if f.finding != nil {
				phantom.Title = f.finding.String()
			}
			if err := s.AddPhantom(ctx, known.experiment, phantom); err != nil {
				return errors.Join(err, d.flush())
			}
			verb := "accepted"
			if f.active() {
				verb = "renewed"
			}
			d.line(say(verbatim(known.experiment), ": ", verb, " ", f.title(), " until ", moment(expires), " UTC"))
		}
		if slices.ContainsFunc(chosen, func(f fingerprint) bool { return !f.active() }) {
			d.line(say("Running jobs follow within seconds. A verdict that had mismatches starts afresh."))
		}
		for _, f := range known.companions(chosen) {
			d.line(say("Those results also show ", f.title(), ", so they are still mismatches.").in(yellow))
		}
		return d.flush()
	})
}

func (p *phantomCommand) newRemove() *cobra.Command {
	return &cobra.Command{
		Use: "remove [EXPERIMENT] FINGERPRINT...", Aliases: []string{"rm"},
		Short:   "Stop accepting a difference",
		Long:    "Stop accepting a difference. The runs that it had accepted then count against the verdict.",
		Example: "  penguin phantom remove allocate 88ecdabc708b",
		Args:    someFingerprints, RunE: p.remove,
		ValidArgsFunction: p.completeFingerprints(func(f fingerprint) bool { return f.phantom != nil }),
	}
}

func (p *phantomCommand) remove(cmd *cobra.Command, args []string) error {
	return p.use(cmd, func(ctx context.Context, s *store.Store) error {
		known, typed, err := fingerprintsFor(ctx, s, args)
		if err != nil {
			return err
		}
		chosen, err := known.choose(typed, true)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(chosen, func(f fingerprint) bool { return f.phantom == nil }); i >= 0 {
			return fmt.Errorf("%s is not among the store's phantoms of %q; see 'penguin phantom list'", chosen[i].id, known.experiment)
		}
		d := newTerminalDocument(newScreen(cmd, cmd.OutOrStdout()))
		for _, f := range chosen {
			if err := s.RemovePhantom(ctx, known.experiment, f.id); err != nil {
				return errors.Join(err, d.flush())
			}
			d.line(say(verbatim(known.experiment), ": no longer accepts ", f.title()))
		}
		d.line(say("Running jobs follow within seconds. Runs that were accepted now count as mismatches."))
		return d.flush()
	})
}
