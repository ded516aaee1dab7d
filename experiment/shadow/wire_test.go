package shadow_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/publisher"
)

const get = "GET / HTTP/1.1\r\nHost: h\r\n\r\n"

func post(body string, header ...string) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: h\r\n%sContent-Length: %d\r\n\r\n%s", strings.Join(append(header, ""), "\r\n"), len(body), body)
}

func refuse(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusUnauthorized) }

func decodeWithin(w http.ResponseWriter, body io.Reader, status int) {
	if json.NewDecoder(body).Decode(new(any)) != nil {
		http.Error(w, "bad", status)
	}
}

var longJSON = `"` + strings.Repeat("x", 2000) + `"`

var wireCases = []struct {
	name, request string
	shows         string // proves that the case does what its name says
	outcome       publisher.Outcome
	handler       http.HandlerFunc
}{
	{"sniffed type", get, "Content-Type: text/html", publisher.Match, text("<html>")},
	{"HTTP/1.0", "GET / HTTP/1.0\r\n\r\n", "HTTP/1.0 200", publisher.Match, text("a")},
	{"HEAD", "HEAD / HTTP/1.1\r\nHost: h\r\n\r\n", "Content-Length: 4", publisher.Match, text("body")},
	{"204", get, "204", publisher.Match, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
		say(w, "dropped")
	}},
	{"Flusher", get, "1\r\na\r\n1\r\nb", publisher.Match, func(w http.ResponseWriter, _ *http.Request) {
		say(w, "a")
		w.(http.Flusher).Flush()
		say(w, "b")
	}},
	{"ResponseController", get, "<nil> <nil> <nil>", publisher.Match, func(w http.ResponseWriter, _ *http.Request) {
		c := http.NewResponseController(w)
		_, pushes := w.(http.Pusher)
		_, hijacks := w.(http.Hijacker)
		fmt.Fprint(w, c.SetWriteDeadline(time.Now().Add(time.Minute)), c.EnableFullDuplex(), c.Flush(), pushes, hijacks)
	}},
	{"ReaderFrom", get, "200\r\nxxx", publisher.Match, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.Copy(w, io.LimitReader(strings.NewReader(strings.Repeat("x", 900)), 800))
	}},
	{"file", get, "package shadow_test", publisher.Match, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "wire_test.go") }},
	{"103", get, "103 Early Hints", publisher.Match, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", "</a.css>; rel=preload")
		w.WriteHeader(http.StatusEarlyHints)
		w.WriteHeader(http.StatusCreated)
	}},
	{"trailers", get, "0\r\nLate: 2\r\nSum: 1", publisher.Match, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Trailer", "Sum")
		say(w, "a")
		w.Header().Set("Sum", "1")
		w.Header().Set(http.TrailerPrefix+"Late", "2")
	}},
	{"abort", get, "4\r\nhalf\r\n", publisher.Inconclusive, func(w http.ResponseWriter, _ *http.Request) {
		say(w, "half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}},
	{"Hijacker", "GET / HTTP/1.1\r\nHost: h\r\nUpgrade: x\r\n\r\n", "raw", publisher.Inconclusive, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		say(conn, "HTTP/1.1 101 Switching Protocols\r\n\r\nraw")
		conn.Close()
	}},
	{"100 Continue", post("body", "Expect: 100-continue"), "100 Continue", publisher.Match, echo},
	{"401 before the body", strings.TrimSuffix(post("body", "Expect: 100-continue", "X-Waits: 1"), "body"), "401", publisher.Match, refuse},
	{"unread body", post("body"), "401", publisher.Match, refuse},
	{"request trailer", "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nSum: 7\r\n\r\n", "a7", publisher.Match,
		func(w http.ResponseWriter, r *http.Request) { echo(w, r); say(w, r.Trailer.Get("Sum")) }},
	{"MaxBytesReader", post(longJSON), "Connection: close\r\nContent-Type", publisher.Match, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 63)
		decodeWithin(w, r.Body, http.StatusBadRequest)
	}},
	{"MaxBytesReader out of sight", post(longJSON), "Connection: close\r\nContent-Type", publisher.Match, func(w http.ResponseWriter, r *http.Request) {
		decodeWithin(w, http.MaxBytesReader(w, r.Body, 100), http.StatusBadRequest)
	}},
	{"MaxBytesHandler", post(longJSON), "Large\r\nConnection: close", publisher.Match, http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	}), 511).ServeHTTP},
	{"MaxBytesReader without a writer", post(longJSON), "bad\nHTTP/1.1 200", publisher.Match, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(nil, r.Body, 10)
		decodeWithin(w, r.Body, http.StatusRequestEntityTooLarge)
	}},
	{"MaxBytesReader not reached", post("?" + longJSON), "bad\nHTTP/1.1 200", publisher.Match, func(w http.ResponseWriter, r *http.Request) {
		decodeWithin(w, http.MaxBytesReader(w, r.Body, 5000), http.StatusBadRequest)
	}},
}

func TestTheClientGetsTheSameBytes(t *testing.T) {
	for _, c := range wireCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			want := wire(t, serve(t, c.handler), c.request)
			got := wire(t, serve(t, shadow.Handler(l.Experiment, c.handler, c.handler, shadow.AllowMethods("POST"))), c.request)
			if got != want || !strings.Contains(got, c.shows) {
				t.Errorf("got\n%q\nwant, with %q,\n%q", got, c.shows, want)
			}
			l.expect(c.outcome)
		})
	}
}

func TestAnHTTP2ClientGetsTheSameResponse(t *testing.T) {
	for _, c := range wireCases {
		if strings.Contains(c.request, "Upgrade") || strings.Contains(c.request, "X-Waits") || c.name == "request trailer" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			l := newLab(t)
			parsed, err := http.ReadRequest(bufio.NewReader(strings.NewReader(c.request)))
			if err != nil {
				t.Fatal(err)
			}
			body, _ := io.ReadAll(parsed.Body)
			fetch := func(h http.Handler) *exchange.Response {
				server := unstarted(t, h)
				server.Config.Protocols = new(http.Protocols)
				server.Config.Protocols.SetUnencryptedHTTP2(true)
				server.Start()
				transport := exchange.NewTransport()
				transport.Protocols = server.Config.Protocols
				t.Cleanup(transport.CloseIdleConnections)
				upstream, _ := exchange.ParseUpstream(server.URL)
				r, err := exchange.Fetch(t.Context(), transport, upstream, &exchange.Request{Method: parsed.Method, Target: "/", Header: parsed.Header, Body: body}, 1<<20)
				if err != nil {
					t.Fatal(err)
				}
				return r
			}
			if diff := cmp.Diff(fetch(c.handler), fetch(shadow.Handler(l.Experiment, c.handler, c.handler, shadow.AllowMethods("POST")))); diff != "" {
				t.Error(diff)
			}
			l.expect(c.outcome)
		})
	}
}

// readUntil fails unless the connection yields text while the server is still busy.
func readUntil(t *testing.T, conn io.Reader, text string) {
	t.Helper()
	var got []byte
	for one := make([]byte, 1); !strings.HasSuffix(string(got), text); got = append(got, one[0]) {
		if _, err := conn.Read(one); err != nil {
			t.Fatalf("got %q and %v before %q", got, err, text)
		}
	}
}

func TestAStreamArrivesAsItIsWrittenAndNobodyWaitsForTheCandidate(t *testing.T) {
	l, next, release := newLab(t), make(chan struct{}), make(chan struct{})
	control := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		say(w, "first")
		w.(http.Flusher).Flush()
		<-next
		say(w, "second")
	})
	candidate := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { <-release; say(w, "firstsecond") })
	conn := dial(t, serve(t, shadow.Handler(l.Experiment, control, candidate)), get)
	readUntil(t, conn, "first")
	close(next)
	readUntil(t, conn, "second\r\n0\r\n\r\n")
	conn.Close()
	close(release)
	l.expect(publisher.Match)
}

func TestABodyThatTheControlLeftUnread(t *testing.T) {
	closes := func(w http.ResponseWriter, r *http.Request) { r.Body.Close(); refuse(w, r) }
	validatesFirst := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.ReadAll(r.Body); err != nil {
			panic(err)
		}
		http.Error(w, "no", http.StatusBadRequest)
	})
	for name, c := range map[string]struct {
		request string
		control http.HandlerFunc
		want    publisher.Outcome
	}{
		"reaches the candidate if the server reads it anyway": {post("body"), refuse, publisher.Mismatch},
		"reaches the candidate if the control closes it":      {post("body"), closes, publisher.Mismatch},
		"is never asked for, nor made up":                     {strings.TrimSuffix(post("body", "Expect: 100-continue", "X-Waits: 1"), "body"), refuse, publisher.Inconclusive},
		"is not waited for if it is long":                     {"POST / HTTP/1.1\r\nHost: h\r\nX-Waits: 1\r\nContent-Length: 500000\r\n\r\nstart", refuse, publisher.Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			got := wire(t, serve(t, shadow.Handler(l.Experiment, c.control, validatesFirst, shadow.AllowMethods("POST"))), c.request)
			if want := wire(t, serve(t, c.control), c.request); got != want || !strings.HasPrefix(got, "HTTP/1.1 401") {
				t.Errorf("got %q, want %q", got, want)
			}
			l.expect(c.want)
		})
	}
}

func TestUploadedFilesAreRemovedOnBothSides(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	l := newLab(t)
	h := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1); err != nil {
			t.Error(err)
		}
	})
	wire(t, serve(t, shadow.Handler(l.Experiment, h, h, shadow.AllowMethods("POST"))),
		post("--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\ncontent\r\n--b--\r\n", "Content-Type: multipart/form-data; boundary=b"))
	l.expect(publisher.Match)
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// opaque hides everything but Unwrap, as much middleware does.
type opaque struct{ http.ResponseWriter }

func (o opaque) Unwrap() http.ResponseWriter { return o.ResponseWriter }

func TestAHijackThroughOtherMiddlewareIsNoMatch(t *testing.T) {
	l := newLab(t)
	h := shadow.Handler(l.Experiment, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, ok := w.(http.Flusher); ok {
			t.Error("offered a Flusher that the real writer is not")
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		say(conn, "raw")
		conn.Close()
	}), text(""))
	wire(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.ServeHTTP(opaque{w}, r.WithContext(context.WithoutCancel(r.Context())))
	})), get)
	l.expect(publisher.Inconclusive)
}

func TestAnUnannouncedTrailerIsCompared(t *testing.T) {
	for _, values := range [][]string{{"A"}, {"A", "B"}} {
		for _, dropped := range []string{"Vary", "Other"} {
			l := newLab(t)
			flushes := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header()["Vary"] = values
				w.(http.Flusher).Flush()
			})
			wire(t, serve(t, shadow.Handler(l.Experiment, flushes, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				flushes(w, r)
				w.Header().Del(dropped)
				w.Header().Set(http.TrailerPrefix+"Late", "1")
			}))), get)
			l.expect(publisher.Mismatch)
		}
	}
}
