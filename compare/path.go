package compare

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/penguin/penguin/internal/render"
)

// StepKind says how a Step leads into a value.
type StepKind uint8

// The kinds of Step.
const (
	FieldStep StepKind = iota // a struct field or a JSON member
	IndexStep                 // a position in a list
	KeyStep                   // a map key, or the key of an element of a keyed list
	PartStep                  // a part of a call other than its result, such as (input)
	GapStep                   // Index steps left out of a very long path
)

// Step is one step of a Path.
type Step struct {
	Kind  StepKind
	Name  string // of a field, part or header, or of the field that holds a keyed list's key
	Tag   reflect.StructTag
	Index int
	Key   any // also set, to the name, for a JSON member

	header bool         // the key is a name, in any case
	member bool         // the name is a map's key, and may be data
	owner  reflect.Type // the named type that the step leads into, by which recursion is recognised
}

// spokenName returns the name or key that says what lies beneath s, if any.
func (s *Step) spokenName() string {
	switch key := reflect.ValueOf(s.Key); {
	case s.Kind != KeyStep:
		return s.Name
	case s.Tag == "" && key.Kind() == reflect.String:
		return key.String()
	}
	return ""
}

// Path leads to a place in a value. The result itself is the empty path.
type Path []Step

// Part returns the path of a part of a call other than its result.
func Part(name string) Path { return Path{{Kind: PartStep, Name: name}} }

// Field returns a copy of p that goes on to a field.
func (p Path) Field(name string) Path { return p.with(Step{Kind: FieldStep, Name: name}) }

// Index returns a copy of p that goes on to a position.
func (p Path) Index(i int) Path { return p.with(Step{Kind: IndexStep, Index: i}) }

// Key returns a copy of p that goes on to a key. Beneath a step called header
// or trailer the key is a name, and stays in the path's pattern.
func (p Path) Key(k any) Path {
	s := Step{Kind: KeyStep, Key: k}
	if name, ok := k.(string); ok && len(p) > 0 && holdsHeaders(p[len(p)-1].Name) && headerLike(name) {
		s.Name, s.header = name, true
	}
	return p.with(s)
}

func (p Path) inPart(name string) bool {
	return len(p) > 0 && p[0].Kind == PartStep && p[0].Name == name
}

func (p Path) with(s Step) Path { return append(slices.Clip(p), s) }

// String returns the path as Go would spell it: Lines[3].Price, Stock["a"].
func (p Path) String() string { return p.Format(spellStep) }

func spellStep(_ int, s Step) string {
	if s.Kind == FieldStep {
		return s.Name
	}
	text, isString := keyText(s.Key)
	if isString {
		return strconv.Quote(text)
	}
	return text
}

// Format is String with field names and keys rendered by the caller. For a
// KeyStep, key returns all that stands between the brackets.
func (p Path) Format(key func(i int, s Step) string) string {
	var b []byte
	for i, s := range p {
		switch s.Kind {
		case FieldStep:
			b = appendName(b, key(i, s))
		case IndexStep:
			b = fmt.Appendf(b, "[%d]", s.Index)
		case KeyStep:
			b = fmt.Appendf(b, "[%s]", key(i, s))
		case PartStep:
			b = fmt.Appendf(b, "(%s)", s.Name)
		case GapStep:
			b = fmt.Appendf(b, "[…%d steps…]", s.Index)
		}
	}
	return string(b)
}

// Pattern returns the path less its indices and ids: Lines[*].Price. The way
// down through a recursive type becomes **. The text parses as a Pattern that
// matches p.
func (p Path) Pattern() string {
	s := new(shape)
	for i := range p {
		s = s.next(&p[i])
	}
	return s.String()
}

// keyText returns a key as patterns spell it, less the quotes of a string.
func keyText(key any) (text string, isString bool) {
	v := reflect.ValueOf(key)
	switch {
	case v.Kind() == reflect.String:
		return v.String(), v.Type() != numberType
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), false
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), false
	}
	return render.Value(key), false
}

func appendName(b []byte, name string) []byte {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !nameRune(r) }) {
		return fmt.Appendf(b, "[%q]", name)
	}
	if len(b) > 0 {
		b = append(b, '.')
	}
	return append(b, name...)
}

func nameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-$@", r)
}
