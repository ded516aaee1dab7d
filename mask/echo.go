package mask

import (
	"strings"
	"sync"
	"unicode"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// Knowing returns a Masker for one call. Whatever m would hide in values, such
// as the call's input and results, it also hides where a message repeats it:
// nothing else can tell that "no stock for taro" names a person.
//
// The values are read when the first message is masked, if ever, so they must
// not change while the returned Masker is in use.
func (m *Masker) Knowing(values ...any) *Masker {
	call := *m.orDefault()
	if call.known != nil {
		values = append(values[:len(values):len(values)], call.known.values...)
	}
	call.known = &known{values: values}
	return &call
}

type known struct {
	values []any
	once   sync.Once
	hidden *hiddenTexts // nil if a rule panicked
}

func (k *known) texts(m *Masker) *hiddenTexts {
	k.once.Do(func() {
		hidden := new(hiddenTexts)
		for _, value := range k.values {
			if err, ok := value.(error); ok {
				hidden.addError(m, err)
				continue
			}
			hidden.add(m.viewAt(nil), value)
			if len(m.hide)+len(m.funcs) > 0 { // nothing says which value is the input
				hidden.add(m.viewAt(compare.Part("input")), value)
			}
		}
		k.hidden = hidden
	})
	return k.hidden
}

// withEchoes adds to parts what a message repeats of hidden values.
func (v *view) withEchoes(parts []sensitive.Span, l render.Leaf) []sensitive.Span {
	if v.reveal == entirely {
		return parts
	}
	least := sensitive.Personal
	if v.reveal == butCredentials {
		least = sensitive.Secret
	}
	message := l.Text[:min(len(l.Text), 2*maxMessage)]
	if l.Err != nil {
		var held hiddenTexts
		held.addError(v.m, l.Err)
		parts = held.find(parts, message, least)
	}
	if v.m.known != nil {
		parts = v.m.known.texts(v.m).find(parts, message, least)
	}
	return sensitive.Merge(parts)
}

// hiddenTexts holds what was hidden in some values.
type hiddenTexts struct {
	words      map[string]sensitive.Class // in lower case
	phrases    map[string]sensitive.Class
	incomplete bool
}

func (h *hiddenTexts) add(at *view, value any) {
	h.incomplete = !render.Walk(value, &collector{view: at, into: h}) || h.incomplete
}

func (h *hiddenTexts) addError(m *Masker, err error) {
	// The fields of an error hold its own wording, so only their names count.
	c := &collector{view: &view{m: m}, into: h, namedOnly: true}
	h.incomplete = !render.WalkError(err, c) || h.incomplete
}

// note records text, and those of its words that could be repeated alone.
func (h *hiddenTexts) note(text string, class sensitive.Class, everyWord bool) {
	if h.words == nil {
		h.words, h.phrases = map[string]sensitive.Class{}, map[string]sensitive.Class{}
	}
	text = strings.TrimSpace(text[:min(len(text), maxScanned)])
	words := 0
	for start, end := range sensitive.Words(text) {
		words++
		word := text[start:end]
		telling := everyWord || strings.ContainsFunc(word, unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
		if telling && len(word) > 1 && (!sensitive.Ordinary(word) || word == text) {
			word = strings.ToLower(word)
			h.words[word] = max(h.words[word], class)
		}
	}
	if len(text) > 3 && (words > 1 || class == sensitive.Secret) {
		h.phrases[text] = max(h.phrases[text], class)
	}
}

func (h *hiddenTexts) find(parts []sensitive.Span, message string, least sensitive.Class) []sensitive.Span {
	if h == nil {
		panic("mask: the call's values could not be read")
	}
	for phrase, class := range h.phrases {
		if class >= least {
			parts = sensitive.FindCopies(parts, message, phrase, class)
		}
	}
	if len(h.words) == 0 && !h.incomplete {
		return parts
	}
	for start, end := range sensitive.Words(message) {
		word := message[start:end]
		class := h.words[strings.ToLower(word)]
		if h.incomplete && !sensitive.Ordinary(word) {
			class = max(class, sensitive.Personal) // it may be in what was not read
		}
		if class >= least {
			parts = append(parts, sensitive.Span{Start: start, End: end, Class: class})
		}
	}
	return parts
}

// collector is the render.Filter that fills a hiddenTexts.
type collector struct {
	*view
	into      *hiddenTexts
	namedOnly bool
}

func (*collector) Mode() render.Mode { return render.Open }

func (c *collector) Show(l render.Leaf) (string, bool) {
	if l.Kind == render.Literal && (l.Text == "true" || l.Text == "false") {
		return "", true
	}
	if class := c.hidesWhole(l); class != sensitive.Harmless {
		c.into.note(l.Text, class, true)
	} else if c.namedOnly {
		return "", true
	} else if c.userHides(l.Text) {
		c.into.note(l.Text, sensitive.Personal, true)
	} else {
		whole, parts := c.hidesContent(l)
		if whole != sensitive.Harmless {
			c.into.note(l.Text, whole, false)
			parts = sensitive.Find(l.Text[:min(len(l.Text), maxScanned)])
		}
		for _, part := range parts {
			c.into.note(l.Text[part.Start:part.End], part.Class, true)
		}
	}
	return "", true
}
