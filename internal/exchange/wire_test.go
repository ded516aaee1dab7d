package exchange

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/penguin/penguin/internal/testseed"
)

// An action is one call that a handler makes.
type action struct {
	Verb, Name, Value string
	Size              int
}

type script []action

func (s script) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	for _, a := range s {
		data := (a.Value + strings.Repeat("x", a.Size))[:a.Size]
		switch a.Verb {
		case "add":
			w.Header()[a.Name] = append(w.Header()[a.Name], a.Value)
		case "suppress":
			w.Header()[a.Name] = nil
		case "delete":
			delete(w.Header(), a.Name)
		case "length":
			w.Header().Set("Content-Length", fmt.Sprint(a.Size))
		case "status":
			w.WriteHeader(a.Size)
		case "write":
			_, _ = w.Write([]byte(data))
		case "string":
			_, _ = io.WriteString(w, data)
		case "copy":
			_, _ = io.Copy(w, struct{ io.Reader }{strings.NewReader(data)})
		case "flush":
			w.(http.Flusher).Flush()
		}
	}
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "") }

var actions = rapid.Custom(func(t *rapid.T) action {
	a := action{Verb: oneOf(t, "add", "write", "add", "status", "string", "copy", "flush", "add", "suppress", "delete", "length")}
	switch a.Verb {
	case "add", "suppress", "delete":
		field := oneOf(t,
			[]string{"Trailer", "Sum", "sum, Other", "Content-Type"}, []string{"Sum", "1", "2"}, []string{"Trailer:Late", "3"}, []string{"Trailer:Sum", "4"},
			[]string{"Content-Type", "text/csv", ""}, []string{"content-type", "a/b"}, []string{"Content-Encoding", "br"},
			[]string{"X-A", "1", " padded ", "two\nlines", ""}, []string{"x-a", "lower"}, []string{"bad name", "1"},
			[]string{"Date", "today"}, []string{"Transfer-Encoding", "chunked"}, []string{"Connection", "X-A"})
		a.Name, a.Value = field[0], oneOf(t, field[1:]...)
		if a.Verb == "suppress" && (a.Name == "Sum" || strings.HasPrefix(a.Name, http.TrailerPrefix)) {
			a.Verb = "delete" // the HTTP/2 server never ends a response whose trailers have no values
		}
	case "status":
		a.Size = oneOf(t, 200, 103, 204, 304, 404, 302, 100)
	case "flush":
	default:
		a.Value = oneOf(t, "<html>", "\x00\x01", "", "%PDF-", "  ")
		a.Size = oneOf(t, 6, 0, 2, 511, 512, 2048, 2049, 4096, 5000)
	}
	return a
})

func startServer(t testing.TB, kind string, h http.Handler) (*httptest.Server, func(*Request) (*Response, error)) {
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if server.EnableHTTP2 = kind == "h2"; kind == "http" {
		server.Start()
	} else {
		server.StartTLS()
	}
	t.Cleanup(server.Close)
	transport := server.Client().Transport.(*http.Transport)
	transport.DisableCompression = true
	upstream, err := ParseUpstream(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return server, func(r *Request) (*Response, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		return Fetch(ctx, transport, upstream, r, DefaultLimit)
	}
}

func TestTheModelSaysWhatARealServerSends(t *testing.T) {
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard) // the transport quotes bytes sent past a Content-Length
	for _, kind := range []string{"http", "https", "h2"} {
		t.Run(kind, func(t *testing.T) {
			var current atomic.Pointer[script]
			taps := make(chan *Tap, 1)
			server, fetch := startServer(t, kind, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/bare" {
					current.Load().ServeHTTP(w, r)
					return
				}
				tap := new(Tap)
				tap.Serve(r.Context(), *current.Load(), w, r, DefaultLimit)
				taps <- tap
			}))
			check := func(t *rapid.T, s script, method string) {
				current.Store(&s)
				real, realErr := fetch(&Request{Method: method, Target: "/bare"})
				mayStray := kind == "http" && s.declaresLength()
				if mayStray {
					server.Client().CloseIdleConnections() // stray bytes may follow
				}
				tapped, _ := fetch(&Request{Method: method, Target: "/tapped"})
				tap := <-taps
				if mayStray {
					server.Client().CloseIdleConnections()
				}
				if err := tap.Replay(context.Background(), s); err != nil {
					t.Fatal(err)
				}
				replayed := tap.replayed.response()
				if model := tap.Response(); model.CutOff || tap.Err() != nil {
					if copiedPast := tap.recorder.cutOff; !replayed.CutOff || realErr == nil && !real.CutOff && !copiedPast && kind != "h2" || !s.declaresLength() {
						t.Fatalf("cut off: recorded %+v (%v), replayed %+v", model, tap.Err(), replayed)
					}
					return
				}
				for name, got := range map[string]*Response{"tapped": tapped, "recorded": tap.Response(), "replayed": replayed} {
					if !reflect.DeepEqual(real, got) {
						t.Fatalf("%s %s (%v), -real +%s:\n%s", method, fmt.Sprint(s), realErr, name, cmp.Diff(real, got))
					}
				}
			}
			rapid.Check(t, func(t *rapid.T) {
				for range 3 {
					check(t, rapid.SliceOfN(actions, 0, 10).Draw(t, "script"), oneOf(t, "GET", "GET", "HEAD"))
				}
			})
		})
	}
}

func TestTheQuickVerdictNeverHidesADifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, r := script(rapid.SliceOfN(actions, 1, 8).Draw(t, "script")), httptest.NewRequest(oneOf(t, "GET", "HEAD"), "/", nil)
		run := func(s script) *recorder {
			rec := &recorder{wire: wire{protocol: protocolOf(r), limit: DefaultLimit}, features: protocolOf(r).features(), own: http.Header{}}
			rec.serve(s, r)
			return rec
		}
		for i := range s {
			changed := slices.Clone(s)
			changed[i] = actions.Draw(t, "instead")
			if a, b := run(s), run(changed); a.certainlySame(&b.wire) && !diff(a.response(), b.response()).Equal() {
				t.Fatalf("%v against %v", s, changed)
			}
		}
	})
}

func (s script) declaresLength() bool {
	for _, a := range s {
		if a.Verb == "length" {
			return true
		}
	}
	return false
}
