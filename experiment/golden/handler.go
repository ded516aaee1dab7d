package golden

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

const anyHandler = "http.Handler"

// CaptureHandler is [Capture] for a handler. The client gets exactly what h
// alone would send. Requests of every method are captured, since nothing is run
// twice. If r is nil, CaptureHandler returns h.
func CaptureHandler(r *Recorder, h http.Handler) http.Handler {
	if h == nil {
		h = http.DefaultServeMux // as for a server
	}
	if r == nil {
		return h
	}
	r.bind(anyHandler)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.admit(request.Context()) {
			r.captureExchange(h, w, request)
		} else {
			h.ServeHTTP(w, request)
		}
	})
}

func (r *Recorder) captureExchange(h http.Handler, w http.ResponseWriter, request *http.Request) {
	ctx, setting := request.Context(), casefile.SettingOf(request, w.Header())
	recording, ledger := journal.Record(ctx, r.limits.CaseSize)
	whole := false
	defer func() { r.abandonUnless(whole, ledger) }()
	var tap exchange.Tap
	role.Mark(ledger, func() { tap.Serve(recording, h, w, request, r.limits.CaseSize) })
	defer tap.Release()
	if whole = ctx.Err() == nil; !whole {
		return
	}

	defer r.charge(time.Now())
	t := take{Recorder: r, problem: tap.Err()}
	if t.problem == nil {
		t.call, t.problem = casefile.NewHTTP(tap.Request(), setting, tap.Response())
	}
	t.finish(ledger)
}

// ReplayHandler is [Replay] for the cases of [CaptureHandler]. Give it what
// stands where the captured handler stood. Responses are compared byte for byte,
// under the rules of package shadow.
func ReplayHandler(ctx context.Context, dir string, h http.Handler, opts ...ReplayOption) (Report, error) {
	return replayFolder(ctx, dir, handlerSubject(h), opts)
}

func handlerSubject(h http.Handler) subject {
	spare := new(atomic.Pointer[exchange.Response])
	return subject{kind: casefile.HTTP, missing: h == nil, load: func(c *casefile.Case, with *codec.Codec) (run, error) {
		r := &handlerRun{handler: h, spare: spare}
		var err error
		if r.request, r.want, err = c.HTTP(); err == nil && c.Setting != nil {
			err = with.Decode(c.Setting, &r.setting)
		}
		return r, err
	}}
}

type handlerRun struct {
	handler   http.Handler
	request   *exchange.Request
	setting   casefile.Setting
	want, got *exchange.Response
	spare     *atomic.Pointer[exchange.Response] // one that has been compared, for the next run to overwrite
}

// replayClient is from a range that is reserved for documentation.
const replayClient = "192.0.2.1:1234"

func (r *handlerRun) call(ctx context.Context) error {
	request, err := r.request.HandOver(ctx)
	if err != nil {
		return err
	}
	request.RemoteAddr, request.Pattern = replayClient, r.setting.Pattern
	for name, value := range r.setting.PathValues {
		request.SetPathValue(name, value)
	}
	if r.setting.TLS {
		request.TLS = &tls.ConnectionState{HandshakeComplete: true}
	}
	if r.request.Partial {
		request.Body, request.ContentLength = io.NopCloser(io.MultiReader(bytes.NewReader(r.request.Body), unrecorded{journal.From(ctx)})), -1
	}
	r.got = exchange.Serve(r, request, max(exchange.DefaultLimit, 4*int64(len(r.want.Body))), r.spare.Swap(nil))
	return nil
}

func (r *handlerRun) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	maps.Copy(w.Header(), r.setting.ResponseHeader)
	r.handler.ServeHTTP(w, request)
}

// unrecorded is the part of a request body that the captured handler never read.
type unrecorded struct{ ledger *journal.Journal }

func (u unrecorded) Read([]byte) (int, error) {
	const reason = "the handler reads more of the request body than was captured"
	u.ledger.Spoil(reason)
	return 0, errors.New(reason)
}

func (r *handlerRun) compare(c *compare.Comparison) {
	if exchange.Compare(c, r.want, r.got); bytes.Equal(r.want.Body, r.got.Body) {
		r.spare.Store(r.got)
	}
}

func (r *handlerRun) statuses() (want, got string) {
	return httpStatus(r.want.Status), httpStatus(r.got.Status)
}

func httpStatus(code int) string { return fmt.Sprint("status ", code) }

func (r *handlerRun) store(c *casefile.Case, _ *codec.Codec) (err error) {
	c.Output, err = casefile.EncodeMessage(r.got)
	return err
}
