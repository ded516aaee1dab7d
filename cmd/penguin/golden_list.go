package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/render"
)

type listedCase struct {
	File     string        `json:"file"`
	Kind     casefile.Kind `json:"kind"`
	Captured string        `json:"captured,omitempty"`
	Expires  string        `json:"expires,omitempty"`
	Calls    int           `json:"calls"`
	States   []string      `json:"states"`
	Summary  string        `json:"summary"`
}

func newGoldenListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list FOLDER...",
		Short:   "List the cases in folders, at any depth",
		Example: "  penguin golden list testdata/golden",
		Args:    somePaths,
	}
	format := addChoice(cmd, cmd.Flags(), "format", "write the list as", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		list := struct {
			survey
			Cases []listedCase `json:"cases"`
		}{newSurvey(), []listedCase{}}
		err := list.walk(cmd, args, func(file string, c *casefile.Case) {
			list.Cases = append(list.Cases, listedCase{file, c.Kind, dayText(c.Captured), dayText(c.Expires), len(c.Calls), statesOf(c), summaryOf(c)})
		})
		if err != nil {
			return err
		}
		return list.finish(cmd, *format, &list, func(s *screen) { writeCases(s, list.Cases) })
	}
	return cmd
}

func writeCases(s *screen, cases []listedCase) {
	width := 0
	for _, c := range cases {
		width = max(width, len(c.File))
	}
	for _, c := range cases {
		s.printf("%-*s  %-10s  %s", width, paint(cyan, c.File), c.Captured, c.Summary)
		if len(c.States) > 0 {
			s.printf("  %s", paint(dim, "("+strings.Join(c.States, ", ")+")"))
		}
		s.printf("\n")
	}
	s.printf("%s\n", paint(bold, count(len(cases), "case")))
}

// summaryOf says in a few words what was asked and answered.
func summaryOf(c *casefile.Case) (summary string) {
	const width = 48
	brief := func(n *codec.Node) string {
		return render.Line(strings.Join(strings.Fields(string(codec.Marshal(n))), " "), width)
	}
	switch request, response, err := c.HTTP(); {
	case c.Kind == casefile.Ledger:
		return "a snapshot of " + count(len(c.Calls), "call")
	case err == nil:
		summary = fmt.Sprintf("%s %s → %d", request.Method, render.Line(request.Target, width), response.Status)
	case c.Error != nil:
		summary = brief(c.Input) + " → error: " + render.Line(c.Error.Text, width)
	default:
		summary = brief(c.Input) + " → " + brief(c.Output)
	}
	if len(c.Calls) > 0 {
		summary += ", " + count(len(c.Calls), "call")
	}
	return summary
}
