package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usageError adds to err where to find help.
func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'.", err, cmd.CommandPath()) //nolint:staticcheck // it is printed as a sentence
}

// exactly accepts one argument for each name.
func exactly(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == len(names) {
			return nil
		}
		want := "none"
		if len(names) > 0 {
			want = strings.Join(names, " ")
		}
		return usageError(cmd, fmt.Errorf("got %s, want %s", count(len(args), "argument"), want))
	}
}

// A parsed flag is read by a function.
type parsed[T any] struct {
	to    *T
	kind  string
	text  string
	parse func(string) (T, error)
}

func (p *parsed[T]) String() string { return p.text }
func (p *parsed[T]) Type() string   { return p.kind }

func (p *parsed[T]) Set(text string) (err error) {
	p.text = text
	*p.to, err = p.parse(strings.TrimSpace(text))
	return err
}

// parsedValue returns a flag value that starts as initial, unless that is empty.
func parsedValue[T any](to *T, kind, initial string, parse func(string) (T, error)) pflag.Value {
	p := &parsed[T]{to: to, kind: kind, parse: parse}
	if initial != "" {
		must(p.Set(initial))
	}
	return p
}

// addChoice adds a flag that takes one of the choices, by default the first.
func addChoice(cmd *cobra.Command, flags *pflag.FlagSet, name, usage string, choices ...string) *string {
	chosen, list := new(string), strings.Join(choices, ", ")
	flags.Var(parsedValue(chosen, "string", choices[0], func(text string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return "", errors.New("want one of " + list)
		}
		return text, nil
	}), name, usage+": "+list)
	suggest(cmd, name, choices...)
	return chosen
}

// suggest has the shell offer values, and no files, for a flag.
func suggest(cmd *cobra.Command, flag string, values ...string) {
	must(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// must is for errors that only a wrongly declared flag can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// parseWait reads a short duration. A bare number is seconds, as in curl.
func parseWait(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || d <= 0 {
		return 0, errors.New("want a time above zero, such as 500ms, 30s or 2m")
	}
	return d, nil
}

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, errors.New("want a size above zero, such as 512KiB or 1.5MB")
	}
	return int64(size), nil
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("want a whole number above zero")
	}
	return n, nil
}
