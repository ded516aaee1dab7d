package mask

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// Path renders p with its keys masked.
func (m *Masker) Path(p compare.Path) string {
	m = m.orDefault()
	defer m.contain(nil)
	return m.viewAt(nil).follow(p)
}

// follow renders p and leaves v at its end.
func (v *view) follow(p compare.Path) string {
	done := 0
	text := p.Format(func(i int, s compare.Step) string {
		for ; done < i; done++ {
			v.descend(&p[done])
		}
		if s.Kind == compare.FieldStep {
			return v.name(s.Name, s.Key != nil || !looksLikeField(p, i))
		}
		if isListKey(&s) {
			return v.listKey(s)
		}
		if s.Name != "" {
			if name := v.name(s.Name, true); name != s.Name {
				return name
			}
			return strconv.Quote(s.Name)
		}
		return render.Key(s.Key, v)
	})
	for ; done < len(p); done++ {
		v.descend(&p[done])
	}
	return render.Line(text, 2*maxMessage)
}

// listKey shows the key of an element of a keyed list. It is the value of a
// field, and is masked as that field is.
func (v *view) listKey(s compare.Step) string {
	at, path := v.place, v.path
	defer func() { v.place, v.path = at, path }()
	element := append(slices.Clip(path), s)
	v.path = element.Field(s.Name)
	v.place = v.m.enter(at, &compare.Step{Name: s.Name, Tag: s.Tag}, v.path)
	switch {
	case s.Name == "" && (len(v.m.funcs) > 0 || v.hidesBeneath(element)): // computed, from any field
		v.class, v.reveal = max(v.class, sensitive.Personal), byDefault
	case v.class == sensitive.Role:
		v.class = sensitive.Roles // whose keys are hidden
	}
	return render.Key(s.Key, v)
}

// looksLikeField tells a struct field from a JSON member that was not marked
// as one by its Key: it has a tag, or it and the name before it are exported.
func looksLikeField(p compare.Path, i int) bool {
	exported := func(s compare.Step) bool { return s.Kind != compare.FieldStep || s.Name != "" && s.Name[0]-'A' < 26 }
	return p[i].Tag != "" || exported(p[i]) && (i == 0 || exported(p[i-1]))
}

// name shows a name in a path. That of a struct field is code, but that of a
// JSON member or header may be data.
func (v *view) name(name string, mayBeData bool) string {
	at := v.place
	defer func() { v.place = at }()
	if v.unlisted = false; !mayBeData {
		v.class = sensitive.Harmless
	}
	if v.class == sensitive.Secret && sensitive.Structural(name) {
		return name
	}
	return v.text(render.Leaf{Kind: render.Text, Text: name, IsKey: true})
}

// Pattern replaces the hidden names in the text of a [compare.Path.Pattern]
// with [*], so that it still parses and is the same in every process. The text
// does not tell fields from keys, so beneath a sensitive name only well-known
// words such as city or first_name stay.
func (m *Masker) Pattern(pattern string) string {
	m = m.orDefault()
	defer m.contain(nil)
	v := m.viewAt(nil)
	var out strings.Builder
	for rest := pattern; rest != ""; {
		step, spelt := firstStep(rest)
		rest = rest[len(spelt):]
		if step.Kind == compare.KeyStep {
			if v.name(step.Name, true) != step.Name {
				spelt = "[*]"
			}
		}
		out.WriteString(spelt)
		v.descend(&step)
	}
	return render.Line(out.String(), 2*maxMessage)
}

// firstStep reads the step that starts a pattern. All names become KeySteps.
func firstStep(pattern string) (step compare.Step, spelt string) {
	if quoted, err := strconv.QuotedPrefix(pattern[1:]); err == nil && pattern[0] == '[' && strings.HasPrefix(pattern[1+len(quoted):], "]") {
		name, _ := strconv.Unquote(quoted)
		return compare.Step{Kind: compare.KeyStep, Name: name}, pattern[:len(quoted)+2]
	}
	spelt = pattern
	if end := strings.IndexAny(pattern[1:], ".["); end >= 0 {
		spelt = pattern[:end+1]
	}
	name := strings.Trim(spelt, ".[]()")
	switch {
	case name == "*" || name == "**":
		return compare.Step{Kind: compare.GapStep}, spelt
	case pattern[0] == '(' && !sensitive.Prose(name) && len(sensitive.Find(name)) == 0:
		return compare.Step{Kind: compare.PartStep, Name: name}, spelt
	}
	return compare.Step{Kind: compare.KeyStep, Name: name}, spelt
}

// URL renders u without its user, and with each path segment and parameter
// masked under the name before it. Rules know parameters as (url).name.
func (m *Masker) URL(u *url.URL) string {
	m = m.orDefault()
	defer m.contain(nil)
	if u == nil {
		return ""
	}
	v := m.viewAt(compare.Part("url"))
	var out strings.Builder
	if u.Scheme != "" {
		out.WriteString(u.Scheme + ":")
	}
	out.WriteString(v.urlPart("", sensitive.Harmless, u.Opaque, url.PathUnescape))
	if u.Host != "" || u.User != nil {
		out.WriteString("//")
		if u.User != nil {
			out.WriteString(m.digests.placeholder(u.User.String(), sensitive.Secret) + "@")
		}
		out.WriteString(v.name(u.Host, false))
	}
	previous, separator := "", ""
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if sensitive.Structural(segment) {
			previous = ""
		}
		if out.Len() > maxMessage {
			break
		}
		out.WriteString(separator + v.urlPart(previous, sensitive.Segment(previous, segment), segment, url.PathUnescape))
		previous, separator = segment, "/"
	}
	v.writeParameters(&out, "?", u.RawQuery)
	v.writeParameters(&out, "#", u.EscapedFragment())
	return render.Line(out.String(), maxMessage)
}

func (v *view) writeParameters(out *strings.Builder, separator, query string) {
	for parameter := range strings.SplitSeq(query, "&") {
		if query == "" || out.Len() > maxMessage {
			return
		}
		spelt, value, hasValue := strings.Cut(parameter, "=")
		name := unescaped(spelt, url.QueryUnescape)
		if shown := v.name(name, true); shown != name {
			spelt = shown
		}
		out.WriteString(separator + spelt)
		if separator = "&"; hasValue {
			out.WriteString("=" + v.urlPart(name, sensitive.Parameter(name), value, url.QueryUnescape))
		}
	}
}

// urlPart keeps the spelling of a harmless part.
func (v *view) urlPart(name string, class sensitive.Class, spelt string, unescape func(string) (string, error)) string {
	if spelt == "" {
		return ""
	}
	v.Enter(render.Step{Kind: render.FieldStep, Name: name})
	defer v.Leave()
	if v.reveal == byDefault {
		v.class = max(v.class, class)
	}
	text := unescaped(spelt, unescape)
	if shown, _ := v.Show(render.Leaf{Kind: render.Text, Text: text}); shown != text {
		return shown
	}
	return spelt
}

func unescaped(spelt string, unescape func(string) (string, error)) string {
	if text, err := unescape(spelt); err == nil {
		return text
	}
	return spelt
}
