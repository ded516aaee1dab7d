package exchange

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/mask"
)

const (
	maxCurlHeaders  = 40
	maxCurlArgument = 4096
)

var inputPath = compare.Part("input")

// Curl returns a one-line shell command that repeats r, and whether m hid any
// of it. Masking rules know its parts as (url), (input).Header and (input).Body.
// pattern, such as /reset/{token}, names the segments of the path; it may be empty.
func (r *Request) Curl(m *mask.Masker, secure bool, pattern string) (command string, masked bool) {
	words := []string{"curl", "-i"}
	show := func(at compare.Path, v any) (string, bool) {
		text, hid := m.Show(at, v)
		masked = masked || hid
		if plain, err := strconv.Unquote(text); err == nil {
			return plain, hid
		}
		return text, hid
	}
	switch {
	case r.Method == http.MethodHead:
		words[1] = "-I"
	case r.Method != http.MethodGet || len(r.Body) > 0:
		words = append(words, "-X", quoted(render.Line(r.Method, 32)))
	}
	address := r.maskedURL(m, secure, pattern)
	masked = strings.Contains(address, "<")
	if strings.ContainsAny(address, "[]{}") {
		words = append(words, "--globoff")
	}
	if strings.Contains(address, "/.") {
		words = append(words, "--path-as-is")
	}
	words = append(words, quoted(address))

	header := endToEnd(r.Header.Clone(), false)
	var notes []string
	room := maxCurlHeaders
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if room--; room < 0 {
				break
			}
			shownName, _ := show(inputPath.Field("Header"), map[string]bool{name: true})
			if strings.Contains(shownName, strconv.Quote(name)) {
				shownName = name
			} else {
				shownName = "Masked-Name"
			}
			line := shownName + ";" // curl's way to send an empty value
			if value != "" {
				text, _ := show(inputPath.Field("Header").Key(name), value)
				line = shownName + ": " + text
			}
			words = append(words, "-H", quoted(line))
		}
	}
	if room < 0 {
		notes = append(notes, "more headers were sent")
	}
	if len(r.Body) > 0 {
		if header.Get("Content-Type") == "" {
			words = append(words, "-H", "Content-Type:") // curl would add one
		}
		body := content{r.Body, header}
		text, hid := show(inputPath.Field("Body"), body.shown())
		switch elided := strings.Contains(text, "…"); {
		case !hid && !elided && len(r.Body) <= maxCurlArgument:
			text = string(r.Body)
		case body.isForm():
			_, text, _ = strings.Cut(m.URL(&url.URL{RawQuery: string(r.Body)}), "?")
			text = maskForm(text, func(name, value string) (string, bool) {
				return show(append(inputPath.Field("Body"), memberStep(name)), value)
			})
		case elided:
			notes = append(notes, "the body is shortened")
			fallthrough
		default:
			text = strings.TrimPrefix(text, "json")
		}
		words = append(words, "--data-raw", quoted(text))
	}
	if r.Partial {
		notes = append(notes, "not all of the body was kept")
	}
	if len(notes) > 0 {
		words = append(words, "#", strings.Join(notes, "; "))
	}
	return strings.Join(words, " "), masked
}

// maskForm applies the rules for a body to a form that was masked as a query.
func maskForm(form string, show func(name, value string) (string, bool)) string {
	fields := strings.Split(form, "&")
	for i, field := range fields {
		if name, value, _ := strings.Cut(field, "="); !strings.HasPrefix(value, "<") {
			if text, hid := show(unescaped(name), unescaped(value)); hid {
				fields[i] = name + "=" + text
			}
		}
	}
	return strings.Join(fields, "&")
}

func (r *Request) maskedURL(m *mask.Masker, secure bool, pattern string) string {
	u, err := url.ParseRequestURI(r.Target)
	if err != nil {
		u = &url.URL{Path: "/"}
	}
	origin := &url.URL{Scheme: "http", Host: r.Host}
	if secure {
		origin.Scheme = "https"
	}
	if origin.Host == "" {
		origin.Host = "localhost"
	}
	u.Scheme, u.Host, u.User = "", "", nil
	path, query, hasQuery := strings.Cut(m.URL(u), "?")
	segments, raw := strings.Split(path, "/"), strings.Split(u.EscapedPath(), "/")
	if _, route, ok := strings.Cut(pattern, "/"); ok {
		names := strings.Split("/"+route, "/")
		for i := range min(len(segments), len(raw)) {
			wildcard := names[min(i, len(names)-1)]
			_, name, isWildcard := strings.Cut(wildcard, "{")
			if name, _, _ = strings.Cut(strings.TrimRight(name, ".}"), ":"); isWildcard && segments[i] == raw[i] {
				_, segments[i], _ = strings.Cut(m.URL(&url.URL{RawQuery: url.QueryEscape(name) + "=" + raw[i]}), "=")
			}
		}
	}
	if path = m.URL(origin) + strings.Join(segments, "/"); hasQuery {
		return path + "?" + query
	}
	return path
}

// quoted returns text as one word of a shell command, on one line.
func quoted(text string) string {
	if text != "" && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		return text
	}
	if render.Line(text, len(text)) == text {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	word := []byte("$'")
	for _, c := range []byte(text) {
		if c < ' ' || c >= 0x7f || c == '\'' || c == '\\' || c == '!' {
			word = append(word, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		} else {
			word = append(word, c)
		}
	}
	return string(word) + "'"
}
