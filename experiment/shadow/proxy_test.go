package shadow_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func proxyFor(t *testing.T, l *lab, control, candidate *httptest.Server, opts ...shadow.Option) *httptest.Server {
	t.Helper()
	h, err := shadow.Proxy(l.Experiment, control.URL, candidate.URL, append(opts, shadow.AllowMethods("POST"))...)
	if err != nil {
		t.Fatal(err)
	}
	return serve(t, h)
}

// raw answers with exactly the given bytes and hangs up.
func raw(response string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		say(conn, response)
		conn.Close()
	}
}

// describe answers with all that it received.
var describe http.HandlerFunc = func(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil
	fmt.Fprintln(w, r.Method, r.RequestURI, r.Host, r.Header, string(body), r.Trailer)
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestTheProxyPassesRequestsAndResponsesUnchanged(t *testing.T) {
	type passing struct {
		request string
		handler http.HandlerFunc
	}
	cases := map[string]passing{
		"odd query":    {"GET /a%2Fb/{c}/é/../?z=1;y=2&b=%zz&c=3&a=1 HTTP/1.1\r\nHost: shop.example\r\n\r\n", describe},
		"double slash": {"GET //a%2fb? HTTP/1.1\r\nHost: h\r\n\r\n", describe},
		"forwarded":    {"GET / HTTP/1.1\r\nHost: h\r\nX-Forwarded-For: 192.0.2.1\r\nForwarded: for=x\r\nAccept-Encoding: br\r\nUser-Agent: a\r\n\r\n", describe},
		"body":         {post("a=1"), describe},
		"trailer sent": {"POST / HTTP/1.1\r\nHost: h\r\nTrailer: Sum\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nSum: 7\r\n\r\n", describe},
		"redirect":     {get, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/next", http.StatusFound) }},
		"gzip": {get, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			say(w, "opaque")
		}},
	}
	for _, c := range wireCases {
		if slices.Contains([]string{"HEAD", "204", "103", "trailers", "100 Continue"}, c.name) {
			cases[c.name] = passing{c.request, c.handler}
		}
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			upstream := serve(t, c.handler)
			want := wire(t, upstream, c.request)
			for _, probability := range []float64{0, 1} {
				l := newLab(t, experiment.WithSampler(sampler.Probability(probability)))
				if got := wire(t, proxyFor(t, l, upstream, upstream), c.request); !slices.Equal(sortedLines(got), sortedLines(want)) {
					t.Errorf("got\n%q\nwant\n%q", got, want)
				}
				if probability == 1 {
					l.expect(publisher.Match)
				}
			}
		})
	}
}

func TestTheProxyStreamsBothWaysAtOnce(t *testing.T) {
	l := newLab(t)
	upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		w.Header().Set("Content-Length", "8")
		for lines := bufio.NewScanner(r.Body); lines.Scan(); w.(http.Flusher).Flush() {
			say(w, strings.ToUpper(lines.Text())+"\n")
		}
	}))
	conn := dial(t, proxyFor(t, l, upstream, upstream), "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n4\r\none\n\r\n")
	readUntil(t, conn, "ONE\n")
	say(conn, "4\r\ntwo\n\r\n0\r\n\r\n")
	readUntil(t, conn, "TWO\n")
	l.expect(publisher.Match)
}

func TestAnEarlyRefusalPassesTheProxyAndKeepsItServing(t *testing.T) {
	for _, probability := range []float64{0, 1} {
		l, upstream := newLab(t, experiment.WithSampler(sampler.Probability(probability))), serve(t, http.HandlerFunc(refuse))
		proxy := proxyFor(t, l, upstream, upstream)
		if got := wire(t, proxy, post(longJSON)); !strings.HasPrefix(got, "HTTP/1.1 401") || !strings.Contains(got, "no\nHTTP/1.1 200") {
			t.Errorf("got %q", got)
		}
		if got := wire(t, proxy, strings.TrimSuffix(post("body", "Expect: 100-continue", "X-Waits: 1"), "body")); !strings.HasPrefix(got, "HTTP/1.1 401") {
			t.Errorf("a client that waits for 100 Continue got %q", got)
		}
	}
}

func TestTheProxyPassesAnUpgrade(t *testing.T) {
	l := newLab(t)
	upstream := serve(t, upgradeToEcho)
	conn := dial(t, proxyFor(t, l, upstream, upstream), upgrade("echo"))
	readUntil(t, conn, "\r\n\r\n")
	say(conn, "ping")
	readUntil(t, conn, "ping")
	conn.Close()
	l.expect(publisher.Inconclusive)
}

func TestAFailingUpstreamIsNeverAMatch(t *testing.T) {
	alive, dead := serve(t, text("whole")), serve(t, nil)
	gateway := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	broken := serve(t, raw("HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nwhole\r\n"))
	silent := serve(t, raw(""))
	refusing := shadow.WithTransport(&http.Transport{DialContext: refuseDialsTo(dead)})
	for name, c := range map[string]struct {
		control, candidate *httptest.Server
		client, result     string
		want               publisher.Outcome
	}{
		"dead candidate":     {alive, dead, "wholeHTTP/1.1", "connection refused", publisher.Mismatch},
		"silent candidate":   {alive, silent, "wholeHTTP/1.1", "connection closed", publisher.Mismatch},
		"cut-off candidate":  {alive, broken, "wholeHTTP/1.1", "cut off", publisher.Mismatch},
		"dead beside a 502":  {gateway, dead, "502", "connection refused", publisher.Mismatch},
		"dead control":       {dead, gateway, "502", "connection refused", publisher.Inconclusive},
		"both dead":          {dead, dead, "502", "connection refused", publisher.Inconclusive},
		"cut-off on control": {broken, broken, "whole\r\n", "control's response was cut off", publisher.Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			got := wire(t, proxyFor(t, l, c.control, c.candidate, refusing), get)
			if !strings.Contains(got, c.client) || strings.Contains(got, "whole\r\n0\r\n") {
				t.Errorf("the client got %q", got)
			}
			if r := l.expect(c.want); !strings.Contains(fmt.Sprint(r.Reason, r.Differences), c.result) {
				t.Errorf("got %+v, want %q", r, c.result)
			}
		})
	}
}

func TestTheProxyTakesAPrefixAHostAndRouteNames(t *testing.T) {
	l, upstream := newLab(t), serve(t, describe)
	address := strings.TrimPrefix(upstream.URL, "http://")
	h, err := shadow.Proxy(l.Experiment, " "+address+"/v1/ ", upstream.URL+"/v1", shadow.WithUpstreamHost(), shadow.WithRouteNames("/users/{id}"))
	if err != nil {
		t.Fatal(err)
	}
	if got := call(h, "GET", "/users/7", "").Body.String(); !strings.HasPrefix(got, "GET /v1/users/7 "+address) {
		t.Errorf("got %q", got)
	}
	if route := l.expect(publisher.Match).Labels[shadow.RouteLabel]; route != "GET /users/{id}" {
		t.Errorf("route %q", route)
	}
	if call(h, "GET", "/orders/7/lines", ""); l.expect(publisher.Match).Labels[shadow.RouteLabel] != "GET /orders/{id}/lines" {
		t.Error("a route without a name was not guessed")
	}
	for _, bad := range []string{"", "ftp://h", "http://u:secret@h", "http://u:secret@h:x", "h/?q"} {
		if _, err := shadow.Proxy(l.Experiment, upstream.URL, bad); err == nil || !strings.Contains(err.Error(), "candidate") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

// refuseDialsTo plays dead for a server. A closed one would give up its port to others.
func refuseDialsTo(server *httptest.Server) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == server.Listener.Addr().String() {
			return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}
