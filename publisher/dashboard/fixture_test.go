package dashboard_test

import (
	"context"
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	_ "github.com/penguin/penguin/internal/testdb" // the drivers
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/dashboard"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

const day = 24 * time.Hour

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t testing.TB) string { return filepath.Join(t.TempDir(), "penguin.db") }

func open(t testing.TB, location string, opts ...store.Option) *store.Store {
	t.Helper()
	s, err := store.Open(location, append(opts, store.WithStartTimeout(time.Minute))...)
	must(t, err)
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	return s
}

func handlerOf(t testing.TB, location string, opts ...dashboard.Option) http.Handler {
	t.Helper()
	defaults := []dashboard.Option{dashboard.WithTimeZone(time.UTC), dashboard.WithLogger(zap.NewNop())}
	return dashboard.Handler(open(t, location, store.ReadOnly()), append(defaults, opts...)...)
}

// publish writes results without a ramp.
func publish(t testing.TB, location string, results ...publisher.Result) {
	t.Helper()
	s := open(t, location)
	for _, r := range results {
		must(t, s.Publish(t.Context(), r))
	}
	must(t, s.Close(t.Context()))
}

// runJob writes results as a job under a ramp would, and then does what a person would.
func runJob(t testing.TB, location string, plan ramp.Plan, results []publisher.Result, then func(*store.Store)) {
	t.Helper()
	s := open(t, location)
	m := s.Migration(plan)
	e, err := experiment.New(results[0].Experiment, experiment.WithVersion(results[0].Version),
		experiment.WithSampler(m), experiment.WithPublisher(m), experiment.WithRules(compare.PhantomsFrom(m)))
	must(t, err)
	for _, r := range results {
		must(t, m.Publish(t.Context(), r))
	}
	must(t, e.Close(t.Context()))
	then(s)
	must(t, s.Close(t.Context()))
}

func match(name, version string) publisher.Result {
	return publisher.Result{
		Experiment: name, Version: version, Time: time.Now(), Outcome: publisher.Match,
		ControlDuration: time.Millisecond, CandidateDuration: 2 * time.Millisecond,
	}
}

// differing turns r into a mismatch, or into a phantom if the cause is accepted.
func differing(r publisher.Result, cause compare.Cause, path, control, candidate string) publisher.Result {
	r.Outcome, r.Cause, r.Fingerprint = publisher.Mismatch, cause, compare.Fingerprint(compare.Changed, path, "")
	if cause.Phantom() {
		r.Outcome = publisher.Phantom
	}
	r.Findings = []publisher.Finding{{Fingerprint: r.Fingerprint, Pattern: path, Kind: compare.Changed, Cause: cause, Count: 1}}
	r.Differences = []publisher.Difference{{Path: path, Kind: compare.Changed, Control: control, Candidate: candidate, Cause: cause, Fingerprint: r.Fingerprint}}
	return r
}

// migration fills a store with six weeks that end now: a version a week, each
// with one bug less, and a rising ramp. The last has two bugs left.
func migration(t *testing.T) string {
	location, start := newFile(t), time.Now().Add(-41*day)
	causes := []compare.Cause{
		compare.OrderCause, {Name: "rounding", Emoji: "🐳"}, compare.CallsCause, compare.PresenceCause,
		compare.ErrorCause, compare.ValueCause, {Name: "time zone", Emoji: "🕰️"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	synctest.Test(t, func(t *testing.T) {
		for today := range 42 {
			time.Sleep(time.Until(start.Add(time.Duration(today) * day)))
			week := today / 7
			results := make([]publisher.Result, 200)
			for i := range results {
				r := match("allocation", fmt.Sprint("v", week+1))
				r.Key, r.Window = fmt.Sprint("tenant-", i%20), []string{"day", "day", "night"}[i%3]
				r.ControlDuration = time.Duration(4e6 * math.Exp(random.NormFloat64()/3))
				if r.CandidateDuration = r.ControlDuration * 6 / 10; r.Key == "tenant-7" {
					r.CandidateDuration *= 9
				}
				if bug := random.IntN(70); week <= bug && bug < len(causes) {
					r = differing(r, causes[bug], fmt.Sprintf("Lines[*].Field%d", bug), `{Total:1200 Currency:"JPY"}`, `{Total:1300 Currency:"JPY"}`)
					r.Input = `{ID:17 Email:<masked>}`
				}
				results[i] = r
			}
			runJob(t, location, ramp.Plan{}, results, func(s *store.Store) {
				if today%7 == 3 {
					_, err := s.MoveRamp(t.Context(), "", ramp.Up(), fmt.Sprintf("week %d looked fine", week+1))
					must(t, err)
				}
			})
		}
	})
	return location
}

// hostile is text that tries to be markup, part of a URL, a template and a change of direction.
const hostile = `"'></title></svg></style><img id=injected src=x onerror=alert(1)>&page=0#{{.}}%zz+` + "\u202e\x1b日本"

// hostileStore has hostile in every place where a user can put text.
func hostileStore(t *testing.T) string {
	location, cause := newFile(t), compare.Cause{Name: hostile, Emoji: hostile}
	accepted := cause
	accepted.Reason = hostile
	for _, version := range []string{hostile + "1", hostile + "2"} {
		var results []publisher.Result
		for i := range 8 {
			r := match(hostile, version)
			r.Candidate, r.Key, r.Window = fmt.Sprint(hostile, i%2), hostile, hostile
			r = differing(r, cause, hostile, hostile+"a", strings.Repeat("long", 500)+hostile)
			r.Findings = append(r.Findings, publisher.Finding{Fingerprint: hostile, Pattern: hostile + "2", Kind: hostile, Class: hostile, Cause: cause, Count: 1})
			r.Input, r.Differences[0].Note = hostile, hostile
			results = append(results, r)
		}
		crash := differing(results[0], compare.PanicCause, "", "", hostile)
		crash.Outcome, crash.Reason, crash.Stack = publisher.Panic, hostile, hostile+"\n\t"+hostile
		results = append(results, crash, differing(results[0], accepted, hostile+"3", hostile, ""))
		runJob(t, location, ramp.Plan{}, results, func(s *store.Store) {
			_, err := s.MoveRamp(t.Context(), "", ramp.Up(), hostile)
			must(t, err)
			must(t, s.AddPhantom(t.Context(), "", store.Phantom{Fingerprint: compare.Fingerprint("x", "", ""), Reason: hostile, Expires: time.Now().Add(day)}))
		})
	}
	return location
}

// A reply is a page as a test reads it.
type reply struct {
	t *testing.T
	*httptest.ResponseRecorder
	html string
}

func get(t *testing.T, h http.Handler, query string, status int) reply {
	t.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/"+query, nil))
	r := reply{t, w, w.Body.String()}
	if w.Code != status {
		t.Fatalf("%s: status %d, want %d: %s", query, w.Code, status, r.text())
	}
	return r
}

var (
	tag  = regexp.MustCompile(`(?s)<style>.*?</style>|<[^>]*>`)
	href = regexp.MustCompile(`<a [^>]*?href="([^"]*)`)
)

func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(r.html, " "))), " ")
}

func (r reply) section(id string) reply {
	r.t.Helper()
	_, rest, ok := strings.Cut(r.html, `id="`+id+`"`)
	if !ok {
		r.t.Fatalf("no section %q in: %s", id, r.text())
	}
	r.html, _, _ = strings.Cut("<"+rest, "</section>")
	return r
}

func (r reply) want(texts ...string) reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.text(), text) {
			r.t.Errorf("no %q in: %s", text, r.text())
		}
	}
	return r
}

func (r reply) without(texts ...string) reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.html, text) {
			r.t.Errorf("%q is in the page: %s", text, r.text())
		}
	}
	return r
}

func (r reply) links() (queries []string) {
	for _, m := range href.FindAllStringSubmatch(r.html, -1) {
		query, _, _ := strings.Cut(html.UnescapeString(m[1]), "#")
		queries = append(queries, query)
	}
	return queries
}
