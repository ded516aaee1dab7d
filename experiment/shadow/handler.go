package shadow

import (
	"errors"
	"net/http"
	"slices"

	"go.uber.org/zap"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/adapter"
	"github.com/penguin/penguin/internal/route"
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
	conductor          adapter.Conductor
	control, candidate http.Handler
	finders            []finder
	guesses            route.Guesser
}

func newHandler(e *experiment.Experiment, control, candidate http.Handler, s settings) *handler {
	h := &handler{settings: s, conductor: adapter.ConductorOf(e), control: control, candidate: candidate}
	for _, router := range append(s.routers, control, candidate) {
		if find := finderOf(router); find != nil {
			h.finders = append(h.finders, find)
		}
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ticket, ok := h.conductor.Admit(r.Context(), h.allows(r), r)
	if !ok {
		h.control.ServeHTTP(w, r)
		return
	}
	t := &trial{handler: h, w: w, r: r}
	t.tap.Begin(r, h.limit)
	h.conductor.Conduct(r.Context(), ticket, t)
}

func (h *handler) allows(r *http.Request) bool {
	switch r.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return true
	}
	return slices.Contains(h.methods, r.Method) || h.allowed.Find(r) != ""
}
