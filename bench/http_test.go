package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func httpExperiment(b *testing.B, probability float64, want publisher.Outcome) (e *experiment.Experiment, published *atomic.Int64) {
	published = new(atomic.Int64)
	e, err := experiment.New("http", experiment.WithSampler(sampler.Probability(probability)), experiment.WithBudget(time.Minute), experiment.WithMaxInFlight(1<<20),
		experiment.WithPublisher(publisher.Func(func(_ context.Context, r publisher.Result) error {
			if r.Outcome != want {
				b.Errorf("got %v, want %v", r.Outcome, want)
			}
			published.Add(1)
			return nil
		})))
	if err != nil {
		b.Fatal(err)
	}
	return e, published
}

func httpJSON(size int, row string) http.HandlerFunc {
	body := []byte("[" + strings.Repeat(row+",", size/(len(row)+1)-1) + row + "]")
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(body)
	}
}

const httpRow = `{"sku":"SKU-12","price":120000}`

func httpRequest() *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/orders/7?page=2", nil)
	for _, name := range []string{"Accept", "Accept-Encoding", "Accept-Language", "Authorization", "User-Agent", "X-Request-Id"} {
		r.Header.Set(name, "value")
	}
	return r
}

type httpSink struct{ header http.Header }

func (s *httpSink) Header() http.Header       { return s.header }
func (*httpSink) WriteHeader(int)             {}
func (*httpSink) Write(p []byte) (int, error) { return len(p), nil }
func (*httpSink) Flush()                      {}

func BenchmarkHandlerNotSampled(b *testing.B) {
	e, _ := httpExperiment(b, 0, publisher.Match)
	nothing := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	for _, impl := range []struct {
		name string
		http.Handler
	}{{"penguin", shadow.Handler(e, nothing, nothing)}, {"bare", nothing}} {
		b.Run("impl="+impl.name, func(b *testing.B) {
			w, r := &httpSink{}, httpRequest()
			b.ReportAllocs()
			for b.Loop() {
				impl.ServeHTTP(w, r)
			}
		})
	}
}

var httpClone *http.Request

// BenchmarkHandlerSampled times only the caller: candidates finish, off the
// clock, after each batch, and every call must have its result. The time that
// shadowing adds is impl=penguin less impl=bare.
func BenchmarkHandlerSampled(b *testing.B) {
	const batch = 32
	for _, size := range []int{2 << 10, 512 << 10} {
		control := httpJSON(size, httpRow)
		run := func(name string, serve func(http.ResponseWriter, *http.Request), settle func()) {
			b.Run(fmt.Sprintf("%dKB/impl=%s", size>>10, name), func(b *testing.B) {
				w, r := &httpSink{http.Header{}}, httpRequest()
				var spent time.Duration
				var batches []time.Duration
				for b.Loop() {
					start := time.Now()
					for range batch {
						clear(w.header)
						serve(w, r)
					}
					took := time.Since(start)
					spent, batches = spent+took, append(batches, took)
					settle()
				}
				b.ReportMetric(float64(spent)/float64(b.N*batch), "ns/op")
				slices.Sort(batches)
				b.ReportMetric(float64(batches[len(batches)/2])/batch, "median-ns/op")
			})
		}
		e, published := httpExperiment(b, 1, publisher.Match)
		var calls int64
		run("penguin", shadow.Handler(e, control, control).ServeHTTP, func() {
			for calls += batch; published.Load() < calls; {
				runtime.Gosched()
			}
		})
		run("bare", control, func() {})
		run("recorder+clone", func(_ http.ResponseWriter, r *http.Request) {
			httpClone = r.Clone(r.Context())
			recorder := httptest.NewRecorder()
			control(recorder, httpClone)
			recorder.Result().Body.Close()
		}, func() {})
	}
}

// BenchmarkHandlerVerdict times a request until its result is published.
func BenchmarkHandlerVerdict(b *testing.B) {
	for _, size := range []int{2 << 10, 512 << 10} {
		for _, shape := range []struct {
			name, row string
			want      publisher.Outcome
		}{
			{"equal", httpRow, publisher.Match},
			{"reordered", `{"price":120000,"sku":"SKU-12"}`, publisher.Mismatch},
			{"all-different", `{"sku":"SKU-13","price":120001}`, publisher.Mismatch},
		} {
			b.Run(fmt.Sprintf("%dKB-%s/impl=penguin", size>>10, shape.name), func(b *testing.B) {
				e, published := httpExperiment(b, 1, shape.want)
				h, w, r := shadow.Handler(e, httpJSON(size, httpRow), httpJSON(size, shape.row)), &httpSink{http.Header{}}, httpRequest()
				b.ReportAllocs()
				for calls := int64(1); b.Loop(); calls++ {
					for h.ServeHTTP(w, r); published.Load() < calls; {
						runtime.Gosched()
					}
				}
			})
		}
	}
}

func BenchmarkProxyNotSampled(b *testing.B) {
	for _, size := range []int{2 << 10, 512 << 10} {
		upstream := httptest.NewServer(httpJSON(size, httpRow))
		defer upstream.Close()
		e, _ := httpExperiment(b, 0, publisher.Match)
		proxy, err := shadow.Proxy(e, upstream.URL, upstream.URL)
		if err != nil {
			b.Fatal(err)
		}
		target, _ := url.Parse(upstream.URL)
		for _, impl := range []struct {
			name string
			http.Handler
		}{{"penguin", proxy}, {"ReverseProxy", httputil.NewSingleHostReverseProxy(target)}} {
			b.Run(fmt.Sprintf("%dKB/impl=%s", size>>10, impl.name), func(b *testing.B) {
				front := httptest.NewServer(impl.Handler)
				defer front.Close()
				var body bytes.Buffer
				for b.Loop() {
					response, err := front.Client().Get(front.URL + "/orders/7")
					if err != nil {
						b.Fatal(err)
					}
					body.Reset()
					_, err = io.Copy(&body, response.Body)
					if response.Body.Close(); err != nil || body.Len() < size {
						b.Fatalf("got %d bytes, %v", body.Len(), err)
					}
				}
			})
		}
	}
}
