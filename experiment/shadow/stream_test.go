package shadow_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
)

func TestAnOpenWebSocketHoldsNoSlot(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/live", upgradeToEcho)
	mux.Handle("/", text("a"))
	for name, front := range map[string]func(*lab) *httptest.Server{
		"handler": func(l *lab) *httptest.Server { return serve(t, shadow.Handler(l.Experiment, mux, mux)) },
		"proxy":   func(l *lab) *httptest.Server { return proxyFor(t, l, serve(t, mux), serve(t, mux)) },
	} {
		l := newLab(t, experiment.WithMaxInFlight(1))
		server := front(l)
		conn := dial(t, server, upgrade("websocket"))
		readUntil(t, conn, "\r\n\r\n")
		if r := l.expect(publisher.Inconclusive); r.Labels[shadow.RouteLabel] != "GET /live" || !strings.Contains(r.Reason, "took over") {
			t.Errorf("%s: got %+v", name, r)
		}
		wire(t, server, get)
		l.expect(publisher.Match)
		if err := l.Close(t.Context()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		say(conn, "still open")
		readUntil(t, conn, "still open")
		conn.Close()
	}
}

// events sends one event a second, for as long as the path says.
var events http.HandlerFunc = func(w http.ResponseWriter, r *http.Request) {
	length, _ := time.ParseDuration(r.URL.Path[1:])
	for range length / time.Second {
		_, _ = r.Body.Read(make([]byte, 1))
		event, _ := ledger.Read(r.Context(), "next", nil, func(context.Context) (string, error) { return "data: a\n\n", nil })
		say(w, event)
		w.(http.Flusher).Flush()
		time.Sleep(time.Second)
	}
}

func TestEndlessStreamsStarveNoOtherRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLab(t, experiment.WithMaxInFlight(4), experiment.WithSandbox(ledger.Ordered()))
		h := shadow.Handler(l.Experiment, events, events)
		bodies := make(chan string)
		for range 4 {
			go func() { bodies <- call(h, "GET", "/2m", strings.Repeat("x", 200)).Body.String() }()
		}
		for range 2 {
			l.expect(publisher.Inconclusive)
		}
		synctest.Wait()
		call(h, "GET", "/0s", "")
		l.expect(publisher.Match)

		time.Sleep(time.Minute)
		if stats := l.Stats(); stats.InFlight != 0 || stats.Outcomes[publisher.Inconclusive] != 4 {
			t.Errorf("after a minute: %+v", stats)
		}
		for range 4 {
			if got := <-bodies; got != strings.Repeat("data: a\n\n", 120) {
				t.Errorf("a client got %q", got)
			}
		}
		if err := l.Close(t.Context()); err != nil || l.Stats().Sampled() != 5 {
			t.Errorf("%v, %+v", err, l.Stats())
		}
	})
}

func TestAStreamThatEndsIsCompared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLab(t)
		call(shadow.Handler(l.Experiment, events, events), "GET", "/3s", "")
		l.expect(publisher.Match)
	})
}

func TestLongPollsDoNotPauseTheExperiment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLab(t, experiment.WithBudget(time.Second), experiment.WithPause(1, time.Hour))
		h := shadow.Handler(l.Experiment, events, events)
		call(h, "GET", "/3s", "")
		l.expect(publisher.OverBudget)
		time.Sleep(time.Minute)
		call(h, "GET", "/0s", "")
		l.expect(publisher.Match)
	})
}

func TestADownloadPastTheLimitIsGivenUpBeforeItEnds(t *testing.T) {
	l, judged := newLab(t), make(chan struct{})
	download := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.Copy(w, io.LimitReader(strings.NewReader(longJSON), 1000))
		w.(http.Flusher).Flush()
		<-judged
		say(w, "end")
	})
	conn := dial(t, serve(t, shadow.Handler(l.Experiment, download, download, shadow.WithMaxBodySize(100))), get)
	defer readUntil(t, conn, "end")
	defer close(judged)
	if r := l.expect(publisher.Inconclusive); !strings.Contains(r.Reason, "limit: 100 bytes") {
		t.Errorf("got %+v", r)
	}
}

func TestAClientThatLeavesAProxiedStreamIsNoPanic(t *testing.T) {
	l := newLab(t)
	upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		say(w, "first")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	conn := dial(t, proxyFor(t, l, upstream, upstream), get)
	readUntil(t, conn, "first")
	conn.Close()
	if r := l.expect(publisher.Inconclusive); strings.Contains(r.Reason, "panic") {
		t.Errorf("the reason is %q", r.Reason)
	}
}
