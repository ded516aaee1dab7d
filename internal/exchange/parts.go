package exchange

import (
	"net/url"
	"slices"
	"strings"

	"github.com/penguin/penguin/compare"
)

// A part is a named piece of a list: a cookie, an attribute or a form field.
type part struct{ name, text string }

// compareParts pairs parts by name, in order, and gives changed each pair whose
// texts differ. It reports the rest itself, so no byte goes unaccounted for.
func compareParts(c *compare.Comparison, at compare.Path, control, candidate []part,
	pathOf func(name string) compare.Path, shown func(text string) string, changed func(at compare.Path, a, b string),
) {
	waiting := make(map[string][]int, len(candidate))
	for i, p := range candidate {
		waiting[p.name] = append(waiting[p.name], i)
	}
	paired := make([]bool, len(candidate))
	last, reordered := -1, false
	for _, p := range control {
		queue := waiting[p.name]
		if len(queue) == 0 {
			c.Add(compare.Difference{Path: pathOf(p.name), Kind: compare.Missing, Control: shown(p.text)})
			continue
		}
		i := queue[0]
		waiting[p.name], paired[i] = queue[1:], true
		if c.Ignores(pathOf(p.name)) {
			continue
		}
		if last, reordered = i, reordered || i < last; p.text != candidate[i].text {
			changed(pathOf(p.name), p.text, candidate[i].text)
		}
	}
	for i, p := range candidate {
		if !paired[i] {
			c.Add(compare.Difference{Path: pathOf(p.name), Kind: compare.Extra, Candidate: shown(p.text)})
		}
	}
	if reordered {
		c.Add(compare.Difference{Path: at, Kind: compare.Reordered, Control: "one order", Candidate: "another", Note: "the same parts in another order"})
	}
}

func partsOf(texts []string, name func(text string) string) []part {
	parts := make([]part, len(texts))
	for i, text := range texts {
		before, _, _ := strings.Cut(text, "=")
		parts[i] = part{name(before), text}
	}
	return parts
}

func verbatim(text string) string { return text }

var cookieAttributes = []string{"Domain", "Expires", "HttpOnly", "Max-Age", "Partitioned", "Path", "Priority", "SameSite", "Secure"}

func attributeName(text string) string {
	text = strings.TrimSpace(text)
	if i := slices.IndexFunc(cookieAttributes, func(known string) bool { return strings.EqualFold(known, text) }); i >= 0 {
		return cookieAttributes[i]
	}
	return "Other"
}

// compareCookies reports at Header["Set-Cookie"]["name"].Value, .Path and so on.
func compareCookies(c *compare.Comparison, at compare.Path, control, candidate []string) {
	byName := func(name string) compare.Path { return at.Key(name) }
	compareParts(c, at, cookiesOf(control), cookiesOf(candidate), byName, verbatim, func(at compare.Path, a, b string) {
		changed := func(at compare.Path, a, b string) {
			c.Add(compare.Difference{Path: at, Kind: compare.Changed, Control: a, Candidate: b})
		}
		piecesA, piecesB := strings.Split(a, ";"), strings.Split(b, ";")
		if piecesA[0] != piecesB[0] {
			changed(at.Field("Value"), piecesA[0], piecesB[0])
		}
		compareParts(c, at, partsOf(piecesA[1:], attributeName), partsOf(piecesB[1:], attributeName), at.Field, verbatim, changed)
	})
}

func cookiesOf(lines []string) []part {
	cookies := make([]part, len(lines))
	for i, line := range lines {
		first, _, _ := strings.Cut(line, ";")
		if cookies[i].text = line; strings.Contains(first, "=") { // otherwise all of it is the value
			cookies[i].name, _, _ = strings.Cut(first, "=")
		}
	}
	return cookies
}

func unescaped(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

func formValue(field string) string {
	_, value, _ := strings.Cut(field, "=")
	return unescaped(value)
}

// compareForms reports at Body.name, so that rules and masking see each field.
func compareForms(c *compare.Comparison, control, candidate string) {
	pathOf := func(name string) compare.Path { return append(slices.Clip(bodyPath), memberStep(name)) }
	fieldsOf := func(form string) []part { return partsOf(strings.Split(form, "&"), unescaped) }
	compareParts(c, bodyPath, fieldsOf(control), fieldsOf(candidate), pathOf, formValue, func(at compare.Path, a, b string) {
		if valueA, valueB := formValue(a), formValue(b); valueA != valueB {
			compare.AddValues(c, at, &valueA, &valueB)
		} else {
			c.Add(compare.Difference{Path: at, Kind: compare.Changed, Control: valueA, Candidate: valueB, Note: "the same value escaped differently", Class: "escapes"})
		}
	})
}

// memberStep leads to a member whose name came with the data, as in compare.JSON.
func memberStep(name string) compare.Step {
	if len(name) > 32 || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz_-") != "" {
		return compare.Step{Kind: compare.KeyStep, Key: name} // perhaps an id, which must stay out of fingerprints
	}
	return compare.Step{Kind: compare.FieldStep, Name: name, Key: name}
}
