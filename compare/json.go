package compare

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/jsonvalue"
)

// JSON compares two JSON documents by meaning. Spacing, the order of members
// and the spelling of numbers and escapes do not count. Numbers are exact, null
// differs from an absent member, and every value of a repeated name counts.
// Paths and rules are those of [Values], with members in place of fields.
//
// If a document is invalid, nests deeper than 10,000 levels or is larger than
// 1 GiB, the error is a [*JSONError] and the Diff is not equal.
func JSON(control, candidate []byte, rules ...Rule) (Diff, error) {
	c := Begin(Rules(rules...))
	err := c.AddJSON(nil, control, candidate)
	if err != nil {
		c.Obstruct(nil, err.Error())
	}
	return c.Diff(), err
}

// AddJSON compares two documents as [JSON] does, beneath the path at. If it
// returns an error, a [*JSONError], it has added nothing: the caller must
// compare the documents some other way, or call Obstruct.
func (c *Comparison) AddJSON(at Path, control, candidate []byte) error {
	set, size := c.rules.rules(), int64(max(len(control), len(candidate)))
	if size > set.maxSize-c.spent {
		c.Obstruct(at, fmt.Sprintf("a document is larger than the limit of %d bytes: raise it with compare.MaxSize", set.maxSize))
		return nil
	}
	if deep.ErrUnsupported != nil {
		c.obstruct(at, deep.ErrUnsupported.Error(), true)
		return nil
	}
	spent := c.spent
	_, err := jsonvalue.Compare(control, candidate, func(trees *jsonvalue.Trees) {
		c.at(at, func(w *walker, s *state) {
			w.trees, w.knownUnequal = trees, true
			w.walk(s.node(anyType), reflect.ValueOf(&trees.A).Elem(), reflect.ValueOf(&trees.B).Elem())
		})
	})
	if invalid, ok := errors.AsType[*jsonvalue.Error](err); ok {
		side := "control"
		if invalid.Second {
			side = "candidate"
		}
		return &JSONError{Side: side, Offset: invalid.Offset, Reason: invalid.Reason}
	}
	c.spent = max(c.spent, spent+size)
	return nil
}

// complete builds the parts of two documents that were left out as equal. It
// is called before elements are paired otherwise than by position, and before
// a value that may hold such parts is shown to anyone.
func (w *walker) complete() {
	if w.trees != nil {
		w.trees.Complete()
	}
}

// asFloat returns the float64 that stands for a JSON number in users'
// functions, or v itself if it is anything else or would lose a digit.
func asFloat(v any) any {
	if n, ok := v.(jsonvalue.Number); ok {
		if f, ok := n.Float64(); ok && jsonvalue.NumberOf(f) == n {
			return f
		}
	}
	return v
}

// takesAsFloat reports whether the rule's function is given values of type t through asFloat.
func (c *clause) takesAsFloat(t reflect.Type) bool { return t == numberType && c.subject == floatType }

// JSONError says why a document could not be compared. It quotes none of the
// document, so it is safe to log.
type JSONError struct {
	Side   string // "control" or "candidate"; the control if both are invalid
	Offset int    // in bytes from the start of the document
	Reason string
}

func (e *JSONError) Error() string {
	return fmt.Sprintf("compare: invalid JSON in the %s at byte %d: %s", e.Side, e.Offset, e.Reason)
}
