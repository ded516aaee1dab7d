package mask

import (
	"errors"
	"fmt"
	"strings"

	"github.com/penguin/penguin/compare"
)

// Rule changes what a Masker hides. Paths are patterns as in
// [compare.ParsePattern]; (input), (error) and (label) lead to those parts of a
// call. The zero Rule does nothing.
type Rule struct{ apply func(*policy) error }

// policy is the rules of one Masker.
type policy struct {
	reveal, hide []compare.Pattern
	funcs        []func(compare.Path, string) bool
	strict       bool
}

func (p *policy) needsPaths() bool { return len(p.reveal)+len(p.hide)+len(p.funcs) > 0 }

// Reveal shows all at and beneath the paths. A credential or a field tagged
// `penguin:"mask"` is shown only by a path that ends in its own name.
func Reveal(paths ...string) Rule {
	return Rule{func(p *policy) error { return addPatterns(&p.reveal, "Reveal", paths) }}
}

// RevealOnly is Reveal, and hides everything else, numbers and codes too.
func RevealOnly(paths ...string) Rule {
	return Rule{func(p *policy) error {
		p.strict = true
		return addPatterns(&p.reveal, "RevealOnly", paths)
	}}
}

// Hide hides all at and beneath the paths, whatever else would reveal it.
func Hide(paths ...string) Rule {
	return Rule{func(p *policy) error { return addPatterns(&p.hide, "Hide", paths) }}
}

// HideFunc also hides each text, number, key and message for which hide
// returns true. It is called from several goroutines at once, and must not
// keep or change at. If it panics the Masker yields nothing and counts a fault.
func HideFunc(hide func(at compare.Path, text string) bool) Rule {
	return Rule{func(p *policy) error {
		if hide == nil {
			return errors.New("mask.HideFunc: the function is nil")
		}
		p.funcs = append(p.funcs, hide)
		return nil
	}}
}

func addPatterns(to *[]compare.Pattern, rule string, paths []string) error {
	for _, path := range paths {
		if strings.TrimSpace(path) == "" {
			// An unset variable must not reveal everything.
			return fmt.Errorf(`mask.%s: a path is empty: write "." for the whole result`, rule)
		}
		pattern, err := compare.ParsePattern(path)
		if err != nil {
			return fmt.Errorf("mask.%s: %w", rule, err)
		}
		*to = append(*to, pattern)
	}
	return nil
}
