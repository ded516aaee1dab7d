package exchange

import (
	"io"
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

func (r *recorder) writer() http.ResponseWriter {
	f, h, p := flusher{r}, hijacker{r}, pusher{r}
	switch {
	case r.flushes && r.hijacks && r.pushes:
		return struct {
			*recorder
			flusher
			hijacker
			pusher
		}{r, f, h, p}
	case r.flushes && r.hijacks:
		return struct {
			*recorder
			flusher
			hijacker
		}{r, f, h}
	case r.flushes && r.pushes:
		return struct {
			*recorder
			flusher
			pusher
		}{r, f, p}
	case r.hijacks && r.pushes:
		return struct {
			*recorder
			hijacker
			pusher
		}{r, h, p}
	case r.flushes:
		return struct {
			*recorder
			flusher
		}{r, f}
	case r.hijacks:
		return struct {
			*recorder
			hijacker
		}{r, h}
	case r.pushes:
		return struct {
			*recorder
			pusher
		}{r, p}
	}
	return r
}
