package exchange

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

var (
	errNoClient = errors.New("penguin: a shadowed request has no connection to take over")
	errTooLarge = errors.New("penguin: the response is larger than the limit for comparing")
)

// A recorder is the ResponseWriter of both sides. It tells the model of every
// call, and passes the call on if a real client is listening.
type recorder struct {
	wire
	features
	client http.ResponseWriter // nil: nobody is listening
	own    http.Header         // instead of the client's
	upload *upload             // nil unless the client sent a body

	// For goroutines other than the handler's.
	ended, takenOver, overflowed, brokeOff, clientFailed, forgotten atomic.Bool

	fullDuplex bool
}

func (r *recorder) Header() http.Header {
	if r.client == nil {
		return r.own
	}
	return r.client.Header()
}

// commit sets the status, and reports whether the call is still to be recorded.
func (r *recorder) commit(status int) bool {
	if r.ended.Load() {
		return false
	}
	r.tooLarge = r.tooLarge || r.forgotten.Load()
	if r.status == 0 && !r.hijacked {
		if r.upload != nil && status >= http.StatusOK {
			r.upload.relayLimit(r.client, status)
		}
		r.writeHeader(status, r.Header())
	}
	return true
}

func (r *recorder) WriteHeader(status int) {
	r.commit(status)
	if r.client != nil {
		r.client.WriteHeader(status)
	}
}

func (r *recorder) Write(data []byte) (int, error) {
	return write(r, data, http.ResponseWriter.Write)
}

func (r *recorder) WriteString(data string) (int, error) {
	return write(r, data, func(w http.ResponseWriter, s string) (int, error) { return io.WriteString(w, s) })
}

func write[Data string | []byte](r *recorder, data Data, send func(http.ResponseWriter, Data) (int, error)) (int, error) {
	live, expected := r.commit(http.StatusOK), http.ErrHandlerTimeout
	if live {
		expected = keep(r, data)
	}
	switch {
	case r.client != nil:
		n, err := send(r.client, data)
		if live {
			r.reconcile(expected, err)
		}
		return n, err
	case expected != nil:
		return 0, expected
	case r.tooLarge:
		return 0, errTooLarge // ends a stream that has no end
	}
	return len(data), nil
}

func keep[Data string | []byte](r *recorder, data Data) error {
	err := record(&r.wire, data)
	if r.tooLarge {
		r.overflowed.Store(true)
	}
	return err
}

// reconcile notes where the real writer did not do as the model said.
func (r *recorder) reconcile(expected, got error) {
	switch {
	case got != nil && expected == nil && !r.head && r.bodyAllowed():
		r.clientFailed.Store(true)
	case got == nil && errors.Is(expected, http.ErrContentLength):
		r.cutOff = true // the client was sent bytes that the record lacks
	}
}

// ReadFrom keeps the client's own ReadFrom in use, since that frames a
// response differently from Write.
func (r *recorder) ReadFrom(source io.Reader) (int64, error) {
	if !r.readsFrom || r.ended.Load() {
		return io.Copy(struct{ io.Writer }{r}, source)
	}
	tee := &readFromTee{recorder: r, source: source}
	if r.client == nil {
		return io.Copy(io.Discard, tee)
	}
	n, err := r.client.(io.ReaderFrom).ReadFrom(tee)
	if !tee.failed {
		r.reconcile(nil, err)
	}
	return n, err
}

type readFromTee struct {
	*recorder
	source io.Reader
	copied int
	failed bool // not through the client's fault
}

func (t *readFromTee) Read(p []byte) (int, error) {
	sendsDirectly := t.plaintext && !t.http2
	if sendsDirectly && !t.streamed && t.copied < sniffLength {
		p = p[:min(len(p), sniffLength-t.copied)]
	}
	n, err := t.source.Read(p)
	var refused error
	if n > 0 && t.commit(http.StatusOK) {
		refused = keep(t.recorder, p[:n])
		// Past the sniffed part net/http no longer checks the length.
		t.cutOff = t.cutOff || errors.Is(refused, http.ErrContentLength) && !t.head
		if t.copied += n; t.copied >= sniffLength && sendsDirectly && refused == nil {
			t.flush()
		}
	}
	t.failed = t.failed || refused != nil || err != nil && err != io.EOF
	switch {
	case t.client != nil:
	case refused != nil:
		return 0, refused
	case t.tooLarge:
		return 0, errTooLarge
	}
	return n, err
}

func (r *recorder) noteFlush() {
	if !r.unflushable && r.commit(http.StatusOK) {
		r.flush()
	}
}

func (r *recorder) FlushError() error {
	r.noteFlush()
	if r.client == nil && r.unflushable {
		return http.ErrNotSupported
	}
	return r.control((*http.ResponseController).Flush)
}

func (r *recorder) SetReadDeadline(t time.Time) error {
	return r.control(func(c *http.ResponseController) error { return c.SetReadDeadline(t) })
}

func (r *recorder) SetWriteDeadline(t time.Time) error {
	return r.control(func(c *http.ResponseController) error { return c.SetWriteDeadline(t) })
}

func (r *recorder) EnableFullDuplex() error {
	r.fullDuplex = true
	return r.control((*http.ResponseController).EnableFullDuplex)
}

func (r *recorder) control(do func(*http.ResponseController) error) error {
	if r.client == nil {
		return nil
	}
	return do(http.NewResponseController(r.client))
}

// CloseNotify is deprecated, but some frameworks assert it without checking.
func (r *recorder) CloseNotify() <-chan bool {
	if notifier, ok := r.client.(interface{ CloseNotify() <-chan bool }); ok {
		return notifier.CloseNotify()
	}
	return nil
}

// Unwrap leads to the client's writer by way of one that sees a Hijack, which
// a ResponseController would otherwise find further down, unrecorded.
func (r *recorder) Unwrap() http.ResponseWriter { return unwrapped{hijacker{r}} }

type unwrapped struct{ hijacker }

func (u unwrapped) Unwrap() http.ResponseWriter { return u.client }

func (r *recorder) flushClient() {
	r.noteFlush()
	if r.client != nil {
		r.client.(http.Flusher).Flush()
	}
}

func (r *recorder) hijack() (net.Conn, *bufio.ReadWriter, error) {
	switch {
	case r.client == nil && r.http2:
		return nil, nil, http.ErrNotSupported
	case r.client == nil:
		r.hijacked = true
		return nil, nil, errNoClient
	}
	conn, buffered, err := http.NewResponseController(r.client).Hijack()
	if err == nil && !r.ended.Load() {
		r.hijacked, r.body = true, nil
		r.takenOver.Store(true)
	}
	return conn, buffered, err
}

func (r *recorder) push(target string, opts *http.PushOptions) error {
	if r.client == nil {
		return http.ErrNotSupported
	}
	return r.client.(http.Pusher).Push(target, opts)
}

// recording is any of the writers that stand for a recorder.
type recording interface{ core() *recorder }

func (r *recorder) core() *recorder { return r }

// Fail tells the record behind w, if there is one, that the handler only
// stands in for a server which gave no response.
func Fail(w http.ResponseWriter, err error) {
	if r, ok := w.(recording); ok {
		r.core().failure = Failure(err)
	}
}

// Abort tells the record behind w, if there is one, that the body is not whole.
func Abort(w http.ResponseWriter) {
	if r, ok := w.(recording); ok {
		r.core().cutOff = true
		r.core().brokeOff.Store(true)
	}
}
