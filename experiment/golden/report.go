package golden

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penguin/penguin/compare"
)

// Outcome is how the replay of one case ended.
type Outcome uint8

// The outcomes. Only Match and Phantom pass.
const (
	CannotReplay Outcome = iota // the case has no answer for the code, or does not fit it
	Match
	Phantom // every difference has been accepted by a rule
	Mismatch
	Panic
	OverBudget // the code did not return in time
	Unreadable // the file is damaged, or of a newer format
)

var outcomeNames = [...]string{"cannot replay", "match", "phantom", "mismatch", "panic", "over budget", "unreadable"}

// String returns the outcome in lower-case words.
func (o Outcome) String() string {
	if int(o) < len(outcomeNames) {
		return outcomeNames[o]
	}
	return fmt.Sprintf("Outcome(%d)", uint8(o))
}

// Result is the replay of one case.
type Result struct {
	Name, File string
	Outcome    Outcome
	// Diff has the case as its control and the code as its candidate. If the case
	// was rewritten, it is what changed.
	Diff compare.Diff
	Err  error // why the outcome is none of Match, Phantom and Mismatch

	NeedsBaseline bool // it fails, and masking may be why
	Rewritten     bool // by AsBaseline or Approve
	Expired       bool // it was replayed all the same
}

// OK reports whether the case passes.
func (r Result) OK() bool { return r.Outcome == Match || r.Outcome == Phantom }

// String describes the result for a person, with what to do about it.
func (r Result) String() string {
	verdict := r.Outcome.String()
	if r.Rewritten {
		verdict = "rewritten"
	}
	lines := []string{r.File + ": " + verdict}
	if r.Err != nil {
		lines[0] += ": " + strings.TrimPrefix(r.Err.Error(), r.File+": ")
	}
	if !r.Diff.Equal() {
		lines = append(lines, strings.TrimRight(r.Diff.String(), "\n"))
	}
	if prints := r.fingerprints(); r.Outcome == Mismatch && len(prints) > 0 {
		lines = append(lines, "fingerprints: "+strings.Join(prints, ", "))
	}
	if r.NeedsBaseline {
		lines = append(lines, "This case has no baseline, and masking can change the right answer: replay the old code with golden.AsBaseline first.")
	}
	return strings.Join(lines, "\n")
}

func (r Result) fingerprints() (prints []string) {
	for _, f := range r.Diff.Findings {
		if !f.Cause.Phantom() && !slices.Contains(prints, f.Fingerprint) {
			prints = append(prints, f.Fingerprint)
		}
	}
	return prints
}

// Report is the replay of a folder.
type Report struct {
	Results []Result // in order of name
}

// OK reports whether there were cases and all of them pass.
func (r Report) OK() bool { return len(r.Results) > 0 && len(r.Failures()) == 0 }

// Count returns how many cases had the outcome.
func (r Report) Count(o Outcome) (n int) {
	for i := range r.Results {
		if r.Results[i].Outcome == o {
			n++
		}
	}
	return n
}

// Failures returns the cases that do not pass.
func (r Report) Failures() (failures []Result) {
	for _, result := range r.Results {
		if !result.OK() {
			failures = append(failures, result)
		}
	}
	return failures
}

// Summary returns the counts on one line: "12 cases: 11 match, 1 cannot replay".
func (r Report) Summary() string {
	var counts []string
	add := func(n int, what string) {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", what))
		}
	}
	for _, o := range []Outcome{Match, Phantom, Mismatch, Panic, OverBudget, CannotReplay, Unreadable} {
		add(r.Count(o), o.String())
	}
	var rewritten, expired int
	for _, result := range r.Results {
		if result.Rewritten {
			rewritten++
		}
		if result.Expired {
			expired++
		}
	}
	add(rewritten, "rewritten")
	add(expired, "expired")
	switch len(r.Results) {
	case 0:
		return "no cases"
	case 1:
		return "1 case: " + strings.Join(counts, ", ")
	}
	return fmt.Sprintf("%d cases: %s", len(r.Results), strings.Join(counts, ", "))
}

const maxShown = 10

// String returns the summary and the first failures.
func (r Report) String() string {
	parts, failures := []string{r.Summary()}, r.Failures()
	for _, failure := range failures[:min(len(failures), maxShown)] {
		parts = append(parts, failure.String())
	}
	if len(failures) > maxShown {
		parts = append(parts, fmt.Sprintf("and %d more failures", len(failures)-maxShown))
	}
	return strings.Join(parts, "\n\n")
}
