package ledgerhttp_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/internal/ledgertest"
	"github.com/penguin/penguin/experiment/ledger/ledgerhttp"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/publisher"
)

// A service is a loopback server that keeps the requests that reach it.
type service struct {
	*httptest.Server
	client *http.Client
	mu     sync.Mutex
	got    []string
}

func serve(t *testing.T, h http.HandlerFunc, opts ...ledgerhttp.Option) *service {
	s := new(service)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		s.mu.Lock()
		s.got = append(s.got, fmt.Sprint(string(dump), r.Trailer))
		s.mu.Unlock()
		h(w, r)
	}))
	t.Cleanup(s.Close)
	s.client = &http.Client{Transport: ledgerhttp.Transport(s.Client().Transport, opts...)}
	return s
}

func (s *service) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.got)
}

func (s *service) wantMethods(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, dump := range s.requests() {
		got = append(got, strings.Fields(dump)[0])
	}
	if !slices.Equal(got, want) {
		t.Errorf("the server got %q, want %q", got, want)
	}
}

func (s *service) request(ctx context.Context, method string, body io.Reader) *http.Request {
	req, _ := http.NewRequestWithContext(ctx, method, s.URL+"/orders?page=1", body)
	return req
}

// call returns a side that tells all that it can see of the response.
func (s *service) call(method, body string) func(context.Context) any {
	return func(ctx context.Context) any { return fetch(s.client, s.request(ctx, method, strings.NewReader(body))) }
}

func fetch(client *http.Client, req *http.Request) string {
	resp, err := client.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	announced := fmt.Sprint(resp.Trailer)
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprintln(resp.Status, resp.ProtoMajor, resp.ProtoMinor, resp.Header, resp.ContentLength, resp.TransferEncoding,
		announced, string(body), err, resp.Trailer, resp.Request == req)
}

func echo(w http.ResponseWriter, r *http.Request) {
	w.Header()["Date"] = nil
	_, _ = io.Copy(w, r.Body)
}

func run(t *testing.T, control, candidate func(context.Context) any, opts ...ledger.Option) publisher.Result {
	t.Helper()
	return ledgertest.Run(t, control, candidate, experiment.WithSandbox(ledger.Ordered(opts...)))
}

func TestTheControlsTrafficIsUnchangedAndTheCandidateSeesTheSame(t *testing.T) {
	opaque := func() io.Reader { return struct{ io.Reader }{strings.NewReader("payload")} }
	requests := map[string]func(*service, context.Context) *http.Request{
		"no body": func(s *service, ctx context.Context) *http.Request { return s.request(ctx, "GET", nil) },
		"head":    func(s *service, ctx context.Context) *http.Request { return s.request(ctx, "HEAD", nil) },
		"GetBody": func(s *service, ctx context.Context) *http.Request {
			return s.request(ctx, "PUT", bytes.NewBufferString("payload"))
		},
		"no GetBody": func(s *service, ctx context.Context) *http.Request { return s.request(ctx, "POST", opaque()) },
		"own GetBody": func(s *service, ctx context.Context) *http.Request {
			req := s.request(ctx, "POST", opaque())
			req.ContentLength = 7
			req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(opaque()), nil }
			return req
		},
		"trailer": func(s *service, ctx context.Context) *http.Request {
			req := s.request(ctx, "POST", opaque())
			req.Trailer = http.Header{"Sum": {"7"}}
			return req
		},
	}
	handlers := map[string]http.HandlerFunc{
		"echo": echo,
		"empty": func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Date"] = nil
			w.WriteHeader(http.StatusNoContent)
		},
		"trailer": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Trailer", "Sum")
			echo(w, r)
			w.(http.Flusher).Flush()
			w.Header().Set("Sum", "42")
		},
		"cut off": func(w http.ResponseWriter, r *http.Request) {
			echo(w, r)
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		},
		"no answer": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	}
	for requestName, request := range requests {
		for handlerName, handler := range handlers {
			t.Run(requestName+"/"+handlerName, func(t *testing.T) {
				s := serve(t, handler)
				s.Config.SetKeepAlivesEnabled(false)
				want := fetch(s.Client(), request(s, t.Context()))
				side := func(ctx context.Context) any {
					if got := fetch(s.client, request(s, ctx)); got != want {
						t.Errorf("candidate=%v got\n%swant\n%s", experiment.IsCandidate(ctx), got, want)
					}
					return nil
				}
				ledgertest.Want(t, run(t, side, side), publisher.Match)
				if got := s.requests(); len(got) != 2 || got[0] != got[1] {
					t.Errorf("want the same request twice, got %q", got)
				}
			})
		}
	}
}

func TestOnlyACandidatesSafeRequestsAreSent(t *testing.T) {
	s := serve(t, echo)
	candidate := func(ctx context.Context) any {
		for _, method := range []string{"POST", "PUT", "PATCH", "DELETE", "PURGE", "get", "GET", "HEAD", "OPTIONS"} {
			s.call(method, "")(ctx)
		}
		disguised := s.request(ctx, "GET", nil)
		disguised.Header.Set("X-HTTP-Method-Override", "DELETE")
		fetch(s.client, disguised)
		return nil
	}
	nothing := func(context.Context) any { return nil }
	ledgertest.Want(t, run(t, nothing, candidate), publisher.Mismatch, "extra (calls).http-purge")
	ledgertest.Want(t, ledgertest.Run(t, nothing, candidate), publisher.Inconclusive, "http-post")
	s.wantMethods(t, "GET", "HEAD", "OPTIONS", "GET", "HEAD", "OPTIONS")
}

func TestAnotherBodyIsFoundAtItsPath(t *testing.T) {
	s := serve(t, echo)
	ledgertest.Want(t, run(t, s.call("POST", "1"), s.call("POST", "2")), publisher.Mismatch, "(calls).http-post[*].Body")
	s.wantMethods(t, "POST")
}

func TestARequestIsComparedAsItWasSentWhateverBecomesOfIt(t *testing.T) {
	stock := []string{""}
	for _, opts := range [][]ledgerhttp.Option{nil, {ledgerhttp.Normalize(func(r *ledgerhttp.Request) {
		copy(stock, r.Header["X-Stock"])
		r.Header["X-Stock"] = stock
	})}} {
		s := serve(t, echo, opts...)
		side := func(text string) func(context.Context) any {
			return func(ctx context.Context) any {
				body := []byte(text)
				req := s.request(ctx, "POST", bytes.NewReader(body))
				req.Header.Set("X-Stock", text)
				fetch(s.client, req)
				req.Header["X-Stock"][0], body[0] = "0", '0'
				return nil
			}
		}
		ledgertest.Want(t, run(t, side("1"), side("2")), publisher.Mismatch, "(calls).http-post[*].Body", `(calls).http-post[*].Header["X-Stock"][*]`)
	}
}

func TestAReadThatGoesThroughKeepsItsBody(t *testing.T) {
	s := serve(t, echo)
	r := run(t, func(context.Context) any { return true }, func(ctx context.Context) any {
		return strings.Contains(s.call("GET", "query")(ctx).(string), "query")
	}, ledger.WritesOnly())
	ledgertest.Want(t, r, publisher.Match)
}

func TestARequestThatLostItsContext(t *testing.T) {
	s := serve(t, echo)
	lost := func(context.Context) any { return s.call("POST", "1")(context.Background()) }
	ledgertest.Want(t, run(t, s.call("POST", "1"), lost), publisher.Inconclusive, "NewRequestWithContext")
	s.wantMethods(t, "POST")

	s = serve(t, echo)
	bound := &http.Client{Transport: ledgerhttp.CandidateTransport(s.Client().Transport)}
	r := run(t, s.call("POST", "1"), func(context.Context) any {
		var elsewhere sync.WaitGroup // where nothing tells that it is a candidate's
		elsewhere.Go(func() {
			resp, err := bound.Post(s.URL, "text/plain", strings.NewReader("1"))
			if err == nil {
				resp.Body.Close()
			}
			if !errors.Is(err, ledger.ErrWithheld) {
				t.Errorf("got %v", err)
			}
		})
		elsewhere.Wait()
		return fetch(bound, s.request(context.Background(), "GET", nil))
	})
	ledgertest.Want(t, r, publisher.Mismatch, "missing (calls).http-post")
	s.wantMethods(t, "POST", "GET")
}

func TestARetryAndARedirectSendTheBodyAgain(t *testing.T) {
	var dropped atomic.Bool
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost && !dropped.Swap(true):
			panic(http.ErrAbortHandler) // on a reused connection, so the transport retries
		case r.Method == http.MethodPost && r.URL.Path == "/orders":
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		default:
			echo(w, r)
		}
	})
	s.call("GET", "")(t.Context())
	post := func(ctx context.Context) any {
		open := func() (io.ReadCloser, error) {
			return io.NopCloser(struct{ io.Reader }{strings.NewReader("payload")}), nil
		}
		req := s.request(ctx, "POST", nil)
		req.Body, _ = open()
		req.GetBody, req.ContentLength = open, 7
		req.Header.Set("Idempotency-Key", "1")
		got := fetch(s.client, req)
		if !strings.Contains(got, "payload") {
			t.Errorf("got %s", got)
		}
		return got
	}
	ledgertest.Want(t, run(t, post, post), publisher.Match)
	s.wantMethods(t, "GET", "POST", "POST", "POST")
}

func TestRequestsAreMaskedInResults(t *testing.T) {
	s := serve(t, echo)
	post := func(who, secret, body string) func(context.Context) any {
		return func(ctx context.Context) any {
			url := s.URL + "/users/" + who + "@example.com?name=" + who + "&api_key=" + secret
			req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(fmt.Sprintf(body, who, secret)))
			req.Header.Set("X-Api-Key", secret)
			req.AddCookie(&http.Cookie{Name: "s", Value: secret})
			resp, err := s.client.Do(req)
			if err != nil {
				return err
			}
			return resp.Body.Close()
		}
	}
	for _, body := range []string{`{"name":%q,"password":%q}`, "name=%s&password=%s", "<name>%s</name><key>%s</key>"} {
		for _, control := range []func(context.Context) any{post("taro", "hunter2", body), func(context.Context) any { return nil }} {
			r := run(t, control, post("hanako", "swordfish", body))
			ledgertest.Want(t, r, publisher.Mismatch)
			for _, private := range []string{"taro", "hanako", "hunter2", "swordfish"} {
				if text := fmt.Sprint(r.Findings, r.Differences); strings.Contains(text, private) {
					t.Errorf("%s shows in %s", private, text)
				}
			}
		}
	}
}

func TestTheControlStillStreamsBothWays(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for lines := bufio.NewScanner(r.Body); lines.Scan(); {
			fmt.Fprintln(w, lines.Text())
			w.(http.Flusher).Flush()
		}
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	s := &service{Server: server, client: &http.Client{Transport: ledgerhttp.Transport(server.Client().Transport)}}

	// The second line is sent only once the first has come back.
	control := func(ctx context.Context) any {
		body, upload := io.Pipe()
		go fmt.Fprintln(upload, "one")
		resp, err := s.client.Do(s.request(ctx, "POST", body))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		lines := bufio.NewReader(resp.Body)
		first, _ := lines.ReadString('\n')
		fmt.Fprintln(upload, "two")
		upload.Close()
		rest, _ := io.ReadAll(lines)
		return first+string(rest) == "one\ntwo\n"
	}
	candidate := func(ctx context.Context) any {
		got := s.call("POST", "one\ntwo\n")(ctx).(string)
		return strings.HasPrefix(got, "200 OK 2 0") && strings.Contains(got, "one\ntwo\n <nil>")
	}
	ledgertest.Want(t, run(t, control, func(ctx context.Context) any {
		if candidate(ctx) != true {
			t.Error("the candidate did not get the whole stream")
		}
		return true
	}), publisher.Match)
}

func TestABodyIsKnownAsFarAsTheControlReadIt(t *testing.T) {
	s := serve(t, echo)
	reading := func(n int64, closes bool) func(context.Context) any {
		return func(ctx context.Context) any {
			resp, err := s.client.Do(s.request(ctx, "POST", strings.NewReader("0123456789")))
			if err != nil {
				return err
			}
			t.Cleanup(func() { resp.Body.Close() })
			body, _ := io.ReadAll(io.LimitReader(resp.Body, n))
			if closes {
				resp.Body.Close()
			}
			return string(body)
		}
	}
	for _, closes := range []bool{true, false} {
		ledgertest.Want(t, run(t, reading(0, closes), reading(0, closes)), publisher.Match)
		ledgertest.Want(t, run(t, reading(4, closes), reading(4, closes)), publisher.Match)
		ledgertest.Want(t, run(t, reading(10, closes), reading(99, closes)), publisher.Match)
		ledgertest.Want(t, run(t, reading(4, closes), reading(5, closes)), publisher.Inconclusive, "http-post", "read more")
	}
}

func TestHugeBodiesReachTheControlWhole(t *testing.T) {
	huge := strings.Repeat("x", 1<<20)
	for name, body := range map[string]func() io.Reader{
		"response":         func() io.Reader { return nil },
		"request":          func() io.Reader { return strings.NewReader(huge) },
		"streamed request": func() io.Reader { return io.MultiReader(strings.NewReader(huge)) },
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, huge) })
		side := func(ctx context.Context) any {
			if got := fetch(s.client, s.request(ctx, "POST", body())); !experiment.IsCandidate(ctx) && !strings.Contains(got, huge) {
				t.Errorf("%s: the control got %.100s", name, got)
			}
			return nil
		}
		ledgertest.Want(t, run(t, side, side, ledger.WithMaxSize(1<<16)), publisher.Inconclusive, "http-post", "WithMaxSize")
		if got := s.requests(); len(got) != 1 || name != "response" && strings.Count(got[0], "x") < len(huge) {
			t.Errorf("%s: the server did not get one whole request", name)
		}
	}
}

func TestAnUpgradeWorksForTheControlAlone(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.CopyN(conn, conn, 4)
	})
	var echoed []byte
	side := func(ctx context.Context) any {
		req := s.request(ctx, "GET", nil)
		req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}}
		if resp, err := s.client.Do(req); err == nil {
			defer resp.Body.Close()
			fmt.Fprint(resp.Body.(io.Writer), "ping")
			echoed, _ = io.ReadAll(resp.Body)
		}
		return nil
	}
	ledgertest.Want(t, run(t, side, side), publisher.Inconclusive, "upgraded")
	if s.wantMethods(t, "GET"); string(echoed) != "ping" {
		t.Errorf("the control read %q", echoed)
	}
}

func TestWhatIsVolatileIsSentButNotCompared(t *testing.T) {
	s := serve(t, echo,
		ledgerhttp.VolatileHeaders("idempotency-key"),
		ledgerhttp.Normalize(func(r *ledgerhttp.Request) { r.URL, _, _ = strings.Cut(r.URL, "&nonce=") }))
	side := func(ctx context.Context) any {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		_ = form.WriteField("sku", "a")
		form.Close()
		req := s.request(ctx, "POST", &body)
		req.URL.RawQuery += "&nonce=" + rand.Text()
		req.Header = http.Header{"Content-Type": {form.FormDataContentType()}, "Idempotency-Key": {rand.Text()}, "Traceparent": {rand.Text()}}
		return fetch(s.client, req)
	}
	ledgertest.Want(t, run(t, side, side), publisher.Match)
	if got := s.requests()[0]; !strings.Contains(got, "nonce=") || !strings.Contains(got, "Idempotency-Key") || strings.Contains(got, "ledger-boundary") {
		t.Errorf("the server got %s", got)
	}
}

func TestAPanickingOptionLeavesTheControlAlone(t *testing.T) {
	for _, option := range []ledgerhttp.Option{
		ledgerhttp.Normalize(func(*ledgerhttp.Request) { panic("edit") }),
		ledgerhttp.WithOperation(func(*http.Request) string { panic("name") }),
	} {
		s := serve(t, echo, option)
		ledgertest.Want(t, run(t, s.call("POST", "1"), s.call("POST", "1")), publisher.Inconclusive, "http-post", "panicked")
		s.wantMethods(t, "POST")
	}
}

func TestRequestsInsideACallOrAnotherTransportAreNotMissed(t *testing.T) {
	s := serve(t, echo, ledgerhttp.WithOperation(func(*http.Request) string { return "orders" }))
	s.client.Transport = ledgerhttp.Transport(s.client.Transport)
	side := func(ctx context.Context) any {
		wrapped, _ := ledger.Read(ctx, "search", nil, ledgertest.Side(s.call("POST", "1")))
		return []any{wrapped, s.call("PUT", "2")(ctx)}
	}
	ledgertest.Want(t, run(t, side, side), publisher.Match)
	s.wantMethods(t, "POST", "PUT")
}

func TestAReplayedJournalSendsNothing(t *testing.T) {
	s := serve(t, echo)
	ctx, record := journal.Record(t.Context(), journal.DefaultMaxSize)
	want := s.call("POST", "1")(ctx)
	ctx, _ = journal.Replay(t.Context(), record.Save(), journal.DefaultMaxSize)
	if got := s.call("POST", "1")(ctx); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := s.call("GET", "")(ctx).(string); !strings.Contains(got, "cannot replay") {
		t.Errorf("an unrecorded request got %s", got)
	}
	if _, err := ledger.Read(ctx, "search", nil, ledgertest.Side(s.call("GET", ""))); !errors.Is(err, journal.ErrCannotReplay) {
		t.Errorf("an unrecorded read got %v", err)
	}
	s.wantMethods(t, "POST")
}

type canned struct{ resp http.Response }

func (c *canned) RoundTrip(*http.Request) (*http.Response, error) { return &c.resp, nil }

func TestOutsideAnExperimentNothingIsAllocated(t *testing.T) {
	transport, req := ledgerhttp.Transport(new(canned)), new(http.Request)
	if n := testing.AllocsPerRun(100, func() { _, _ = transport.RoundTrip(req) }); n != 0 { //nolint:bodyclose // there is no body
		t.Errorf("%v allocations", n)
	}
}
