package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/sensitive"
	"github.com/penguin/penguin/mask"
)

type auditReport struct {
	survey
	Cases    int            `json:"cases"`
	Sealed   int            `json:"sealed"` // cases that hold their real exchange, encrypted
	Findings []auditFinding `json:"findings"`
}

type auditFinding struct {
	File   string `json:"file"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func newGoldenAuditCommand() *cobra.Command {
	var masking maskFlags
	cmd := &cobra.Command{
		Use:   "audit FOLDER|FILE...",
		Short: "Find what still looks personal in cases",
		Long: `Find what the masker would hide and is not one of a case's pseudonyms: data that
was revealed, pasted in or approved. It prints places, never values.

Exit codes: 0 nothing found, 1 findings, 2 trouble, such as a damaged case.`,
		Example: `  penguin golden audit testdata
  penguin golden audit testdata/golden --reveal 'Lines[*].ProductName'`,
		Args: somePaths,
	}
	masking.addTo(cmd, "")
	format := addChoice(cmd, cmd.Flags(), "format", "write the report as", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rules, err := mask.New(masking.rules()...)
		if err != nil {
			return err
		}
		r := &auditReport{survey: newSurvey(), Findings: []auditFinding{}}
		if err := r.walk(cmd, args, func(file string, c *casefile.Case) { r.add(file, c, rules) }); err != nil {
			return err
		}
		if err := r.finish(cmd, *format, r, r.write); err != nil || len(r.Findings) == 0 {
			return err
		}
		return exitCode(exitFailed)
	}
	return cmd
}

func (r *auditReport) add(file string, c *casefile.Case, rules *mask.Masker) {
	r.Cases++
	if c.Sealed != "" {
		r.Sealed++
	}
	name := strings.TrimPrefix(c.Name, "mismatch-")
	if isDigest := len(name) == 16 && strings.Trim(name, "0123456789abcdef") == ""; !isDigest && len(sensitive.Find(name)) > 0 {
		r.Findings = append(r.Findings, auditFinding{file, "(file name)", "it looks personal"})
	}
	for _, f := range c.Audit(rules) {
		if f.Path == "" {
			f.Path = "."
		}
		r.Findings = append(r.Findings, auditFinding{file, f.Path, f.Reason})
	}
}

func (r *auditReport) write(s *screen) {
	files := map[string]bool{}
	for _, f := range r.Findings {
		files[f.File] = true
		s.printf("%s  %s: %s\n", paint(cyan, f.File), paint(bold, f.Path), f.Reason)
	}
	if len(r.Others) > 0 {
		s.printf("%s %s, such as %s\n", paint(yellow, "Not audited:"), count(len(r.Others), "other file"), r.Others[0])
	}
	if r.Sealed > 0 {
		s.printf("%s the real exchange in %s, which is encrypted. Whoever has the key can read it, whatever is edited out of the rest.\n",
			paint(yellow, "Not audited:"), count(r.Sealed, "recorded case"))
	}
	switch {
	case len(files) > 0:
		s.printf("%s in %s of %s. Remove or capture them again, or --reveal a path that is harmless.\n",
			paint(red.and(bold), count(len(r.Findings), "finding")), number(len(files)), count(r.Cases, "case"))
	case len(r.Unreadable) > 0:
		s.printf("%s: %s could not be audited\n", paint(yellow.and(bold), "Trouble"), count(len(r.Unreadable), "file"))
	default:
		s.printf("%s in %s\n", paint(green.and(bold), "Nothing looks personal"), count(r.Cases, "case"))
	}
}
