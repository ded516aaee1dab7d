package exchange

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// maxDiscarded is how much of an unread body net/http reads to keep a connection.
const maxDiscarded = 256 << 10

// An upload keeps a request's body as the handler reads it. It reads ahead only
// where net/http would read the same bytes at the same moment.
type upload struct {
	source           io.ReadCloser
	original, served *http.Request
	length, limit    int64
	keepAlive        bool

	mu       sync.Mutex // a proxy's transport reads on its own goroutine
	data     []byte
	trailer  http.Header
	count    int64
	reading  int
	filledBy uintptr // the caller of the last Read, if that filled its buffer
	narrowed bool    // and that buffer had been cut short

	whole, failed, tooLarge, closed, ended, limitHit bool
}

func (u *upload) Read(p []byte) (int, error) {
	u.mu.Lock()
	u.reading++
	u.failed = u.failed || u.reading > 1 && !u.ended // the order of the bytes is unknown
	u.mu.Unlock()
	n, err := u.source.Read(p)
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.reading--; u.ended {
		return n, err
	}
	var caller [1]uintptr
	if n > 0 && n == len(p) {
		runtime.Callers(2, caller[:])
	}
	u.filledBy, u.narrowed = caller[0], len(p) < cap(p)
	u.keep(p[:max(n, 0)], err)
	return n, err
}

func (u *upload) keep(data []byte, err error) {
	if u.count += int64(len(data)); len(data) > 0 && max(u.count, u.length) > u.limit {
		u.data, u.tooLarge = nil, true
	} else if !u.tooLarge {
		u.data = append(u.data, data...)
	}
	switch {
	case u.whole || err == nil || errors.Is(err, http.ErrBodyReadAfterClose) || u.closed:
	case err == io.EOF: //nolint:errorlint // a wrapped EOF is a failure, by the contract of io.Reader
		u.whole, u.trailer = true, u.original.Trailer.Clone()
		if u.served.Trailer == nil && u.trailer != nil { // unannounced ones land on the server's own request
			u.served.Trailer = u.original.Trailer
		}
	default:
		u.failed = true
	}
}

// Close first keeps the rest of a short body, which net/http's Close would discard.
func (u *upload) Close() error {
	_, err := u.drain()
	u.mu.Lock()
	u.peek()
	u.closed = true
	u.mu.Unlock()
	if closeErr := u.source.Close(); err == nil {
		err = closeErr
	}
	return err
}

func (u *upload) idle() bool {
	return u.reading == 0 && !u.whole && !u.failed && !u.tooLarge && !u.closed && !u.ended
}

func (u *upload) sourceType() string { return reflect.TypeOf(u.source).String() }

// drain reads the rest of an HTTP/1 body that is short enough for net/http to
// do so. A body that awaits 100 Continue has another type, and is left alone.
func (u *upload) drain() (rest []byte, err error) {
	u.mu.Lock()
	short := u.length > 0 && u.length <= u.limit && u.length-u.count < maxDiscarded
	drainable := short && u.idle() && u.keepAlive && u.sourceType() == "*http.body"
	u.mu.Unlock()
	if !drainable {
		return nil, nil
	}
	if rest, err = io.ReadAll(u); errors.Is(err, http.ErrBodyReadAfterClose) {
		err = nil
	}
	return rest, err
}

var nopCloserType = reflect.TypeOf(io.NopCloser(new(bytes.Reader)))

// peek keeps, without consuming it, the rest of a body that is already in memory.
func (u *upload) peek() {
	v := reflect.ValueOf(u.source)
	if v.Type() != nopCloserType || !u.idle() {
		return
	}
	var rest io.Reader
	switch r := v.Field(0).Interface().(type) {
	case *bytes.Buffer:
		rest = bytes.NewReader(r.Bytes())
	case *bytes.Reader:
		rest = new(*r)
	case *strings.Reader:
		rest = new(*r)
	default:
		return
	}
	if data, _ := io.ReadAll(io.LimitReader(rest, u.limit-u.count+1)); max(u.count+int64(len(data)), u.length) <= u.limit {
		u.keep(data, io.EOF)
	}
}

// end stops recording. If net/http is about to discard the rest of the body,
// before any of the response leaves, that rest is kept first.
func (u *upload) end(client http.ResponseWriter, aboutToDiscard bool) {
	if aboutToDiscard && !u.limitHit {
		rest, err := u.drain()
		if err != nil {
			closeAfterReply(client)
		} else if len(rest) > 0 {
			u.original.Body = io.NopCloser(bytes.NewReader(rest)) // for middleware further out
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.peek()
	if !u.whole && u.count == u.length && u.original.Trailer == nil && strings.HasSuffix(u.sourceType(), "requestBody") {
		u.whole = true // HTTP/2 reports the end only on a further Read
	}
	u.ended, u.original, u.served = true, nil, nil
}

// forget stops keeping the body, while the handler may still be reading it.
func (u *upload) forget() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.data, u.tooLarge = nil, true
}

func (u *upload) problem() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.tooLarge:
		return fmt.Errorf("the request body is larger than the limit: %d bytes", u.limit)
	case u.failed:
		return errors.New("the request body could not be read")
	}
	return nil
}

var maxBytesReaderType = reflect.TypeOf(http.MaxBytesReader(nil, nil, 0))

// relayLimit closes the connection if an http.MaxBytesReader has asked for
// that. It asks through an unexported method, which no wrapper can have.
func (u *upload) relayLimit(client http.ResponseWriter, status int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.limitHit && u.reading == 0 && u.count > 0 && u.overran(status) {
		u.limitHit = true
		closeAfterReply(client)
	}
}

func (u *upload) overran(status int) bool {
	if v := reflect.ValueOf(u.served.Body); v.IsValid() && v.Type() == maxBytesReaderType {
		err, w := v.Elem().FieldByName("err").Elem(), v.Elem().FieldByName("w").Elem()
		return err.IsValid() && err.Type() == reflect.TypeFor[*http.MaxBytesError]() &&
			w.IsValid() && w.Type().Implements(reflect.TypeFor[recording]())
	}
	// A reader that we cannot see shows itself by its last Read: it asks for
	// one byte more than it allows, and has overrun if it gets them all.
	if u.filledBy == 0 {
		return false
	}
	caller, _ := runtime.CallersFrames([]uintptr{u.filledBy}).Next()
	return caller.Function == "net/http.(*maxBytesReader).Read" && (u.narrowed || status == http.StatusRequestEntityTooLarge)
}

func closeAfterReply(w http.ResponseWriter) {
	_, _ = http.MaxBytesReader(w, io.NopCloser(strings.NewReader("x")), 0).Read(make([]byte, 1))
}

var errUnread = errors.New("the candidate needs a part of the request body that the control never read")

// A replay reads what an upload kept.
type replay struct {
	kept    bytes.Reader
	whole   bool
	starved atomic.Bool
	closed  atomic.Bool
}

func (u *upload) replay() *replay {
	r := &replay{whole: u.whole}
	r.kept.Reset(u.data)
	return r
}

func (r *replay) Read(p []byte) (int, error) {
	if r.closed.Load() {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := r.kept.Read(p)
	if err != nil && !r.whole {
		r.starved.Store(true)
		err = errUnread
	}
	return n, err
}

func (r *replay) Close() error {
	r.closed.Store(true)
	return nil
}
