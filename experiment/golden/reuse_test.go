package golden_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/shadow"
)

// More than are read ahead, so that later cases get the memory of earlier ones.
const manyCases = 150

// served returns a new folder with a case of h for each of the paths /0 to /n-1.
func served(t *testing.T, h http.Handler, n int) string {
	t.Helper()
	r := newRig(t)
	for i := range n {
		golden.CaptureHandler(r.Recorder, h).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), "GET", fmt.Sprint("/", i), nil))
	}
	return r.closeWith(golden.Stats{Saved: n})
}

func numbered(serve func(w http.ResponseWriter, n int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Content-Type", "text/plain")
		serve(w, n)
	}
}

func TestOneResponseLeavesNothingInTheNext(t *testing.T) {
	answering := func(bodies ...string) http.Handler {
		return numbered(func(w http.ResponseWriter, n int) { fmt.Fprint(w, bodies[n%len(bodies)]) })
	}
	old := answering("111", "111", "", "111", "", "11")
	dir := served(t, old, manyCases)
	summarized(t, "150 cases: 150 match")(golden.ReplayHandler(t.Context(), dir, old))
	report := summarized(t, "150 cases: 75 match, 75 mismatch")(golden.ReplayHandler(t.Context(), dir, answering("111", "", "111", "222", "", "11")))
	if got := strings.Count(fmt.Sprint(report.Failures()), `"111" → "222"`); got != 25 {
		t.Errorf("%d differences kept their bodies: %v", got, report.Failures())
	}
	for name, text := range contents(t, dir) {
		if strings.Contains(text, "null") || strings.Contains(text, "Hijacked") {
			t.Errorf("%s has parts that its exchange lacks:\n%s", name, text)
		}
	}
}

func TestAHeaderThatIsDroppedIsNotMadeUpForByAnEarlierResponse(t *testing.T) {
	varying := func(every int) http.Handler {
		return numbered(func(w http.ResponseWriter, n int) {
			if n%every == 0 {
				w.Header().Set("Vary", "Accept")
			}
			fmt.Fprint(w, n)
		})
	}
	summarized(t, "150 cases: 75 match, 75 mismatch")(golden.ReplayHandler(t.Context(), served(t, varying(1), manyCases), varying(2)))
}

func TestABaselineKeepsTheBodyOfACaseThatMatches(t *testing.T) {
	h := numbered(func(w http.ResponseWriter, n int) {
		w.Header().Set("X-Email", "buyer@example.com") // so that it is masked
		fmt.Fprint(w, "SKU-", n)
	})
	dir := served(t, h, 3)
	summarized(t, "3 cases: 3 match, 3 rewritten")(golden.ReplayHandler(t.Context(), dir, h, golden.AsBaseline(), golden.WithRules(shadow.IgnoreHeader("X-Email"))))
	mentions(t, fmt.Sprint(contents(t, dir)), `"Body": "SKU-0"`, `"Body": "SKU-1"`, `"Body": "SKU-2"`)
}

// A gate holds up the decoding of an answer, once.
type gate struct{ _ bool }

var atGate atomic.Pointer[func()]

func (gate) Equal(gate) bool              { return true }
func (gate) MarshalText() ([]byte, error) { return []byte("gate"), nil }
func (*gate) UnmarshalText([]byte) error {
	if wait := atGate.Swap(nil); wait != nil {
		(*wait)()
	}
	return nil
}

func TestAGoroutineThatOutlivesItsCaseGetsNoOtherCasesAnswer(t *testing.T) {
	type answer struct {
		Gate gate
		N    int
	}
	ask := func(ctx context.Context, n int) (int, error) {
		a, err := ledger.Read(ctx, "ask", n, func(context.Context) (answer, error) { return answer{N: n}, nil })
		return a.N, err
	}
	dir := captured(t, ask, upTo(manyCases)...)
	arrived, opened, late := make(chan struct{}), make(chan struct{}), make(chan int)
	first := -1
	summarized(t, "150 cases: 150 match")(golden.Replay(t.Context(), dir, func(ctx context.Context, n int) (int, error) {
		if first >= 0 {
			return ask(ctx, n)
		}
		first = n
		atGate.Store(new(func() { close(arrived); <-opened }))
		go func() {
			got, _ := ask(ctx, n)
			late <- got
		}()
		<-arrived
		return n, nil
	}))
	close(opened)
	if got := <-late; got != first {
		t.Errorf("the case of %d was answered with %d", first, got)
	}
}
