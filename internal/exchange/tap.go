package exchange

import (
	"cmp"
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

// Begin notes the request. Serve does that if need be; calling Begin first lets
// other goroutines ask about the request, and call Status, Obstacle and Forget,
// while Serve runs.
func (t *Tap) Begin(r *http.Request, limit int64) {
	m := memories.Get().(*memory)
	t.memory, m.url, m.request = m, *r.URL, m.request[:0].with(r.Header)
	m.bare = *r.WithContext(context.Background())
	m.bare.URL, m.bare.Header, m.bare.Body, m.bare.GetBody = nil, nil, nil, nil
	if hasMoreToClone(r) {
		m.bare = *m.bare.Clone(context.Background())
	}
	t.routing.save(r.Context())

	rec := &t.recorder
	rec.protocol, rec.limit, rec.header = protocolOf(r), limit, m.header[:0]
	rec.body, m.body = m.body[:0], nil
	if r.Body != nil && r.Body != http.NoBody {
		rec.upload = &upload{source: r.Body, original: r, length: r.ContentLength, limit: limit, keepAlive: !r.Close}
	}
}

// Serve runs h as if it had been called with w and r, but with ctx for r's
// context. Bodies larger than limit are not kept. A panic passes through.
func (t *Tap) Serve(ctx context.Context, h http.Handler, w http.ResponseWriter, r *http.Request, limit int64) {
	if t.memory == nil {
		t.Begin(r, limit)
	}
	rec := &t.recorder
	rec.features, rec.client = featuresOf(w), w
	t.memory.preset = t.memory.preset[:0].with(w.Header())

	// The server looks at the type of its own request's Body, so that stays.
	served := r
	if rec.upload != nil || !sameContext(ctx, r.Context()) {
		served = r.WithContext(ctx)
	}
	if rec.upload != nil {
		rec.upload.served, served.Body = served, rec.upload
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
	t.routing.finish(served)
	rec.ended.Store(true)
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

// Obstacle says why the exchange will not be comparable, as soon as that is known.
func (t *Tap) Obstacle() error {
	switch rec := &t.recorder; {
	case rec.takenOver.Load():
		return errors.New("the control took over the connection")
	case rec.clientFailed.Load():
		return errors.New("the response could not be written to the client")
	case rec.brokeOff.Load():
		return errors.New("the control's response was cut off")
	case rec.overflowed.Load():
		return fmt.Errorf("the response is larger than the limit: %d bytes", rec.limit)
	case rec.upload != nil:
		return rec.upload.problem()
	}
	return nil
}

// Err says, after Serve, why the exchange cannot be repeated and compared, if so.
func (t *Tap) Err() error {
	switch rec, form := &t.recorder, t.memory.bare.MultipartForm; {
	case rec.failure != "":
		return errors.New("the control gave no response: " + rec.failure)
	case rec.tooLarge:
		rec.overflowed.Store(true) // by interim responses, which write no body
	case form != nil && len(form.File) > 0:
		return errors.New("uploaded files were parsed before the request was shadowed, and are gone when it ends")
	}
	return t.Obstacle()
}

// Forget stops keeping the bodies, for a handler that may go on for long.
func (t *Tap) Forget() {
	if t.recorder.forgotten.Store(true); t.recorder.upload != nil {
		t.recorder.upload.forget()
	}
}

// Request returns the request as it was before the handler ran.
func (t *Tap) Request() *Request {
	r := &Request{Method: t.memory.bare.Method, Target: targetOf(&t.memory.url), Host: t.memory.bare.Host, Header: t.memory.request.header()}
	if u := t.recorder.upload; u != nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		r.Body, r.Trailer, r.Partial = u.data, u.trailer, !u.whole || u.tooLarge
	}
	return r
}

// Response returns what the client was sent.
func (t *Tap) Response() *Response { return t.recorder.response() }

// Method returns the request's method.
func (t *Tap) Method() string { return t.memory.bare.Method }

// Path returns the request's path, escaped.
func (t *Tap) Path() string { return t.memory.url.EscapedPath() }

// Status returns the response's status, or 0 while the handler runs.
func (t *Tap) Status() int {
	if !t.recorder.ended.Load() {
		return 0
	}
	return t.recorder.status
}

// Secure reports whether the request came over TLS.
func (t *Tap) Secure() bool { return !t.recorder.plaintext }

// Pattern returns the route that a router left on the request, if any.
func (t *Tap) Pattern() string {
	if t.recorder.ended.Load() {
		return t.routing.pattern
	}
	return cmp.Or(t.routing.patternOnEntry(), t.memory.bare.Pattern)
}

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
// panic passes through. The response takes over the memory of spare, which may be nil.
func Serve(h http.Handler, r *http.Request, limit int64, spare *Response) *Response {
	if spare == nil {
		spare = new(Response)
	}
	p := protocolOf(r)
	rec := &recorder{wire: wire{protocol: p, limit: limit, body: spare.Body[:0]}, features: p.features(), own: http.Header{}}
	rec.serve(h, r)
	return rec.responseIn(spare)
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
