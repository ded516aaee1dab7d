package ledgerhttp

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/penguin/penguin/internal/journal"
)

// A response is an answer as the ledger holds it. An error beside one that has a
// StatusCode is the error that ended its body.
type response struct {
	Status           string
	StatusCode       int
	Proto            string
	Header           http.Header
	ContentLength    int64
	TransferEncoding []string
	Close            bool
	Uncompressed     bool
	Body             string // so that no answer needs a copy of it
	Incomplete       bool   // the control did not read Body to its end
	Trailer          http.Header
}

var errNotRecorded = errors.New("the control did not read this far, so the rest of the response was not recorded")

// watchResponse completes e, now or once the control is done with the body.
func watchResponse(e *journal.Entry, resp *http.Response, err error) {
	if err != nil || resp == nil {
		e.Complete(response{}, err)
		return
	}
	if resp.StatusCode == http.StatusSwitchingProtocols {
		e.Spoil("the connection was upgraded, and what passes over it cannot be recorded")
		return
	}
	head := response{
		Status: resp.Status, StatusCode: resp.StatusCode, Proto: resp.Proto, Header: resp.Header,
		ContentLength: resp.ContentLength, TransferEncoding: resp.TransferEncoding,
		Close: resp.Close, Uncompressed: resp.Uncompressed, Trailer: resp.Trailer,
	}
	if resp.Body == nil || resp.Body == http.NoBody {
		journal.Finish(e, head, nil)
		return
	}
	if !e.Grow(sizeOf(head.Header)) {
		return
	}
	head.Header, head.Trailer, head.TransferEncoding = head.Header.Clone(), head.Trailer.Clone(), slices.Clone(head.TransferEncoding)
	d := &download{body: resp.Body, entry: e, resp: resp, kept: head}
	resp.Body = d
	e.Partial(d.soFar)
}

func sizeOf(h http.Header) (n int64) {
	for name, values := range h {
		for _, value := range values {
			n += int64(len(name) + len(value))
		}
	}
	return n
}

// A download keeps what the control reads of a response body, and never reads ahead.
type download struct {
	body  io.ReadCloser
	entry *journal.Entry
	resp  *http.Response

	mu   sync.Mutex // never held while reading, since Close may interrupt a Read
	kept response
	read strings.Builder // kept.Body
	done bool
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.done {
		return n, err
	}
	if !d.entry.Grow(int64(n)) {
		d.read.Reset()
		d.kept.Body, d.done = "", true
		return n, err
	}
	d.read.Write(p[:n])
	d.kept.Body = d.read.String()
	if d.done = err != nil; err == io.EOF {
		d.kept.Trailer = d.resp.Trailer.Clone()
		d.entry.Grow(sizeOf(d.kept.Trailer))
		d.entry.Complete(d.kept, nil)
	} else if err != nil {
		d.entry.Complete(d.kept, err)
	}
	return n, err
}

func (d *download) Close() error {
	d.entry.Complete(d.soFar())
	d.mu.Lock()
	d.done = true
	d.mu.Unlock()
	return d.body.Close()
}

func (d *download) soFar() (any, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.kept
	r.Incomplete = int64(len(r.Body)) != r.ContentLength || len(r.Trailer) > 0
	return r, nil
}

// replay turns a candidate's own copy of the record into a response.
func (r response) replay(e *journal.Entry, req *http.Request, err error) (*http.Response, error) {
	if r.StatusCode == 0 {
		return nil, err
	}
	resp := &http.Response{
		Status: r.Status, StatusCode: r.StatusCode, Proto: r.Proto, Header: r.Header, Body: http.NoBody,
		ContentLength: r.ContentLength, TransferEncoding: r.TransferEncoding,
		Close: r.Close, Uncompressed: r.Uncompressed, Request: req,
	}
	resp.ProtoMajor, resp.ProtoMinor, _ = http.ParseHTTPVersion(r.Proto)
	if r.Trailer != nil {
		resp.Trailer = http.Header{}
		for name := range r.Trailer {
			resp.Trailer[name] = nil // announced, until the body has been read
		}
	}
	if len(r.Body) > 0 || r.Incomplete || r.Trailer != nil || err != nil {
		resp.Body = &replayedBody{rest: r.Body, incomplete: r.Incomplete, err: err, entry: e, sent: r.Trailer, trailer: resp.Trailer}
	}
	return resp, nil
}

type replayedBody struct {
	rest          string
	incomplete    bool
	err           error
	entry         *journal.Entry
	sent, trailer http.Header // trailer gets what was sent, at the end
}

func (b *replayedBody) Read(p []byte) (int, error) {
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	switch {
	case len(b.rest) > 0, len(p) == 0, n > 0 && b.incomplete:
		return n, nil
	case b.incomplete:
		b.entry.Spoil("the candidate read more of the response than the control did, and the rest was not recorded")
		return 0, errNotRecorded
	case b.err != nil:
		return n, b.err
	}
	maps.Copy(b.trailer, b.sent)
	return n, io.EOF
}

func (*replayedBody) Close() error { return nil }
