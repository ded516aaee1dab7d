package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/casefile"
)

type pruneCommand struct {
	olderThan time.Duration // 0: any age
	keep      int           // -1: any number
	dryRun    bool
}

func newGoldenPruneCommand() *cobra.Command {
	p := &pruneCommand{keep: -1}
	cmd := &cobra.Command{
		Use:   "prune FOLDER",
		Short: "Remove cases that are expired, old or too many",
		Long: `Remove the cases in one folder that have expired, and those that the flags name.

Ledger snapshots, folders inside it and files that cannot be read as cases stay.`,
		Example: `  penguin golden prune testdata/golden
  penguin golden prune testdata/golden --older-than 30d --keep 500 --dry-run`,
		Args: exactly("FOLDER"),
		RunE: p.run,
	}
	cmd.Flags().Var(parsedValue(&p.olderThan, "age", "", parseCaseAge), "older-than", "remove the cases captured longer ago than this, such as 30d")
	cmd.Flags().Var(parsedValue(&p.keep, "number", "", parseKeep), "keep", "remove all but this many of the newest")
	cmd.Flags().BoolVarP(&p.dryRun, "dry-run", "n", false, "list what would be removed, and remove nothing")
	return cmd
}

var caseAge = regexp.MustCompile(`(?i)^([1-9]\d{0,3}) *(?:d|days?|(w|weeks?))?$`)

// parseCaseAge has no m, which would be read as minutes where months were meant.
func parseCaseAge(text string) (time.Duration, error) {
	groups := caseAge.FindStringSubmatch(text)
	if groups == nil {
		return 0, errors.New("want days or weeks, such as 30d or 2w; a case knows only the day of its capture")
	}
	days, err := strconv.Atoi(groups[1])
	if groups[2] != "" {
		days *= 7
	}
	return time.Duration(days) * 24 * time.Hour, err
}

func parseKeep(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, errors.New("want a whole number, such as 500")
	}
	return n, nil
}

func (p *pruneCommand) run(cmd *cobra.Command, args []string) error {
	folder, found := casefile.Folder(args[0]), newSurvey()
	names, err := folder.Names()
	if _, unreadable := os.ReadDir(args[0]); unreadable != nil { // an empty folder is pruned already
		return err
	}
	inner := innerFolders(args[0])
	if len(names) == 0 && len(inner) > 0 { // list and audit take such a folder, so success would be believed
		return fmt.Errorf("nothing was pruned: the cases are in folders inside %s, such as %s; prune each of those", args[0], inner[0])
	}
	var cases []casefile.Case
	for file := range folder.Cases(names) {
		if c := file.Case; file.Err != nil {
			found.Unreadable = append(found.Unreadable, file.Err.Error())
		} else {
			cases = append(cases, casefile.Case{Name: c.Name, Kind: c.Kind, Captured: c.Captured, Expires: c.Expires, Mismatch: c.Mismatch})
		}
	}
	if cmd.Context().Err() != nil {
		return errors.New("interrupted")
	}
	reasons := p.choose(cases, time.Now())
	verb, removed := "would remove", slices.DeleteFunc(names, func(name string) bool { return reasons[name] == "" })
	var failure error
	if !p.dryRun {
		verb = "removed"
		if removed, err = folder.Prune(func(c *casefile.Case) bool { return reasons[c.Name] != "" }); len(removed) < len(reasons) {
			failure = err
		}
	}
	err = found.finish(cmd, "text", nil, func(s *screen) {
		for _, name := range removed {
			s.printf("%s  %s\n", paint(cyan, folder.Path(name)), reasons[name])
		}
		if len(inner) > 0 {
			s.printf("%s %s inside, such as %s\n", paint(yellow, "Not pruned:"), count(len(inner), "folder"), inner[0])
		}
		s.printf("%s\n", paint(bold, count(len(cases), "case")+": "+verb+" "+number(len(removed))+", leaving "+number(len(cases)-len(removed))))
	})
	return cmp.Or(failure, err)
}

// innerFolders returns the folders beneath dir that seem to hold cases.
func innerFolders(dir string) (folders []string) {
	files, _ := new(survey).filesIn(dir) // what cannot be read is not pruned either
	for _, file := range files {
		if folder := filepath.Dir(file); folder != filepath.Clean(dir) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// choose returns why each case must go, by name. Of one day's cases it keeps the
// mismatches first, since each is a bug that was really seen.
func (p *pruneCommand) choose(cases []casefile.Case, now time.Time) map[string]string {
	sampled := func(c casefile.Case) int {
		if c.Mismatch {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(cases, func(a, b casefile.Case) int { return cmp.Or(b.Captured.Compare(a.Captured), sampled(a)-sampled(b)) })
	reasons, kept := map[string]string{}, 0
	for _, c := range cases {
		switch {
		case c.Kind == casefile.Ledger:
		case c.Expired(now):
			reasons[c.Name] = "kept until " + dayText(c.Expires)
		case c.Captured.IsZero(): // a person wrote it
		case p.olderThan > 0 && now.Sub(c.Captured.AddDate(0, 0, 1)) >= p.olderThan: // it may be from the end of its day
			reasons[c.Name] = "captured " + dayText(c.Captured)
		case kept == p.keep:
			reasons[c.Name] = "not among the newest " + number(p.keep)
		default:
			kept++
		}
	}
	return reasons
}
