package compare

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Selector says where a rule applies. A rule with several selectors applies
// wherever one of them does.
type Selector struct {
	text    string
	pattern *Pattern     // nil: anywhere
	from    reflect.Type // the pattern starts at each value of this type; nil: at the top
	filters []func(Difference) bool
	kinds   []Kind
	err     error
}

// At selects a path and all beneath it. See [ParsePattern] for the syntax.
func At(pattern string) Selector {
	p, err := ParsePattern(pattern)
	return Selector{text: fmt.Sprintf("At(%q)", pattern), pattern: &p, err: err}
}

// Type selects every T or *T, wherever it stands, and all beneath it. If T is
// an interface, it selects the values that implement it.
func Type[T any]() Selector {
	t := reflect.TypeFor[T]()
	return Selector{text: fmt.Sprintf("Type[%s]()", t), pattern: new(Pattern), from: t}
}

// Field selects a path inside every T, as in Field[Line]("ID").
func Field[T any](pattern string) Selector {
	s := At(pattern)
	s.from = reflect.TypeFor[T]()
	s.text = fmt.Sprintf("Field[%s](%q)", s.from, pattern)
	if s.err == nil {
		_, s.err = resolve(s.from, s.pattern, 0)
	}
	return s
}

// OfKind selects differences of the given kinds. Like [When], it serves
// [Ignore], [Explain] and [Phantom].
func OfKind(kinds ...Kind) Selector { return Selector{}.OfKind(kinds...) }

// When selects the differences that test accepts. It must not change them.
func When(test func(Difference) bool) Selector { return Selector{}.When(test) }

// Both turns a test of two values into one for [When]. It accepts no
// difference unless both sides are a T. A JSON number is a float64 if that
// loses none of its digits.
func Both[T any](test func(control, candidate T) bool) func(Difference) bool {
	if test == nil {
		return nil
	}
	return func(d Difference) bool {
		if reflect.TypeFor[T]() == floatType {
			d.Control, d.Candidate = asFloat(d.Control), asFloat(d.Candidate)
		}
		control, controlOK := d.Control.(T)
		candidate, candidateOK := d.Candidate.(T)
		return controlOK && candidateOK && test(control, candidate)
	}
}

// OfKind narrows s to differences of the given kinds.
func (s Selector) OfKind(kinds ...Kind) Selector {
	if len(kinds) == 0 || s.kinds != nil {
		s.err = errors.New("give OfKind once, with at least one kind")
	}
	s.kinds = slices.Clone(kinds)
	s.text = strings.TrimPrefix(fmt.Sprintf("%s.OfKind(%s)", s.text, strings.Trim(fmt.Sprint(kinds), "[]")), ".")
	return s
}

// When narrows s to the differences that test accepts.
func (s Selector) When(test func(Difference) bool) Selector {
	if test == nil {
		s.err = errNilFunc
	}
	s.filters = append(slices.Clip(s.filters), test)
	s.text = strings.TrimPrefix(s.text+".When(…)", ".")
	return s
}

// String returns the selector as it was written.
func (s Selector) String() string { return s.text }

// filtered reports whether s needs a difference to look at.
func (s Selector) filtered() bool { return s.kinds != nil || s.filters != nil }

// isA reports whether a value of type t can be handed to a func(want).
func isA(t, want reflect.Type) bool {
	return t == want || want.Kind() == reflect.Interface && t.Implements(want)
}

func isOrPointsTo(t, want reflect.Type) bool {
	return isA(t, want) || t.Kind() == reflect.Pointer && t.Elem() == want
}
