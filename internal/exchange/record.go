package exchange

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"
)

// DefaultLimit is the size of the largest body that is kept.
const DefaultLimit = 1 << 20

// A Request is what a client sent.
type Request struct {
	Method  string
	Target  string // the path and query as they were spelt: /a%2Fb?x=1;y
	Host    string // empty: that of the server it is sent to
	Header  http.Header
	Body    []byte
	Trailer http.Header
	Partial bool // more followed Body, but was not read or was past the limit
}

// A Response is what a client received, less Date and the headers that only
// concern one connection. Header names are canonical, and empty parts are nil.
type Response struct {
	Interim []Interim
	Status  int
	Header  http.Header // has Content-Length only in answer to HEAD
	Body    []byte
	Trailer http.Header

	TooLarge bool // the body was past the limit, and none of it is kept
	CutOff   bool // the client could tell that the body was not whole
	Hijacked bool // the connection left HTTP

	// Failure says, in the words of [Failure], why there was no response at all.
	Failure string
}

// An Interim response is a 1xx other than 100 Continue, which only paces the
// request's body.
type Interim struct {
	Status int
	Header http.Header
}

// Incoming returns the request as an HTTP/1.1 server would give it to a handler.
func (r *Request) Incoming(ctx context.Context) (*http.Request, error) {
	own := *r
	own.Header, own.Trailer = r.Header.Clone(), r.Trailer.Clone()
	return own.HandOver(ctx)
}

// HandOver is Incoming for a request whose header and trailer are not needed again.
func (r *Request) HandOver(ctx context.Context) (*http.Request, error) {
	target, err := url.ParseRequestURI(r.Target)
	if err != nil {
		return nil, fmt.Errorf("the request target is not a path such as /a?b=c: %w", err)
	}
	in := &http.Request{
		Method: r.Method, URL: target, RequestURI: r.Target, Host: r.Host,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: r.Header, Trailer: r.Trailer, Body: http.NoBody,
	}
	if in.Header == nil {
		in.Header = http.Header{}
	}
	for name, values := range in.Header {
		if canonical := http.CanonicalHeaderKey(name); canonical != name {
			in.Header[canonical] = append(in.Header[canonical], values...)
			delete(in.Header, name)
		}
	}
	if len(r.Body) > 0 {
		in.Body, in.ContentLength = io.NopCloser(bytes.NewReader(r.Body)), int64(len(r.Body))
	}
	if len(r.Trailer) > 0 {
		in.ContentLength, in.TransferEncoding = -1, []string{"chunked"}
	}
	return in.WithContext(ctx), nil
}

// rawPath returns u's path as the client spelt it. EscapedPath would respell
// one that holds a character which should have been escaped.
func rawPath(u *url.URL) string {
	if u.RawPath != "" {
		if path, err := url.PathUnescape(u.RawPath); err == nil && path == u.Path {
			return u.RawPath
		}
	}
	return u.EscapedPath()
}

func targetOf(u *url.URL) string {
	if u.RawQuery == "" && !u.ForceQuery {
		return rawPath(u)
	}
	return rawPath(u) + "?" + u.RawQuery
}

var connectionHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate", "Proxy-Authorization",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// endToEnd takes out of h what no comparison looks at. In answer to HEAD,
// Content-Length frames nothing and is all that is said about the body.
func endToEnd(h http.Header, head bool) http.Header {
	for _, name := range elements(h["Connection"]) {
		h.Del(name)
	}
	for _, name := range connectionHeaders {
		delete(h, name)
	}
	delete(h, "Date")
	if !head {
		delete(h, "Content-Length")
	}
	return withoutEmpty(h)
}

func withoutEmpty(h http.Header) http.Header {
	for name, values := range h {
		if len(values) == 0 {
			delete(h, name)
		}
	}
	if len(h) == 0 {
		return nil
	}
	return h
}

// elements splits the values of a header that is a list.
func elements(values []string) (list []string) {
	for _, value := range values {
		for element := range strings.SplitSeq(value, ",") {
			if element = textproto.TrimString(element); element != "" {
				list = append(list, element)
			}
		}
	}
	return list
}
