package exchange

import (
	"bufio"
	"io"
	"net"
	"net/http"
)

// features are the optional methods of a ResponseWriter by which handlers
// decide what to do. Both sides are offered exactly those of the client's.
type features struct {
	flushes, hijacks, pushes, readsFrom bool
	unflushable                         bool // not even through a ResponseController
}

func featuresOf(w http.ResponseWriter) (f features) {
	_, f.flushes = w.(http.Flusher)
	_, f.hijacks = w.(http.Hijacker)
	_, f.pushes = w.(http.Pusher)
	_, f.readsFrom = w.(io.ReaderFrom)
	if !f.flushes {
		switch w.(type) {
		case interface{ FlushError() error }, interface{ Unwrap() http.ResponseWriter }:
		default:
			f.unflushable = true
		}
	}
	return f
}

func (p protocol) features() features {
	return features{flushes: true, hijacks: !p.http2, readsFrom: !p.http2, pushes: p.http2}
}

// Each of these is one pointer, so it becomes a ResponseWriter without an allocation.
type (
	flusher         struct{ *recorder }
	hijacker        struct{ *recorder }
	pusher          struct{ *recorder }
	flushHijacker   struct{ flusher }
	flushPusher     struct{ flusher }
	hijackPusher    struct{ hijacker }
	flushHijackPush struct{ flushHijacker }
)

func (w flusher) Flush() { w.flushClient() }

func (w hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error)      { return w.hijack() }
func (w flushHijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) { return w.hijack() }

func (w pusher) Push(to string, o *http.PushOptions) error          { return w.push(to, o) }
func (w flushPusher) Push(to string, o *http.PushOptions) error     { return w.push(to, o) }
func (w hijackPusher) Push(to string, o *http.PushOptions) error    { return w.push(to, o) }
func (w flushHijackPush) Push(to string, o *http.PushOptions) error { return w.push(to, o) }

func (r *recorder) writer() http.ResponseWriter {
	switch f, h := (flusher{r}), (hijacker{r}); {
	case r.flushes && r.hijacks && r.pushes:
		return flushHijackPush{flushHijacker{f}}
	case r.flushes && r.hijacks:
		return flushHijacker{f}
	case r.flushes && r.pushes:
		return flushPusher{f}
	case r.hijacks && r.pushes:
		return hijackPusher{h}
	case r.flushes:
		return f
	case r.hijacks:
		return h
	case r.pushes:
		return pusher{r}
	}
	return r
}
