// Package render writes any value as one short line of text. It is the only
// code that does, so a Filter sees everything that could be shown.
package render

import (
	"reflect"

	"github.com/penguin/penguin/internal/sensitive"
)

// StepKind says how a value is reached from the one that holds it.
type StepKind uint8

const (
	FieldStep  StepKind = iota // a struct field
	MemberStep                 // a member of JSON held in text
	IndexStep
	KeyStep
)

// Step leads from a value to one inside it.
type Step struct {
	Kind  StepKind
	Name  string // of the field or member, or the key if that is a string
	Tag   reflect.StructTag
	Index int
	Key   any // of a member too, which is how patterns match it
}

// LeafKind says what a Leaf's text stands for.
type LeafKind uint8

const (
	Text    LeafKind = iota // a string or bytes
	Message                 // the text of an error
	Number
	Literal // a time, boolean or the like
	Sealed  // a whole value of any shape
)

// Leaf is a value with nothing inside it, whole and unescaped.
type Leaf struct {
	Kind  LeafKind
	Text  string
	IsKey bool            // it is, or is part of, a map key or member name
	Class sensitive.Class // what the name of its type says
	Err   error           // of a Message
}

// Mode says how to treat the value at the current place.
type Mode uint8

const (
	Open     Mode = iota // look inside, also into JSON held in text
	Verbatim             // look inside, but leave text as it is spelt
	Seal                 // show as one leaf
)

// Filter follows the walk over a value and decides what is shown of it.
type Filter interface {
	Enter(Step)
	Leave()
	Mode() Mode
	// Show returns the leaf's text, with any parts replaced, or else a
	// placeholder that stands for all of it.
	Show(Leaf) (text string, placeholder bool)
}

// limits bound one walk.
type limits struct {
	bytes    int // of output, give or take one leaf and the closing brackets
	text     int // bytes shown of one text
	elements int // shown of one list or map
	depth    int
	steps    int // values visited and keys sorted
}

var (
	lineLimits = limits{bytes: 512, text: 200, elements: 16, depth: 8, steps: 10_000}
	sealLimits = limits{bytes: 1 << 16, text: 1 << 16, elements: 1 << 12, depth: 16, steps: 10_000}
	keyLimits  = limits{bytes: 128, text: 128, elements: 8, depth: 4, steps: 32}
	walkLimits = limits{bytes: 1 << 30, elements: 1 << 30, depth: 64, steps: 250_000}
)

// Value renders v as it is, but for credentials. It never panics.
func Value(v any) (text string) {
	defer func() {
		if recover() != nil {
			text = "<unprintable " + reflect.TypeOf(v).String() + ">"
		}
	}()
	return Filtered(v, &credentials{})
}

// Filtered renders what f lets through of v. A panic in f passes through.
func Filtered(v any, f Filter) string { return line(reflect.ValueOf(v), f, lineLimits) }

// Key is Filtered for a map key.
func Key(key any, f Filter) string {
	p := printer{filter: f, limits: lineLimits, inKey: true}
	p.value(reflect.ValueOf(key))
	return string(p.out)
}

// Walk shows f the leaves of v, many more than fit on a line, and reports
// whether that was all of them. It calls no Error method.
func Walk(v any, f Filter) (complete bool) {
	p := printer{filter: f, limits: walkLimits, silent: true}
	p.value(reflect.ValueOf(v))
	return !p.cut
}

func line(v reflect.Value, f Filter, l limits) string {
	p := printer{filter: f, limits: l, out: make([]byte, 0, 64)}
	p.value(v)
	return string(p.out)
}

// everything is the Filter that hides nothing, for text that is never shown.
type everything struct{}

func (everything) Enter(Step)                 {}
func (everything) Leave()                     {}
func (everything) Mode() Mode                 { return Verbatim }
func (everything) Show(l Leaf) (string, bool) { return l.Text, false }

const (
	secret      = "<secret>"
	otherSecret = "<another secret>"
	// scanWindow is how far beyond the text shown credentials are looked for.
	scanWindow = 16 << 10
)

// credentials is the Filter that hides nothing else. Nothing is entered
// beneath a sealed place, so one flag is all its state.
type credentials struct{ sealed bool }

func (c *credentials) Enter(s Step) { c.sealed = sensitive.Field(s.Name, s.Tag) == sensitive.Secret }
func (c *credentials) Leave()       { c.sealed = false }

func (c *credentials) Mode() Mode {
	if c.sealed {
		return Seal
	}
	return Verbatim
}

func (c *credentials) Show(l Leaf) (string, bool) {
	switch {
	case l.Kind == Sealed || l.Class == sensitive.Secret:
		return secret, true
	case l.Kind == Text || l.Kind == Message:
		text := l.Text[:min(len(l.Text), scanWindow)]
		if l.Err != nil {
			text = withoutHeldSecrets(text, l.Err)
		}
		if shown := withoutCredentials(text); shown != text || l.Err != nil {
			return shown, false
		}
	}
	return l.Text, false
}

func withoutCredentials(text string) string {
	return sensitive.Replace(text, sensitive.FindCredentials(text), func(string, sensitive.Class) string { return secret })
}
