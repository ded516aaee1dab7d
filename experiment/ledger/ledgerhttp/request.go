package ledgerhttp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/penguin/penguin/internal/journal"
)

// Request is a request as the ledger holds it. Its fields are the paths of
// differences, as in (calls).http-post[2].Header["Content-Type"].
type Request struct {
	Method  string
	URL     string
	Host    string // if it is not the URL's
	Header  http.Header
	Body    []byte
	Trailer http.Header
}

var errTooLarge = errors.New("the request body is larger than the ledger's limit: see ledger.WithMaxSize")

// head copies all of a request that is known before its body is read.
func (t *transport) head(req *http.Request) Request {
	r := Request{Method: methodOf(req), Host: req.Host, Header: req.Header.Clone()}
	if req.URL != nil {
		u := *req.URL
		u.User, u.Fragment = nil, "" // neither is sent
		if r.URL = u.String(); r.Host == u.Host {
			r.Host = ""
		}
	}
	if r.Header == nil {
		r.Header = http.Header{}
	}
	maps.DeleteFunc(r.Header, func(name string, _ []string) bool { return isAmong(name, t.volatile) })
	return r
}

// describe gives e its arguments. body must be the ledger's own.
func (t *transport) describe(e *journal.Entry, r Request, body []byte, trailer http.Header) {
	defer func() {
		if recover() != nil {
			e.Spoil("the function given to ledgerhttp.Normalize panicked")
		}
	}()
	if len(body) > 0 {
		r.Body = body
	}
	if len(trailer) > 0 {
		r.Trailer = trailer.Clone()
	}
	r.fixBoundary()
	if len(t.edits) == 0 {
		e.AdoptArgs(r)
		return
	}
	edited := r
	for _, edit := range t.edits {
		edit(&edited)
	}
	e.SetArgs(edited) // an edit may have put in memory that its author goes on to change
}

// fixBoundary replaces the random boundary of a multipart body.
func (r *Request) fixBoundary() {
	const fixed = "ledger-boundary"
	contentType := r.Header.Get("Content-Type")
	if !strings.HasPrefix(contentType, "multipart/") {
		return
	}
	if kind, params, err := mime.ParseMediaType(contentType); err == nil && params["boundary"] != "" {
		r.Body = bytes.ReplaceAll(r.Body, []byte("--"+params["boundary"]), []byte("--"+fixed))
		params["boundary"] = fixed
		r.Header.Set("Content-Type", mime.FormatMediaType(kind, params))
	}
}

// readRequest describes a candidate's request, and returns one that can still be sent.
func (t *transport) readRequest(e *journal.Entry, req *http.Request) (*http.Request, error) {
	room := e.Room()
	if room == 0 {
		return req, nil
	}
	if req.Body == nil || req.Body == http.NoBody {
		t.describe(e, t.head(req), nil, nil)
		return req, nil
	}
	closeOnce := sync.OnceFunc(func() { closeBody(req) })
	defer closeOnce()
	defer context.AfterFunc(req.Context(), closeOnce)() // frees a read from a pipe
	body, err := io.ReadAll(io.LimitReader(req.Body, room))
	if err != nil {
		e.Spoil("the candidate's request body could not be read")
		return nil, err
	}
	if int64(len(body)) == room {
		e.Grow(room + 1)
		return nil, errTooLarge
	}
	t.describe(e, t.head(req), bytes.Clone(body), req.Trailer)
	sent := *req
	sent.Body = io.NopCloser(bytes.NewReader(body))
	return &sent, nil
}

// watchRequest has the control's request described, without reading ahead of
// the transport, and returns the request to send. GetBody is never called: it
// may rewind the very reader that is being sent.
func (t *transport) watchRequest(e *journal.Entry, req *http.Request) *http.Request {
	head := t.head(req)
	if req.Body == nil || req.Body == http.NoBody {
		t.describe(e, head, nil, nil)
		return req
	}
	if rest, size := inMemory(req.Body); rest != nil {
		if int64(size) >= e.Room() {
			e.Grow(int64(size))
			return req
		}
		body := make([]byte, size)
		_, _ = rest.Read(body)
		t.describe(e, head, body, req.Trailer)
		return req
	}

	var once sync.Once
	watch := func(body io.ReadCloser) io.ReadCloser {
		return &upload{ReadCloser: body, entry: e, req: req, whole: func(body []byte) {
			once.Do(func() { t.describe(e, head, body, req.Trailer) })
		}}
	}
	sent := *req
	sent.Body = watch(req.Body)
	if req.GetBody != nil {
		sent.GetBody = func() (io.ReadCloser, error) { // the transport retries
			body, err := req.GetBody()
			if err != nil || body == nil || body == http.NoBody {
				return body, err
			}
			return watch(body), nil
		}
	}
	return &sent
}

var nopCloserType = reflect.TypeOf(io.NopCloser(new(bytes.Buffer)))

// inMemory returns a second reader of a body that http.NewRequest made from
// bytes or a string, or nil.
func inMemory(body io.ReadCloser) (rest io.Reader, size int) {
	if v := reflect.ValueOf(body); v.Type() == nopCloserType {
		switch r := v.Field(0).Interface().(type) {
		case *bytes.Buffer:
			return bytes.NewReader(r.Bytes()), r.Len()
		case *bytes.Reader:
			return new(*r), r.Len()
		case *strings.Reader:
			return new(*r), r.Len()
		}
	}
	return nil, 0
}

// An upload keeps what the transport reads of a request body.
type upload struct {
	io.ReadCloser
	entry *journal.Entry
	req   *http.Request
	whole func([]byte)
	kept  []byte
	done  bool
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	if u.done {
		return n, err
	}
	if size := int64(len(u.kept) + n); size >= u.entry.Room() {
		u.entry.Grow(size)
		u.kept, u.done = nil, true
		return n, err
	}
	u.kept = append(u.kept, p[:n]...)
	// With a known length the answer can arrive before the transport has asked for EOF.
	if err == io.EOF || u.req.ContentLength > 0 && int64(len(u.kept)) == u.req.ContentLength && len(u.req.Trailer) == 0 {
		u.whole(u.kept)
		u.kept, u.done = nil, true
	}
	return n, err
}
