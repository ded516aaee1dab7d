package shadow_test

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

const patience = 5 * time.Second

// A lab is an experiment whose results a test can wait for.
type lab struct {
	*experiment.Experiment
	t       *testing.T
	results chan publisher.Result
}

func newLab(t *testing.T, opts ...experiment.Option) *lab {
	t.Helper()
	l := &lab{t: t, results: make(chan publisher.Result, 1024)}
	var err error
	l.Experiment, err = experiment.New("http", append([]experiment.Option{
		experiment.WithSampler(sampler.Probability(1)), experiment.WithBudget(patience), experiment.WithLogger(zap.NewNop()),
		experiment.WithPublisher(publisher.Func(func(_ context.Context, r publisher.Result) error { l.results <- r; return nil })),
	}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *lab) expect(want publisher.Outcome) publisher.Result {
	l.t.Helper()
	select {
	case r := <-l.results:
		if r.Outcome != want {
			l.t.Fatalf("outcome %v, want %v: %+v", r.Outcome, want, r)
		}
		return r
	case <-time.After(patience):
		l.t.Fatalf("no result: %+v", l.Stats())
		return publisher.Result{}
	}
}

func unstarted(t *testing.T, h http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

func serve(t *testing.T, h http.Handler) *httptest.Server {
	server := unstarted(t, h)
	server.Start()
	return server
}

func dial(t *testing.T, server *httptest.Server, request string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.WriteString(conn, request)
	return conn
}

var dates = regexp.MustCompile(`Date: [^\r]*`)

// wire returns every byte that the server sends for request. A second request
// follows it, which shows whether the connection was kept, and ends it.
func wire(t *testing.T, server *httptest.Server, request string) string {
	t.Helper()
	if !strings.Contains(request, "Upgrade") && !strings.Contains(request, "X-Waits") {
		request += "OPTIONS * HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n"
	}
	conn := dial(t, server, request)
	defer conn.Close()
	if strings.Contains(request, "X-Waits") { // for a 100 Continue that must not come
		got := make([]byte, 4096)
		n, _ := conn.Read(got)
		return dates.ReplaceAllString(string(got[:n]), "Date: -")
	}
	got, err := io.ReadAll(conn)
	if timeout, ok := err.(net.Error); ok && timeout.Timeout() { //nolint:errorlint // straight from the connection
		t.Fatalf("stalled after %q", got)
	}
	return dates.ReplaceAllString(string(got), "Date: -")
}

func call(h http.Handler, method, target, body string, header ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, target, strings.NewReader(body))
	for i := 0; i < len(header); i += 2 {
		r.Header.Add(header[i], header[i+1])
	}
	h.ServeHTTP(w, r)
	return w
}

func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { say(w, body) }
}

var echo http.HandlerFunc = func(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}
