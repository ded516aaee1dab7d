package render

import (
	"reflect"
	"strings"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/sensitive"
)

// ErrorText returns the message of err, or false if its Error method panics.
func ErrorText(err error) (string, bool) { return call(err.Error) }

// call runs a user's method.
func call(method func() string) (text string, ok bool) {
	defer func() { _ = recover() }()
	return method(), true
}

// WalkError is Walk for the fields of an error, which its message may repeat.
// The caller may already have the error behind a deep.FrozenError, and reading
// a map while another goroutine writes it is fatal, so those maps are left out.
func WalkError(err error, f Filter) (complete bool) {
	_, frozen := err.(*deep.FrozenError) //nolint:errorlint // only the outermost error is ever frozen
	p := printer{filter: f, limits: walkLimits, silent: true, skipMaps: frozen}
	p.steps = lineLimits.steps
	p.value(reflect.ValueOf(err))
	return !p.cut
}

func withoutHeldSecrets(message string, err error) string {
	held := heldSecrets{message: message}
	WalkError(err, &held)
	return sensitive.Replace(message, sensitive.Merge(held.spans), func(string, sensitive.Class) string { return secret })
}

// heldSecrets finds the credentials of a value in a message.
type heldSecrets struct {
	message string
	spans   []sensitive.Span
	inside  int // how many steps beneath a credential's name
}

func (h *heldSecrets) Mode() Mode { return Verbatim }
func (h *heldSecrets) Leave()     { h.inside = max(0, h.inside-1) }

func (h *heldSecrets) Enter(s Step) {
	if h.inside > 0 || sensitive.Field(s.Name, s.Tag) == sensitive.Secret {
		h.inside++
	}
}

func (h *heldSecrets) Show(l Leaf) (string, bool) {
	if (h.inside > 0 || l.Class == sensitive.Secret) && l.Kind != Literal && strings.TrimSpace(l.Text) != "" {
		h.spans = sensitive.FindCopies(h.spans, h.message, l.Text, sensitive.Secret)
	}
	return "", true
}
