package dashboard

import (
	"context"
	"errors"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

// patience is how long a page waits for the store.
const patience = 15 * time.Second

type handler struct {
	store *store.Store
	hosts []string
	zone  *time.Location
	log   *zap.Logger
}

// An Option is a setting for [Handler].
type Option struct{ apply func(*handler) }

// WithTimeZone sets the time zone of the pages. The default is the local one.
func WithTimeZone(zone *time.Location) Option {
	return Option{func(h *handler) { h.zone = zone }}
}

// WithLogger receives the store's errors, which no page shows since they name
// hosts and users. The default writes to standard error.
func WithLogger(log *zap.Logger) Option {
	return Option{func(h *handler) { h.log = log }}
}

// Handler returns the dashboard of s, which it serves at whatever path it is given.
//
// A request that arrives on loopback must be addressed to localhost, an IP
// address or one of [AllowHosts].
func Handler(s *store.Store, opts ...Option) http.Handler {
	h := &handler{store: s}
	for _, o := range opts {
		if o.apply != nil {
			o.apply(h)
		}
	}
	if h.zone == nil {
		h.zone = time.Local
	}
	if h.log == nil {
		h.log = publisher.Stderr()
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !h.answersTo(r) {
		http.Error(w, unknownHost, http.StatusForbidden)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "The dashboard is read-only.", http.StatusMethodNotAllowed)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	clock := clock{time.Now().In(h.zone)}
	p, err := h.read(ctx, r.URL.RawQuery, clock)
	if r.Context().Err() != nil {
		return // the reader has left, which is no failure of the store
	}
	if err != nil {
		p = h.explain(err, clock)
	}
	if err := p.write(w); err != nil {
		h.log.Error("the dashboard could not draw a page", zap.Error(err))
		http.Error(w, "The page could not be drawn. The log says why.", http.StatusInternalServerError)
	}
}

func (h *handler) read(ctx context.Context, query string, c clock) (page, error) {
	at, err := parsePlace(query)
	if err != nil {
		return page{}, err
	}
	experiments, err := h.store.Experiments(ctx)
	switch {
	case errors.Is(err, store.ErrNoStore) || err == nil && len(experiments) == 0:
		return page{http.StatusOK, "empty", frame{c, "No experiments yet"}}, nil
	case err != nil:
		return page{}, err
	case at.experiment == nil:
		view, err := h.overview(ctx, experiments, at, c)
		return page{http.StatusOK, "overview", view}, err
	}
	view, err := h.experiment(ctx, experiments, at, c)
	return page{http.StatusOK, "experiment", view}, err
}

// A problem is an error that is fit to be shown.
type problem struct {
	status        int
	title, advice string
}

func (p problem) Error() string { return p.title + ": " + p.advice }

func (h *handler) explain(err error, c clock) page {
	p, shown := errors.AsType[problem](err)
	switch {
	case shown:
	case errors.Is(err, store.ErrNotFound):
		p = notFound("version")
	case errors.Is(err, store.ErrNewerSchema):
		p = problem{http.StatusServiceUnavailable, "The store is newer than this dashboard", "A later release of Penguin has written to it. Upgrade the program that serves this page."}
	default:
		h.log.Error("the dashboard could not read the store", zap.Error(err))
		p = problem{http.StatusServiceUnavailable, "The store cannot be read", "The database is down, busy or damaged; the log of the program that serves this page says which. Callers of the experiments are not affected. Reload to try again."}
	}
	return page{p.status, "problem", struct {
		frame
		Advice string
	}{frame{c, p.title}, p.advice}}
}

func notFound(what string) problem {
	return problem{http.StatusNotFound, "No such " + what, "The store does not hold it. The link may be mistyped, or older than what the store keeps."}
}
