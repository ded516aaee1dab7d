package shadow

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/route"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
)

// RouteLabel is the label in which a result has its method and route pattern.
const RouteLabel = "route"

// Handler returns a handler that answers exactly as control does. For a sampled
// request it then runs candidate in the background, on a copy, and publishes
// how the responses compare.
//
// With a bad option or a nil candidate it logs the error and returns control.
func Handler(e *experiment.Experiment, control, candidate http.Handler, opts ...Option) http.Handler {
	s, err := newSettings(opts)
	if candidate == nil {
		err = errors.Join(err, errors.New("the candidate is nil"))
	}
	if s.transport != nil || s.upstreamHost {
		err = errors.Join(err, errors.New("WithTransport and WithUpstreamHost are for a Proxy"))
	}
	if control == nil {
		control = http.DefaultServeMux // as for a server
	}
	if err != nil {
		publisher.Stderr().Error("shadow.Handler is set up wrongly, so only the control runs", zap.Error(err))
		return control
	}
	return newHandler(e, control, candidate, s)
}

type handler struct {
	settings
	experiment         *experiment.Experiment
	control, candidate http.Handler
	finders            []finder
	guesses            route.Guesser
}

func newHandler(e *experiment.Experiment, control, candidate http.Handler, s settings) *handler {
	h := &handler{settings: s, experiment: e, control: control, candidate: candidate}
	for _, router := range append(s.routers, control, candidate) {
		if find := finderOf(router); find != nil {
			h.finders = append(h.finders, find)
		}
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ticket, ok := h.experiment.Admit(r.Context(), experiment.If(h.allows(r)), experiment.Input(r))
	if !ok {
		h.control.ServeHTTP(w, r)
		return
	}
	t := &trial{handler: h, w: w, r: r}
	t.tap.Begin(r, h.limit)
	ticket.Conduct(r.Context(), t)
}

func (h *handler) allows(r *http.Request) bool {
	switch r.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return true
	}
	return slices.Contains(h.methods, r.Method) || h.allowed.Find(r) != ""
}

// A trial is one shadowed request.
type trial struct {
	*handler
	w   http.ResponseWriter // only until the control runs
	r   *http.Request
	tap exchange.Tap
}

func (t *trial) Control(ctx context.Context) error {
	w, r := t.w, t.r
	t.w, t.r = nil, nil
	t.tap.Serve(ctx, t.control, w, r, t.limit)
	return t.tap.Err()
}

func (t *trial) Obstacle() error { return t.tap.Obstacle() }

func (t *trial) Candidate(ctx context.Context) error { return t.tap.Replay(ctx, t.candidate) }

func (t *trial) Compare(c *compare.Comparison) { t.tap.Compare(c) }

func (t *trial) Describe(r *publisher.Result, m *mask.Masker) {
	pattern := t.pattern()
	if r.Labels == nil {
		r.Labels = make(map[string]string, 1)
	}
	if _, usersOwn := r.Labels[RouteLabel]; !usersOwn {
		r.Labels[RouteLabel] = routeLabel(t.tap.Method(), t.orGuess(pattern, m))
	}
	if r.Outcome != publisher.Match {
		command, masked := t.tap.Request().Curl(m, t.tap.Secure(), pattern)
		r.Input, r.Masked = command, r.Masked || masked
	}
	switch {
	case r.Outcome == publisher.Match || r.Outcome == publisher.Mismatch || r.Outcome == publisher.Phantom: // so both sides have returned
		t.tap.Release()
	case t.tap.Status() == 0: // the control goes on
		t.tap.Forget()
	}
}

// orGuess stands in for a router where there is none to ask. Only a path that
// the control knows may add to the routes, so scanners add none.
func (t *trial) orGuess(pattern string, m *mask.Masker) string {
	if pattern != "" || t.finders != nil {
		return pattern
	}
	return t.guesses.Guess(t.tap.Path(), t.tap.Status() != http.StatusNotFound, m)
}

// pattern prefers the user's names, then the route that the request took. If
// that is only a mount point, the routers beneath it are asked.
func (t *trial) pattern() string {
	taken := t.tap.Pattern()
	exact := taken != "" && !strings.HasSuffix(taken, "/") && !strings.HasSuffix(taken, "*")
	if t.named == nil && (exact || t.allowed == nil && t.finders == nil) {
		return taken
	}
	r := t.tap.Copy(context.Background())
	if named := t.named.Find(r); named != "" {
		return named
	}
	if exact {
		return taken
	}
	for _, find := range t.finders {
		if pattern := find(r); len(pattern) > len(taken) {
			return pattern
		}
	}
	if allowed := t.allowed.Find(r); taken == "" {
		return allowed
	}
	return taken
}
