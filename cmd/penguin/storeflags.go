package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the store links no driver
	"github.com/spf13/cobra"
	"go.uber.org/zap"
	_ "modernc.org/sqlite"

	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher/store"
)

const (
	storeVariable = "PENGUIN_STORE"
	// storePatience keeps a command in cron from hanging on a database that never answers.
	storePatience = 30 * time.Second
)

// storeFlags say which store a command works on.
type storeFlags struct{ location string }

// addTo gives cmd and its subcommands --store. The variable is not the flag's
// default, since help would then show its password.
func (f *storeFlags) addTo(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVarP(&f.location, "store", "s", "", "the store's `location`: a SQLite file or a postgres:// URL (default $"+storeVariable+")")
}

// open returns a store that exists and can be read. It creates nothing.
func (f *storeFlags) open(cmd *cobra.Command, opts ...store.Option) (*store.Store, error) {
	location := f.location
	if !cmd.Flags().Changed("store") { // --store "$UNSET" must not reach some other store
		location = os.Getenv(storeVariable)
	}
	if strings.TrimSpace(location) == "" {
		return nil, usageError(cmd, errors.New("no store is named: give --store a SQLite file or a postgres:// URL, or set "+storeVariable))
	}
	if info, err := os.Stat(location); err == nil && info.IsDir() { // SQLite would call it a disk error
		return nil, fmt.Errorf("store %s is a folder; name the SQLite file in it", location)
	}
	s, err := store.Open(location, append([]store.Option{store.WithLogger(zap.NewNop())}, opts...)...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), storePatience)
	defer cancel()
	if err = s.Ping(ctx); err == nil {
		return s, nil
	}
	closeStore(s)
	if errors.Is(err, store.ErrNoStore) {
		err = fmt.Errorf("%w; check the location, or run the job once", err)
	}
	return nil, err
}

// use opens the store for the length of a short piece of work.
func (f *storeFlags) use(cmd *cobra.Command, work func(context.Context, *store.Store) error, opts ...store.Option) error {
	s, err := f.open(cmd, opts...)
	if err != nil {
		return err
	}
	defer closeStore(s)
	ctx, cancel := context.WithTimeout(cmd.Context(), storePatience)
	defer cancel()
	return work(ctx, s)
}

// read is use for work that changes nothing.
func (f *storeFlags) read(cmd *cobra.Command, work func(context.Context, *store.Store) error) error {
	return f.use(cmd, work, store.ReadOnly())
}

// closeStore has no error to report: commands publish nothing, so nothing is left to write.
func closeStore(s *store.Store) { _ = s.Close(context.Background()) }

// oneExperiment returns the experiment that names holds, or else the store's only one.
func oneExperiment(ctx context.Context, s *store.Store, names []string) (store.Experiment, error) {
	switch all, err := selection.Experiments(ctx, s, names); {
	case err != nil:
		return store.Experiment{}, err
	case len(all) == 0:
		return store.Experiment{}, fmt.Errorf("store %v: no job has reported yet", s)
	case len(all) > 1:
		return store.Experiment{}, fmt.Errorf("name the experiment, one of %q", selection.Names(all))
	default:
		return all[0], nil
	}
}

// optionalExperiment accepts the named arguments, and perhaps an experiment before them.
func optionalExperiment(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == len(names) {
			return nil
		}
		return exactly(append([]string{"[EXPERIMENT]"}, names...)...)(cmd, args)
	}
}

// withSubcommands makes a mistyped subcommand an error, where cobra would show help and succeed.
func withSubcommands(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(subcommands...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, sub := range subcommands {
			names = append(names, sub.Name())
		}
		return usageError(cmd, fmt.Errorf("unknown command %q; want one of %s", args[0], strings.Join(names, ", ")))
	}
	return cmd
}
