package main

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
)

func startProxy(t *testing.T, args ...string) (r *running, address string) {
	r = startPenguin(t, append([]string{"proxy", "--listen", "0", "--metrics", ":0", "--quiet"}, args...)...)
	return r, r.await(t, `Listening on http://(127\.0\.0\.1:\d+)`)
}

// converse sends one request on a socket, and returns all bytes that come back.
func converse(t *testing.T, address, line, rest string) string {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Error(err)
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	if rest == "" {
		rest = "\r\n"
	}
	_, _ = io.WriteString(conn, line+" HTTP/1.1\r\nHost: shop\r\nConnection: close\r\n"+rest)
	response, err := io.ReadAll(conn)
	if err != nil {
		t.Error(err)
	}
	return string(response)
}

// inOrder sorts header lines by name, and leaves out Connection.
func inOrder(response string) string {
	head, body, _ := strings.Cut(response, "\r\n\r\n")
	lines := slices.DeleteFunc(strings.Split(head, "\r\n"), func(line string) bool { return strings.HasPrefix(line, "Connection:") })
	slices.SortStableFunc(lines[1:], func(a, b string) int { return strings.Compare(strings.Split(a, ":")[0], strings.Split(b, ":")[0]) })
	return strings.Join(lines, "\r\n") + "\r\n\r\n" + body
}

func TestProxyPassesAPythonServersBytesWhateverTheCandidateDoes(t *testing.T) {
	python := testenv.FreeAddr(t)
	_, port, _ := net.SplitHostPort(python)
	testenv.Start(t, "python3", "testdata/service.py", port)
	testenv.AwaitHTTP(t, "http://"+python)
	hung := startService(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for _, c := range []struct{ candidate, budget, summary string }{
		{python, "5s", "9 match"}, {testenv.FreeAddr(t), "5s", "9 mismatch"}, {hung.URL, "500ms", "over budget"},
	} {
		proxy, address := startProxy(t, python, c.candidate, "--budget", c.budget)
		for _, request := range [][2]string{
			{"GET /gzip"}, {"GET /redirect"}, {"GET /untyped"}, {"HEAD /untyped"}, {"GET /empty"}, {"GET /chunked"}, {"OPTIONS *"}, {"GET /metrics"},
			{"GET /a%2fb/../c?z=1;y=2&b=%zz", "X-Forwarded-For: 192.0.2.1\r\nX-A: 2\r\nCookie: a=1\r\n\r\n"},
			{"POST /orders", "Content-Length: 3\r\n\r\n\x00\xff\n"},
		} {
			direct, proxied := converse(t, python, request[0], request[1]), converse(t, address, request[0], request[1])
			if direct == "" || inOrder(direct) != inOrder(proxied) {
				t.Errorf("%s:\ndirect  %.400q\nproxied %.400q", request[0], direct, proxied)
			}
		}
		proxy.stop().want(t, exitOK, c.summary, "1 (method not allowed)")
	}
}

func TestProxyShadowsWritesOnlyByOptIn(t *testing.T) {
	a, b := startService(t, answering(200, "a")), startService(t, answering(200, "a"))
	proxy, address := startProxy(t, a.URL, b.URL, "--allow-route", "post /search", "--allow-method", "put")
	for _, line := range []string{"POST /orders", "DELETE /search", "POST /search", "PUT /a"} {
		converse(t, address, line, "")
	}
	proxy.stop().want(t, exitOK, "2 match", "2 (method not allowed)")
	if got := slices.Sorted(slices.Values(b.requests())); !slices.Equal(got, []string{"POST /search", "PUT /a"}) {
		t.Errorf("the candidate was asked %q", got)
	}
}

func TestProxyFollowsItsSamplingFlags(t *testing.T) {
	a, b := startService(t, answering(200, "a")), startService(t, answering(200, "b"))
	for want, flags := range map[string][]string{
		"1 (probability)": {"--sample", "0 %"},
		"1 (window)":      {"--window", "never"},
		"1 mismatch":      {"--sample", "1 in 1", "--window", "never", "--window", "mon-sun"},
	} {
		proxy, address := startProxy(t, append([]string{a.URL, b.URL}, flags...)...)
		converse(t, address, "GET /", "")
		proxy.stop().want(t, exitOK, want)
	}
}

func TestProxyServesMetricsApartAndMasksItsSummary(t *testing.T) {
	a := startService(t, answering(200, `{"email":"a@example.com"}`, "Server", "a"))
	b := startService(t, answering(200, `{"email":"b@example.com"}`, "Server", "b"))
	proxy, address := startProxy(t, a.URL, b.URL, "--format", "json", "--ignore-header", "server")
	if got := converse(t, address, "GET /metrics", ""); !strings.HasSuffix(got, `{"email":"a@example.com"}`) {
		t.Errorf("the service's own /metrics gave %q", got)
	}
	metrics := proxy.await(t, `http://(127\.0\.0\.1:\d+)/metrics`)
	testenv.Eventually(t, "the mismatch in the metrics", func() bool {
		return slices.ContainsFunc(strings.Split(converse(t, metrics, "GET /metrics", ""), "\n"), func(line string) bool {
			return strings.Contains(line, `outcome="mismatch"`) && strings.HasSuffix(line, " 1")
		})
	})
	got := proxy.stop().want(t, exitOK, "Body.email").without(t, "@example.com")
	var summary struct{ Reports []publisher.Report }
	if err := json.Unmarshal([]byte(got.stdout), &summary); err != nil || len(summary.Reports[0].Clusters[0].Findings) != 1 {
		t.Errorf("%v:\n%s", err, got.stdout)
	}
}

func TestProxyFinishesRequestsInFlightWhenAskedToStop(t *testing.T) {
	release := make(chan struct{})
	a := startService(t, func(w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = io.WriteString(w, "late")
	})
	b := startService(t, answering(200, "late"))
	proxy, address := startProxy(t, a.URL, b.URL)
	response := make(chan string)
	go func() { response <- converse(t, address, "GET /", "") }()
	testenv.Eventually(t, "the request", func() bool { return len(a.requests()) == 1 })
	go proxy.stop()
	proxy.await(t, "Finishing")
	close(release)
	if got := <-response; !strings.HasSuffix(got, "late") {
		t.Errorf("the client got %q", got)
	}
	proxy.stop().want(t, exitOK, "1 match")
}

func TestProxyEndsThoughARequestNeverDoes(t *testing.T) {
	a := startService(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	proxy, address := startProxy(t, a.URL, a.URL, "--drain", "50ms")
	done := make(chan string)
	go func() { done <- converse(t, address, "GET /", "") }()
	testenv.Eventually(t, "the request", func() bool { return len(a.requests()) == 1 })
	proxy.stop().want(t, exitTrouble, "were cut off", "1 inconclusive")
	<-done
}

func TestProxyRefusesBadSettingsBeforeItServes(t *testing.T) {
	a, b, free := startService(t, answering(200, "")), startService(t, answering(200, "")), testenv.FreeAddr(t)
	for want, args := range map[string][]string{
		"5%":             {a.URL, b.URL, "--sample", "5"},
		"--window":       {a.URL, b.URL, "--window", "Mon-Fry"},
		"--allow-route":  {a.URL, b.URL, "--allow-method", "/search"},
		"--listen":       {a.URL, b.URL, "--listen", a.URL},
		"--metrics":      {a.URL, b.URL, "--metrics", a.URL},
		"not an address": {a.URL, b.URL, "--listen", "localhost"},
		"to itself":      {strings.Replace(free, "127.0.0.1", "localhost", 1), b.URL, "--listen", free},
		"twice":          {a.URL, a.URL + "/", "--allow-method", "POST"},
		"the scheme":     {a.URL, strings.Replace(b.URL, "http", "ftp", 1)},
	} {
		penguin(t, append([]string{"proxy", "--listen", "0", "--metrics", "off"}, args...)...).want(t, exitTrouble, want).without(t, "Listening")
	}
}

// captureLog returns what has been written to the process's standard error.
func captureLog(t *testing.T) func() string {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	original := os.Stderr
	os.Stderr = file
	t.Cleanup(func() { os.Stderr = original; file.Close() })
	return func() string { text, _ := os.ReadFile(file.Name()); return string(text) }
}

func TestProxyAdvisesFlagsThatWork(t *testing.T) {
	log := captureLog(t)
	a, b := startService(t, answering(200, `{"note":"sold out"}`)), startService(t, answering(200, `{"note":"in stock"}`))
	proxy, address := startProxy(t, a.URL, b.URL, "--quiet=false")
	converse(t, address, "GET /items/7", "")
	proxy.stop().want(t, exitOK).without(t, "sold out")
	if !strings.Contains(log(), "add --reveal 'Body.note'") || !strings.Contains(log(), "GET /items/{id}") {
		t.Errorf("the log is:\n%s", log())
	}
	proxy, address = startProxy(t, a.URL, b.URL, "--reveal", "Body.note")
	converse(t, address, "GET /items/7", "")
	proxy.stop().want(t, exitOK, "sold out")

	hung := startService(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	proxy, address = startProxy(t, a.URL, hung.URL, "--budget", "1ms")
	testenv.Eventually(t, "the pause", func() bool {
		converse(t, address, "GET /", "")
		return strings.Contains(log(), "overruns; see --budget")
	})
	proxy.stop()
}

func TestProxyTrustsTheGivenAuthority(t *testing.T) {
	service := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "over "+r.Proto) }))
	service.EnableHTTP2 = true
	service.StartTLS()
	defer service.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: service.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	proxy, address := startProxy(t, service.URL, service.URL, "--cacert", authority)
	if got := converse(t, address, "GET /", ""); !strings.HasSuffix(got, "over HTTP/2.0") {
		t.Errorf("the client got %q", got)
	}
	proxy.stop().want(t, exitOK, "1 match")
}

func TestProxySaysWhyClientsGet502(t *testing.T) {
	log := captureLog(t)
	hangsUp := startService(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, address := startProxy(t, hangsUp.URL, hangsUp.URL, "--sample", "0")
	converse(t, address, "GET /", "")
	testenv.Eventually(t, "the log line", func() bool { return strings.Contains(log(), "clients get 502\n    error: connection closed") })
}
