package golden_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/shadow"
)

var dateHeader = regexp.MustCompile(`Date: .*\n`)

// send returns the response as text, less its date. Headers are names and values in turn.
func send(t *testing.T, server *httptest.Server, method, target, body string, headers ...string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, server.URL+target, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := server.Client().Do(request)
	must(t, err)
	defer response.Body.Close()
	text, err := httputil.DumpResponse(response, true)
	must(t, err)
	return dateHeader.ReplaceAllString(string(text), "")
}

// stockRoutes ends its JSON with the given text.
func stockRoutes(ending string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /stock/{sku}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		fmt.Fprintf(w, `{"sku":%q,"left":3}%s`, r.PathValue("sku"), ending)
	})
	routes.HandleFunc("PUT /stock/{sku}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Trailer", "X-Count")
		w.WriteHeader(http.StatusCreated)
		n, _ := io.Copy(w, r.Body)
		w.Header().Set("X-Count", fmt.Sprint(n))
	})
	routes.HandleFunc("DELETE /stock/{sku}", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	return routes
}

func TestAHandlerIsCapturedUnseenAndReplayedByteForByte(t *testing.T) {
	r := newRig(t)
	bare, capturing := httptest.NewServer(stockRoutes("\n")), httptest.NewServer(golden.CaptureHandler(r.Recorder, stockRoutes("\n")))
	defer bare.Close()
	for round := range 2 {
		for _, method := range []string{"GET", "HEAD", "PUT", "DELETE"} {
			body, id := map[string]string{"PUT": `{"left":7}`}[method], fmt.Sprint(round)
			if want, got := send(t, bare, method, "/stock/SKU-1", body), send(t, capturing, method, "/stock/SKU-1", body, "X-Request-Id", id); got != want {
				t.Errorf("%s: got\n%s\nwant\n%s", method, got, want)
			}
		}
	}
	capturing.Close()
	dir := r.closeWith(golden.Stats{Saved: 4, Duplicates: 4})
	summarized(t, "4 cases: 4 match")(golden.ReplayHandler(t.Context(), dir, stockRoutes("\n")))
	mentions(t, summarized(t, "4 cases: 2 match, 2 mismatch")(golden.ReplayHandler(t.Context(), dir, stockRoutes(""))), "Body", "Content-Length")
	summarized(t, "4 cases: 4 match")(golden.ReplayHandler(t.Context(), dir, stockRoutes(""), golden.WithRules(shadow.JSONByMeaning(), shadow.IgnoreHeader("Content-Length"))))
	summarized(t, "4 cases: 4 match, 2 rewritten")(golden.ReplayHandler(t.Context(), dir, stockRoutes(""), golden.Approve("all")))
	summarized(t, "4 cases: 4 match")(golden.ReplayHandler(t.Context(), dir, stockRoutes("")))
	mentions(t, summarized(t, "4 cases: 4 cannot replay")(golden.Replay(t.Context(), dir, double)), "golden.ReplayHandler")
}

func TestAnExchangePastTheSizeLimitIsServedWholeAndNotSaved(t *testing.T) {
	r, body := newRig(t, golden.WithMaxCaseSize(2000)), strings.Repeat("x", 3000)
	server := httptest.NewServer(golden.CaptureHandler(r.Recorder, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })))
	mentions(t, send(t, server, "GET", "/", ""), body)
	server.Close()
	r.closeWith(golden.Stats{Unstorable: 1})
	mentions(t, r.log(), "2000 bytes")
}

func TestAShadowedHandlerSavesItsMismatches(t *testing.T) {
	r := newRig(t)
	e, err := experiment.New("stock", experiment.WithLogger(zap.NewNop()), experiment.WithBudget(time.Minute),
		experiment.WithOpenTimeout(time.Minute), experiment.WithSandbox(golden.HandlerMismatches(r.Recorder)))
	must(t, err)
	server := httptest.NewServer(shadow.Handler(e, stockRoutes("\n"), stockRoutes("")))
	send(t, server, "GET", "/stock/SKU-1", "")
	send(t, server, "GET", "/elsewhere", "")
	server.Close()
	must(t, e.Close(t.Context()))
	dir := r.closeWith(golden.Stats{Saved: 1})
	summarized(t, "1 case: 1 match")(golden.ReplayHandler(t.Context(), dir, stockRoutes("\n")))
	summarized(t, "1 case: 1 mismatch")(golden.ReplayHandler(t.Context(), dir, stockRoutes("")))
}
