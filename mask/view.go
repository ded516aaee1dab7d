package mask

import (
	"slices"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

const (
	maxMessage        = 1 << 10  // bytes of a message that are shown
	maxMessageScanned = 16 << 10 // more, so that the cut splits no pattern
)

// view is the render.Filter of one walk.
type view struct {
	m *Masker
	place
	above  []place
	path   compare.Path // kept only if a rule needs it
	masked bool
	sealed bool // a whole credential was hidden
}

func (m *Masker) viewAt(path compare.Path) *view {
	v := &view{m: m, place: m.root()}
	for i := range path {
		v.descend(&path[i])
	}
	return v
}

// descend moves on for good, unlike Enter.
func (v *view) descend(s *compare.Step) {
	if v.m.needsPaths() {
		v.path = append(v.path, *s)
	}
	v.place = v.m.enter(v.place, s, v.path)
}

var stepKinds = [...]compare.StepKind{
	render.FieldStep: compare.FieldStep, render.MemberStep: compare.KeyStep,
	render.IndexStep: compare.IndexStep, render.KeyStep: compare.KeyStep,
}

func (v *view) Enter(s render.Step) {
	if v.above == nil {
		v.above = make([]place, 0, 8)
	}
	v.above = append(v.above, v.place)
	v.descend(&compare.Step{Kind: stepKinds[s.Kind], Name: s.Name, Tag: s.Tag, Index: s.Index, Key: s.Key})
}

func (v *view) Leave() {
	last := len(v.above) - 1
	v.place, v.above = v.above[last], v.above[:last]
	v.path = v.path[:max(0, len(v.path)-1)]
}

func (v *view) Mode() render.Mode {
	if v.class == sensitive.Secret {
		return render.Seal
	}
	return render.Open
}

// decide returns the class under which all of l is hidden, or else its hidden parts.
func (v *view) decide(l render.Leaf) (whole sensitive.Class, parts []sensitive.Span) {
	if whole = v.hidesWhole(l); whole != sensitive.Harmless {
		return whole, nil
	}
	if v.userHides(l.Text) || l.Kind == render.Text && !l.IsKey && v.hidesInside(l.Text) {
		return sensitive.Personal, nil
	}
	return v.hidesContent(l)
}

// hidesInside reports whether Hide may name a part of text, which is JSON that
// could not be opened: it is cut off, or lies too deep.
func (v *view) hidesInside(text string) bool { return render.OpensJSON(text) && v.hidesBeneath(v.path) }

func (v *view) hidesBeneath(path compare.Path) bool {
	return slices.ContainsFunc(v.m.hide, func(p compare.Pattern) bool { return p.Reaches(path) })
}

func (v *view) userHides(text string) bool {
	for _, hide := range v.m.funcs {
		if hide(v.path, text) {
			return true
		}
	}
	return false
}

func (v *view) Show(l render.Leaf) (string, bool) {
	if l.Text == "" && v.class != sensitive.Secret && l.Class != sensitive.Secret {
		return "", false
	}
	whole, parts := v.decide(l)
	if len(parts) == 1 && parts[0].End-parts[0].Start == len(l.Text) {
		whole = parts[0].Class
	}
	if whole != sensitive.Harmless {
		v.masked, v.sealed = true, v.sealed || whole == sensitive.Secret
		return v.m.digests.placeholder(l.Text, whole), true
	}
	text := l.Text
	if l.Kind == render.Message {
		parts = v.withEchoes(parts, l)
	}
	if len(text) > maxMessage && (len(parts) > 0 || l.Kind == render.Message) {
		text, parts = shorten(text, parts)
	}
	if len(parts) == 0 {
		return text, false
	}
	v.masked = true
	return sensitive.Replace(text, parts, v.m.digests.placeholder), false
}

// shorten cuts text where it splits neither a hidden part nor a character.
func shorten(text string, parts []sensitive.Span) (string, []sensitive.Span) {
	end := render.RuneStart(text, maxMessage)
	for len(parts) > 0 && parts[len(parts)-1].Start >= end {
		parts = parts[:len(parts)-1]
	}
	if len(parts) > 0 {
		end = max(end, parts[len(parts)-1].End)
	}
	if end == len(text) {
		return text, parts
	}
	return text[:end] + "…", parts
}

// text shows a leaf without quotes.
func (v *view) text(l render.Leaf) string {
	text, _ := v.Show(l)
	return render.Line(text, 2*maxMessage)
}
