package exchange

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// NewTransport returns a transport that neither asks for compression nor
// undoes it, ignores proxy variables, and keeps enough connections for a proxy.
func NewTransport() *http.Transport {
	return &http.Transport{
		DialContext:           (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		DisableCompression:    true,
		ForceAttemptHTTP2:     true,
		MaxIdleConnsPerHost:   256,
		IdleConnTimeout:       90 * time.Second,
		TLSHandshakeTimeout:   10 * time.Second,
		ExpectContinueTimeout: time.Second,
	}
}

// ParseUpstream reads a server's address as people type it: a URL, or host:port
// for plain HTTP. A path in it goes before the path of every request.
func ParseUpstream(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, ":") {
		text = "localhost" + text
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	const want = "want a URL such as http://127.0.0.1:8080"
	u, err := url.Parse(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; %s", errors.Unwrap(err), want) // the outer error quotes any password
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("the scheme is %q; %s", u.Scheme, want)
	case u.Hostname() == "":
		return nil, errors.New("there is no host; " + want)
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("a user, query or fragment would not be sent; " + want)
	}
	return u, nil
}

// Aim points u, the URL of an incoming request, at upstream and keeps its spelling.
func Aim(u, upstream *url.URL) {
	path := strings.TrimSuffix(rawPath(upstream), "/") + rawPath(u)
	u.Scheme, u.Host, u.User = upstream.Scheme, upstream.Host, nil
	if strings.HasPrefix(path, "//") { // as Opaque it would be read as a host
		u.Path, u.RawPath = strings.TrimSuffix(upstream.Path, "/")+u.Path, path
	} else {
		u.Opaque = strings.ReplaceAll(path, " ", "%20")
	}
}

// Fetch sends r to upstream once and adds nothing to it. Redirects are not
// followed, and a body larger than limit is not read to its end. A body that
// breaks off is CutOff; an error means that no response came, or ctx ended.
func Fetch(ctx context.Context, transport http.RoundTripper, upstream *url.URL, r *Request, limit int64) (*Response, error) {
	response := new(Response)
	out, err := r.Incoming(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got1xxResponse: response.addInterim}))
	if err != nil {
		return nil, err
	}
	out.RequestURI = ""
	out.URL.RawQuery = strings.ReplaceAll(out.URL.RawQuery, " ", "%20")
	Aim(out.URL, upstream)
	if _, ok := out.Header["User-Agent"]; !ok {
		out.Header["User-Agent"] = nil
	}
	if host := out.Header.Get("Host"); host != "" {
		out.Host = host
	}
	in, err := transport.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	defer in.Body.Close()
	if in.StatusCode == http.StatusSwitchingProtocols {
		return &Response{Hijacked: true}, nil
	}
	head := r.Method == http.MethodHead
	response.Status, response.Header = in.StatusCode, endToEnd(in.Header, head)
	hasBody := !head && in.StatusCode != http.StatusNotModified && in.StatusCode != http.StatusNoContent
	if response.TooLarge = hasBody && in.ContentLength > limit; response.TooLarge {
		return response, nil
	}
	body, err := io.ReadAll(io.LimitReader(in.Body, max(limit, limit+1)))
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	response.CutOff, response.TooLarge = err != nil && hasBody, int64(len(body)) > limit
	if len(body) > 0 && !response.TooLarge {
		response.Body = body
	}
	response.Trailer = withoutEmpty(in.Trailer)
	return response, nil
}

func (r *Response) addInterim(status int, header textproto.MIMEHeader) error {
	if len(r.Interim) == maxInterim {
		return fmt.Errorf("more than %d interim responses", maxInterim)
	}
	if status != http.StatusContinue {
		r.Interim = append(r.Interim, Interim{status, endToEnd(http.Header(header).Clone(), false)})
	}
	return nil
}

// Failure names the way in which a round trip failed. The words are fixed, so
// they hold no address or data and can enter a fingerprint.
func Failure(err error) string {
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused"
	case unknownHost:
		return "unknown host"
	case certificate:
		return "TLS handshake failed: the certificate is not trusted"
	case notTLS:
		return "TLS handshake failed"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	case netErr != nil && netErr.Timeout():
		return "timed out"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "connection closed"
	}
	return "no valid HTTP response"
}
