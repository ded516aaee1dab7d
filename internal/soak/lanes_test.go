package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

const (
	budget   = 50 * time.Millisecond
	ramped   = "ramp"     // the lane that has a Migration
	faithful = "faithful" // the candidate that has no faults
)

// A lane is one way of using an experiment.
type lane struct {
	name           string
	share          int // of everyday calls, in thousandths
	faults         []fault
	candidates     int
	repeatsControl bool

	experiment *experiment.Experiment
	serve      service
	audit      *audit
	unreliable *unreliable
	counted    map[string]*tally // the publishers that cannot be asked what they got

	calls, controls atomic.Uint64
}

var (
	httpFaults   = []fault{none, bothFail, panics, exits, hangs, wrongValue, fails, phantom}
	runFaults    = append(slices.Clip(httpFaults), controlPanics)
	wrapFaults   = append(slices.Clip(runFaults), editsInput)
	ledgerFaults = append(slices.Clip(wrapFaults), leaksRows, extraWrite, chargesTwice, losesItsContext)
)

func billRules(prefix string) experiment.Option {
	return experiment.WithRules(
		compare.Ignore(compare.At(prefix+"Trace")),
		compare.Phantom("either rounding is allowed", compare.At(prefix+"Rounding")),
		compare.Explain("🐳", "total", compare.At(prefix+"Total")),
	)
}

func chance(p float64) experiment.Option { return experiment.WithSampler(sampler.Probability(p)) }

func (s *soak) addLanes() {
	byTenant := experiment.WithKey(func(_ context.Context, o *order) string { return o.Tenant })
	wrap := func(l *lane, control, candidate service, opts ...experiment.Option) {
		l.serve = experiment.Wrap(s.open(l, append(opts, byTenant, billRules(""))...), control, candidate)
	}

	s.addRun(&lane{name: "run", share: 200, faults: append(slices.Clip(runFaults), callerLeaves)})

	// With no key and a plain probability, a call that is not sampled takes the shortest path.
	inline := &lane{name: "inline", share: 200, faults: append(slices.Clip(wrapFaults), callerLeaves)}
	inline.serve = experiment.Wrap(s.open(inline, chance(0.3), billRules(""), experiment.WithMasking(mask.Hide("Amounts"), mask.Reveal("(input).Tenant"))),
		control(golden.Capture(s.captured, price)), faulty(price))

	wrap(&lane{name: "background", share: 200, faults: wrapFaults},
		control(price), faulty(price), experiment.WithSampler(sampler.Sticky(0.3)), experiment.InBackground())
	wrap(&lane{name: "noise", share: 80, faults: append(slices.Clip(wrapFaults), noisy), repeatsControl: true},
		control(price), faulty(price), chance(0.3), experiment.RepeatableControl())
	wrap(&lane{name: ramped, share: 200, faults: append(slices.Clip(wrapFaults), storedPhantom)},
		control(price), faulty(price), s.migration()...)

	rivals := &lane{name: "shuffled", share: 100, faults: wrapFaults, candidates: 2}
	rivals.serve = experiment.WrapAll(s.open(rivals, chance(0.3), experiment.Shuffled(), byTenant, billRules("")),
		control(price), experiment.Candidates[*order, bill]{"faulty": faulty(price), faithful: price})

	w := s.warehouse
	for _, variant := range []struct {
		name   string
		option experiment.Option
	}{
		{"ledger", experiment.WithSandbox(golden.Mismatches[*order, bill](s.mismatches))},
		{"ledger-background", experiment.InBackground()},
	} {
		l := &lane{name: variant.name, share: 4, faults: ledgerFaults}
		wrap(l, control(w.sell), faulty(w.sell), chance(0.5), experiment.WithSandbox(w.db, ledger.Ordered(ledger.WritesOnly())), variant.option)
		l.serve = w.till(l.serve)
	}

	s.addHTTP(&lane{name: "http", share: 12, faults: httpFaults})
}

// open makes the lane's experiment, with every publisher.
func (s *soak) open(l *lane, opts ...experiment.Option) *experiment.Experiment {
	l.candidates = max(l.candidates, 1)
	opts = append(opts, experiment.WithVersion("v1"), experiment.WithBudget(budget), experiment.WithPause(20, budget),
		experiment.WithLogger(s.log), experiment.WithPublisher(s.publishersFor(l)...))
	if l.name != ramped {
		opts = append(opts, experiment.WithPublisher(s.store))
	}
	var err error
	l.experiment, err = experiment.New(l.name, opts...)
	must(s.t, err)
	s.lanes = append(s.lanes, l)
	return l.experiment
}

// migration has guards loose enough for the ramp to rise, faults and all.
func (s *soak) migration() []experiment.Option {
	open, err := sampler.ParseWindow("open=00:00-24:00")
	must(s.t, err)
	m := s.store.Migration(ramp.Plan{
		Steps:          append(ramp.Steps(open, 0.2, 0.4), ramp.Step{Probability: 0.6}),
		RaiseAfter:     100 * time.Millisecond,
		MaxOverrunRate: 0.5,
		Ready:          ramp.Criteria{Limit: 0.5, MaxPanics: math.MaxInt32},
	})
	return []experiment.Option{
		experiment.WithSampler(sampler.AllOf(m, open, sampler.Rate(500, 100*time.Millisecond), sampler.Overhead(0.5, time.Second))),
		experiment.WithPublisher(m), experiment.WithRules(compare.PhantomsFrom(m)),
	}
}

func (s *soak) addRun(l *lane) {
	e, legacy, rewrite := s.open(l, chance(0.3), billRules("")), control(price), faulty(price)
	l.serve = func(ctx context.Context, o *order) (bill, error) {
		own := o.clone() // Run cannot keep closures apart
		return experiment.Run(ctx,
			func(ctx context.Context) (bill, error) { return legacy(ctx, o) },
			func(ctx context.Context) (bill, error) { return rewrite(ctx, own) },
			experiment.Using(e), experiment.Label("customer", o.Email), experiment.Input(o),
			experiment.Key(fmt.Sprint("order-", o.ID))) // ever new, which must not cost ever more memory
	}
}

func (s *soak) addHTTP(l *lane) {
	e := s.open(l, chance(0.5), billRules("Body."), experiment.WithRules(shadow.JSONByMeaning()))
	shadowed := shadow.Handler(e, handler(control(price)), handler(faulty(price)), shadow.AllowRoutes("POST /orders/{id}"))
	var underWay sync.Map // path → *call
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, _ := underWay.LoadAndDelete(r.URL.Path)
		shadowed.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callKey{}, c)))
	}))
	s.t.Cleanup(server.Close)
	client := &http.Client{Transport: pooledTransport(server)}
	l.serve = func(ctx context.Context, o *order) (bill, error) {
		path := fmt.Sprint("/orders/", o.ID)
		underWay.Store(path, callIn(ctx))
		return post(client, server.URL+path, o)
	}
}

func handler(serve service) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		var o order
		var b bill
		err := json.NewDecoder(r.Body).Decode(&o)
		if err == nil {
			b, err = serve(r.Context(), &o)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(b) // the client checks what arrives
	})
	return mux
}

func post(client *http.Client, url string, o *order) (b bill, err error) {
	body, err := json.Marshal(o)
	if err != nil {
		return b, err
	}
	response, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return b, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	if response.StatusCode == http.StatusUnprocessableEntity && strings.TrimSpace(string(body)) == errEmptyOrder.Error() {
		return b, errEmptyOrder
	}
	err = errors.Join(err, json.Unmarshal(body, &b))
	return b, err
}

// unseen lists the faults that have not yet had their verdict.
func (l *lane) unseen() []fault {
	return slices.DeleteFunc(slices.Clone(l.faults), func(f fault) bool { return l.audit.seen[f].Load() })
}
