package shadow_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
)

func serveTLS(t *testing.T, http2 bool, h http.Handler) (*httptest.Server, shadow.Option) {
	server := unstarted(t, h)
	if server.EnableHTTP2 = http2; http2 {
		server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	}
	server.StartTLS()
	transport := server.Client().Transport.(*http.Transport).Clone()
	transport.ForceAttemptHTTP2 = true
	return server, shadow.WithTransport(transport)
}

func TestTheProxyReachesUpstreamsOverTLSAndHTTP2(t *testing.T) {
	for _, major := range []int{1, 2} {
		for name, c := range map[string]struct {
			request, shows string
			handler        http.HandlerFunc
		}{
			"odd target": {"GET /a%2Fb/{c}?z=1;y=%zz HTTP/1.1\r\nHost: shop\r\n\r\n", "GET /a%2Fb/{c}?z=1;y=%zz shop map[]", describe},
			"body":       {post("a=1"), "] a=1", describe},
			"sent trailer": {"POST / HTTP/1.1\r\nHost: h\r\nTrailer: Sum\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nSum: 7\r\n\r\n",
				"a map[Sum:[7]]", describe},
			"offer of h2c": {"GET / HTTP/1.1\r\nHost: h\r\nConnection: Upgrade, HTTP2-Settings, close\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n\r\n",
				"GET / h map[]", describe},
			"trailer":      {get, "0\r\nSum: 1", trailing("1")},
			"HEAD":         {"HEAD / HTTP/1.1\r\nHost: h\r\n\r\n", "Content-Length: 4", text("body")},
			"100 Continue": {post("body", "Expect: 100-continue"), "100 Continue", echo},
			"103":          {get, "103 Early Hints", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusEarlyHints) }},
		} {
			t.Run(fmt.Sprint("HTTP", major, " ", name), func(t *testing.T) {
				upstream, trust := serveTLS(t, major == 2, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if r.ProtoMajor != major {
						t.Errorf("the request came over %s", r.Proto)
					}
					c.handler(w, r)
				}))
				plain := serve(t, c.handler)
				for _, sides := range [][2]*httptest.Server{{upstream, plain}, {plain, upstream}} {
					l := newLab(t)
					if got := wire(t, proxyFor(t, l, sides[0], sides[1], trust), c.request); !strings.Contains(got, c.shows) {
						t.Errorf("no %q in %q", c.shows, got)
					}
					l.expect(publisher.Match)
				}
			})
		}
	}
}

func trailing(sum string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Trailer", "Sum")
		say(w, "a")
		w.Header().Set("Sum", sum)
	}
}

func TestTrailersOfHTTP2UpstreamsAreCompared(t *testing.T) {
	control, trust := serveTLS(t, true, trailing("1"))
	candidate, _ := serveTLS(t, true, trailing("2"))
	l := newLab(t)
	wire(t, proxyFor(t, l, control, candidate, trust), get)
	l.expect(publisher.Mismatch)
}

func TestUpgradesReachAnUpstreamThatPrefersHTTP2(t *testing.T) {
	for _, protocol := range []string{"websocket", "SPDY/3.1"} {
		upstream, trust := serveTLS(t, true, upgradeToEcho)
		l := newLab(t)
		conn := dial(t, proxyFor(t, l, upstream, upstream, trust), upgrade(protocol))
		readUntil(t, conn, "\r\n\r\n")
		say(conn, "ping")
		readUntil(t, conn, "ping")
		conn.Close()
		l.expect(publisher.Inconclusive)
	}
}

func upgrade(protocol string) string {
	return "GET /live HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: " + protocol + "\r\n\r\n"
}

var upgradeToEcho http.HandlerFunc = func(w http.ResponseWriter, r *http.Request) {
	conn, buffered, _ := w.(http.Hijacker).Hijack()
	defer conn.Close()
	say(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+r.Header.Get("Upgrade")+"\r\n\r\n")
	_, _ = io.Copy(conn, buffered)
}

func TestAnUntrustedCertificateIsNamed(t *testing.T) {
	untrusted, _ := serveTLS(t, true, text("a"))
	l := newLab(t)
	wire(t, proxyFor(t, l, serve(t, text("a")), untrusted), get)
	if r := l.expect(publisher.Mismatch); !strings.Contains(fmt.Sprint(r.Differences, r.Findings), "certificate is not trusted") {
		t.Errorf("got %+v", r)
	}
}
