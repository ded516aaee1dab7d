package pseudonym

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

func newTokenizer(text string) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBufferString(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// isJSON accepts objects and lists, also several in a row.
func isJSON(text string) bool {
	if start := strings.TrimLeft(text, " \t\r\n"); start == "" || start[0] != '{' && start[0] != '[' {
		return false
	}
	for d := newTokenizer(text); ; {
		if _, err := d.ReadValue(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// json replaces the tokens that are hidden, and copies all between them.
func (w *walker) json(text string) string {
	// The lists and headers around the text are not those in it.
	defer func(root int, columns []string) { w.root, w.columns = root, columns }(w.root, w.columns)
	w.root, w.columns = len(w.path), nil
	j := jsonWalker{walker: w, Decoder: newTokenizer(text), source: text, labels: labelsIn(text)}
	for j.PeekKind() != 0 {
		j.value()
	}
	return j.out.String() + text[j.done:]
}

// labelsIn is labelOf for each object in text, by the offset after its brace.
// The label may come after the value, so this is a reading of its own.
func labelsIn(text string) map[int64]string {
	if !strings.Contains(text, `alue"`) && !strings.Contains(text, `ALUE"`) {
		return nil
	}
	labels, d := map[int64]string{}, newTokenizer(text)
	var open []int64
	for afterLabel := false; ; {
		token, err := d.ReadToken()
		if err != nil {
			return labels
		}
		isValue := afterLabel
		afterLabel = false
		switch token.Kind() {
		case '{':
			open = append(open, d.InputOffset())
		case '}':
			open = open[:len(open)-1]
		case '"':
			if container, tokens := d.StackIndex(d.StackDepth()); container == '{' && tokens%2 == 1 {
				afterLabel = isLabelMember(token.String())
			} else if isValue && sensitive.Name(token.String()) >= sensitive.Personal {
				labels[open[len(open)-1]] = token.String()
			}
		}
	}
}

// A jsonWalker reads text that isJSON has accepted, so it meets no error.
type jsonWalker struct {
	*walker
	*jsontext.Decoder
	source string
	labels map[int64]string
	out    strings.Builder
	done   int
}

func (j *jsonWalker) token(edit func(spelt string) string) {
	raw, _ := j.ReadValue()
	end := int(j.InputOffset())
	spelt := j.source[end-len(raw) : end]
	if edited := edit(spelt); edited != spelt {
		j.out.WriteString(j.source[j.done : end-len(raw)])
		j.out.WriteString(edited)
		j.done = end
	}
}

func (j *jsonWalker) quoted(isKey bool) (original string) {
	j.token(func(spelt string) string {
		return `"` + respell(spelt[1:len(spelt)-1], jsonEscapes, func(text string) string {
			if original = text; isKey {
				return j.plain(render.Leaf{Text: text, IsKey: true})
			}
			if isTime(text) {
				return j.plain(render.Leaf{Kind: render.Literal, Text: text})
			}
			return j.text(render.Leaf{Text: text})
		}) + `"`
	})
	return original
}

// value returns the text of a string, as it was.
func (j *jsonWalker) value() string {
	switch kind := j.PeekKind(); kind {
	case '"':
		return j.quoted(false)
	case '0':
		j.token(func(spelt string) string { return j.plain(render.Leaf{Kind: render.Number, Text: spelt}) })
	case 't':
		j.token(func(spelt string) string {
			if j.at.Forced() {
				return "false"
			}
			return spelt
		})
	case '{', '[':
		_, _ = j.ReadToken()
		if kind == '{' {
			j.members()
		} else {
			j.cells(func(int) bool { return j.PeekKind() != ']' }, j.child)
		}
		fallthrough
	default:
		_, _ = j.ReadToken()
	}
	return ""
}

func (j *jsonWalker) members() {
	outer, label := j.columns, j.labels[j.InputOffset()]
	for j.PeekKind() != '}' {
		if name := j.quoted(true); strings.EqualFold(name, "value") {
			j.child(keyStep(name), label)
		} else {
			j.child(keyStep(name), "")
		}
	}
	j.columns = outer
}

// child reads the next value, as if it stood under label too, if there is one.
func (j *jsonWalker) child(step compare.Step, label string) string {
	j.enter(step)
	defer j.leave()
	if label != "" {
		return j.child(keyStep(label), "")
	}
	return j.value()
}
