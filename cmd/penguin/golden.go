package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/mask"
)

// goldenReportFormat is the version of the JSON which the golden commands write.
const goldenReportFormat = 1

func newGoldenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "golden",
		Short: "List, show, prune and audit golden cases",
		Long:  "Look after the files that package golden and diff --record write. No key is needed.",
		Args:  cobra.NoArgs, // or a misspelt audit would pass
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newGoldenListCommand(), newGoldenShowCommand(), newGoldenPruneCommand(), newGoldenAuditCommand())
	return cmd
}

func somePaths(cmd *cobra.Command, args []string) error {
	return exactly("FOLDER")(cmd, args[:min(len(args), 1)])
}

// maskFlags change what counts as personal.
type maskFlags struct{ revealed, hidden []string }

func (f *maskFlags) addTo(cmd *cobra.Command, when string) {
	cmd.Flags().StringArrayVar(&f.revealed, "reveal", nil, when+"treat the values at this `path` as harmless, such as Body.message")
	cmd.Flags().StringArrayVar(&f.hidden, "hide", nil, when+"treat the values at this `path` as personal, such as Body.handle")
}

func (f *maskFlags) rules() (rules []mask.Rule) {
	if len(f.revealed) > 0 {
		rules = append(rules, mask.Reveal(f.revealed...))
	}
	if len(f.hidden) > 0 {
		rules = append(rules, mask.Hide(f.hidden...))
	}
	return rules
}

// A survey is what became of the files under some paths.
type survey struct {
	Format     int      `json:"format"`
	Unreadable []string `json:"unreadable"` // why each JSON file is no case
	Others     []string `json:"other_files,omitempty"`
}

func newSurvey() survey { return survey{Format: goldenReportFormat, Unreadable: []string{}} }

// walk visits the cases in files, and in folders at any depth. A path without
// any is an error, so that a wrong one never looks clean.
func (s *survey) walk(cmd *cobra.Command, paths []string, visit func(file string, c *casefile.Case)) error {
	for _, path := range paths {
		files, err := s.filesIn(path)
		if err != nil {
			return err
		}
		for _, file := range files {
			if cmd.Context().Err() != nil {
				return errors.New("interrupted")
			}
			if c, err := loadCase(file); err != nil {
				s.Unreadable = append(s.Unreadable, err.Error())
			} else {
				visit(file, c)
			}
		}
	}
	return nil
}

func (s *survey) filesIn(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch file := filepath.Join(path, name); {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
		case strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(entry.Name(), "."):
			files = append(files, file)
		default:
			s.Others = append(s.Others, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("there is no case in %s", path)
	}
	return files, err
}

func loadCase(file string) (*casefile.Case, error) {
	if !strings.EqualFold(filepath.Ext(file), ".json") {
		return nil, fmt.Errorf("%s is not a case: its name does not end in .json", file)
	}
	return casefile.Folder(filepath.Dir(file)).Load(filepath.Base(file))
}

// finish writes report as JSON, or else the files that could not be read and
// then the page. Such a file is trouble.
func (s *survey) finish(cmd *cobra.Command, format string, report any, page func(*screen)) (err error) {
	if format == "json" {
		err = writeJSON(cmd.OutOrStdout(), report)
	} else {
		out := newScreen(cmd, cmd.OutOrStdout())
		for _, problem := range s.Unreadable {
			out.printf("%s %s\n", paint(yellow, "Unreadable:"), problem)
		}
		page(out)
		err = out.flush()
	}
	if err == nil && len(s.Unreadable) > 0 {
		return exitCode(exitTrouble)
	}
	return err
}

// statesOf returns what is worth knowing of a case beside its content.
func statesOf(c *casefile.Case) []string {
	states := []string{}
	add := func(is bool, state string) {
		if is {
			states = append(states, state)
		}
	}
	add(c.Mismatch, "mismatch")
	add(c.Masked, "masked")
	add(c.Sealed != "", "sealed")
	add(c.Sealed == "" && c.WantsBaseline(), "no baseline")
	add(c.Expired(time.Now()), "expired")
	return states
}

func dayText(day time.Time) string {
	if day.IsZero() {
		return ""
	}
	return day.Format(time.DateOnly)
}
