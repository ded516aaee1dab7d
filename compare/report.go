package compare

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/penguin/penguin/internal/render"
)

const (
	maxDifferences = 100 // beyond it, only the first of each finding is kept
	maxObstacles   = 20
)

// report gathers a comparison's differences. All are counted; few are kept.
type report struct {
	findings  []Finding
	byCause   map[findingKey]int
	kept      []example
	real      int
	phantoms  int
	obstacles []Obstacle

	// Kept between walks, so that each fingerprint is made once.
	top  *place
	bugs map[bugKey]*bug
}

type findingKey struct {
	fingerprint string
	cause       Cause
}

type example struct {
	Difference
	first bool // of its finding
}

// bug is what the differences of one shape, kind and class have in common.
type bug struct {
	pattern, fingerprint string
	asked                bool // the phantom sources
	acceptedBy           *clause
	accepted             Cause
	lastCause            Cause
	lastFinding          int
}

type bugKey struct {
	shape *shape
	kind  Kind
	class string
}

func (w *walker) report() *report {
	if w.gathered == nil {
		w.gathered = &report{byCause: map[findingKey]int{}}
	}
	return w.gathered
}

// subject is a difference whose path and values are filled in only if someone looks.
type subject struct {
	Difference
	a, b   reflect.Value
	filled bool
}

func (w *walker) fill(s *subject) Difference {
	if !s.filled {
		s.Path, s.Control, s.Candidate, s.filled = w.here().path(), raw(s.a), raw(s.b), true
	}
	return s.Difference
}

// differ reports a difference at the walker's place.
func (w *walker) differ(n *node, d Difference, a, b reflect.Value) {
	if w.trials > 0 && n.rules[ignores] == nil {
		w.failed = true
		return
	}
	s := subject{Difference: d, a: a, b: b}
	bug, ignored := w.screen(n, &s)
	if ignored {
		w.excused(n, d, a, b)
		return
	}
	if w.failed = w.trials > 0; w.failed {
		return
	}
	if s.Cause = w.causeOf(n, &s, bug); s.Cause.Phantom() {
		w.excused(n, d, a, b)
	}
	w.record(&s, bug)
}

// screen gives s its fingerprint and default cause, and asks the Ignore rules.
func (w *walker) screen(n *node, s *subject) (b *bug, ignored bool) {
	b = w.bug(s.Difference)
	s.Fingerprint = b.fingerprint
	if preset := s.Cause; preset.Name == "" {
		if s.Cause = s.Kind.cause(); w.start.inPart("calls") {
			s.Cause = CallsCause
		}
		s.Cause.Reason, s.Cause.Expires = preset.Reason, preset.Expires
	}
	return b, s.Kind != Panicked && w.firstSelecting(n.rules[ignores], s) != nil
}

func (w *walker) bug(d Difference) *bug {
	key := bugKey{w.shape(), d.Kind, d.Class}
	b := w.bugs[key]
	if b == nil {
		b = &bug{pattern: key.shape.String()}
		b.fingerprint = Fingerprint(d.Kind, b.pattern, d.Class)
		if w.bugs == nil {
			w.bugs = map[bugKey]*bug{}
		}
		w.bugs[key] = b
	}
	return b
}

// firstSelecting returns the first rule whose kinds and tests accept s, and counts its hit.
func (w *walker) firstSelecting(rules []*clause, s *subject) *clause {
	for _, c := range rules {
		selected := c.Selector.kinds == nil || slices.Contains(c.Selector.kinds, s.Kind)
		for _, test := range c.Selector.filters {
			selected = selected && w.guard(c.text, func() { selected = test(thawed(w.fill(s))) }) && selected
		}
		if selected {
			w.hit(c)
			return c
		}
	}
	return nil
}

func (w *walker) causeOf(n *node, s *subject, b *bug) Cause {
	if w.classify != nil {
		var cause Cause
		var ok bool
		if w.guard("a classifier", func() { cause, ok = w.classify(thawed(w.fill(s))) }); ok {
			return cause
		}
	}
	if c := w.firstSelecting(n.rules[accepts], s); c != nil {
		return c.cause
	}
	if !b.asked {
		b.asked = true
		w.askSources(n.rules[acceptsFingerprints], b)
	}
	if b.acceptedBy != nil {
		w.hit(b.acceptedBy)
		return b.accepted
	}
	if c := w.firstSelecting(n.rules[explains], s); c != nil {
		return c.cause
	}
	return s.Cause
}

func (w *walker) askSources(rules []*clause, b *bug) {
	for _, c := range rules {
		var cause Cause
		w.guard(c.text, func() { cause = phantom(c.source.Phantom(b.fingerprint)) })
		if cause.Phantom() && time.Now().Before(cause.Expires) {
			b.acceptedBy, b.accepted = c, cause
			return
		}
	}
}

func (w *walker) record(s *subject, b *bug) {
	w.found++
	r := w.report()
	if b.lastCause != s.Cause || s.Cause == (Cause{}) {
		key := findingKey{b.fingerprint, s.Cause}
		i, known := r.byCause[key]
		if !known {
			i = len(r.findings)
			r.byCause[key] = i
			r.findings = append(r.findings, Finding{Fingerprint: b.fingerprint, Pattern: b.pattern, Kind: s.Kind, Class: s.Class, Cause: s.Cause})
		}
		b.lastCause, b.lastFinding = s.Cause, i
	}
	finding, count := &r.findings[b.lastFinding], &r.real
	if s.Cause.Phantom() {
		count = &r.phantoms
	}
	finding.Count++
	if *count++; *count <= maxDifferences || finding.Count == 1 {
		r.kept = append(r.kept, example{w.fill(s), finding.Count == 1})
	}
}

// obstruct reports that the value at the walker's place could not be compared.
func (w *walker) obstruct(reason string, fault bool) {
	w.found++
	w.failed = w.trials > 0
	if r := w.report(); r.wants(reason, fault) {
		r.obstacles = append(r.obstacles, Obstacle{w.here().path(), reason, fault})
	}
}

// wants reports whether an obstacle would tell something new.
func (r *report) wants(reason string, fault bool) bool {
	if len(r.obstacles) >= maxObstacles {
		return fault && !slices.ContainsFunc(r.obstacles, func(o Obstacle) bool { return o.Fault })
	}
	return !slices.ContainsFunc(r.obstacles, func(o Obstacle) bool { return o.Reason == reason })
}

// guard runs users' code, and reports whether it returned.
func (w *walker) guard(what string, f func()) (returned bool) {
	defer func() {
		if value := recover(); value != nil {
			w.obstruct(fmt.Sprintf("%s panicked: %s", what, render.Value(value)), true)
		}
	}()
	f()
	return true
}

func rank(kind Kind, cause Cause) int {
	switch {
	case cause.Phantom():
		return 3
	case kind == Panicked:
		return 0
	case kind == ErrorDiffers:
		return 1
	}
	return 2
}

func (r *report) diff() Diff {
	d := Diff{Findings: slices.Clone(r.findings), Obstacles: slices.Clone(r.obstacles), Total: r.real + r.phantoms}
	slices.SortStableFunc(d.Findings, func(x, y Finding) int { return cmp.Compare(rank(x.Kind, x.Cause), rank(y.Kind, y.Cause)) })
	slices.SortStableFunc(r.kept, func(x, y example) int { return cmp.Compare(rank(x.Kind, x.Cause), rank(y.Kind, y.Cause)) })
	spare := maxDifferences - len(r.findings)
	d.Differences = slices.Grow(d.Differences, min(len(r.kept), maxDifferences))
	for _, e := range r.kept {
		if !e.first {
			spare--
		}
		if e.first || spare >= 0 {
			d.Differences = append(d.Differences, e.Difference)
		}
	}
	return d
}
