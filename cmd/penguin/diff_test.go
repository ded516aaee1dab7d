package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penguin/penguin/internal/httpdiff"
	"github.com/penguin/penguin/internal/testenv"
)

// A witness is a service that remembers what it was asked.
type witness struct {
	*httptest.Server
	mu    sync.Mutex
	asked []string
	last  *http.Request
}

func startService(t *testing.T, answer http.HandlerFunc) *witness {
	s := new(witness)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.asked, s.last = append(s.asked, strings.TrimSpace(r.Method+" "+r.RequestURI+" "+string(body))), r
		s.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *witness) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

func (s *witness) wantAsked(t *testing.T, want ...string) {
	t.Helper()
	if got := s.requests(); !slices.Equal(got, want) {
		t.Errorf("the service was asked %q, want %q", got, want)
	}
}

func answering(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDiffExitsByWhatItFoundAndFollowsNoRedirect(t *testing.T) {
	found, other := startService(t, answering(302, "", "Location", "/b")), startService(t, answering(303, "", "Location", "/b"))
	penguin(t, "diff", found.URL+"/a", other.URL+"/a").want(t, exitFailed, "302 → 303").without(t, "\x1b")
	found.wantAsked(t, "GET /a")
	penguin(t, "diff", found.URL, found.URL).want(t, exitOK, "both answered 302", "compared with itself")
	penguin(t, "diff", found.URL, other.URL, "--color", "always").want(t, exitFailed, "\x1b[31")
	down := testenv.FreeAddr(t)
	penguin(t, "diff", found.URL, down).want(t, exitTrouble, "candidate: connection refused")
	penguin(t, "diff", down, down).want(t, exitTrouble, "control: connection refused")
	penguinWithInput(t, "\n# none\n", "diff", found.URL, other.URL, "-").want(t, exitTrouble, "stdin: there is no request")
}

func TestDiffReadsURLsAsTyped(t *testing.T) {
	a, b := startService(t, answering(200, "")), startService(t, answering(200, ""))
	bare := strings.TrimPrefix(a.URL, "http://")
	penguin(t, "diff", bare+"/a/?x=1;y=é z&r=http://b#top", b.URL+"/v2/a/").want(t, exitOK)
	penguin(t, "diff", " "+bare+"/v1/", b.URL+"/", "-p", "/a%2Fb/../c").want(t, exitOK)
	penguin(t, "diff", "ada:hunter2@"+bare, b.URL).want(t, exitOK).without(t, "hunter2")
	a.wantAsked(t, "GET /a/?x=1;y=%C3%A9%20z&r=http://b", "GET /v1/a%2Fb/../c", "GET /")
	b.wantAsked(t, "GET /v2/a/", "GET /a%2Fb/../c", "GET /")
	if _, password, _ := a.last.BasicAuth(); password != "hunter2" || b.last.Header.Get("Authorization") != "" {
		t.Error("a URL's password must go to that service alone")
	}
}

func TestDiffTakesCurlsFlags(t *testing.T) {
	a, b := startService(t, answering(200, "")), startService(t, answering(200, ""))
	file := writeFile(t, "body", "b=\r\n2\n")
	penguin(t, "diff", a.URL, b.URL, "-d", "a=1", "-d", "@"+file, "-H", "host: shop", "-H", "X-Empty;", "-H", "X-A: 1,2", "-H", "x-a:3").want(t, exitOK)
	if got, want := fmt.Sprint(b.last.Host, b.last.Header), "shopmap[Content-Length:[7] Content-Type:[application/x-www-form-urlencoded] X-A:[1,2 3] X-Empty:[]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	penguin(t, "diff", a.URL, b.URL, "-Xput", "--data-binary", "@"+file, "-H", "Content-Type:").want(t, exitOK)
	if _, ok := b.last.Header["Content-Type"]; ok {
		t.Error("Content-Type was not removed")
	}
	penguinWithInput(t, "piped", "diff", a.URL, b.URL, "-d", "@-", "--data-raw", "@x").want(t, exitOK)
	b.wantAsked(t, "POST / a=1&b=2", "PUT / b=\r\n2", "POST / piped&@x")
}

func TestDiffSendsNothingOnBadInput(t *testing.T) {
	a := startService(t, answering(200, ""))
	list := writeFile(t, "list.txt", "/a\nHEAD /b\n")
	for want, args := range map[string][]string{
		"bad.http:3: {{id}} is not defined": {writeFile(t, "bad.http", "GET /a\n###\nGET /{{id}}")},
		"use --path":                        {"/no/such/orders"},
		"-H number 1":                       {"-H", "Bearer hunter2"},
		"line break":                        {"-H", "A: b\r\nC: hunter2"},
		"not a method":                      {"-X", "GET /"},
		"not a URL":                         {"-p", a.URL + "/a"},
		"cannot go with a file":             {list, "-d", "a=1"},
		"list.txt:2: the method is HEAD":    {list, "-X", "GET"},
		"--ignore-json: path pattern":       {"--ignore-json", "a[1"},
		"every body":                        {"--ignore-json", "$"},
		"--route":                           {"--route", "users"},
		"above zero":                        {"-j", "0"},
	} {
		penguin(t, append([]string{"diff", a.URL, a.URL}, args...)...).want(t, exitTrouble, want).without(t, "hunter2")
	}
	penguin(t, "diff", a.URL).want(t, exitTrouble, "want CONTROL_URL CANDIDATE_URL")
	penguin(t, "diff", a.URL, list).want(t, exitTrouble, "the candidate's URL")
	penguin(t, "diff", a.URL+"?a=1", a.URL, list).want(t, exitTrouble, "the control's URL")
	a.wantAsked(t)
}

func TestDiffHoldsBackUnsafeRequestsFromAFile(t *testing.T) {
	a, b := startService(t, answering(200, "")), startService(t, answering(200, ""))
	penguinWithInput(t, "/a\nDELETE /a\n", "diff", a.URL, b.URL, "-").want(t, exitOK, "DELETE /a  stdin:2", "Partly verified: 1 same, 1 held back")
	penguinWithInput(t, "/a\n", "diff", a.URL, b.URL, "-", "-X", "DELETE").want(t, exitTrouble, "nothing was sent")
	a.wantAsked(t, "GET /a")
	b.wantAsked(t, "GET /a")
}

func TestDiffRunsReadsSideBySideAndWritesInOrder(t *testing.T) {
	var reading atomic.Int32
	together := make(chan struct{})
	a := startService(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			if reading.Load() != 0 {
				t.Error("a write overtook a read")
			}
			return
		}
		defer reading.Add(-1)
		if reading.Add(1) == 4 && r.URL.Path == "/before" {
			close(together)
		}
		<-together
		time.Sleep(5 * time.Millisecond)
	})
	b := startService(t, answering(200, ""))
	want := slices.Concat(slices.Repeat([]string{"GET /before"}, 4), []string{"POST /1", "PUT /2"}, slices.Repeat([]string{"GET /after"}, 9))
	penguinWithInput(t, strings.Join(want, "\n"), "diff", a.URL, b.URL, "-", "--unsafe", "--timeout", "5").want(t, exitOK, "15 same")
	a.wantAsked(t, want...)
	b.wantAsked(t, want...)
}

func TestDiffSendsOnlyToTheTwoURLsAndKeepsOtherHostsCredentials(t *testing.T) {
	a, b := startService(t, answering(200, "")), startService(t, answering(200, ""))
	shop, bank := startService(t, answering(200, "")), startService(t, answering(200, ""))
	har := writeFile(t, "a.har", fmt.Sprintf(`{"log":{"entries":[{"request":{"method":"GET","url":"%s/a"}},
		{"request":{"method":"GET","url":"%s/me","headers":[{"name":"Cookie","value":"id=1"}]}}]}}`, shop.URL, bank.URL))
	penguin(t, "diff", a.URL, b.URL, har).want(t, exitTrouble, "--from-host")
	penguin(t, "diff", a.URL, b.URL, writeFile(t, "shop.txt", shop.URL), writeFile(t, "bank.txt", bank.URL)).want(t, exitTrouble, "--from-host")
	penguin(t, "diff", a.URL, b.URL, har, "--from-host", shop.URL, "--unsafe").want(t, exitOK, "a.har:2", "Partly verified: 1 same, 1 held back")
	a.wantAsked(t, "GET /a")
	b.wantAsked(t, "GET /a")
	shop.wantAsked(t)
	bank.wantAsked(t)
}

func TestDiffNeverCallsTheUnseenSame(t *testing.T) {
	large := startService(t, answering(200, strings.Repeat("x", 2000)))
	penguin(t, "diff", large.URL, large.URL, "--max-body", "1KiB").want(t, exitTrouble, "--max-body")
	stalled := startService(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	penguin(t, "diff", stalled.URL, stalled.URL, "--timeout", "20ms").want(t, exitTrouble, "within 20ms")
	penguinWithInput(t, strings.Repeat("/a\n", 5000), "diff", large.URL, stalled.URL, "-", "--timeout", "50ms").want(t, exitTrouble, "not sent, since the", "5,000 in trouble")

	asked := len(stalled.requests())
	r := startPenguin(t, "diff", large.URL, stalled.URL, "-p", "/a", "-p", "POST /b")
	testenv.Eventually(t, "the request", func() bool { return slices.Contains(stalled.requests()[asked:], "GET /a") })
	r.stop().want(t, exitTrouble, "interrupted", "2 in trouble")
	if slices.Contains(large.requests(), "POST /b") {
		t.Error("a write was sent after the interrupt")
	}
}

func TestDiffDoesNotWriteToTheCandidateAlone(t *testing.T) {
	b := startService(t, answering(200, ""))
	penguin(t, "diff", testenv.FreeAddr(t), b.URL, "-X", "DELETE").want(t, exitTrouble)
	b.wantAsked(t)
}

func TestDiffIgnoresOnlyWhatItIsToldTo(t *testing.T) {
	a := startService(t, answering(200, `{"id":1,"items":[{"at":1}],"n":1}`, "Server", "a", "Set-Cookie", "sid=1; Path=/"))
	b := startService(t, answering(200, `{"id":2, "n":1.0,"items":[{"at":2}]}`, "Server", "b", "Set-Cookie", "sid=2; Path=/"))
	for _, nested := range []string{"items[*].at", "$.items[*].at", ".items[].at", "Body.items[*].at", "**.at", "$..at"} {
		flags := []string{"--ignore-header=server,ETag", "--ignore-cookie=sid", "--ignore-json=id", "--ignore-json=" + nested, "--json-by-meaning"}
		penguin(t, append([]string{"diff", a.URL, b.URL}, flags...)...).want(t, exitOK)
		for i := range flags {
			penguin(t, slices.Concat([]string{"diff", a.URL, b.URL}, flags[:i], flags[i+1:])...).want(t, exitFailed)
		}
	}
}

func TestDiffShowsValuesButNotCredentialsOrControlCodes(t *testing.T) {
	answer := func(n, spacing string) http.HandlerFunc {
		return answering(200, `{"email":`+spacing+`"`+n+`@example.com","access_token":"hunter`+n+`","\u001b[2J":"\u001b[`+n+`m","password":{"old":"hunter`+n+`"}}`,
			"Set-Cookie", "sid=hunter"+n+"; Path=/"+n, "Set-Cookie", "only"+n+"=hunter", "Location", "/cb?access_token=hunter"+n)
	}
	a, b := startService(t, answer("1", "")), startService(t, answer("2", " "))
	for _, format := range []string{"text", "json"} {
		penguinWithInput(t, "/a?api_key=hunter3&page=2\n", "diff", a.URL, b.URL, "-", "--format", format).
			want(t, exitFailed, "1@example.com", "Path=/2", "page=2").without(t, "hunter", "\x1b")
		penguin(t, "diff", a.URL+"/?token=hunter3", b.URL, "--format", format).want(t, exitFailed).without(t, "hunter")
	}
}

func TestDiffGroupsByCauseAndListsCoverageInJSON(t *testing.T) {
	answer := func(price int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/orders/") {
				fmt.Fprintf(w, `{"lines":[{"price":%d,"of":%q}]}`, price, r.URL.Path)
			} else {
				http.NotFound(w, r)
			}
		}
	}
	a, b := startService(t, answer(1)), startService(t, answer(2))
	list := "/v2/users/ada\n"
	for i := range 50 {
		list += fmt.Sprintf("/orders/%d\n", i)
	}
	got := penguinWithInput(t, list, "diff", a.URL, b.URL, "-", "--format=json", "--route", "/v2/users/{name}").want(t, exitFailed)
	var report httpdiff.Report
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil || len(report.Causes) != 1 {
		t.Fatalf("%v:\n%s", err, got.stdout)
	}
	cause := report.Causes[0]
	summary := fmt.Sprintln(report.Format, report.Verdict, report.Counts, cause.Pattern, cause.Example, len(cause.Requests), cause.Requests[0], report.Routes)
	if want := "1 different {1 50 0 0 0} Body.lines[*].price {Body.lines[0].price  1 2} 50 {GET /orders/0 stdin:2} " +
		"[{GET /orders/{id} map[200:50] {0 50 0 0 0}} {GET /v2/users/{name} map[404:1] {1 0 0 0 0}}]\n"; summary != want {
		t.Errorf("got  %swant %s", summary, want)
	}
	penguinWithInput(t, list, "diff", a.URL, b.URL, "-").want(t, exitFailed, "(50 requests)", "and 47 more", "200 ×50")
	penguinWithInput(t, list, "diff", a.URL, b.URL, "-", "--all").want(t, exitFailed, "/orders/49")
	penguinWithInput(t, list, "diff", a.URL+"/wrong", b.URL+"/wrong", "-").want(t, exitOK, "No request succeeded (404 ×51)")
}

func TestDiffVerifiesCertificates(t *testing.T) {
	s := httptest.NewUnstartedServer(answering(200, ""))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	defer s.Close()
	authority := writeFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
	penguin(t, "diff", s.URL, s.URL).want(t, exitTrouble, "TLS handshake failed")
	penguin(t, "diff", s.URL, s.URL, "--cacert", authority).want(t, exitOK)
	penguin(t, "diff", s.URL, s.URL, "-k").want(t, exitOK)
}

func TestShellsCanComplete(t *testing.T) {
	penguin(t, "completion", "bash").want(t, exitOK, "__start_penguin")
	penguin(t, "__complete", "diff", "-X", "").want(t, exitOK, "PATCH")
	penguin(t, "__complete", "proxy", "--allow").want(t, exitOK, "--allow-route")
}
