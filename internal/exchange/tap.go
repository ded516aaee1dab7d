package exchange

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"sync"

	"github.com/penguin/penguin/compare"
)

// A Tap records one request and its response while a handler answers a real
// client. Once Serve has returned, a Tap refers to nothing that the server or
// a router will change or reuse. The zero Tap is ready for one Serve.
type Tap struct {
	recorder recorder
	replayed *recorder
	routing  routing
	memory   *memory
}

// memory is the part of a Tap that is used again.
type memory struct {
	bare                                    http.Request // less its URL, header and body
	url                                     url.URL
	request, preset, header, replayedHeader fields
	body, replayedBody                      []byte
}

var memories = sync.Pool{New: func() any { return new(memory) }}

const maxPooledBody = 2 * DefaultLimit

// Serve runs h as if it had been called with w and r, but with ctx for r's
// context. Bodies larger than limit are not kept. A panic passes through.
func (t *Tap) Serve(ctx context.Context, h http.Handler, w http.ResponseWriter, r *http.Request, limit int64) {
	m := memories.Get().(*memory)
	m.request, m.preset = m.request[:0].with(r.Header), m.preset[:0].with(w.Header())
	t.memory, m.url, m.bare = m, *r.URL, *r.WithContext(context.Background())
	m.bare.URL, m.bare.Header, m.bare.Body, m.bare.GetBody = nil, nil, nil, nil
	if hasMoreToClone(r) {
		m.bare = *m.bare.Clone(context.Background())
	}
	t.routing.save(r.Context())

	rec := &t.recorder
	rec.wire = wire{protocol: protocolOf(r), limit: limit, header: m.header[:0], body: m.body[:0]}
	rec.features, rec.client = featuresOf(w), w

	// The server looks at the type of its own request's Body, so that stays.
	served, hasBody := r, r.Body != nil && r.Body != http.NoBody
	if hasBody || !sameContext(ctx, r.Context()) {
		served = r.WithContext(ctx)
	}
	if hasBody {
		rec.upload = &upload{source: r.Body, original: r, served: served, length: r.ContentLength, limit: limit, keepAlive: !r.Close}
		served.Body = rec.upload
	}
	returned := false
	defer func() { t.end(r, served, returned) }()
	h.ServeHTTP(rec.writer(), served)
	returned = true
}

var pathValuesField, pathValuesKnown = reflect.TypeFor[http.Request]().FieldByName("otherValues")

// hasMoreToClone reports whether r has maps or slices beside its header.
func hasMoreToClone(r *http.Request) bool {
	return r.Pattern != "" || r.Trailer != nil || r.TransferEncoding != nil || r.Form != nil || r.PostForm != nil || r.MultipartForm != nil ||
		!pathValuesKnown || !reflect.ValueOf(r).Elem().Field(pathValuesField.Index[0]).IsZero()
}

func (t *Tap) end(r, served *http.Request, returned bool) {
	rec := &t.recorder
	if returned {
		rec.commit(http.StatusOK)
		rec.end(rec.Header())
	}
	rec.cutOff = rec.cutOff || !returned
	rec.ended.Store(true)
	t.routing.finish(served)
	if served != r {
		handBack(r, served)
	}
	if u := rec.upload; u != nil {
		u.relayLimit(rec.client, rec.status)
		connection, _ := rec.header.get("Connection")
		_, timed := r.Context().Deadline() // a slow upload must not run down the clock of a TimeoutHandler
		u.end(rec.client, returned && !timed && !rec.streamed && !rec.hijacked && !rec.fullDuplex && !rec.http10 && connection != "close")
	}
}

// handBack shows the caller what the handler did to its copy of the request:
// the server removes uploaded files, and middleware logs the pattern.
func handBack(r, served *http.Request) {
	if r.Pattern != served.Pattern { // path values have no other way across
		routed := served.WithContext(r.Context())
		routed.Body, routed.Trailer = r.Body, r.Trailer
		*r = *routed
	} else if served.Form != nil || served.PostForm != nil || served.MultipartForm != nil {
		r.Form, r.PostForm, r.MultipartForm = served.Form, served.PostForm, served.MultipartForm
	}
}

// Err says why the exchange cannot be repeated and compared, if so.
func (t *Tap) Err() error {
	rec, u := &t.recorder, t.recorder.upload
	switch {
	case rec.failure != "":
		return errors.New("the control gave no response: " + rec.failure)
	case rec.hijacked:
		return errors.New("the control took over the connection")
	case rec.clientFailed:
		return errors.New("the response could not be written to the client")
	case rec.tooLarge:
		return fmt.Errorf("the response is larger than the limit of %d bytes", rec.limit)
	case u != nil && u.tooLarge:
		return fmt.Errorf("the request body is larger than the limit of %d bytes", rec.limit)
	case u != nil && u.failed:
		return errors.New("the request body could not be read")
	case t.memory.bare.MultipartForm != nil && len(t.memory.bare.MultipartForm.File) > 0:
		return errors.New("uploaded files were parsed before the request was shadowed, and are gone when it ends")
	}
	return nil
}

// Request returns the request as it was before the handler ran.
func (t *Tap) Request() *Request {
	r := &Request{Method: t.memory.bare.Method, Target: targetOf(&t.memory.url), Host: t.memory.bare.Host, Header: t.memory.request.header()}
	if u := t.recorder.upload; u != nil {
		r.Body, r.Trailer, r.Partial = u.data, u.trailer, !u.whole || u.tooLarge
	}
	return r
}

// Response returns what the client was sent.
func (t *Tap) Response() *Response { return t.recorder.response() }

// Method returns the request's method.
func (t *Tap) Method() string { return t.memory.bare.Method }

// Secure reports whether the request came over TLS.
func (t *Tap) Secure() bool { return !t.recorder.plaintext }

// Pattern returns the route that a router left on the request, if any.
func (t *Tap) Pattern() string { return t.routing.pattern }

// Copy returns a new request like the one that was served, without its body.
func (t *Tap) Copy(ctx context.Context) *http.Request {
	r := t.memory.bare.Clone(t.routing.restore(ctx))
	r.URL, r.Header, r.Body = new(t.memory.url), t.memory.request.header(), http.NoBody
	return r
}

// Replay gives h its own copy of the request, and a writer like the client's
// with the headers that were already set on that. It fails if h reads more of
// the body than was kept. Otherwise a panic passes through. Call it once.
func (t *Tap) Replay(ctx context.Context, h http.Handler) (err error) {
	r := t.Copy(ctx)
	if u := t.recorder.upload; u != nil {
		body := u.replay()
		if r.Body = body; u.whole {
			r.Trailer = u.trailer.Clone()
		}
		defer func() {
			if body.starved.Load() {
				_ = recover() // whatever followed was an answer to our error
				err = errUnread
			}
		}()
	}
	m := t.memory
	rec := &recorder{features: t.recorder.features, own: m.preset.header()}
	rec.wire = wire{protocol: t.recorder.protocol, limit: t.recorder.limit, header: m.replayedHeader[:0], body: m.replayedBody[:0]}
	rec.serve(h, r)
	t.replayed, m.replayedHeader, m.replayedBody = rec, rec.header, rec.body
	return nil
}

// Compare adds the differences between the response and that of the Replay.
func (t *Tap) Compare(c *compare.Comparison) {
	if !t.recorder.certainlySame(&t.replayed.wire) {
		Compare(c, t.Response(), t.replayed.response())
	}
}

// Release lets the next Tap use this one's memory. Nothing may use the Tap or
// the bodies of its responses afterwards. Calling it is optional.
func (t *Tap) Release() {
	m, rec := t.memory, &t.recorder
	if t.memory = nil; m == nil || max(cap(rec.body), cap(m.replayedBody)) > maxPooledBody {
		return
	}
	m.header, m.body = rec.header, rec.body
	memories.Put(m)
}

// Serve returns what a client of net/http would receive if h answered r. A
// panic passes through.
func Serve(h http.Handler, r *http.Request, limit int64) *Response {
	p := protocolOf(r)
	rec := &recorder{wire: wire{protocol: p, limit: limit}, features: p.features(), own: http.Header{}}
	rec.serve(h, r)
	return rec.response()
}

func (r *recorder) serve(h http.Handler, request *http.Request) {
	defer func() {
		r.ended.Store(true)
		if request.MultipartForm != nil {
			_ = request.MultipartForm.RemoveAll() // as the server does, and as silently
		}
	}()
	h.ServeHTTP(r.writer(), request)
	r.end(r.own)
}
