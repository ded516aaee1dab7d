package requestlist

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

type harPair struct{ Name, Value, FileName string }

type harRequest struct {
	Method, URL      string
	Headers, Cookies []harPair
	BodySize         int
	PostData         struct {
		MimeType, Text, Encoding string
		Params                   []harPair
	}
}

var errNotHAR = errors.New(`this JSON has no "log" with "entries"; want a HAR file as a browser saves it`)

// parseHAR decodes entry by entry, so that each has a line.
func parseHAR(text string) (items []Item, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	line, counted := 1, 0
	lineAt := func(offset int) int {
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		return line
	}
	nextLine := func() int {
		return lineAt(len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], ", \t\n")))
	}
	broken := func(err error) error {
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(struct{}))); ok {
			return errorAt(1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), fmt.Errorf("this is not valid JSON: %w", syntax))
		}
		return errorAt(line, err)
	}
	if !enter(decoder, "log") || !enter(decoder, "entries") || !opens(decoder, '[') {
		return nil, broken(errNotHAR)
	}
	for decoder.More() {
		nextLine()
		var entry struct{ Request harRequest }
		if err := decoder.Decode(&entry); err != nil {
			return nil, broken(fmt.Errorf("this is not a HAR entry: %w", err))
		}
		item, err := entry.Request.item()
		if err != nil && item.Origin == "" {
			return nil, errorAt(line, err)
		}
		if item.Line = line; err != nil { // nobody edits a capture, and this may be another host's entry
			item.Held = "cannot be sent: " + err.Error()
		}
		items = append(items, item)
	}
	if !opens(decoder, ']') {
		return nil, broken(errNotHAR)
	}
	if rest := `{"log":{"entries":[]` + text[decoder.InputOffset():]; !json.Valid([]byte(rest)) {
		return nil, broken(errNotHAR)
	}
	return items, nil
}

func opens(decoder *json.Decoder, want json.Delim) bool {
	token, _ := decoder.Token()
	return token == want
}

// enter moves to the value of a member of the next object.
func enter(decoder *json.Decoder, member string) bool {
	for ok := opens(decoder, '{'); ok && decoder.More(); ok = decoder.Decode(new(json.RawMessage)) == nil {
		if name, _ := decoder.Token(); name == member {
			return true
		}
	}
	return false
}

func (r *harRequest) item() (Item, error) {
	method, err := ParseMethod(r.Method)
	if err != nil {
		return Item{}, fmt.Errorf("the entry's request: %w", err)
	}
	item, err := newItem(method, r.URL)
	if err != nil || item.Held != "" {
		return item, err
	}
	var cookies []string
	for _, header := range r.Headers {
		if strings.HasPrefix(header.Name, ":") {
			continue
		}
		name, value, err := ParseHeader(header.Name + ":" + header.Value)
		switch {
		case err != nil:
			return item, err
		case name == "Cookie": // HTTP/2 sends each on its own
			cookies = append(cookies, value)
		case item.Safe() && (name == "If-None-Match" || name == "If-Modified-Since"):
			// They speak of the browser's cache, and two 304s verify no body.
		default:
			item.Header.Add(name, value)
		}
	}
	if cookies == nil {
		for _, cookie := range r.Cookies {
			cookies = append(cookies, cookie.Name+"="+cookie.Value)
		}
	}
	if cookies != nil {
		item.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	if item.Safe() && item.Header.Get("Accept") == "text/event-stream" {
		item.Held = "an event stream, which has no end to compare"
	}
	err = r.addBody(&item)
	item.dropFraming()
	return item, err
}

var errBodyNotSaved = errors.New("the browser did not save the whole body")

func (r *harRequest) addBody(item *Item) (err error) {
	post := r.PostData
	contentType := cmp.Or(item.Header.Get("Content-Type"), post.MimeType)
	switch {
	case slices.ContainsFunc(post.Params, func(p harPair) bool { return p.Value == "(binary)" }): // Chrome's word for a file
		return errBodyNotSaved
	case post.Text == "" && len(post.Params) > 0:
		item.Body, contentType, err = encodeForm(post.Params, contentType)
	case post.Encoding == "base64":
		item.Body, err = base64.StdEncoding.DecodeString(post.Text)
	default:
		length, unknown := strconv.Atoi(item.Header.Get("Content-Length"))
		item.Body = savedBytes(post.Text, length)
		garbled := length != len(item.Body) && strings.ContainsRune(post.Text, utf8.RuneError)
		if unknown == nil && (length > len(item.Body) || garbled) || post.Text == "" && r.BodySize > 0 && !item.Safe() {
			return errBodyNotSaved
		}
	}
	if len(item.Body) > 0 && contentType != "" {
		item.Header.Set("Content-Type", contentType)
	}
	return err
}

// savedBytes returns the body of that length which text stands for. A browser
// saves one that is not UTF-8 with a character for each byte.
func savedBytes(text string, length int) []byte {
	if data, err := charmap.ISO8859_1.NewEncoder().String(text); err == nil && len(data) == length {
		return []byte(data)
	}
	return []byte(text)
}

// encodeForm makes a body from a form of which only the fields were saved.
func encodeForm(fields []harPair, contentType string) (body []byte, sentType string, err error) {
	if kind, _, _ := mime.ParseMediaType(contentType); kind != "multipart/form-data" {
		var pairs []string
		for _, field := range fields {
			pairs = append(pairs, formEscape(field.Name)+"="+formEscape(field.Value))
		}
		return []byte(strings.Join(pairs, "&")), cmp.Or(contentType, "application/x-www-form-urlencoded"), nil
	}
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	if _, parameters, _ := mime.ParseMediaType(contentType); parameters["boundary"] != "" {
		err = form.SetBoundary(parameters["boundary"])
	}
	for _, field := range fields {
		if field.FileName != "" {
			return nil, "", errBodyNotSaved
		}
		err = errors.Join(err, form.WriteField(field.Name, field.Value))
	}
	err = errors.Join(err, form.Close())
	return buffer.Bytes(), form.FormDataContentType(), err
}

// formEscape leaves alone what is escaped already, as Chrome saves it.
func formEscape(text string) string {
	if unescaped, err := url.QueryUnescape(text); err == nil && strings.Contains(text, "%") && url.QueryEscape(unescaped) == strings.ReplaceAll(text, "%20", "+") {
		return text
	}
	return url.QueryEscape(text)
}
