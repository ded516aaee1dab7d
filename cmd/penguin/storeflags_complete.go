package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher/store"
)

const completionPatience = 2 * time.Second

// complete offers what list finds in the store. A store that cannot be read offers nothing.
func (f *storeFlags) complete(cmd *cobra.Command, typed string, list func(context.Context, *store.Store) []string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	cmd.SetContext(ctx)
	var offers []string
	_ = f.read(cmd, func(ctx context.Context, s *store.Store) error {
		offers = list(ctx, s)
		return nil
	})
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, typed) }), cobra.ShellCompDirectiveNoFileComp
}

// typable leaves out the names that would break the shell's list or steer its terminal.
func typable(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" || escape(name) != name })
}

func experimentNames(ctx context.Context, s *store.Store) []string {
	experiments, _ := s.Experiments(ctx)
	return typable(selection.Names(experiments))
}

// completeExperiments completes a list of experiments.
func (f *storeFlags) completeExperiments(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return f.complete(cmd, typed, func(ctx context.Context, s *store.Store) []string {
		return slices.DeleteFunc(experimentNames(ctx, s), func(name string) bool { return slices.Contains(args, name) })
	})
}

// completeExperiment completes the first argument only.
func (f *storeFlags) completeExperiment(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return f.completeExperiments(cmd, args, typed)
}

// completeFrom completes a flag with names from the experiments on the command line.
func (f *storeFlags) completeFrom(names func(store.Experiment) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return f.complete(cmd, typed, func(ctx context.Context, s *store.Store) (all []string) {
			experiments, _ := selection.Experiments(ctx, s, args)
			for _, e := range experiments {
				all = append(all, names(e)...)
			}
			return typable(all)
		})
	}
}
