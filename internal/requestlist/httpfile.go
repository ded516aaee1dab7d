package requestlist

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

type line struct {
	number int
	text   string
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// An httpFile is in the dialect of VS Code's REST Client or of JetBrains' HTTP Client.
type httpFile struct {
	dir string
	variables
}

var (
	definition  = regexp.MustCompile(`^\s*@([^\s=]+)\s*=\s*(.*?)\s*$`)
	scriptStart = regexp.MustCompile(`^\s*[<>]\s*\{%`)
	// These are about the response: a handler, where to save it, an earlier one.
	afterRequest  = regexp.MustCompile(`^(>\s+\S+\.[cm]?js\s*$|>>!?\s|<>\s)`)
	includedFile  = regexp.MustCompile(`^<(@)?\s+(.+?)\s*$`)
	secondRequest = regexp.MustCompile(`^((?i:get|head|options|post|put|patch|delete)\s+(/|https?://|\{\{)\S*(\s+HTTP/\S+)?)\s*$`)
	bareAddress   = regexp.MustCompile(`^(/|https?://)`)
)

var errNoSeparator = errors.New("this looks like another request; put a line with ### before it")

func parseHTTPFile(text, dir string, given map[string]string) (items []Item, err error) {
	blocks, err := splitBlocks(text)
	if err != nil {
		return nil, err
	}
	f := httpFile{dir, variables{given: given, defined: map[string]string{}, open: map[string]bool{}}}
	for i := len(blocks) - 1; i >= 0; i-- { // a variable may be defined after its use
		f.preamble(blocks[i])
	}
	for _, block := range blocks {
		if block = f.preamble(block); len(block) == 0 {
			continue
		}
		item, err := f.request(block)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// splitBlocks cuts text at each ###, and leaves out comments and scripts.
func splitBlocks(text string) ([][]line, error) {
	blocks, script := [][]line{nil}, 0
	for i, text := range strings.Split(text, "\n") {
		if script == 0 && scriptStart.MatchString(text) {
			script = i + 1
		}
		switch {
		case strings.HasPrefix(strings.TrimSpace(text), "###") && script == 0:
			blocks = append(blocks, nil)
		case script > 0:
			if strings.Contains(text, "%}") {
				script = 0
			} else if strings.HasPrefix(text, "###") {
				return nil, errorAt(script, errUnclosedScript)
			}
		case !isComment(text) && !afterRequest.MatchString(text):
			last := &blocks[len(blocks)-1]
			*last = append(*last, line{i + 1, text})
		}
	}
	if script > 0 {
		return nil, errorAt(script, errUnclosedScript)
	}
	return blocks, nil
}

var errUnclosedScript = errors.New("this script has no closing %}")

// preamble notes the variables before a block's request, and returns the rest.
func (f *httpFile) preamble(block []line) []line {
	for ; len(block) > 0; block = block[1:] {
		if parts := definition.FindStringSubmatch(block[0].text); parts != nil {
			f.defined[parts[1]] = parts[2]
		} else if !block[0].blank() && !includedFile.MatchString(block[0].text) { // here that is a script
			break
		}
	}
	return block
}

func (f *httpFile) request(block []line) (Item, error) {
	first, rest := block[0], block[1:]
	pieces := []string{trailingVersion.ReplaceAllString(strings.TrimSpace(first.text), "")}
	for ; len(rest) > 0 && continuesAddress(first, rest[0]); rest = rest[1:] {
		pieces = append(pieces, strings.TrimSpace(rest[0].text))
	}
	text, err := f.expand(strings.Join(pieces, ""))
	if err != nil {
		return Item{}, errorAt(first.number, err)
	}
	method, address := splitRequestLine(text)
	item, err := newItem(cmp.Or(method, http.MethodGet), address)
	if item.Line = first.number; err != nil {
		return item, errorAt(first.number, err)
	}
	for ; len(rest) > 0 && !rest[0].blank(); rest = rest[1:] {
		if err := f.header(&item, rest[0].text); err != nil {
			return item, errorAt(rest[0].number, err)
		}
	}
	if host := item.Header.Get("Host"); item.Origin == "" {
		item.Origin = canonicalHost(host)
	} else if canonicalHost(host) != item.Origin {
		item.Host = host // a virtual host, on purpose
	}
	item.dropFraming()
	return item, f.body(&item, rest)
}

func continuesAddress(first, next line) bool {
	indent := func(l line) int { return len(l.text) - len(strings.TrimLeft(l.text, " \t")) }
	text := strings.TrimSpace(next.text)
	if strings.HasPrefix(text, "?") || strings.HasPrefix(text, "&") {
		return true
	}
	name, _, _ := strings.Cut(text, ":")
	return indent(next) > indent(first) && (strings.HasPrefix(text, "/") || strings.Contains(name, "="))
}

func (f *httpFile) header(item *Item, text string) error {
	if text = strings.TrimSpace(text); secondRequest.MatchString(text) || bareAddress.MatchString(text) {
		return errNoSeparator
	}
	text, err := f.expand(text)
	if err != nil {
		return err
	}
	name, value, err := ParseHeader(text)
	if err != nil {
		return fmt.Errorf("%w, or an empty line before the body", err)
	}
	if user, ok := strings.CutPrefix(value, "Basic "); ok && name == "Authorization" {
		if user = strings.TrimSpace(user); strings.ContainsAny(user, ": ") { // both editors encode it
			if !strings.Contains(user, ":") {
				user = strings.Replace(user, " ", ":", 1)
			}
			value = "Basic " + base64.StdEncoding.EncodeToString([]byte(user))
		}
	}
	item.Header.Add(name, value)
	return nil
}

func (f *httpFile) body(item *Item, lines []line) error {
	for len(lines) > 0 && lines[0].blank() {
		lines = lines[1:]
	}
	for ; len(lines) > 0; lines = lines[:len(lines)-1] {
		if last := lines[len(lines)-1]; !last.blank() && !definition.MatchString(last.text) {
			break
		} else if !last.blank() {
			return errorAt(last.number, errors.New("this variable would be sent as part of a body; put a line with ### before it"))
		}
	}
	contentType := strings.ToLower(item.Header.Get("Content-Type"))
	form, multipart := strings.Contains(contentType, "x-www-form-urlencoded"), strings.HasPrefix(contentType, "multipart/")
	lineEnd := "\n"
	if multipart {
		lineEnd = "\r\n"
	}
	for i, l := range lines {
		if !multipart && secondRequest.MatchString(l.text) || item.Safe() && bareAddress.MatchString(l.text) {
			return errorAt(l.number, errNoSeparator)
		}
		if item.Safe() && contentType == "" {
			return errorAt(l.number, fmt.Errorf("this would be sent as the body of a %s; put a line with ### before it, or give the body a Content-Type", item.Method))
		}
		data, err := f.bodyLine(l.text)
		if err != nil {
			return errorAt(l.number, err)
		}
		if form && !includedFile.MatchString(l.text) {
			data = formSpacing.ReplaceAll(bytes.TrimSpace(data), []byte("$1"))
		} else if i > 0 {
			item.Body = append(item.Body, lineEnd...)
		}
		item.Body = append(item.Body, data...)
	}
	if len(lines) > 0 && !includedFile.MatchString(lines[len(lines)-1].text) && (multipart || strings.Contains(contentType, "ndjson")) {
		item.Body = append(item.Body, lineEnd...)
	}
	return nil
}

var formSpacing = regexp.MustCompile(`\s*([=&])\s*`)

// bodyLine returns a line of a body, or the file that it stands for: as it is
// after "<", and with its variables filled in after "<@".
func (f *httpFile) bodyLine(text string) ([]byte, error) {
	text, err := f.expand(text)
	parts := includedFile.FindStringSubmatch(text)
	if err != nil || parts == nil {
		return []byte(text), err
	}
	name := filepath.FromSlash(strings.ReplaceAll(parts[2], `\`, "/"))
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.dir, name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if parts[1] == "" {
		data, err := ReadBytes(file)
		return data, cmp.Or(err, f.grow(len(data)))
	}
	if text, err = readText(file); err == nil {
		text, err = f.expand(text)
	}
	if err = cmp.Or(err, f.grow(len(text))); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return []byte(text), nil
}
