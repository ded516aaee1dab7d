package shadow

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/route"
)

// An Option is a setting for [Handler] or [Proxy]. Options that take a list add
// to it when they are given again.
type Option struct{ apply func(*settings) error }

type settings struct {
	limit        int64
	methods      []string
	allowed      *route.Set
	named        *route.Set
	routers      []http.Handler
	transport    http.RoundTripper
	upstreamHost bool
}

func newSettings(opts []Option) (settings, error) {
	s := settings{limit: exchange.DefaultLimit}
	var errs []error
	for _, opt := range opts {
		if opt.apply != nil {
			errs = append(errs, opt.apply(&s))
		}
	}
	return s, errors.Join(errs...)
}

// AllowMethods also shadows requests with the given methods. By default only
// GET, HEAD and OPTIONS are, because the candidate really runs: whatever it
// writes outside a sandbox is written twice.
func AllowMethods(methods ...string) Option {
	return Option{func(s *settings) error {
		for _, list := range methods {
			for method := range strings.FieldsSeq(strings.ToUpper(strings.ReplaceAll(list, ",", " "))) {
				if strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_") != "" {
					return fmt.Errorf("AllowMethods: %q is not a method such as POST; for a path use AllowRoutes", list)
				}
				s.methods = append(s.methods, method)
			}
		}
		return nil
	}}
}

// AllowRoutes also shadows the requests that match a pattern of
// [http.ServeMux], such as "POST /search", whatever the router. See [AllowMethods].
func AllowRoutes(routes ...string) Option {
	return Option{func(s *settings) error { return addPatterns(&s.allowed, "AllowRoutes", routes) }}
}

// WithRouteNames gives patterns of [http.ServeMux], such as "/users/{id}", by
// which results name their route. Where there is no router to ask, as in a
// [Proxy], other routes are guessed from their paths.
func WithRouteNames(routes ...string) Option {
	return Option{func(s *settings) error { return addPatterns(&s.named, "WithRouteNames", routes) }}
}

// WithRouter names the ServeMux, chi or gorilla/mux router that knows the routes.
// It is needed only if middleware stands between [Handler] and the router.
func WithRouter(router http.Handler) Option {
	return Option{func(s *settings) error {
		if finderOf(router) == nil {
			return fmt.Errorf("WithRouter: got %T, want a router of net/http, chi or gorilla/mux; for others use WithRouteNames", router)
		}
		s.routers = append(s.routers, router)
		return nil
	}}
}

// WithMaxBodySize limits the size of each request and response body that is kept.
// A larger one passes through, and its result is inconclusive. The default is 1 MiB.
func WithMaxBodySize(bytes int64) Option {
	return Option{func(s *settings) error {
		if s.limit = bytes; bytes <= 0 || bytes > 1<<30 {
			return fmt.Errorf("WithMaxBodySize: got %d, want from 1 byte to 1 GiB", bytes)
		}
		return nil
	}}
}

// WithTransport makes a [Proxy] reach its upstreams through t. An
// [http.Transport] is cloned for each, with compression turned off.
func WithTransport(t http.RoundTripper) Option {
	return Option{func(s *settings) error {
		s.transport = t
		if standard, ok := t.(*http.Transport); t == nil || ok && standard == nil {
			return errors.New("WithTransport: the transport is nil")
		}
		return nil
	}}
}

// WithUpstreamHost makes a [Proxy] send each upstream its own name as Host,
// instead of the one that the client sent.
func WithUpstreamHost() Option {
	return Option{func(s *settings) error { s.upstreamHost = true; return nil }}
}
