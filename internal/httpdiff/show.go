package httpdiff

import (
	"net/url"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/route"
	"github.com/penguin/penguin/internal/sensitive"
)

const secret = "<secret>"

func withoutCredentials(text string) string {
	return sensitive.Replace(text, sensitive.FindCredentials(text), func(string, sensitive.Class) string { return secret })
}

// ShowTarget returns a path and query without their credentials.
func ShowTarget(target string) string {
	path, query, hasQuery := strings.Cut(target, "?")
	if !hasQuery {
		return withoutCredentials(path)
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if plain, _ := url.QueryUnescape(name); value != "" && sensitive.Parameter(plain) == sensitive.Secret {
			pairs[i] = name + "=" + secret
		} else {
			pairs[i] = withoutCredentials(pair)
		}
	}
	return withoutCredentials(path) + "?" + strings.Join(pairs, "&")
}

func showDifference(d compare.Difference) Example {
	e := Example{Path: withoutCredentials(d.Path.String()), Note: d.Note}
	e.Control, e.Candidate = render.Pair(decidingName(d.Path), d.Control, d.Candidate)
	switch d.Kind {
	case exchange.StatusDiffers:
		e.Note = d.Class
	case compare.Missing:
		e.Candidate = ""
	case compare.Extra, compare.ErrorDiffers:
		e.Control = ""
	}
	return e
}

// decidingName returns the name on the path that makes its value a credential, if any.
func decidingName(path compare.Path) string {
	if len(path) == 4 && path[1].Key == "Set-Cookie" && path[3].Name != "Value" && path[3].Name != "Other" {
		return "" // an attribute, such as SameSite
	}
	for _, step := range path {
		name, isKey := step.Key.(string)
		if !isKey {
			name = step.Name
		}
		if sensitive.Credential(name) {
			return name
		}
	}
	return ""
}

// guessRoute puts {id} for the segments of a path that look like identifiers.
func guessRoute(target string) string {
	path, _, _ := strings.Cut(target, "?")
	segments := strings.Split(withoutCredentials(path), "/")
	for i, segment := range segments {
		if segment == secret || route.IsIdentifier(segment) {
			segments[i] = "{id}"
		}
	}
	return strings.Join(segments, "/")
}
