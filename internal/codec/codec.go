package codec

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

const (
	// MaxSize bounds a text that is parsed, and the memory of one value.
	MaxSize = 256 << 20
	// MaxDepth bounds the nesting of a value. Pointers and interfaces count.
	MaxDepth = 2000
)

// ErrTooLarge is returned for a value or text past the size limit.
var ErrTooLarge = errors.New("it is larger than the size limit")

// Options is what a Codec knows beyond the standard library.
type Options struct {
	// Types may stand inside an interface. T also covers *T, []T and the like.
	// An error of such a type comes back as itself, so errors.As holds.
	Types []reflect.Type
	// Sentinels come back as the same error, so == and errors.Is hold.
	Sentinels []Sentinel
	// MaxBytes is roughly the longest text that Encode may make of one value. 0: MaxSize.
	MaxBytes int64
	// TypeAdvice and SentinelAdvice end the errors about an unknown type or
	// sentinel, as in "register it with golden.WithType".
	TypeAdvice, SentinelAdvice string
}

// A Sentinel is an error that is known by its identity.
type Sentinel struct {
	Name string // in files; if empty, the message
	Err  error
}

// A Codec is safe for concurrent use.
type Codec struct {
	options Options
	named   map[string]reflect.Type
	parsed  sync.Map // the name of a type to the reflect.Type
	names   sync.Map // the reverse
}

// New returns a Codec, or says what is wrong with the options.
func New(o Options) (c *Codec, err error) {
	defer contain(&err)
	c = &Codec{options: o, named: maps.Clone(standardTypes)}
	if o.MaxBytes <= 0 {
		c.options.MaxBytes = MaxSize
	}
	for _, t := range o.Types {
		if err := c.register(t); err != nil {
			return nil, err
		}
	}
	c.options.Sentinels = slices.Clone(standardSentinels)
	for _, s := range o.Sentinels {
		if err := c.addSentinel(s); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Encode returns the tree of v as its static type T, sharing no mutable memory
// with v. Its errors name the field and hold none of v's data. For an error,
// let T be error: a nil one is null.
func Encode[T any](c *Codec, v T) (Node, error) { return c.Encode(reflect.ValueOf(&v).Elem()) }

// Encode is [Encode] for a type known at run time. Given reflect.ValueOf(x) it
// leaves x's own type unnamed, for Decode to supply; the zero Value is null.
func (c *Codec) Encode(v reflect.Value) (n Node, err error) {
	defer contain(&err)
	if !v.IsValid() {
		return Node{}, nil
	}
	e := encoder{Codec: c, budget: budget{left: c.options.MaxBytes}}
	return e.value(v)
}

// Decode fills the zero value that into points to with a fresh copy of what n
// holds. A field that n lacks stays zero; one that the type lacks is an error.
// A nil n is null.
func (c *Codec) Decode(n *Node, into any) (err error) {
	defer contain(&err)
	v := reflect.ValueOf(into)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return fmt.Errorf("cannot decode into %T: pass a pointer", into)
	}
	if n == nil {
		n = new(Node)
	}
	d := decoder{Codec: c, budget: budget{left: 4 * MaxSize}}
	return d.value(n, v.Elem())
}

func contain(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("a method of the value panicked with a %T", r)
	}
}

type budget struct {
	left  int64
	depth int
}

var errTooDeep = fmt.Errorf("it is nested more than %d deep", MaxDepth)

func (b *budget) spend(count int, size uintptr) error {
	if b.left -= int64(count) * int64(size); b.left < 0 {
		return ErrTooLarge
	}
	return nil
}

// A PathError says where in a value something went wrong.
type PathError struct {
	Err   error
	steps []string // innermost first
}

// Path returns the place, such as Lines[3].Price. A very long one is cut.
func (e *PathError) Path() string {
	const most = 24
	steps := slices.Clone(e.steps[max(0, len(e.steps)-most):])
	slices.Reverse(steps)
	if len(e.steps) > most {
		steps = append(steps, "…")
	}
	return strings.TrimPrefix(strings.Join(steps, ""), ".")
}

func (e *PathError) Error() string { return e.Path() + ": " + e.Err.Error() }
func (e *PathError) Unwrap() error { return e.Err }

func under(step string, err error) error {
	at, ok := err.(*PathError) //nolint:errorlint // only our own, outermost
	if !ok {
		at = &PathError{Err: err}
	}
	at.steps = append(at.steps, step)
	return at
}

func underIndex(i int, err error) error { return under(fmt.Sprintf("[%d]", i), err) }
