package compare

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// maxPatternSteps lets the positions in a pattern fit one machine word.
const maxPatternSteps = 63

// Pattern matches paths. See ParsePattern.
type Pattern struct {
	text  string
	steps []patternStep
}

type patternStep struct {
	kind      patternKind
	name      string
	bracketed bool
}

type patternKind uint8

const (
	named    patternKind = iota // .name, ["name"], [3]
	part                        // (name)
	anyStep                     // * or [*]
	anyDepth                    // **
)

// ParsePattern reads a pattern such as Lines[*].Price, **.UpdatedAt,
// (input).Cache or Header["Date"]. A * stands for one step and ** for any
// number, none included; .name and ["name"] are the same step. The result
// itself is "." or "".
func ParsePattern(text string) (Pattern, error) {
	p := Pattern{text: strings.TrimSpace(text)}
	rest := strings.TrimPrefix(p.text, "(result)")
	if rest == "." || rest == "$" {
		return p, nil
	}
	if strings.HasPrefix(rest, "$.") || strings.HasPrefix(rest, "$[") {
		rest = rest[1:]
	}
	for rest != "" {
		step, after, err := cutStep(rest, len(p.steps) == 0)
		if err != nil {
			return Pattern{}, fmt.Errorf("path pattern %q, at %q: %w", text, rest, err)
		}
		if len(p.steps) == maxPatternSteps {
			return Pattern{}, fmt.Errorf("path pattern %.40q… has more than %d steps: use ** for the way down", text, maxPatternSteps)
		}
		p.steps, rest = append(p.steps, step), after
	}
	return p, nil
}

func cutStep(text string, first bool) (step patternStep, rest string, err error) {
	if text[0] == '(' {
		name, rest, ok := strings.Cut(text[1:], ")")
		if !ok || name == "" {
			return step, "", errors.New("want a part such as (input)")
		}
		return patternStep{kind: part, name: name}, rest, nil
	}
	text, dotted := strings.CutPrefix(text, ".")
	switch {
	case strings.HasPrefix(text, "["):
		return cutBrackets(strings.TrimSpace(text[1:]))
	case !dotted && !first:
		return step, "", errors.New(`want . or [ between steps; write an unusual name as ["a name"]`)
	case strings.HasPrefix(text, "**"):
		return patternStep{kind: anyDepth}, text[2:], nil
	case strings.HasPrefix(text, "*"):
		return patternStep{kind: anyStep}, text[1:], nil
	}
	rest = strings.TrimLeftFunc(text, nameRune)
	if rest == text {
		return step, "", errors.New("want a name, * or **")
	}
	return patternStep{kind: named, name: text[:len(text)-len(rest)]}, rest, nil
}

func cutBrackets(text string) (step patternStep, rest string, err error) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] != '\'' {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(text[len(quoted):]), "]"); ok {
			name, err := strconv.Unquote(quoted)
			return patternStep{named, name, true}, rest, err
		}
	}
	inner, rest, closed := strings.Cut(text, "]")
	inner = strings.TrimSpace(inner)
	switch {
	case !closed || strings.Contains(inner, `"`):
		return step, "", errors.New(`want [*], [3] or ["key"], with the bracket and quotes closed`)
	case inner == "*" || inner == "":
		return patternStep{kind: anyStep}, rest, nil
	case len(inner) >= 2 && inner[0] == '\'' && inner[len(inner)-1] == '\'':
		inner = inner[1 : len(inner)-1]
	case strings.Contains(inner, "*"):
		return step, "", errors.New("a * stands for a whole step: write [*]")
	}
	return patternStep{named, inner, true}, rest, nil
}

// String returns the text that p was parsed from.
func (p Pattern) String() string { return p.text }

// Covers reports whether path is at or beneath the pattern. The empty pattern
// covers the result, but not the other parts of a call.
func (p Pattern) Covers(path Path) bool {
	if len(p.steps) == 0 {
		return len(path) == 0 || path[0].Kind != PartStep
	}
	at := p.start()
	for i := 0; i < len(path) && at != 0 && !p.matched(at); i++ {
		at = p.advance(at, &path[i])
	}
	return p.matched(at)
}

// Reaches reports whether the pattern could match something beneath path.
func (p Pattern) Reaches(path Path) bool {
	at := p.start()
	for i := 0; i < len(path) && at != 0; i++ {
		at = p.advance(at, &path[i])
	}
	return p.pending(at)
}

// positions is a set of places in a pattern: bit i is set if the first i steps
// can match the path so far.
type positions uint64

func (p Pattern) start() positions          { return p.skipDepth(1) }
func (p Pattern) matched(at positions) bool { return at>>len(p.steps) != 0 }
func (p Pattern) pending(at positions) bool { return at&^(1<<len(p.steps)) != 0 }

func (p Pattern) skipDepth(at positions) positions {
	for i, s := range p.steps {
		if s.kind == anyDepth && at&(1<<i) != 0 {
			at |= 2 << i
		}
	}
	return at
}

func (p Pattern) advance(at positions, s *Step) positions {
	var next positions
	for at &^= 1 << len(p.steps); at != 0; at &= at - 1 {
		i := bits.TrailingZeros64(uint64(at))
		if want := p.steps[i]; want.kind == anyDepth {
			next |= 1 << i
		} else if want.matches(s) {
			next |= 2 << i
		}
	}
	return p.skipDepth(next)
}

func (want patternStep) matches(s *Step) bool {
	if s.Kind == GapStep || (s.Kind == PartStep) != (want.kind == part) {
		return false
	}
	return want.kind == anyStep || want.name == s.label() || s.header && strings.EqualFold(want.name, s.Name)
}

// label is the text by which a pattern names the step.
func (s *Step) label() string {
	switch {
	case s.Kind == IndexStep:
		return strconv.Itoa(s.Index)
	case s.Kind == KeyStep && !s.header:
		text, _ := keyText(s.Key)
		return text
	}
	return s.Name
}
