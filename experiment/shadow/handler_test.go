package shadow_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func TestUnsafeMethodsNeedConsent(t *testing.T) {
	l := newLab(t)
	h := shadow.Handler(l.Experiment, echo, echo, shadow.AllowMethods(" put, patch"), shadow.AllowRoutes("post  /search/{index}", "POST /tree/"))
	for request, shadowed := range map[string]bool{
		"GET /": true, "HEAD /": true, "OPTIONS /": true, "PUT /": true, "PATCH /": true, "POST /search/a": true,
		"POST /": false, "DELETE /search/a": false, "POST /pay/../search/a": false, "POST /tree": false, "get /": false,
	} {
		method, target, _ := strings.Cut(request, " ")
		before := l.Stats().Skipped()
		call(h, method, target, "body")
		if skipped := l.Stats().Skipped() > before; skipped == shadowed {
			t.Errorf("%s: skipped = %v", request, skipped)
		} else if shadowed {
			l.expect(publisher.Match)
		}
	}
}

func TestBadOptionsAreExplainedAndLeaveTheControlServing(t *testing.T) {
	l := newLab(t)
	for want, opt := range map[string]shadow.Option{
		"use AllowRoutes": shadow.AllowMethods("POST /a"), "want a pattern": shadow.AllowRoutes("POST /{"),
		"from 1 byte": shadow.WithMaxBodySize(0), "want a router": shadow.WithRouter(echo), "is nil": shadow.WithTransport(nil),
	} {
		if _, err := shadow.Proxy(l.Experiment, ":1", ":2", opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, h := range []http.Handler{shadow.Handler(l.Experiment, text("old"), nil), shadow.Handler(l.Experiment, text("old"), echo, shadow.WithUpstreamHost())} {
		if got := call(h, "GET", "/", "").Body.String(); got != "old" {
			t.Errorf("got %q", got)
		}
	}
	if err := l.Close(t.Context()); err != nil || l.Stats().Sampled() > 0 {
		t.Errorf("%v, %+v", err, l.Stats())
	}
}

func TestEachSideHasItsOwnRequest(t *testing.T) {
	l, returned := newLab(t), make(chan struct{})
	meddle := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.URL, r.Header, string(body), r.RemoteAddr, w.Header())
		r.URL.Path, r.Header["X-A"][0], w.Header()["X-Request-Id"][0] = "/changed", "changed", "changed"
	}
	h := shadow.Handler(l.Experiment, http.HandlerFunc(meddle), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { <-returned; meddle(w, r) }))
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/a?b=c", strings.NewReader("body"))
	r.Header["X-A"] = []string{"1", "2"}
	w.Header().Set("X-Request-Id", "set by outer middleware")
	h.ServeHTTP(w, r)
	clear(r.Header)
	clear(w.Header())
	*r = http.Request{}
	close(returned)
	l.expect(publisher.Match)
}

func TestACandidateCannotHarmTheClient(t *testing.T) {
	for name, c := range map[string]struct {
		candidate http.HandlerFunc
		want      publisher.Outcome
	}{
		"panic":  {func(http.ResponseWriter, *http.Request) { panic("boom") }, publisher.Panic},
		"abort":  {func(w http.ResponseWriter, _ *http.Request) { say(w, "old"); panic(http.ErrAbortHandler) }, publisher.Panic},
		"Goexit": {func(http.ResponseWriter, *http.Request) { runtime.Goexit() }, publisher.Panic},
		"hijack": {func(w http.ResponseWriter, _ *http.Request) { _, _, _ = w.(http.Hijacker).Hijack() }, publisher.Inconclusive},
		"short":  {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9"); say(w, "old") }, publisher.Mismatch},
		"endless": {func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, longJSON)
			}
		}, publisher.Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			if got, want := wire(t, serve(t, shadow.Handler(l.Experiment, text("old"), c.candidate)), get), wire(t, serve(t, text("old")), get); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			l.expect(c.want)
		})
	}
}

type discard struct{ header http.Header }

func (d discard) Header() http.Header       { return d.header }
func (discard) WriteHeader(int)             {}
func (discard) Write(p []byte) (int, error) { return len(p), nil }

func TestABodyPastTheLimitPassesIsNoMatchAndIsNotHeld(t *testing.T) {
	l := newLab(t)
	h := shadow.Handler(l.Experiment, echo, echo, shadow.WithMaxBodySize(4))
	if call(h, "GET", "/", "1234"); call(h, "GET", "/", "").Body.Len() != 0 {
		t.Error("an empty body grew")
	}
	l.expect(publisher.Match)
	l.expect(publisher.Match)
	if got := call(h, "GET", "/", "12345").Body.String(); got != "12345" {
		t.Errorf("got %q", got)
	}
	l.expect(publisher.Inconclusive)

	chunk := make([]byte, 32<<10)
	stream := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for range 4096 {
			_, _ = w.Write(chunk)
		}
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	shadow.Handler(l.Experiment, stream, stream).ServeHTTP(discard{http.Header{}}, httptest.NewRequest(http.MethodGet, "/", nil))
	l.expect(publisher.Inconclusive)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 16<<20 {
		t.Errorf("128 MiB of response allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestARequestThatIsNotSampledAllocatesNothing(t *testing.T) {
	l := newLab(t, experiment.WithSampler(sampler.Probability(0)), experiment.WithKey(func(_ context.Context, r *http.Request) string { return r.Host }))
	nothing := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	h, w := shadow.Handler(l.Experiment, nothing, nothing), http.ResponseWriter(discard{})
	for _, method := range []string{"GET", "POST"} {
		r := httptest.NewRequest(method, "/", nil)
		if n := testing.AllocsPerRun(100, func() { h.ServeHTTP(w, r) }); n != 0 {
			t.Errorf("%s: %v allocations", method, n)
		}
	}
}

func TestAHungCandidateKeepsMemoryFlatAndEveryResponseRight(t *testing.T) {
	l, release := newLab(t, experiment.WithBudget(10*time.Millisecond), experiment.WithPause(1<<30, time.Second)), make(chan struct{})
	defer close(release)
	var started atomic.Int32
	hung := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { started.Add(1); <-release })
	server := serve(t, shadow.Handler(l.Experiment, echo, hung, shadow.AllowMethods("POST")))
	heapAfterLoad := func() int64 {
		var clients sync.WaitGroup
		for client := range 2 {
			clients.Go(func() {
				for i := range 600 {
					want := strings.Repeat(fmt.Sprint(client, i), 1000)
					response, err := server.Client().Post(server.URL, "text/plain", strings.NewReader(want))
					if err != nil {
						t.Error(err)
						return
					}
					if got, _ := io.ReadAll(response.Body); string(got) != want {
						t.Errorf("request %d got the wrong response", i)
					}
					response.Body.Close()
				}
			})
		}
		clients.Wait()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if first, second := heapAfterLoad(), heapAfterLoad(); second-first > 1<<20 {
		t.Errorf("the heap grew from %d to %d bytes", first, second)
	}
	if l.expect(publisher.OverBudget); started.Load() != 64 {
		t.Errorf("%d candidates started, want the cap of 64", started.Load())
	}
}

func TestTheLedgerWithholdsWritesAndSeesOneThatIsMissing(t *testing.T) {
	l := newLab(t, experiment.WithSandbox(ledger.Ordered()))
	var deleted atomic.Int32
	remove := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rows, _ := ledger.Write(r.Context(), "delete", r.URL.Path, func(context.Context) (int32, error) { return deleted.Add(1), nil })
		fmt.Fprint(w, rows, ledger.Now(r.Context()).UnixNano())
	})
	call(shadow.Handler(l.Experiment, remove, remove, shadow.AllowMethods("DELETE")), "DELETE", "/tokens/1", "")
	if l.expect(publisher.Match); deleted.Load() != 1 {
		t.Errorf("deleted %d times", deleted.Load())
	}
	silent := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { remove(httptest.NewRecorder(), r) })
	call(shadow.Handler(l.Experiment, silent, text(""), shadow.AllowMethods("DELETE")), "DELETE", "/tokens/1", "")
	if r := l.expect(publisher.Mismatch); r.Cause != compare.CallsCause {
		t.Errorf("cause %v", r.Cause)
	}
}

func TestResultsCarryTheRequestsKeyAndLabels(t *testing.T) {
	l := newLab(t,
		experiment.WithKey(func(_ context.Context, r *http.Request) string { return r.Header.Get("Tenant") }),
		experiment.WithLabels(func(_ context.Context, r *http.Request) map[string]string { return map[string]string{"proto": r.Proto} }))
	call(shadow.Handler(l.Experiment, echo, echo), "GET", "/", "", "Tenant", "t7")
	if r := l.expect(publisher.Match); r.Key != "t7" || r.Labels["proto"] != "HTTP/1.1" || r.Labels["route"] != "GET /" {
		t.Errorf("got %+v", r)
	}
}

func TestNothingPersonalReachesAResult(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	reply := func(contentType, body, secret string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Location", "https://example.com/back?access_token="+secret+"&to=zq%40example.com")
			w.Header()["Set-Cookie"] = []string{"sid=" + secret + "; Path=/", secret}
			say(w, body)
		}
	}
	for _, c := range []struct{ contentType, control, candidate string }{
		{"application/json", `{"name":"zqa","n":1}`, `{"name":"zqb","n":1}`},
		{"application/json", `{"name":"zqa","n":1}`, `{"n": 1, "name": "zqa"}` + "\n"},
		{"application/json", `{"to":"zq@example.com","password":"zqa"}`, `{"to":"zq\u0040example.com","password":"zqa"}`},
		{"application/json", `{"name":"zqa"}`, `{"name":"zqa"`},
		{"application/json", `{"zq@example.com":1}`, `{}`},
		{form, "name=zqa&note=dear+zq&password=zqa", "name=zqb&note=dear%20zq"},
		{form, "name=zqa&note=dear+zq", "name=zqa&note=dear+zq\n"},
		{form, "note=dear+zq&zq%40example.com=1", "note=x"},
		{"text/html", "<p>Dear zq</p>", "<p>山田zq</p>"},
	} {
		l, mux := newLab(t), http.NewServeMux()
		mux.Handle("/r/{token}/x", shadow.Handler(l.Experiment, reply(c.contentType, c.control, "zq1"), reply(c.contentType, c.candidate, "zq2")))
		call(mux, "GET", "/r/zq3/x?email=zq%40example.com&q=dear+zq&api_key=zq4&page=2", c.control,
			"Content-Type", c.contentType, "Authorization", "Basic zq5", "Cookie", "sid=zq6", "X-Api-Key", "zq7", "Referer", "https://example.com/?token=zq8")
		r := l.expect(publisher.Mismatch)
		if all, _ := json.Marshal(r); strings.Contains(string(all), "zq") || !r.Masked || !strings.Contains(r.Input, "page=2") {
			t.Errorf("%s", all)
		}
	}
}
