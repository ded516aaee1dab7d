// Package requestlist reads HTTP requests from lists of paths, .http files and
// HAR files. No request that it returns says where to send it.
package requestlist

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/penguin/penguin/internal/exchange"
)

// MaxSize is the size of the largest file, and of the largest request body.
const MaxSize = 256 << 20

// An Item is a request and where it was written.
type Item struct {
	exchange.Request
	File   string
	Line   int
	Origin string // the host that it was written for, if it names one
	Held   string // why it must not be sent, if so

	Trouble string // why it cannot be sent although it should be, if so
}

// Place returns as much of file:line as the request has.
func (it *Item) Place() string {
	if it.Line == 0 {
		return it.File
	}
	return fmt.Sprintf("%s:%d", it.File, it.Line)
}

// Safe reports whether the method promises to change nothing.
func (it *Item) Safe() bool {
	return it.Method == http.MethodGet || it.Method == http.MethodHead || it.Method == http.MethodOptions
}

// Options are what a file leaves open.
type Options struct {
	Method    string            // of a line in a list that gives none; by default GET
	Variables map[string]string // these win over an .http file's own
}

// Read reads the file called name from r. The name's extension gives the
// format, or else the content does. A file with no request is an error.
func Read(name string, r io.Reader, options Options) ([]Item, error) {
	text, err := readText(r)
	var items []Item
	if err == nil {
		items, err = parse(name, text, options)
	}
	if at, ok := errors.AsType[*lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, at.line, at.error)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s: there is no request in it", name)
	}
	for i := range items {
		items[i].File = name
	}
	return items, nil
}

var (
	startsAsJSON = regexp.MustCompile(`^\s*(\[|\{\s*["}])`)
	httpSyntax   = regexp.MustCompile(`(?m)^\s*(###|@[\w.-]+\s*=|[\w-]+:\s|[{<])|\{\{`)
)

func parse(name, text string, options Options) ([]Item, error) {
	extension := strings.ToLower(filepath.Ext(name))
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if extension == ".har" || startsAsJSON.MatchString(text) {
		return parseHAR(text)
	}
	if extension != ".http" && extension != ".rest" {
		if items, err := parsePaths(text, options); err == nil || !httpSyntax.MatchString(text) {
			return items, err
		}
	}
	return parseHTTPFile(text, filepath.Dir(name), options.Variables)
}

// ReadBytes reads all of r, up to MaxSize.
func ReadBytes(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	return data, err
}

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readText(r io.Reader) (string, error) {
	data, err := ReadBytes(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", err
	}
	text, number := string(data), 0
	if strings.Contains(text, "\r") { // Replace would copy it even if not
		text = lineEnds.Replace(text)
	}
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", errorAt(number, errors.New("this is not UTF-8 text; save the file as UTF-8"))
		}
	}
	return text, nil
}

type lineError struct {
	error
	line int
}

func errorAt(line int, err error) error { return &lineError{err, line} }

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
}

var trailingComment = regexp.MustCompile(`\s+#.*`)

// parsePaths reads one request a line: a path or URL, perhaps after a method.
func parsePaths(text string, options Options) (items []Item, err error) {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(trailingComment.ReplaceAllString(line, ""))
		if strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "// ") && strings.Trim(line, "/") != "" {
			return nil, errorAt(i+1, errors.New("this could be a comment or a path; start a comment with #, and a path that begins with // with its method"))
		}
		if line == "" || isComment(line) {
			continue
		}
		item, err := ParseLine(line, options.Method)
		if err != nil {
			return nil, errorAt(i+1, err)
		}
		item.Line = i + 1
		items = append(items, item)
	}
	return items, nil
}

// ParseLine reads a line of a list of paths. method is for one that gives none.
func ParseLine(line, method string) (Item, error) {
	given, address := splitRequestLine(line)
	path, _, _ := strings.Cut(address, "?")
	switch {
	case strings.Contains(address, "{{"):
		return Item{}, errors.New("only an .http file can have {{variables}}")
	case strings.ContainsRune(address, '\t') || strings.ContainsRune(path, ' ') && path[0] == '/':
		return Item{}, errors.New("there is more after the path; give one path a line, and write a space in it as %20")
	}
	return newItem(cmp.Or(given, method, http.MethodGet), address)
}
