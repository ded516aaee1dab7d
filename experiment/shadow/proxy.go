package shadow

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/publisher"
)

// Proxy is [Handler] for two servers, given as URLs. Requests to the control,
// and its responses, pass unchanged but for hop-by-hop headers.
//
// If the control gives no response, the client gets 502 and the result is
// inconclusive. If the candidate gives none, the result is a mismatch.
func Proxy(e *experiment.Experiment, control, candidate string, opts ...Option) (http.Handler, error) {
	s, err := newSettings(opts)
	if e == nil {
		err = errors.Join(err, errors.New("the experiment is nil"))
	}
	upstreamAt := func(side, address string) *upstream {
		u, problem := exchange.ParseUpstream(address)
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("the %s's address: %w", side, problem))
		}
		return &upstream{url: u, transport: transportFrom(s.transport), ownHost: s.upstreamHost}
	}
	first, second := upstreamAt("control", control), upstreamAt("candidate", candidate)
	if err != nil {
		return nil, fmt.Errorf("shadow.Proxy: %w", err)
	}
	first.outages = &rate.Sometimes{Interval: time.Minute}
	return newHandler(e, first, unaborted(second), s), nil
}

// unaborted keeps a body that breaks off from being reported as a panic. The
// passage has already told the record.
func unaborted(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if p := recover(); p != nil && p != any(http.ErrAbortHandler) {
				panic(p)
			}
		}()
		h.ServeHTTP(w, r)
	})
}

// An upstream stands in for a server.
type upstream struct {
	url       *url.URL
	transport http.RoundTripper
	ownHost   bool
	outages   *rate.Sometimes // nil for the candidate, whose failures are results
}

var silent = log.New(io.Discard, "", 0) // ReverseProxy would log unmasked errors

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p := &passage{ResponseWriter: w, outages: u.outages}
	proxy := httputil.ReverseProxy{
		Rewrite: u.rewrite, Transport: u.transport, ModifyResponse: p.watch, ErrorHandler: p.fail,
		BufferPool: buffers{}, ErrorLog: silent,
	}
	// Otherwise the server would discard the rest of an upload once the response begins.
	controller := http.NewResponseController(w)
	duplex := r.ContentLength != 0 && r.ProtoMajor == 1 && r.Header.Get("Expect") == "" && controller.EnableFullDuplex() == nil
	proxy.ServeHTTP(p, r)
	if duplex && !p.upgraded && r.Body != nil {
		// The server cannot finish a duplex body itself once the handler has returned.
		_ = controller.Flush()
		_ = r.Body.Close()
	}
}

// rewrite puts back what ReverseProxy takes out.
func (u *upstream) rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	exchange.Aim(r.Out.URL, u.url)
	for _, name := range [...]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
	if r.In.Trailer != nil {
		r.Out.Trailer = r.In.Trailer // its values arrive after the body
	}
	if strings.EqualFold(r.Out.Header.Get("Upgrade"), "h2c") { // an offer about the client's own connection
		r.Out.Header.Del("Upgrade")
		r.Out.Header.Del("Connection")
	}
	if u.ownHost {
		r.Out.Host = ""
	}
}

// A passage carries one response to the client, adding nothing and holding nothing back.
type passage struct {
	http.ResponseWriter
	body     io.ReadCloser
	owed     int64 // bytes of a body whose length is known
	upgraded bool
	outages  *rate.Sometimes
}

func (p *passage) Unwrap() http.ResponseWriter { return p.ResponseWriter }

func (p *passage) WriteHeader(status int) {
	if status == http.StatusContinue { // the server sends its own when the body is read
		return
	}
	h := p.Header()
	for _, name := range [...]string{"Date", "Content-Type"} {
		if _, ok := h[name]; !ok {
			h[name] = nil
		}
	}
	p.ResponseWriter.WriteHeader(status)
}

// Write flushes, as ReverseProxy does only for a body of unknown length.
func (p *passage) Write(data []byte) (int, error) {
	n, err := p.ResponseWriter.Write(data)
	if p.owed -= int64(n); p.owed > 0 && err == nil {
		_ = http.NewResponseController(p.ResponseWriter).Flush() // the next Write reports a failure
	}
	return n, err
}

func (p *passage) watch(r *http.Response) error {
	if p.upgraded = r.StatusCode == http.StatusSwitchingProtocols; !p.upgraded {
		p.body, p.owed, r.Body = r.Body, r.ContentLength, watchedBody{p}
	}
	if len(r.Trailer) > 0 { // HTTP/2 allows both, but HTTP/1.1 has trailers only after chunks
		r.Header.Del("Content-Length")
	}
	return nil
}

func (p *passage) fail(_ http.ResponseWriter, r *http.Request, err error) {
	if !p.upgraded {
		exchange.Fail(p.ResponseWriter, err)
	}
	if p.outages != nil && r.Context().Err() == nil {
		p.outages.Do(func() { // apart from the client, since a log can block
			go publisher.Stderr().Warn("penguin: the control gave no response, so clients get 502", zap.String("error", exchange.Failure(err)))
		})
	}
	p.Header().Set("Content-Length", "0")
	p.ResponseWriter.WriteHeader(http.StatusBadGateway)
}

type watchedBody struct{ p *passage }

func (b watchedBody) Close() error { return b.p.body.Close() }

func (b watchedBody) Read(data []byte) (int, error) {
	n, err := b.p.body.Read(data)
	if err != nil && err != io.EOF {
		exchange.Abort(b.p.ResponseWriter)
	}
	return n, err
}

const bufferSize = 32 << 10

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte  { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*[bufferSize]byte)(b)) }
