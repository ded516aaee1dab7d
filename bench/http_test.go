package bench

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func httpExperiment(b *testing.B, probability float64, want publisher.Outcome) (e *experiment.Experiment, published *sync.WaitGroup) {
	published = new(sync.WaitGroup)
	e, err := experiment.New("http", experiment.WithSampler(sampler.Probability(probability)), experiment.WithBudget(time.Minute), experiment.WithMaxInFlight(1<<20),
		experiment.WithPublisher(publisher.Func(func(_ context.Context, r publisher.Result) error {
			if r.Outcome != want {
				b.Errorf("got %v, want %v", r.Outcome, want)
			}
			published.Done()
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

// httpRequest comes from a real server, so that it has a server's chain of contexts.
func httpRequest(b *testing.B, moreHeaders int) *http.Request {
	received, release := make(chan *http.Request), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { received <- r; <-release }))
	b.Cleanup(func() { close(release); server.Close() })
	r, _ := http.NewRequest(http.MethodGet, server.URL+"/orders/7?page=2", nil)
	for _, name := range []string{"Accept", "Accept-Encoding", "Accept-Language", "Authorization", "User-Agent", "X-Request-Id"} {
		r.Header.Set(name, "value")
	}
	for i := range moreHeaders {
		r.Header.Set(fmt.Sprint("X-Header-", i), "value")
	}
	go func() {
		if response, err := server.Client().Do(r); err == nil {
			response.Body.Close()
		}
	}()
	return <-received
}

func httpWithHeaders(n int, h http.HandlerFunc) http.HandlerFunc {
	header := http.Header{}
	for i := range n {
		header.Set(fmt.Sprint("X-Header-", i), "value")
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if n > 0 {
			maps.Copy(w.Header(), header)
		}
		h(w, r)
	}
}

func httpGzip(level int, h http.HandlerFunc) http.HandlerFunc {
	plain := httptest.NewRecorder()
	h(plain, nil)
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, level)
	_, _ = plain.Body.WriteTo(packer)
	packer.Close()
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(packed.Bytes())
	}
}

// httpPage is HTML in which every line says word.
func httpPage(size int, word string) http.HandlerFunc {
	line := "<li>item " + word + "</li>\n"
	body := []byte(strings.Repeat(line, size/len(line)))
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }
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
			w, r := &httpSink{}, httpRequest(b, 0)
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
// shadowing adds is impl=penguin less impl=bare. Under bursts the three take
// turns, so the caller must also wake the other core for each batch.
func BenchmarkHandlerSampled(b *testing.B) {
	const batch = 32
	for _, shape := range []struct {
		name          string
		size, headers int
	}{{"2KB", 2 << 10, 0}, {"2KB-50-headers", 2 << 10, 50}, {"512KB", 512 << 10, 0}} {
		control := httpWithHeaders(shape.headers, httpJSON(shape.size, httpRow))
		e, published := httpExperiment(b, 1, publisher.Match)
		impls := [...]struct {
			name    string
			serve   http.HandlerFunc
			results int
		}{
			{"penguin", shadow.Handler(e, control, control).ServeHTTP, batch},
			{"bare", control, 0},
			{"recorder+clone", func(_ http.ResponseWriter, r *http.Request) {
				httpClone = r.Clone(r.Context())
				recorder := httptest.NewRecorder()
				control(recorder, httpClone)
				recorder.Result().Body.Close()
			}, 0},
		}
		takeTurns := func(b *testing.B, from, to int) (spent [len(impls)]float64) {
			w, r := &httpSink{http.Header{}}, httpRequest(b, shape.headers)
			for b.Loop() {
				for i := from; i < to; i++ {
					published.Add(impls[i].results)
					start := time.Now()
					for range batch {
						clear(w.header)
						impls[i].serve(w, r)
					}
					spent[i] += float64(time.Since(start))
					published.Wait()
				}
			}
			b.ReportMetric(spent[from]/float64(b.N*batch), "ns/op")
			return spent
		}
		for i, impl := range impls {
			b.Run(shape.name+"/impl="+impl.name, func(b *testing.B) { takeTurns(b, i, i+1) })
		}
		b.Run(shape.name+"/bursts", func(b *testing.B) {
			spent := takeTurns(b, 0, len(impls))
			b.ReportMetric((spent[0]-spent[1])/spent[2], "added/recorder+clone")
		})
	}
}

// BenchmarkHandlerVerdict times a request until its result is published.
func BenchmarkHandlerVerdict(b *testing.B) {
	for _, size := range []int{2 << 10, 512 << 10} {
		usual, different := httpJSON(size, httpRow), httpJSON(size, `{"sku":"SKU-13","price":120001}`)
		for _, shape := range []struct {
			name               string
			control, candidate http.HandlerFunc
			want               publisher.Outcome
		}{
			{"equal", usual, usual, publisher.Match},
			{"equal-50-headers", httpWithHeaders(50, usual), httpWithHeaders(50, usual), publisher.Match},
			{"missing-50-headers", httpWithHeaders(50, usual), usual, publisher.Mismatch},
			{"reordered", usual, httpJSON(size, `{"price":120000,"sku":"SKU-12"}`), publisher.Mismatch},
			{"all-different", usual, different, publisher.Mismatch},
			{"html-all-different", httpPage(size, "one"), httpPage(size, "two"), publisher.Mismatch},
			{"gzip-repacked", httpGzip(1, usual), httpGzip(9, usual), publisher.Mismatch},
			{"gzip-all-different", httpGzip(6, usual), httpGzip(6, different), publisher.Mismatch},
		} {
			b.Run(fmt.Sprintf("%dKB-%s/impl=penguin", size>>10, shape.name), func(b *testing.B) {
				e, published := httpExperiment(b, 1, shape.want)
				h, w, r := shadow.Handler(e, shape.control, shape.candidate), &httpSink{http.Header{}}, httpRequest(b, 0)
				b.ReportAllocs()
				for b.Loop() {
					clear(w.header)
					published.Add(1)
					h.ServeHTTP(w, r)
					published.Wait()
				}
			})
		}
	}
}

// httpBuffers takes away the advantage that the proxy's own pool gives it.
type httpBuffers struct{ pool sync.Pool }

func (p *httpBuffers) Get() []byte  { return p.pool.Get().(*[32 << 10]byte)[:] }
func (p *httpBuffers) Put(b []byte) { p.pool.Put((*[32 << 10]byte)(b)) }

// httpProxy starts a server that answers with size bytes, and is both sides of the proxy.
func httpProxy(b *testing.B, e *experiment.Experiment, size int) (proxy http.Handler, upstream string) {
	server := httptest.NewServer(httpJSON(size, httpRow))
	b.Cleanup(server.Close)
	proxy, err := shadow.Proxy(e, server.URL, server.URL)
	if err != nil {
		b.Fatal(err)
	}
	return proxy, server.URL
}

func BenchmarkProxyNotSampled(b *testing.B) {
	for _, size := range []int{2 << 10, 512 << 10} {
		e, _ := httpExperiment(b, 0, publisher.Match)
		proxy, upstream := httpProxy(b, e, size)
		target, _ := url.Parse(upstream)
		tuned := httputil.NewSingleHostReverseProxy(target)
		tuned.BufferPool = &httpBuffers{sync.Pool{New: func() any { return new([32 << 10]byte) }}}
		for _, impl := range []struct {
			name string
			http.Handler
		}{{"penguin", proxy}, {"ReverseProxy", httputil.NewSingleHostReverseProxy(target)}, {"ReverseProxy+pool", tuned}} {
			b.Run(fmt.Sprintf("%dKB/impl=%s", size>>10, impl.name), func(b *testing.B) {
				front := httptest.NewServer(impl.Handler)
				defer front.Close()
				var body bytes.Buffer
				for b.Loop() {
					httpFetch(b, front, &body, size)
				}
			})
		}
	}
}

// BenchmarkProxySampled times a request until its result is published.
func BenchmarkProxySampled(b *testing.B) {
	for _, size := range []int{2 << 10, 512 << 10} {
		b.Run(fmt.Sprintf("%dKB", size>>10), func(b *testing.B) {
			e, published := httpExperiment(b, 1, publisher.Match)
			proxy, _ := httpProxy(b, e, size)
			front := httptest.NewServer(proxy)
			defer front.Close()
			var body bytes.Buffer
			for b.Loop() {
				published.Add(1)
				httpFetch(b, front, &body, size)
				published.Wait()
			}
		})
	}
}

func httpFetch(b *testing.B, from *httptest.Server, body *bytes.Buffer, size int) {
	response, err := from.Client().Get(from.URL + "/orders/7")
	if err != nil {
		b.Fatal(err)
	}
	body.Reset()
	_, err = io.Copy(body, response.Body)
	if response.Body.Close(); err != nil || body.Len() < size {
		b.Fatalf("got %d bytes, %v", body.Len(), err)
	}
}
