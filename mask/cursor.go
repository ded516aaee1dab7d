package mask

import (
	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/decision"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

func init() {
	decision.At = func(masker any, path compare.Path) decision.Cursor {
		return cursor{masker.(*Masker).orDefault().viewAt(path)}
	}
}

// cursor gives a view's decisions to the pseudonyms of golden cases.
type cursor struct{ *view }

func (c cursor) Descend(s compare.Step) {
	c.above = append(c.above, c.place)
	c.descend(&s)
}

func (c cursor) ByPlace(l render.Leaf) sensitive.Class {
	class := c.hidesWhole(l)
	if class == sensitive.Harmless && c.userHides(l.Text) {
		return sensitive.Personal
	}
	return class
}

func (c cursor) ByContent(l render.Leaf) (sensitive.Class, []sensitive.Span) {
	if len(l.Text) > maxMessageScanned && c.reveal != entirely { // a file keeps what a log would cut off
		if c.reveal == butCredentials {
			return sensitive.Harmless, sensitive.FindCredentials(l.Text)
		} else if l.Kind == render.Message {
			return sensitive.Harmless, sensitive.FindInMessage(l.Text)
		}
	}
	return c.hidesContent(l)
}

func (c cursor) Revealed() bool { return c.reveal != byDefault }
func (c cursor) Forced() bool   { return c.forced || c.unlisted }
