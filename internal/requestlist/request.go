package requestlist

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/penguin/penguin/internal/exchange"
)

var (
	leadingMethod   = regexp.MustCompile(`^([A-Z][A-Z-]+|(?i:get|head|options|post|put|patch|delete))\s+`)
	trailingVersion = regexp.MustCompile(`(?i)\s+HTTP/\d(\.\d)?( \(Prior Knowledge\))?$`)
	leadingScheme   = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*://|(data|blob|about):)`)
	leadingHost     = regexp.MustCompile(`^((localhost|[\d.]{7,}|([\w.-]+|\[[\w:]+\]):\d+)([/?]|$)|[\w-]+(\.[\w-]+)+/)`)
	token           = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

// splitRequestLine splits "GET /a HTTP/1.1", in which only the address is required.
func splitRequestLine(line string) (method, address string) {
	line = strings.TrimSpace(line)
	method = leadingMethod.FindString(line)
	address = line[len(method):]
	return strings.ToUpper(strings.TrimSpace(method)), trailingVersion.ReplaceAllString(address, "")
}

// ParseMethod reads a method in any case.
func ParseMethod(text string) (string, error) {
	if !token.MatchString(text) {
		return "", fmt.Errorf("%q is not a method such as GET or POST", text)
	}
	return strings.ToUpper(text), nil
}

const notHTTP = "not an HTTP request and response"

// newItem takes address, a path or URL, apart.
func newItem(method, address string) (Item, error) {
	item := Item{Request: exchange.Request{Method: method, Header: http.Header{}}}
	if !strings.HasPrefix(address, "/") {
		scheme := strings.ToLower(leadingScheme.FindString(address))
		switch {
		case scheme == "" && !leadingHost.MatchString(address):
			return item, errors.New("want a path that starts with / or a URL, such as /orders/1 or GET https://example.com/orders/1")
		case scheme != "" && scheme != "http://" && scheme != "https://":
			item.Target, item.Held = scheme+"…", notHTTP
			return item, nil
		}
		var authority string
		authority, address = SplitURL(address[len(scheme):])
		if user, host, ok := cutLast(authority, "@"); ok {
			SetUser(item.Header, user)
			authority = host
		}
		item.Origin = canonicalHost(authority)
	}
	if slices.Contains([]string{"CONNECT", "WEBSOCKET", "GRPC", "GRAPHQL"}, method) {
		item.Held = notHTTP
	}
	var err error
	item.Target, err = ParseTarget(address)
	return item, err
}

// SplitURL cuts a URL before its path, query or fragment.
func SplitURL(text string) (server, target string) {
	start := len(leadingScheme.FindString(text))
	if i := strings.IndexAny(text[start:], "/?#"); i >= 0 {
		return text[:start+i], text[start+i:]
	}
	return text, ""
}

func cutLast(text, separator string) (before, after string, found bool) {
	if i := strings.LastIndex(text, separator); i >= 0 {
		return text[:i], text[i+len(separator):], true
	}
	return "", text, false
}

// SetUser authorizes a request with the user:password part of a URL.
func SetUser(header http.Header, userinfo string) {
	if unescaped, err := url.PathUnescape(userinfo); err == nil {
		userinfo = unescaped
	}
	user, password, _ := strings.Cut(userinfo, ":")
	(&http.Request{Header: header}).SetBasicAuth(user, password)
}

func canonicalHost(host string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(host), ":80"), ":443")
}

// ParseTarget returns a path and query as they go on the wire. Only what cannot
// stand there is escaped, so the rest keeps its spelling.
func ParseTarget(text string) (string, error) {
	text, _, _ = strings.Cut(text, "#")
	var target strings.Builder
	if !strings.HasPrefix(text, "/") {
		target.WriteByte('/')
	}
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' {
			fmt.Fprintf(&target, "%%%02X", b)
		} else {
			target.WriteByte(b)
		}
	}
	if _, err := url.ParseRequestURI(target.String()); err != nil {
		return "", fmt.Errorf("%w in the path; write a percent sign as %%25", errors.Unwrap(err))
	}
	return target.String(), nil
}

// ParseHeader reads "Name: value". Its errors never repeat the value.
func ParseHeader(line string) (name, value string, err error) {
	name, value, ok := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !ok || !token.MatchString(name) {
		return "", "", errors.New(`want a header such as "Accept: application/json"`)
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r <= unicode.MaxASCII && unicode.IsControl(r) && r != '\t' }) {
		return "", "", fmt.Errorf("the value of %s has a line break or control character", name)
	}
	return http.CanonicalHeaderKey(name), value, nil
}

// dropFraming removes what described the connection that a request was written for.
func (it *Item) dropFraming() {
	if strings.EqualFold(it.Header.Get("Upgrade"), "websocket") {
		it.Held = notHTTP
	}
	for _, name := range []string{"Host", "Content-Length", "Transfer-Encoding", "Connection", "Keep-Alive", "Te", "Upgrade", "Proxy-Connection", "Proxy-Authorization"} {
		delete(it.Header, name)
	}
}
