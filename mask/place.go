package mask

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// This file decides what is hidden. It knows nothing of what is shown instead.

// maxScanned is the longest text searched for patterns. No code is that long.
const maxScanned = 4 << 10

// place is what the path to a value says about it.
type place struct {
	class    sensitive.Class
	reveal   revelation
	forced   bool // by Hide, which nothing beneath undoes
	unlisted bool // by RevealOnly
	protocol bool // a harmless header, whose spaces are not prose
}

type revelation uint8

const (
	byDefault      revelation = iota
	butCredentials            // revealed
	entirely                  // a credential, revealed by name
)

func (p *policy) root() place {
	return p.applyRules(place{unlisted: p.strict}, nil, "", false)
}

// enter returns the place that s leads to. With path rules, path ends in s.
func (p *policy) enter(at place, s *compare.Step, path compare.Path) place {
	if at.class == sensitive.Secret {
		return at
	}
	name, tags := nameOf(s)
	class := sensitive.Field(name, tags)
	switch s.Kind {
	case compare.PartStep:
		at, class = place{unlisted: p.strict}, sensitive.Harmless
	case compare.IndexStep, compare.GapStep:
		if at.class == sensitive.Roles {
			at.class = sensitive.Role
		}
	default:
		isKey := s.Kind == compare.KeyStep || s.Key != nil
		// A field called Range or connection is no header, but Content-Type is one anywhere.
		if at.protocol = sensitive.HarmlessHeader(name) && (len(name) > len("connection") || isKey && name[0] <= 'Z'); at.protocol {
			class = sensitive.Harmless
		}
		// A record's fields speak for themselves, but each entry of Users is a user.
		if at.class == sensitive.Roles && isKey && !sensitive.Structural(name) {
			at.class = sensitive.Role
		} else if at.class < sensitive.Personal {
			at.class = sensitive.Harmless
		}
	}
	tag := tags.Get("penguin")
	guarded := class == sensitive.Secret || hasOption(tag, "mask")
	if guarded {
		class, at.reveal = max(class, sensitive.Personal), byDefault
	}
	at.class = max(at.class, class)
	if hasOption(tag, "reveal") && !hasOption(tag, "mask") {
		at = at.revealed()
	}
	return p.applyRules(at, path, name, guarded)
}

func hasOption(tag, option string) bool {
	for part := range strings.SplitSeq(tag, ",") {
		if strings.EqualFold(strings.TrimSpace(part), option) {
			return true
		}
	}
	return false
}

// nameOf returns the name and tag that speak for all beneath s.
func nameOf(s *compare.Step) (string, reflect.StructTag) {
	if s.Key != nil && (s.Name == "" || isListKey(s)) {
		name, _ := render.TextOf(s.Key)
		return name, ""
	}
	return s.Name, s.Tag
}

// isListKey reports whether the Name and Tag of s are those of the field that
// holds the key of a keyed list.
func isListKey(s *compare.Step) bool {
	if s.Kind != compare.KeyStep || s.Key == nil || s.Name == "" && s.Tag == "" {
		return false
	}
	key, _ := render.TextOf(s.Key)
	return s.Tag != "" || key != s.Name
}

func (at place) revealed() place {
	if at.forced {
		return at
	}
	if at.class == sensitive.Secret {
		return place{reveal: entirely}
	}
	return place{reveal: max(at.reveal, butCredentials)}
}

func (p *policy) applyRules(at place, path compare.Path, name string, guarded bool) place {
	for _, pattern := range p.hide {
		if pattern.Covers(path) {
			at.forced, at.reveal, at.class = true, byDefault, max(at.class, sensitive.Personal)
			return at
		}
	}
	for _, pattern := range p.reveal {
		startsHere := pattern.Covers(path) && (len(path) == 0 || path[len(path)-1].Kind == compare.PartStep || !pattern.Covers(path[:len(path)-1]))
		if startsHere && (!guarded || endsIn(pattern, name)) {
			return at.revealed()
		}
	}
	return at
}

func endsIn(pattern compare.Pattern, name string) bool {
	return strings.HasSuffix(strings.TrimRight(pattern.String(), `"']`), name)
}

// hidesWhole returns the class under which all of a leaf is hidden because of
// where it stands or what type it has, or else Harmless.
func (at place) hidesWhole(l render.Leaf) sensitive.Class {
	switch {
	case at.reveal == entirely:
		return sensitive.Harmless
	case at.class == sensitive.Secret || l.Class == sensitive.Secret:
		return sensitive.Secret
	case at.reveal != byDefault, l.IsKey && sensitive.Structural(l.Text):
		return sensitive.Harmless
	case at.class == sensitive.Personal, at.unlisted, l.Class == sensitive.Personal:
		return sensitive.Personal
	case l.Kind == render.Text && (at.class == sensitive.Roles || at.class == sensitive.Role && !l.IsKey) && !isInteger(l.Text):
		return sensitive.Personal
	}
	return sensitive.Harmless
}

func isInteger(text string) bool {
	_, err := strconv.ParseUint(text, 10, 64)
	return err == nil
}

// hidesContent returns what is hidden of a leaf because of what it says.
func (at place) hidesContent(l render.Leaf) (whole sensitive.Class, parts []sensitive.Span) {
	switch {
	case at.reveal == entirely, l.Kind == render.Literal:
	case at.reveal == butCredentials:
		parts = sensitive.FindCredentials(l.Text[:min(len(l.Text), maxMessageScanned)])
	case l.Kind == render.Number:
		if sensitive.Card(strings.TrimPrefix(l.Text, "-")) {
			whole = sensitive.Personal
		}
	case l.Kind == render.Message:
		parts = sensitive.FindInMessage(l.Text[:min(len(l.Text), maxMessageScanned)])
	case len(l.Text) > maxScanned:
		whole = sensitive.Personal
	case l.IsKey && sensitive.Structural(l.Text):
	case sensitive.Prose(l.Text) && (!at.protocol || !isASCII(l.Text)):
		whole = sensitive.Personal
	default:
		parts = sensitive.Find(l.Text)
	}
	return whole, parts
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= 0x80 })
}
