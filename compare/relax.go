package compare

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/deep"
)

var errNowhere = errors.New(`say where, as in At("Lines[*].ID") or Type[time.Time]()`)

// Ignore leaves out what is selected. It never leaves out a panic.
func Ignore(where ...Selector) Rule {
	d := &declaration{effect: ignores}
	if len(where) == 0 {
		d.err = errNowhere
	}
	for _, s := range where {
		// An unset variable must not turn the whole comparison off.
		if s.from == nil && s.pattern != nil && s.pattern.text == "" && !s.filtered() {
			d.err = errors.New(`the path is empty: to ignore the whole result, write At(".")`)
		}
	}
	return declare(d, "Ignore", where)
}

// Unordered compares the selected lists as multisets: order does not count,
// duplicates do. Lists inside them keep their order unless selected too. With
// no selector it applies to every list but bytes.
func Unordered(where ...Selector) Rule {
	return declare(&declaration{effect: unorders}, "Unordered", where)
}

// KeyedBy pairs the elements of the selected lists by a field or JSON member,
// in any order. With no selector it applies to every list whose elements have it.
func KeyedBy(field string, where ...Selector) Rule {
	d := &declaration{effect: keys, keyField: strings.TrimSpace(field)}
	if d.keyField == "" {
		d.err = errors.New("name the field that holds the key")
	}
	return declare(d, "KeyedBy", where, strconv.Quote(field))
}

// KeyedByFunc is [KeyedBy] for lists of E or *E, with a key that is computed.
func KeyedByFunc[E any, K comparable](key func(E) K, where ...Selector) Rule {
	d := typed[E](keys, key == nil)
	d.keyFunc = func(v reflect.Value) reflect.Value { return reflect.ValueOf(key(as[E](v))) }
	return declare(d, fmt.Sprintf("KeyedByFunc[%s]", d.subject), where)
}

// FloatTolerance accepts floats and JSON numbers that are at most margin apart.
func FloatTolerance(margin float64, where ...Selector) Rule {
	d := &declaration{effect: toleratesFloats, absolute: margin, err: checkTolerance(margin)}
	return declare(d, "FloatTolerance", where, fmt.Sprint(margin))
}

// RelativeTolerance accepts floats and JSON numbers that differ by at most a
// fraction of the smaller magnitude: 0.01 is one percent.
func RelativeTolerance(fraction float64, where ...Selector) Rule {
	d := &declaration{effect: toleratesFloats, relative: fraction, err: checkTolerance(fraction)}
	return declare(d, "RelativeTolerance", where, fmt.Sprint(fraction))
}

// TimeTolerance accepts times that are at most margin apart. Their UTC offsets
// must still agree, unless [IgnoreTimeZone] applies. Where a selector is given
// it also applies to RFC 3339 strings.
func TimeTolerance(margin time.Duration, where ...Selector) Rule {
	d := &declaration{effect: toleratesTime, within: margin, err: checkTolerance(float64(margin))}
	return declare(d, "TimeTolerance", where, margin.String())
}

func checkTolerance(x float64) error {
	if x >= 0 && !math.IsInf(x, 0) {
		return nil
	}
	return errors.New("a tolerance must be finite and not negative")
}

// IgnoreTimeZone compares times by their instant alone. Where a selector is
// given it also applies to RFC 3339 strings.
func IgnoreTimeZone(where ...Selector) Rule {
	return declare(&declaration{effect: ignoresZone}, "IgnoreTimeZone", where)
}

// NilEqualsEmpty accepts a nil slice or map for an empty one, and JSON's null
// for [] or {}.
func NilEqualsEmpty(where ...Selector) Rule {
	return declare(&declaration{effect: equatesEmpty}, "NilEqualsEmpty", where)
}

// Normalize compares what f makes of each selected T. It is handed a deep
// copy, which it may change. If T can hold another T, only the outermost one
// is handed over.
func Normalize[T any](f func(T) T, where ...Selector) Rule {
	d := typed[T](normalizes, f == nil)
	d.normalize = func(v reflect.Value, set *ruleSet) (reflect.Value, error) {
		clone, err := deep.Copy(as[T](v), &deep.CopyOptions{
			MaxBytes: set.maxSize,
			AsData:   func(t reflect.Type) bool { return !set.concurrent || Rule{set}.isData(t) },
		})
		if err != nil {
			return v, err
		}
		clone = f(clone)
		return reflect.ValueOf(&clone).Elem(), nil
	}
	return declare(d, fmt.Sprintf("Normalize[%s]", d.subject), where)
}

// EqualFunc lets equal judge each selected T that differs by the default
// rules. It must not change its arguments.
func EqualFunc[T any](equal func(control, candidate T) bool, where ...Selector) Rule {
	d := typed[T](decidesEquality, equal == nil)
	d.equal = func(a, b reflect.Value) bool { return equal(as[T](a), as[T](b)) }
	return declare(d, fmt.Sprintf("EqualFunc[%s]", d.subject), where)
}

// UseEqual is [EqualFunc] with the type's own Equal method, which is never
// called with nil.
func UseEqual[T interface{ Equal(T) bool }](where ...Selector) Rule {
	d := typed[T](decidesEquality, false)
	d.equal, d.skipsNil = func(a, b reflect.Value) bool { return as[T](a).Equal(as[T](b)) }, true
	return declare(d, fmt.Sprintf("UseEqual[%s]", d.subject), where)
}

// AsData declares that a T, which looks like a live object because it holds a
// lock or has a method such as Close, is safe to read field by field.
func AsData[T any]() Rule {
	d := typed[T](readsAsData, false)
	name := fmt.Sprintf("AsData[%s]", d.subject)
	switch d.subject.Kind() {
	case reflect.Pointer:
		d.subject = d.subject.Elem()
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		d.err = errors.New("a value of this kind cannot be read: use Ignore or EqualFunc")
	}
	return declare(d, name, nil)
}

func typed[T any](e effect, nilFunc bool) *declaration {
	d := &declaration{effect: e, subject: reflect.TypeFor[T]()}
	if nilFunc {
		d.err = errNilFunc
	}
	return d
}

// as returns v as a T; a nil interface is the zero T.
func as[T any](v reflect.Value) (t T) {
	if v.IsValid() {
		t, _ = reflect.TypeAssert[T](v)
	}
	return t
}
