package mask

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
)

// Masker renders values without what is secret or personal in them. It is safe
// for concurrent use. No method panics: one that fails returns nothing and
// counts a fault. A nil Masker applies the defaults.
type Masker struct {
	*policy
	digests *digester
	faults  *atomic.Uint64
	known   *known
}

// New returns a Masker that applies rules on top of the defaults.
func New(rules ...Rule) (*Masker, error) {
	m := &Masker{policy: new(policy), digests: currentDigester(), faults: new(atomic.Uint64)}
	var errs []error
	for _, rule := range rules {
		if rule.apply != nil {
			errs = append(errs, rule.apply(m.policy))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return m, nil
}

var defaultMasker = sync.OnceValue(func() *Masker {
	m, _ := New() // only rules can fail
	return m
})

func (m *Masker) orDefault() *Masker {
	if m == nil || m.policy == nil {
		return defaultMasker()
	}
	return m
}

// Faults returns how many times a method has failed.
func (m *Masker) Faults() uint64 { return m.orDefault().faults.Load() }

// contain is deferred by methods that set their results only when they return.
func (m *Masker) contain(masked *bool) {
	if recover() == nil {
		return
	}
	m.faults.Add(1)
	if masked != nil {
		*masked = true
	}
}

// Show renders v, which stands at the path at, as one short line that shares
// no memory with v. It also reports whether anything was hidden.
func (m *Masker) Show(at compare.Path, v any) (text string, masked bool) {
	m = m.orDefault()
	defer m.contain(&masked)
	view := m.viewAt(at)
	text = render.Filtered(v, view)
	return text, view.masked
}

// Label masks the value of a call's key or label, which rules know as
// (label).name. A harmless value is returned as it is.
func (m *Masker) Label(name, value string) string {
	m = m.orDefault()
	defer m.contain(nil)
	v := view{m: m, place: m.root()}
	v.descend(&compare.Step{Kind: compare.PartStep, Name: "label"})
	v.descend(&compare.Step{Kind: compare.FieldStep, Name: name})
	return v.text(render.Leaf{Kind: render.Text, Text: value})
}

// Message masks the text of an error, panic or reason, keeping its wording.
// The result is one line; text past 1 KB is left out.
func (m *Masker) Message(text string) string {
	m = m.orDefault()
	defer m.contain(nil)
	v := view{m: m}
	return strings.Clone(v.text(render.Leaf{Kind: render.Message, Text: text}))
}
