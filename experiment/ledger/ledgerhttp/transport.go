package ledgerhttp

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

// Transport returns a RoundTripper that both sides can share. Outside an
// experiment it costs one context lookup. A nil base is http.DefaultTransport.
func Transport(base http.RoundTripper, opts ...Option) http.RoundTripper {
	return newTransport(base, opts)
}

// CandidateTransport is [Transport] for a client that only the candidate uses.
// It never sends an unsafe request, whatever the request's context.
func CandidateTransport(base http.RoundTripper, opts ...Option) http.RoundTripper {
	t := newTransport(base, opts)
	t.neverWrites = true
	return t
}

// An Option adjusts a transport. Give both sides the same.
type Option struct{ apply func(*transport) }

// VolatileHeaders leaves request headers out of the ledger, such as an
// idempotency key or a signature. Traceparent and Tracestate always are.
func VolatileHeaders(names ...string) Option {
	names = slices.Clone(names)
	return Option{func(t *transport) { t.volatile = append(t.volatile, names...) }}
}

// Normalize edits the ledger's copy of each request, to take out what differs
// on every run. What is sent does not change.
func Normalize(edit func(*Request)) Option {
	return Option{func(t *transport) {
		if edit != nil {
			t.edits = append(t.edits, edit)
		}
	}}
}

// WithOperation names requests in paths and fingerprints, in place of http-get,
// http-post and so on. Names should hold no data, such as ids.
func WithOperation(name func(*http.Request) string) Option {
	return Option{func(t *transport) { t.name = name }}
}

type transport struct {
	base        http.RoundTripper
	neverWrites bool
	volatile    []string
	edits       []func(*Request)
	name        func(*http.Request) string
}

func newTransport(base http.RoundTripper, opts []Option) *transport {
	if base == nil {
		base = http.DefaultTransport
	}
	t := &transport{base: base, volatile: []string{"Traceparent", "Tracestate"}}
	for _, o := range opts {
		if o.apply != nil {
			o.apply(t)
		}
	}
	return t
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	j := journal.From(req.Context())
	switch {
	case j != nil && j.IsCandidate():
		return t.answer(j, req)
	case t.refuses(j, req):
		closeBody(req)
		return nil, fmt.Errorf("the request does not have a candidate's context: %w", journal.ErrWithheld)
	case j != nil:
		return t.record(j, req)
	}
	return t.base.RoundTrip(req)
}

// refuses reports whether req is a candidate's write, though its context does not say so.
func (t *transport) refuses(j *journal.Journal, req *http.Request) bool {
	if !t.neverWrites && !role.AnyRunning() || modeOf(req) != journal.Write {
		return false
	}
	return journal.WithholdLost(journal.Lost(j), "http.NewRequestWithContext") || t.neverWrites
}

// CloseIdleConnections keeps http.Client's method of that name working.
func (t *transport) CloseIdleConnections() {
	if base, ok := t.base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

// record sends the control's request.
func (t *transport) record(j *journal.Journal, req *http.Request) (*http.Response, error) {
	e := j.Reserve(t.operation(j, req), modeOf(req))
	if e == nil {
		return t.base.RoundTrip(req)
	}
	resp, err := t.send(j, e, req, t.watchRequest(e, req))
	watchResponse(e, resp, err)
	return resp, err
}

// answer deals with a candidate's request.
func (t *transport) answer(j *journal.Journal, req *http.Request) (*http.Response, error) {
	op, mode := t.operation(j, req), modeOf(req)
	e := j.Reserve(op, mode)
	sent, err := t.readRequest(e, req)
	if err != nil {
		return nil, err
	}
	recorded, answered, err := journal.Answer[response](e)
	switch {
	case e.Twin() == nil && req.Context().Err() != nil:
		err = req.Context().Err()
	case answered:
		closeBody(sent)
		return recorded.replay(e, req, err)
	case mode == journal.Write:
		e.Blank()
		err = journal.ErrWithheld
	default:
		if err = j.GoThrough(e, op, true); err == nil {
			return t.send(j, e, req, sent)
		}
	}
	closeBody(sent)
	return nil, err
}

// send makes a round trip with sent, which stands for req.
func (t *transport) send(j *journal.Journal, e *journal.Entry, req, sent *http.Request) (resp *http.Response, err error) {
	j.Within(req.Context(), e, func(context.Context) { resp, err = t.base.RoundTrip(sent) }) //nolint:bodyclose // the caller closes it
	if resp != nil && sent != req && resp.Request == sent {
		resp.Request = req
	}
	return resp, err
}

func (t *transport) operation(j *journal.Journal, req *http.Request) (op string) {
	op = "http-" + strings.ToLower(methodOf(req))
	if t.name != nil {
		defer func() {
			if recover() != nil {
				j.Spoil("call " + op + ": the function given to ledgerhttp.WithOperation panicked")
			}
		}()
		return t.name(req)
	}
	return op
}

func methodOf(req *http.Request) string {
	if req.Method == "" {
		return http.MethodGet
	}
	return req.Method
}

// writingHeaders turn a safe method into something else.
var writingHeaders = []string{"Upgrade", "X-Http-Method-Override", "X-Http-Method", "X-Method-Override"}

func modeOf(req *http.Request) journal.Mode {
	for name := range req.Header {
		if isAmong(name, writingHeaders) {
			return journal.Write
		}
	}
	switch methodOf(req) {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return journal.Read
	}
	return journal.Write
}

func isAmong(header string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), header) })
}

func closeBody(req *http.Request) {
	if req.Body != nil {
		_ = req.Body.Close()
	}
}
