package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/publisher/store"
)

func newRetireCommand() *cobra.Command {
	var flags storeFlags
	cmd := &cobra.Command{
		Use:   "retire EXPERIMENT",
		Short: "Mark an experiment as finished, so that its silence is no alert",
		Long: `Mark an experiment as finished, and turn its ramp off. Its reports stay, and its
silence is no alert. Raising the ramp revives it, as does a result that is written
more than an hour later.

--delete removes all that is kept of an experiment that is already retired. Stop its
jobs first, or they start it anew at the ramp's first step.`,
		Example: "  penguin retire allocate\n  penguin retire allocate --delete",
		Args:    exactly("EXPERIMENT"), ValidArgsFunction: flags.completeExperiment,
	}
	flags.addTo(cmd)
	remove := cmd.Flags().Bool("delete", false, "delete a retired experiment for good")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return flags.use(cmd, func(ctx context.Context, s *store.Store) error {
			e, err := oneExperiment(ctx, s, names)
			if err != nil {
				return err
			}
			change, done := s.Retire, ": retired. If you push its metrics or write them to a file, do so once more."
			if *remove {
				change, done = s.Delete, ": deleted."
			}
			if err := change(ctx, e.Name); err != nil {
				return err
			}
			d := newTerminalDocument(newScreen(cmd, cmd.OutOrStdout()))
			d.line(say(verbatim(e.Name), done))
			return d.flush()
		})
	}
	return cmd
}
