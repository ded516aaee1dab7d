package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/publisher"
)

// announce says what the flags were taken to mean.
func (p *proxyCommand) announce(cmd *cobra.Command, address, control, candidate, metrics string) {
	what := strings.Join(slices.Concat([]string{"GET, HEAD, OPTIONS"}, p.methods, p.allowed), ", ")
	sample := strconv.FormatFloat(100*p.probability, 'g', 4, 64) + "% of " + what
	if len(p.windows) > 0 {
		sample += "; " + strings.Join(p.windows, " or ")
	}
	if p.rate > 0 {
		sample += fmt.Sprintf("; at most %d a second", p.rate)
	}
	s := newScreen(cmd, cmd.ErrOrStderr())
	s.printf("🐧 Listening on %s\n", paint(bold, "http://"+address))
	for _, row := range [][2]string{{"control", control}, {"candidate", candidate}, {"comparing", sample}, {"metrics", metrics}, {"values", "masked; --reveal PATH shows them"}} {
		s.printf("   %-10s %s\n", paint(dim, row[0]), row[1])
	}
	_ = s.flush() // a closed log must not stop the proxy
}

const proxySummaryFormat = 1

func (p *proxyCommand) summarize(cmd *cobra.Command, summary *publisher.Summary, stats publisher.Stats) error {
	if *p.format == "json" {
		return writeJSON(cmd.OutOrStdout(), struct {
			Format  int                `json:"format"`
			Reports []publisher.Report `json:"reports"`
			Stats   publisher.Stats    `json:"stats"`
		}{proxySummaryFormat, append([]publisher.Report{}, summary.Reports()...), stats})
	}
	s := newScreen(cmd, cmd.OutOrStdout())
	s.printf("\n")
	if stats.Sampled() == 0 {
		s.printf("No request was compared.\n")
	} else {
		s.lines(summary.String())
	}
	var skips []string
	for _, reason := range publisher.SkipReasons() {
		why := "(" + strings.ReplaceAll(reason.String(), "_", " ") + ")"
		if reason == publisher.SkipCondition {
			why = "(method not allowed)"
		}
		if n := stats.Skips[reason]; n > 0 {
			skips = append(skips, number(int(n))+" "+why)
		}
	}
	if len(skips) > 0 {
		s.printf("\n%s %s\n", paint(bold, "Not compared:"), strings.Join(skips, ", "))
	}
	return s.flush()
}
