package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"gopkg.in/dnaeon/go-vcr.v4/pkg/cassette"
	"gopkg.in/dnaeon/go-vcr.v4/pkg/recorder"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgerhttp"
	"github.com/penguin/penguin/sampler"
)

type goldenOrder struct {
	ID    int
	Email string
	SKUs  []string
}

func goldenOrderOf(id int) goldenOrder {
	return goldenOrder{id, fmt.Sprintf("buyer%d@example.com", id), []string{"SKU-1", "SKU-2", "SKU-3"}}
}

func goldenTotal(ctx context.Context, o goldenOrder) (total int, err error) {
	for _, sku := range o.SKUs {
		price, _ := ledger.Read(ctx, "price", sku, ledgerAnswer)
		total += price
	}
	_, err = ledger.Write(ctx, "charge", o, ledgerAnswer)
	return total, err
}

func goldenCheck(b *testing.B, err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}

// goldenFolder returns a folder of the cases that call makes of 0 to n-1.
func goldenFolder(b *testing.B, n int, call func(r *golden.Recorder, i int)) string {
	b.Setenv("PENGUIN_KEY", "a key for benchmarks only")
	dir := b.TempDir()
	r, err := golden.NewRecorder(dir, golden.WithSampler(sampler.Probability(1)))
	goldenCheck(b, err)
	for i := range n {
		for r.Stats().Pending > 1000 {
			time.Sleep(time.Millisecond)
		}
		call(r, i)
	}
	if err := r.Close(b.Context()); err != nil || r.Stats().Saved != n {
		b.Fatal(err, r.Stats())
	}
	return dir
}

func benchmarkReplay(b *testing.B, n int, replay func() (golden.Report, error)) {
	b.ReportAllocs()
	for b.Loop() {
		if report, err := replay(); err != nil || report.Count(golden.Match) != n {
			b.Fatal(report, err)
		}
	}
}

func BenchmarkGoldenReplay(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		dir := goldenFolder(b, n, func(r *golden.Recorder, i int) { _, _ = golden.Capture(r, goldenTotal)(b.Context(), goldenOrderOf(i)) })
		b.Run(fmt.Sprint("cases=", n), func(b *testing.B) {
			benchmarkReplay(b, n, func() (golden.Report, error) { return golden.Replay(b.Context(), dir, goldenTotal) })
		})
	}
}

const goldenExchanges = 1000

var goldenBody = []byte("[" + strings.Repeat(`{"sku":"SKU-12","quantity":3,"price":1200},`, 47) + "null]") // 2 KB

func goldenService(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Etag", r.URL.Path)
	_, _ = w.Write(goldenBody)
}

func goldenRequest(ctx context.Context, i int) *http.Request {
	r, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://shop.example/orders/"+strconv.Itoa(i), http.NoBody)
	r.Header.Set("Accept", "application/json")
	return r
}

// withoutSniffedType mends a cassette. go-vcr's middleware records a sniffed
// Content-Type before the handler's own, and then fails its own replay.
func withoutSniffedType(i *cassette.Interaction) error {
	i.Response.Headers["Content-Type"] = i.Response.Headers["Content-Type"][1:]
	return nil
}

// BenchmarkGoldenHandler reads recorded exchanges from disk, serves each and
// compares status, headers and body. go-vcr's loop is its TestServerReplay, less the
// subtests on both sides. It has one file for all exchanges, Penguin one for each.
func BenchmarkGoldenHandler(b *testing.B) {
	service, tape := http.HandlerFunc(goldenService), filepath.Join(b.TempDir(), "tape")
	dir := goldenFolder(b, goldenExchanges, func(r *golden.Recorder, i int) {
		golden.CaptureHandler(r, service).ServeHTTP(httptest.NewRecorder(), goldenRequest(b.Context(), i))
	})
	vcr, err := recorder.New(tape, recorder.WithMode(recorder.ModeRecordOnly), recorder.WithHook(withoutSniffedType, recorder.BeforeSaveHook))
	goldenCheck(b, err)
	for i := range goldenExchanges {
		vcr.HTTPMiddleware(service).ServeHTTP(httptest.NewRecorder(), goldenRequest(b.Context(), i))
	}
	goldenCheck(b, vcr.Stop())

	b.Run("impl=penguin", func(b *testing.B) {
		benchmarkReplay(b, goldenExchanges, func() (golden.Report, error) { return golden.ReplayHandler(b.Context(), dir, service) })
	})
	b.Run("impl=go-vcr", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			loaded, err := cassette.Load(tape)
			if err != nil || len(loaded.Interactions) != goldenExchanges {
				b.Fatal(err)
			}
			var t testing.T
			for _, interaction := range loaded.Interactions {
				cassette.TestInteractionReplay(&t, service, interaction)
			}
			if t.Failed() {
				b.Fatal("a response differs")
			}
		}
	})
}

type goldenNetwork struct{}

func (goldenNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	goldenService(w, r)
	return w.Result(), nil
}

func goldenFetch(via http.RoundTripper) func(context.Context, int) (bool, error) {
	return func(ctx context.Context, i int) (bool, error) {
		response, err := via.RoundTrip(goldenRequest(ctx, i))
		if err != nil {
			return false, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return bytes.Equal(body, goldenBody), err
	}
}

// BenchmarkGoldenClient answers a function's outgoing request from disk, with a
// file for each case on both sides.
func BenchmarkGoldenClient(b *testing.B) {
	fetch, tapes := goldenFetch(ledgerhttp.Transport(goldenNetwork{})), b.TempDir()
	dir := goldenFolder(b, goldenExchanges, func(r *golden.Recorder, i int) { _, _ = golden.Capture(r, fetch)(b.Context(), i) })
	play := func(b *testing.B, mode recorder.Mode) {
		for i := range goldenExchanges {
			vcr, err := recorder.New(filepath.Join(tapes, strconv.Itoa(i)),
				recorder.WithMode(mode), recorder.WithRealTransport(goldenNetwork{}), recorder.WithSkipRequestLatency(true))
			goldenCheck(b, err)
			if same, err := goldenFetch(vcr)(b.Context(), i); !same || err != nil {
				b.Fatal(same, err)
			}
			goldenCheck(b, vcr.Stop())
		}
	}
	play(b, recorder.ModeRecordOnly)

	b.Run("impl=penguin", func(b *testing.B) {
		benchmarkReplay(b, goldenExchanges, func() (golden.Report, error) { return golden.Replay(b.Context(), dir, fetch) })
	})
	b.Run("impl=go-vcr", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			play(b, recorder.ModeReplayOnly)
		}
	})
}

func BenchmarkGoldenCapture(b *testing.B) {
	b.Setenv("PENGUIN_KEY", "a key for benchmarks only")
	order := goldenOrderOf(1)
	never, err := golden.NewRecorder(b.TempDir(), golden.WithSampler(sampler.Probability(1e-15)))
	goldenCheck(b, err)
	for _, c := range []struct {
		name string
		call func(context.Context, goldenOrder) (int, error)
	}{{"bare", goldenID}, {"not-sampled", golden.Capture(never, goldenID)}} {
		b.Run("call="+c.name, func(b *testing.B) {
			b.ReportAllocs()
			for ctx := b.Context(); b.Loop(); {
				_, _ = c.call(ctx, order)
			}
		})
	}

	// ns/op is a case's whole cost, on disk; caller-ns/op is the part that the caller waits for.
	b.Run("call=sampled", func(b *testing.B) {
		const n = 1000
		var waited time.Duration
		for b.Loop() {
			goldenFolder(b, n, func(r *golden.Recorder, i int) {
				call, order := golden.Capture(r, goldenTotal), goldenOrderOf(i)
				start := time.Now()
				_, _ = call(b.Context(), order)
				waited += time.Since(start)
			})
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/op")
		b.ReportMetric(float64(waited)/float64(b.N*n), "caller-ns/op")
		b.ReportMetric(0, "B/op") // it would be that of all n
	})
}

func goldenID(_ context.Context, o goldenOrder) (int, error) { return o.ID, nil }
