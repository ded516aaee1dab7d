package casefile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/penguin/penguin/compare"
)

// ErrCI is the refusal to rewrite a case in continuous integration.
var ErrCI = errors.New("cases are never rewritten when CI is set: do it on your own machine, and review the change")

// MayRewrite returns [ErrCI] if the variable CI has any value.
func MayRewrite() error {
	if os.Getenv("CI") != "" {
		return ErrCI
	}
	return nil
}

// An Approval is a request to accept what the code does now. The zero Approval
// accepts nothing.
type Approval struct{ words []string }

// ParseApproval reads "all", names of cases and fingerprints, in lists divided by
// commas or spaces. A name may be written as a file or as a subtest.
func ParseApproval(lists ...string) Approval {
	var a Approval
	for _, list := range lists {
		a.words = append(a.words, bare(list)) // a name may hold spaces
		for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }) {
			a.words = append(a.words, bare(word))
		}
	}
	a.words = slices.DeleteFunc(a.words, func(word string) bool { return word == "" || word == "." })
	return a
}

func bare(word string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(strings.Trim(word, " \t\r\n\"'[]"))), extension)
}

// Requested reports whether anything was asked for.
func (a Approval) Requested() bool { return len(a.words) > 0 }

// Covers reports whether a case that differs by diff is approved. By fingerprint
// it is only if every real difference is, so that no other bug comes along.
func (a Approval) Covers(name string, diff compare.Diff) bool {
	if slices.Contains(a.words, "all") || slices.Contains(a.words, bare(name)) {
		return true
	}
	covered := false
	for _, f := range diff.Findings {
		if slices.Contains(a.words, f.Fingerprint) {
			covered = true
		} else if !f.Cause.Phantom() {
			return false
		}
	}
	return covered
}
