package compare

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/penguin/penguin/internal/deep"
)

// maxChain bounds the walk through wrapped errors, which may form a cycle.
const maxChain = 100

var (
	errorType = reflect.TypeFor[error]()
	errorPath = Part("error")
)

// ErrorsByIs accepts two errors with different messages if errors.Is finds the
// innermost error of one in the other.
func ErrorsByIs(where ...Selector) Rule {
	return declare(&declaration{effect: matchesErrors, sameError: sameRoots}, "ErrorsByIs", where)
}

// ErrorsByType accepts two errors with different messages if they and what
// they wrap have the same types. Wrapping by fmt.Errorf does not count, and all
// errors made by errors.New have one type.
func ErrorsByType(where ...Selector) Rule {
	same := func(a, b error) bool { return slices.Equal(errorTypes(a), errorTypes(b)) }
	return declare(&declaration{effect: matchesErrors, sameError: same}, "ErrorsByType", where)
}

// ErrorsByPresence accepts any error for any other, but not for nil.
func ErrorsByPresence(where ...Selector) Rule {
	same := func(_, _ error) bool { return true }
	return declare(&declaration{effect: matchesErrors, sameError: same}, "ErrorsByPresence", where)
}

func (w *walker) errors(n *node, a, b error) {
	var same bool
	if !w.guard("an Error method", func() { same = sameMessage(a, b) }) || same {
		return
	}
	if a != nil && b != nil && !typedNil(a) && !typedNil(b) {
		for _, c := range n.rules[matchesErrors] {
			if !w.guard(c.text, func() { same = c.sameError(thaw(a), thaw(b)) }) {
				return
			}
			if same {
				w.hit(c)
				return
			}
		}
	}
	d := Difference{Kind: ErrorDiffers}
	if typedNil(a) || typedNil(b) {
		d.Note = "a nil pointer in an error is not a nil error"
	}
	w.guard("an Error or Unwrap method", func() { d.Class = errorClass(a) + " → " + errorClass(b) })
	w.differ(n, d, reflect.ValueOf(a), reflect.ValueOf(b))
}

func sameMessage(a, b error) bool {
	switch {
	case a == nil || b == nil:
		return a == nil && b == nil
	case typedNil(a) || typedNil(b):
		return typedNil(a) && typedNil(b) && reflect.TypeOf(thaw(a)) == reflect.TypeOf(thaw(b))
	}
	return a.Error() == b.Error()
}

// thaw returns the error that a frozen one stands for.
func thaw(err error) error {
	if frozen, ok := err.(*deep.FrozenError); ok && frozen != nil && frozen.Err != nil { //nolint:errorlint // only the outermost is ever frozen
		return frozen.Err
	}
	return err
}

// thawed is d as users' functions are to see it, with the errors themselves.
func thawed(d Difference) Difference {
	if err, ok := d.Control.(*deep.FrozenError); ok {
		d.Control = thaw(err)
	}
	if err, ok := d.Candidate.(*deep.FrozenError); ok {
		d.Candidate = thaw(err)
	}
	return d
}

func typedNil(err error) bool {
	v := reflect.ValueOf(thaw(err))
	return v.Kind() == reflect.Pointer && v.IsNil()
}

// unwrapAll lists err and all that it wraps, and of those the ones that wrap nothing.
func unwrapAll(err error) (chain, roots []error) {
	chain = []error{err}
	for i := 0; i < len(chain) && len(chain) < maxChain; i++ {
		before := len(chain)
		if !typedNil(chain[i]) {
			switch e := chain[i].(type) { //nolint:errorlint // this is the unwrapping
			case interface{ Unwrap() error }:
				chain = append(chain, e.Unwrap())
			case interface{ Unwrap() []error }:
				chain = append(chain, e.Unwrap()...)
			}
			chain = slices.DeleteFunc(chain, func(e error) bool { return e == nil })
		}
		if len(chain) == before {
			roots = append(roots, chain[i])
		}
	}
	return chain, roots
}

func sameRoots(a, b error) bool {
	chainA, rootsA := unwrapAll(a)
	chainB, rootsB := unwrapAll(b)
	holdsAll := func(err error, roots []error) bool {
		return !slices.ContainsFunc(roots, func(root error) bool { return !errors.Is(err, root) })
	}
	if max(len(chainA), len(chainB)) >= maxChain || len(rootsA) != len(rootsB) {
		return false
	}
	if len(rootsA) == 1 {
		return holdsAll(a, rootsB) || holdsAll(b, rootsA)
	}
	return holdsAll(a, rootsB) && holdsAll(b, rootsA)
}

func errorTypes(err error) []string {
	var types []string
	chain, _ := unwrapAll(err)
	for _, e := range chain {
		if name := fmt.Sprintf("%T", e); !strings.HasPrefix(name, "*fmt.wrapError") && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

// errorClass describes an error without its values: by its types, and by the
// first few words of its message that are in a fixed vocabulary.
func errorClass(err error) string {
	switch {
	case err == nil:
		return "nil"
	case typedNil(err):
		return fmt.Sprintf("nil %T", thaw(err))
	}
	types := errorTypes(thaw(err))
	class := strings.Join(types[:min(len(types), 3)], "/")
	message := err.Error()
	message = quotedPattern.ReplaceAllString(message[:min(len(message), 1024)], " ")
	var words []string
	for word := range strings.FieldsSeq(strings.ToLower(message)) {
		word = strings.TrimFunc(word, unicode.IsPunct)
		if len(words) < 4 && slices.Contains(failureWords, word) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	if len(words) > 0 {
		class += "(" + strings.Join(words, " ") + ")"
	}
	return class
}

var quotedPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B'[^']*'\B|` + "`[^`]*`")

// failureWords enter fingerprints, so the list is fixed.
var failureWords = strings.Fields(`aborted already ambiguous bad blocked broken busy canceled cancelled cannot closed
	conflict connection constraint corrupt deadline deadlock decode denied disabled divide duplicate empty encode eof exceeded
	exceeds exhausted exist exists expired forbidden found full illegal improper incomplete incorrect insufficient invalid large limit
	locked long malformed many mismatch missing negative nil no not null overflow parse permission positive quota range refused rejected
	required reset rows short small stale stock suspended syntax timeout too unauthenticated unauthorized unavailable
	unexpected unimplemented unknown unmarshal unreachable unrecognized unsupported violates wrong zero`)
