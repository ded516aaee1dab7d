package exchange

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// The sizes at which net/http changes what it does.
const (
	sniffLength = 512
	http1Buffer = 2048 // a longer body sends the header before the handler ends
	http2Buffer = 4096
)

const maxInterim = 32

// protocol is all that the request decides about the response's form.
type protocol struct {
	head, http2, http10, plaintext bool
}

func protocolOf(r *http.Request) protocol {
	return protocol{
		head: r.Method == http.MethodHead, http2: r.ProtoMajor >= 2,
		http10: r.ProtoMajor == 1 && r.ProtoMinor == 0, plaintext: r.TLS == nil,
	}
}

// wire works out what net/http sends for a handler's calls.
type wire struct {
	protocol
	limit int64

	interim  []Interim
	status   int
	header   fields // as it was when the status was set
	trailer  fields // what the header held for trailers at the end
	body     []byte
	declared int64 // Content-Length, or -1
	offered  int64 // bytes that the handler tried to write
	sent     int64
	sniffed  int64 // bytes written before the header left, if streamed

	streamed, tooLarge, cutOff, hijacked bool
	failure                              string
}

func (w *wire) writeHeader(status int, h http.Header) {
	switch {
	case w.status != 0 || w.hijacked:
	case status < 100 || status > 999:
		panic(fmt.Sprintf("invalid WriteHeader code %v", status))
	case status == http.StatusContinue:
	case status < 200 && (w.http2 || status != http.StatusSwitchingProtocols):
		if len(w.interim) == maxInterim {
			w.tooLarge = true
			return
		}
		w.interim = append(w.interim, Interim{status, endToEnd(fields(nil).with(h).received(w.http2), false)})
	default:
		w.status, w.header, w.declared = status, w.header.with(h), -1
		if text, _ := w.header.get("Content-Length"); text != "" {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= 0 {
				w.declared = n
			}
		}
	}
}

func (w *wire) bodyAllowed() bool {
	return w.status >= 200 && w.status != http.StatusNoContent && w.status != http.StatusNotModified
}

// record notes a write after the status was set, and returns the error that
// net/http gives for it.
func record[Data string | []byte](w *wire, data Data) error {
	switch {
	case w.hijacked:
		return http.ErrHijacked
	case len(data) == 0:
		return nil
	case !w.bodyAllowed():
		return http.ErrBodyNotAllowed
	}
	w.offered += int64(len(data))
	if !w.http2 && w.declared >= 0 && w.offered > w.declared {
		return http.ErrContentLength
	}
	w.sent += int64(len(data))
	if w.sent > http2Buffer || w.sent > http1Buffer && !w.http2 {
		w.flush()
	}
	if !w.head && max(w.sent, w.declared) > w.limit {
		w.tooLarge = true
	}
	if w.head || w.tooLarge { // the start still decides Content-Type
		if len(w.body) > sniffLength {
			w.body = slices.Clone(w.body[:sniffLength])
		}
		data = data[:min(len(data), sniffLength-len(w.body))]
	}
	w.body = append(w.body, data...)
	return nil
}

func (w *wire) flush() {
	if !w.streamed {
		w.streamed, w.sniffed = true, w.sent
	}
}

// end notes that the handler has returned and left h.
func (w *wire) end(h http.Header) {
	if w.hijacked {
		return
	}
	w.writeHeader(http.StatusOK, h)
	_, announced := w.header.get("Trailer")
	if !announced && (!w.http2 && !w.chunked() || w.header.rulesOutTrailers(h)) {
		return
	}
	for name, values := range h {
		if announced || strings.HasPrefix(name, http.TrailerPrefix) {
			w.trailer = w.trailer.withValues(name, values)
		}
	}
}

// lengthSupplied reports whether net/http adds a Content-Length of its own.
func (w *wire) lengthSupplied() bool {
	_, has := w.header.get("Content-Length")
	if has || w.streamed || !w.bodyAllowed() {
		return false
	}
	return w.http2 || !slices.ContainsFunc(w.header, func(f field) bool {
		return f.name == "Trailer" && !f.absent || f.name == "Transfer-Encoding" && f.value != "" || strings.HasPrefix(f.name, http.TrailerPrefix)
	})
}

func (w *wire) chunked() bool {
	if w.http2 || w.http10 || w.head || !w.bodyAllowed() {
		return false
	}
	if coding, _ := w.header.get("Transfer-Encoding"); coding != "" {
		return coding != "identity"
	}
	return w.declared < 0 && !w.lengthSupplied()
}

// certainlySame spares the making of two Responses for the usual match.
func (w *wire) certainlySame(other *wire) bool {
	return w.plain() && other.plain() && w.status == other.status && w.sent == other.sent && w.streamed == other.streamed &&
		min(w.sniffed, sniffLength) == min(other.sniffed, sniffLength) && bytes.Equal(w.body, other.body) && w.header.certainlySame(other.header)
}

func (w *wire) plain() bool {
	return !w.tooLarge && !w.cutOff && !w.hijacked && w.failure == "" && len(w.interim)+len(w.trailer) == 0 && (w.declared < 0 || w.declared == w.sent)
}

func (w *wire) response() *Response { return w.responseIn(new(Response)) }

// responseIn overwrites r, and reuses its header.
func (w *wire) responseIn(r *Response) *Response {
	if w.hijacked || w.failure != "" {
		return &Response{Hijacked: w.hijacked, Failure: w.failure}
	}
	*r = Response{Interim: w.interim, Status: w.status, Header: w.receivedHeader(r.Header), TooLarge: w.tooLarge, CutOff: w.cutOff}
	if !w.head && (w.http2 || w.chunked()) {
		r.Trailer = w.receivedTrailer()
	}
	if !w.head && w.bodyAllowed() && !w.tooLarge {
		r.CutOff = r.CutOff || w.declared >= 0 && w.sent != w.declared && !w.chunked()
		if len(w.body) > 0 {
			r.Body = w.body
		}
	}
	return r
}

func (w *wire) receivedHeader(spare http.Header) http.Header {
	h := w.header.receivedIn(spare, w.http2)
	if w.http2 {
		delete(h, "Connection") // so the headers that it names stay
	}
	start := w.body
	if w.streamed {
		start = start[:min(int64(len(start)), w.sniffed)]
	}
	_, typed := w.header.get("Content-Type")
	encoding, _ := w.header.get("Content-Encoding")
	coding, _ := w.header.get("Transfer-Encoding")
	if len(start) > 0 && !typed && encoding == "" && (coding == "" || w.http2) {
		h.Add("Content-Type", http.DetectContentType(start))
	}
	switch {
	case !w.bodyAllowed() && !w.http2:
		delete(h, "Content-Length")
		if w.status == http.StatusNotModified {
			sent := slices.DeleteFunc(slices.Clone(w.header), func(f field) bool { return f.name == "Content-Type" })
			h["Content-Type"] = sent.received(false)["Content-Type"]
		}
	case w.declared >= 0 && !w.http2 && coding != "" && coding != "identity":
		delete(h, "Content-Length")
	case w.head && w.sent > 0 && w.lengthSupplied():
		h.Set("Content-Length", strconv.FormatInt(w.sent, 10))
	}
	return endToEnd(h, w.head)
}

func (w *wire) receivedTrailer() http.Header {
	if len(w.trailer) == 0 {
		return nil
	}
	final, trailer := w.trailer.header(), http.Header{}
	for _, name := range elements(w.header.header()["Trailer"]) {
		if name = http.CanonicalHeaderKey(name); mayTrail(name) {
			if w.http2 {
				delete(trailer, name)
			}
			trailer[name] = append(trailer[name], final[name]...)
		}
	}
	for prefixed, values := range final {
		name, ok := strings.CutPrefix(prefixed, http.TrailerPrefix)
		if canonical := http.CanonicalHeaderKey(name); ok && !w.http2 {
			trailer[name] = slices.Concat(values, trailer[name])
		} else if ok && mayTrail(canonical) {
			trailer[canonical] = values
		}
	}
	return withoutEmpty(fields(nil).with(trailer).received(w.http2))
}
