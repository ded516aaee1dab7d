package compare

import (
	"fmt"
	"strings"

	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// String returns the differences and obstacles, one a line, for a person to
// read. Values are shown raw, credentials aside.
func (d Diff) String() string {
	if d.Equal() {
		return "equal"
	}
	var lines []string
	for _, difference := range d.Differences {
		lines = append(lines, difference.String())
	}
	if more := d.Total - len(d.Differences); more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more", more))
	}
	for _, o := range d.Obstacles {
		lines = append(lines, o.String())
	}
	return strings.Join(lines, "\n")
}

// String returns the difference on one line, the control's value first.
func (d Difference) String() string {
	control, candidate := render.Pair(d.Path.nameForRendering(), d.Control, d.Candidate)
	text := fmt.Sprintf("%s %s: ", d.Cause.Emoji, d.Path.title())
	switch d.Kind {
	case Missing:
		control, _ = render.Pair(d.Path.nameForRendering(), d.Control, d.Control)
		text += "missing " + control
	case Extra:
		candidate, _ = render.Pair(d.Path.nameForRendering(), d.Candidate, d.Candidate)
		text += "extra " + candidate
	case Reordered:
		text += "in another order"
	default:
		text += control + " → " + candidate
	}
	if d.Note != "" {
		text += " (" + d.Note + ")"
	}
	if d.Cause.Phantom() {
		text += " (accepted: " + d.Cause.Reason + ")"
	}
	return strings.TrimSpace(text)
}

// String returns the obstacle with its path.
func (o Obstacle) String() string {
	return fmt.Sprintf("%s %s: %s", InconclusiveCause.Emoji, o.Path.title(), o.Reason)
}

func (p Path) title() string {
	if len(p) == 0 {
		return "(result)"
	}
	// The keys of a map of tokens may be the tokens.
	return p.Format(func(i int, s Step) string {
		if s.Kind == KeyStep && (s.Tag == secretKey || sensitive.Credential(p[:i].nameForRendering())) ||
			s.Key != nil && len(sensitive.FindCredentials(s.label())) > 0 {
			return "…"
		}
		return spellStep(i, s)
	})
}

// nameForRendering returns the last name on the path, or the first that says
// that all beneath it is a credential.
func (p Path) nameForRendering() (name string) {
	for i := range p {
		if kind := p[i].Kind; kind == FieldStep || kind == KeyStep {
			if name = p[i].label(); sensitive.Credential(name) {
				break
			}
			if kind == FieldStep && sensitive.Field(name, p[i].Tag) == sensitive.Secret {
				return "secret" // its tag says so
			}
		}
	}
	return name
}
