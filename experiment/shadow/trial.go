package shadow

import (
	"bytes"
	"context"
	"net/http"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
)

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

func (t *trial) Kept() (input, output any) {
	response := t.tap.Response()
	response.Body = bytes.Clone(response.Body) // the tap's is used again
	return t.tap.Request(), response
}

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
