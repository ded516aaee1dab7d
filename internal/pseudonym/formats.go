package pseudonym

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

const (
	maxLayers   = 6 // of formats inside formats; deeper text is prose
	maxInflated = 8 << 20
	maxPattern  = 16 << 10 // longer text is not tried as a token
)

var (
	jwtPattern    = regexp.MustCompile(`^eyJ[\w-]+\.[\w-]+\.[\w-]*$`)
	jwtHeader     = regexp.MustCompile(`^\{(?:"(?:alg|typ)":"\w{3,5}",?)+\}$`)
	schemePattern = regexp.MustCompile(`^(?i:bearer|basic) `)
)

// text masks a string of any format. What is not hidden keeps its spelling.
func (w *walker) text(l render.Leaf) string {
	text := l.Text
	if l.Kind != render.Text || text == "" {
		return w.plain(l)
	}
	w.layers++
	defer func() { w.layers-- }()
	// A password is no URL or form, whatever it looks like.
	isOpen := w.at.ByPlace(l) == sensitive.Harmless
	if isOpen && !l.IsKey && w.layers <= maxLayers {
		if masked, ok := w.multipart(text); ok {
			return masked
		}
	}
	if !codec.IsText(text) {
		return w.binary(l)
	}
	switch {
	case l.IsKey, w.layers > maxLayers, l.Class >= sensitive.Personal, w.at.Forced() && !isOpen && !isJSON(text):
	case isJSON(text):
		return w.json(text)
	case isOpen && isXML(text):
		return w.xml(text)
	case isOpen && strings.HasPrefix(text, "multipart/") && formType.MatchString(text):
		g := formType.FindStringSubmatch(text)
		return g[1] + w.boundary(g[2]) + g[3]
	case w.under("cookie"), w.under("set-cookie"):
		return w.cookies(text)
	case !isOpen && schemePattern.MatchString(text):
		scheme, token, _ := strings.Cut(text, " ")
		if strings.EqualFold(scheme, "basic") {
			return scheme + " " + w.encoded(base64.StdEncoding, token)
		}
		return scheme + " " + w.text(render.Leaf{Text: token})
	case len(text) < maxPattern && strings.HasPrefix(text, "eyJ") && jwtPattern.MatchString(text) && !w.at.Revealed():
		return w.jwt(text)
	case !isOpen, strings.ContainsAny(text, " \t\r\n\"<"):
	case text[0] == '/' || strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://"):
		return w.url(text)
	case isForm(text):
		return w.parameters(text)
	case !w.at.Revealed():
		if masked := w.plain(l); masked != text {
			return masked
		}
		return w.disguised(text)
	}
	return w.plain(l)
}

var base64Encodings = []*base64.Encoding{
	base64.StdEncoding.Strict(), base64.URLEncoding.Strict(), base64.RawStdEncoding.Strict(), base64.RawURLEncoding.Strict(),
}

// disguised masks the text that a seeming code spells in hexadecimal or base64.
// Shorter codes, and those without capitals or letters, too often do so by chance.
func (w *walker) disguised(code string) string {
	const shortestHex, shortestBase64 = 12, 8
	if len(code) < shortestBase64 || len(code) > maxPattern || isDigits(code) {
		return code
	}
	hasCapitals := strings.ContainsFunc(code, unicode.IsUpper)
	if data, err := hex.DecodeString(code); err == nil && len(code) >= shortestHex && isPrintable(data) {
		switch masked := w.text(render.Leaf{Text: string(data)}); {
		case masked == string(data):
			return code
		case hasCapitals:
			return fmt.Sprintf("%X", masked)
		default:
			return fmt.Sprintf("%x", masked)
		}
	}
	for _, encoding := range base64Encodings {
		if data, err := encoding.DecodeString(code); hasCapitals && err == nil && isPrintable(data) {
			return encoding.EncodeToString([]byte(w.text(render.Leaf{Text: string(data)})))
		}
	}
	return code
}

func isPrintable(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' })
}

// under reports whether the nearest name above is that of a header.
func (w *walker) under(header string) bool {
	path := w.path
	if n := len(path); n > 0 && path[n-1].Kind == compare.IndexStep {
		path = path[:n-1]
	}
	return len(path) > 0 && strings.EqualFold(path[len(path)-1].Name, header)
}

func (w *walker) binary(l render.Leaf) string {
	if strings.HasPrefix(l.Text, "\x1f\x8b") && w.layers == 1 {
		if inflated, ok := inflate(l.Text); ok {
			masked := w.text(render.Leaf{Text: inflated, Class: l.Class})
			if namesFile := l.Text[3] != 0; masked == inflated && !namesFile {
				return l.Text
			}
			var out bytes.Buffer
			packer := gzip.NewWriter(&out)
			_, _ = io.WriteString(packer, masked) // a Buffer takes anything
			_ = packer.Close()
			return out.String()
		}
	}
	if w.at.Revealed() && w.at.ByPlace(l) == sensitive.Harmless {
		return w.plain(l)
	}
	return w.opaque(l.Text)
}

func inflate(packed string) (string, bool) {
	r, err := gzip.NewReader(strings.NewReader(packed))
	if err != nil {
		return "", false
	}
	limit := min(maxInflated, 200*len(packed))
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)))
	return string(data), err == nil && len(data) < limit
}

// named masks a percent-encoded value under a name.
func (w *walker) named(name, spelt string, style escapes, class sensitive.Class) string {
	w.enter(keyStep(name))
	defer w.leave()
	if w.at.Revealed() {
		class = sensitive.Harmless
	}
	return respell(spelt, style, func(text string) string { return w.text(render.Leaf{Text: text, Class: class}) })
}

func (w *walker) url(text string) string {
	var out strings.Builder
	text, fragment, hasFragment := strings.Cut(text, "#")
	path, query, hasQuery := strings.Cut(text, "?")
	if path[0] != '/' {
		scheme, rest, _ := strings.Cut(path, "://")
		host, _, _ := strings.Cut(rest, "/")
		if len(sensitive.FindCredentials(scheme+"://"+rest+query+fragment)) > 0 && !strings.Contains(host, "@") && strings.Contains(rest+query+fragment, "@") {
			// A password with an unescaped slash: nothing says where the host starts.
			return w.plain(render.Leaf{Text: text + "#"[:min(1, len(fragment))] + fragment})
		}
		path = rest[len(host):]
		out.WriteString(scheme + "://")
		if at := strings.LastIndexByte(host, '@'); at >= 0 {
			out.WriteString(w.named("", host[:at], pathEscapes, sensitive.Secret) + "@")
			host = host[at+1:]
		}
		out.WriteString(w.label(host))
	}
	segments := strings.Split(path, "/")
	for i := len(segments) - 1; i >= 0; i-- {
		name := ""
		if i > 0 && !sensitive.Structural(segments[i]) && !isVocabulary(segments[i]) && !isRoute(segments[i]) {
			name = unescape(segments[i-1], pathEscapes)
		}
		if strings.HasPrefix(segments[i], "@") || strings.HasPrefix(segments[i], "~") {
			name = "user"
		}
		w.slot = pathSegment
		segments[i] = w.named(name, segments[i], pathEscapes, sensitive.Harmless)
		w.slot = noSlot
	}
	out.WriteString(strings.Join(segments, "/"))
	if hasQuery {
		out.WriteString("?" + w.parameters(query))
	}
	if hasFragment {
		out.WriteString("#" + w.parameters(fragment))
	}
	return out.String()
}

// isRoute accepts the last word of /users/search.
func isRoute(segment string) bool {
	return !surnames[segment] && things[strings.TrimSuffix(segment, "s")]
}

func isForm(text string) bool {
	name, value, _ := strings.Cut(text, "=")
	return name != "" && len(name) <= 64 && strings.Trim(value, "=") != "" && !strings.ContainsAny(name, "/?:;,")
}

func (w *walker) parameters(query string) string {
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		spelt, value, hasValue := strings.Cut(parameter, "=")
		if hasValue {
			w.slot = parameterName
		}
		parameters[i] = respell(spelt, queryEscapes, w.label)
		w.slot = noSlot
		if name := unescape(spelt, queryEscapes); hasValue {
			class := sensitive.Parameter(name)
			if class == sensitive.Name(name) {
				class = sensitive.Harmless // the step says as much
			}
			parameters[i] += "=" + w.named(name, value, queryEscapes, class)
		}
	}
	return strings.Join(parameters, "&")
}

var cookieAttributes = set("path domain expires max-age samesite priority secure httponly partitioned")

// cookies keeps names and attributes.
func (w *walker) cookies(header string) string {
	isSet := w.under("set-cookie")
	cookies := strings.Split(header, ";")
	for i, cookie := range cookies {
		name, value, hasValue := strings.Cut(cookie, "=")
		switch {
		case isSet && i > 0 && cookieAttributes[strings.ToLower(strings.TrimSpace(name))]:
			cookies[i] = w.edit(leaf{text: cookie, echoes: prose, isKey: true})
		case hasValue && strings.Trim(value, "=") != "":
			cookies[i] = w.edit(leaf{text: name, echoes: prose, isKey: true, hidden: found(name)}) + "=" + w.named("", value, pathEscapes, sensitive.Harmless)
		default:
			cookies[i] = w.plain(render.Leaf{Text: cookie})
		}
	}
	return strings.Join(cookies, ";")
}

func found(text string) []span { return spansOf(sensitive.Find(text)) }

func (w *walker) encoded(encoding *base64.Encoding, token string) string {
	data, err := encoding.DecodeString(token)
	if err != nil {
		return w.plain(render.Leaf{Text: token, Class: sensitive.Secret})
	}
	w.enter(keyStep("token"))
	defer w.leave()
	return encoding.EncodeToString([]byte(w.text(render.Leaf{Text: string(data)})))
}

// jwt keeps a token decodable, though its signature no longer holds.
func (w *walker) jwt(token string) string {
	parts := strings.Split(token, ".")
	for i, part := range parts {
		if header, _ := base64.RawURLEncoding.DecodeString(part); i == 0 && jwtHeader.Match(header) {
			continue
		}
		parts[i] = w.encoded(base64.RawURLEncoding, part)
	}
	return strings.Join(parts, ".")
}
