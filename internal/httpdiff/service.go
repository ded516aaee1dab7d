package httpdiff

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/penguin/penguin/internal/exchange"
)

// A Side answers requests: a [Service], or something that stands in for one or
// listens to it, such as a recording. It is asked from several goroutines.
type Side interface {
	// Answer returns the response to r, which is at index in the run's list.
	// Equal requests may get different answers, so index tells them apart.
	Answer(ctx context.Context, index int, r *exchange.Request) (*exchange.Response, error)
}

// A Service is a server.
type Service struct {
	URL       *url.URL // its path goes before that of each request
	Target    string   // if set, it replaces each request's path and query
	Header    http.Header
	Transport http.RoundTripper
	Timeout   time.Duration // for a whole response
	MaxBody   int64
}

// Answer sends r to the service, with the service's Header over its own.
func (s *Service) Answer(ctx context.Context, _ int, r *exchange.Request) (*exchange.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	sent := *r
	if s.Target != "" {
		sent.Target = s.Target
	}
	sent.Header = Override(r.Header, s.Header)
	response, err := exchange.Fetch(ctx, s.Transport, s.URL, &sent, s.MaxBody)
	if err == nil {
		return response, nil
	}
	// Only fixed words are kept, so that equal failures are reported once.
	failure := exchange.Failure(err)
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		failure += " (" + certificate.Err.Error() + ")"
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failure = fmt.Sprintf("no whole response within %v (see --timeout)", s.Timeout)
	}
	return nil, errors.New(failure)
}

// Override returns base with the names in over replaced. A name without values is removed.
func Override(base, over http.Header) http.Header {
	if len(over) == 0 {
		return base
	}
	merged := make(http.Header, len(base)+len(over))
	for _, header := range []http.Header{base, over} {
		for name, values := range header {
			if merged[name] = values; len(values) == 0 {
				delete(merged, name)
			}
		}
	}
	return merged
}
