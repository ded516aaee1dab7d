package prom_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
)

var mismatch = publisher.Result{
	Experiment: "allocate", Outcome: publisher.Mismatch, Cause: compare.ValueCause,
	ControlDuration: time.Millisecond, CandidateDuration: 2 * time.Second,
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func setUp(t *testing.T) (*prom.Publisher, *prometheus.Registry) {
	reg := prometheus.NewPedanticRegistry()
	p, err := prom.New(reg)
	must(t, err)
	return p, reg
}

// scrape returns the lines that are series.
func scrape(t *testing.T, reg *prometheus.Registry) []string {
	t.Helper()
	w := httptest.NewRecorder()
	promhttp.HandlerFor(reg, promhttp.HandlerOpts{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	if w.Code != http.StatusOK {
		t.Error(w.Body)
	}
	return slices.DeleteFunc(strings.Split(w.Body.String(), "\n"), func(line string) bool { return !strings.HasPrefix(line, "penguin_") })
}

func expect(t *testing.T, reg *prometheus.Registry, want ...string) {
	t.Helper()
	got := scrape(t, reg)
	for _, line := range want {
		if !slices.Contains(got, "penguin_"+line) {
			t.Fatalf("no %s in:\n%s", line, strings.Join(got, "\n"))
		}
	}
}

func source(name string, stats publisher.Stats) publisher.Source {
	return publisher.Source{Experiment: name, Stats: func() publisher.Stats { return stats }}
}

func TestEverySeriesStartsAtZero(t *testing.T) {
	p, reg := setUp(t)
	s := source("allocate", publisher.Stats{})
	s.Candidates, s.Windows, s.Causes = []string{"a", "b"}, []string{"night"}, []compare.Cause{{Name: "rounding"}}
	must(t, p.Watch(s))
	expect(t, reg,
		`results_total{candidate="b",experiment="allocate",outcome="panic",window="night"} 0`,
		`causes_total{candidate="a",cause="rounding",experiment="allocate",window=""} 0`,
		`skips_total{experiment="allocate",reason="at_capacity"} 0`,
		`faults_total{experiment="allocate",part="mask"} 0`,
	)
	before := len(scrape(t, reg))
	for _, outcome := range publisher.Outcomes() {
		for _, cause := range append(compare.BuiltinCauses(), s.Causes...) {
			must(t, p.Publish(t.Context(), publisher.Result{Experiment: "allocate", Candidate: "b", Window: "night", Outcome: outcome, Cause: cause, CandidateDuration: 1}))
		}
	}
	if after := len(scrape(t, reg)); after != before {
		t.Errorf("%d series were born late", after-before)
	}
	if problems, err := testutil.GatherAndLint(reg); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
}

func TestResultsAndStatsAreExported(t *testing.T) {
	p, reg := setUp(t)
	s := source("allocate", publisher.Stats{
		Skips:   map[publisher.SkipReason]uint64{publisher.SkipWindow: 7},
		Faults:  map[publisher.Fault]uint64{publisher.FaultHook: 2},
		Dropped: 3, InFlight: 4, Probability: 0.25,
		Rules: []compare.Usage{{Rule: "Ignore(ID)", Hits: 1}, {Rule: "Ignore(ID)", Hits: 5}},
	})
	s.Version = "v2"
	must(t, p.Watch(s))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 250 {
				must(t, p.Publish(t.Context(), mismatch))
			}
			scrape(t, reg)
		})
	}
	wg.Wait()
	must(t, p.Publish(t.Context(), publisher.Result{Experiment: "allocate", ControlDuration: 1})) // the candidate never ran
	expect(t, reg,
		`results_total{candidate="",experiment="allocate",outcome="mismatch",window=""} 1000`,
		`causes_total{candidate="",cause="value",experiment="allocate",window=""} 1000`,
		`duration_seconds_bucket{candidate="",experiment="allocate",side="control",le="0.0003"} 0`,
		`duration_seconds_bucket{candidate="",experiment="allocate",side="control",le="0.001"} 1000`,
		`duration_seconds_sum{candidate="",experiment="allocate",side="candidate"} 2000`,
		`duration_seconds_count{candidate="",experiment="allocate",side="candidate"} 1000`,
		`skips_total{experiment="allocate",reason="window"} 7`,
		`faults_total{experiment="allocate",part="hook"} 2`,
		`dropped_total{experiment="allocate"} 3`,
		`in_flight{experiment="allocate"} 4`,
		`sample_probability{experiment="allocate"} 0.25`,
		`rule_hits_total{experiment="allocate",rule="Ignore(ID)"} 6`,
		`experiment_info{experiment="allocate",version="v2"} 1`,
	)
	if n := testing.AllocsPerRun(100, func() { must(t, p.Publish(t.Context(), mismatch)) }); n != 0 {
		t.Errorf("%v allocations for a result", n)
	}
}

func TestTenantsAndFingerprintsAddNoSeries(t *testing.T) {
	p, reg := setUp(t)
	r := mismatch
	must(t, p.Publish(t.Context(), r))
	before := len(scrape(t, reg))
	for i := range 6500 {
		r.Key, r.Fingerprint, r.Labels = fmt.Sprint(i), fmt.Sprint(i), map[string]string{"tenant": fmt.Sprint(i)}
		must(t, p.Publish(t.Context(), r))
	}
	if after := len(scrape(t, reg)); after != before {
		t.Errorf("%d series became %d", before, after)
	}
}

func TestEveryLabelIsBounded(t *testing.T) {
	for name, set := range map[string]func(*publisher.Result, string){
		"cause":     func(r *publisher.Result, v string) { r.Cause.Name = v },
		"window":    func(r *publisher.Result, v string) { r.Window = v },
		"candidate": func(r *publisher.Result, v string) { r.Candidate = v },
	} {
		p, reg := setUp(t)
		var stats publisher.Stats
		r := mismatch
		for i := range 2000 {
			set(&r, fmt.Sprint(i))
			must(t, p.Publish(t.Context(), r))
			stats.Rules = append(stats.Rules, compare.Usage{Rule: fmt.Sprint(i), Hits: 1})
		}
		must(t, p.Watch(source("allocate", stats)))
		if got := scrape(t, reg); len(got) > 1100 || !strings.Contains(strings.Join(got, ""), name+`="(other)"`) {
			t.Errorf("%s: %d series", name, len(got))
		}
		expect(t, reg, `rule_hits_total{experiment="allocate",rule="(other)"} 1872`)
	}
	p, _ := setUp(t)
	for i := range 257 {
		if err := p.Watch(publisher.Source{Experiment: fmt.Sprint(i)}); (err != nil) != (i == 256) {
			t.Fatalf("experiment %d: %v", i, err)
		}
	}
}

func TestInvalidAndLongLabelsStayApart(t *testing.T) {
	p, reg := setUp(t)
	long := strings.Repeat("在庫", 500)
	names := []string{"a\xff", "a\xfe", long + "1", long + "2", "line\n\"break\""}
	for _, v := range names {
		s := source(v, publisher.Stats{Rules: []compare.Usage{{Rule: v}}})
		s.Version = v
		must(t, p.Watch(s))
		must(t, p.Publish(t.Context(), publisher.Result{Experiment: v, Candidate: v, Window: v, Cause: compare.Cause{Name: v}}))
	}
	if n := testutil.CollectAndCount(reg, "penguin_experiment_info"); n != len(names) {
		t.Errorf("%d experiments", n)
	}
	for _, line := range scrape(t, reg) {
		if len(line) > 900 {
			t.Fatal(line)
		}
	}
}

func TestASecondRegistrationSharesTheFirst(t *testing.T) {
	first, reg := setUp(t)
	if second, err := prom.New(reg); err != nil || second != first {
		t.Error(second, err)
	}
	wrapped := prometheus.WrapRegistererWith(prometheus.Labels{"site": "east"}, prometheus.NewRegistry())
	for _, reg := range []prometheus.Registerer{wrapped, nil} {
		a, errA := prom.New(reg)
		b, errB := prom.New(reg)
		if a != b || a == nil {
			t.Error(errA, errB)
		}
	}
	taken := prometheus.NewRegistry()
	taken.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "penguin_results_total"}))
	if _, err := prom.New(taken); err == nil {
		t.Error("two sources were given the same series")
	}
}

func TestARecreatedExperimentNeverResetsACounter(t *testing.T) {
	p, reg := setUp(t)
	for i := 1; i <= 40; i++ {
		must(t, p.Watch(source("allocate", publisher.Stats{
			Skips: map[publisher.SkipReason]uint64{publisher.SkipRate: 10}, Probability: float64(i) / 100,
			Rules: []compare.Usage{{Rule: "r", Hits: 2}},
		})))
		must(t, p.Publish(t.Context(), mismatch))
		expect(t, reg,
			fmt.Sprint(`skips_total{experiment="allocate",reason="rate"} `, 10*i),
			fmt.Sprint(`rule_hits_total{experiment="allocate",rule="r"} `, 2*i),
			fmt.Sprint(`sample_probability{experiment="allocate"} `, float64(i)/100),
			fmt.Sprint(`results_total{candidate="",experiment="allocate",outcome="mismatch",window=""} `, i),
		)
	}
}

func TestNamingCandidatesDoublesNoCount(t *testing.T) {
	p, reg := setUp(t)
	s := source("allocate", publisher.Stats{Dropped: 3})
	must(t, p.Watch(s))
	s.Candidates = []string{"a"}
	must(t, p.Watch(s))
	expect(t, reg, `dropped_total{experiment="allocate"} 3`, `results_total{candidate="a",experiment="allocate",outcome="match",window=""} 0`)
}

func TestARealPrometheusSeesTheFirstBurstAsAnIncrease(t *testing.T) {
	p, reg := setUp(t)
	must(t, errors.Join(p.Watch(source("allocate", publisher.Stats{})), p.Watch(source("odd\xff\n\"name", publisher.Stats{}))))
	target := httptest.NewServer(promhttp.HandlerFor(reg, promhttp.HandlerOpts{}))
	defer target.Close()
	server := testenv.StartPrometheus(t, fmt.Sprintf(
		"scrape_configs: [{job_name: app, scrape_interval: 300ms, static_configs: [{targets: [%q]}]}]", target.Listener.Addr()))
	await := func(query string) {
		testenv.Eventually(t, query, func() bool { _, ok := server.Query(t, query); return ok })
	}
	await(`count(penguin_experiment_info) == 2`)
	match := mismatch
	match.Outcome, match.Cause = publisher.Match, compare.Cause{}
	for range 5 {
		for _, r := range []publisher.Result{mismatch, match, match, match} {
			must(t, p.Publish(t.Context(), r))
		}
	}
	await(`sum(penguin_results_total) == 20`)
	for query, want := range map[string][2]float64{
		`sum(increase(penguin_results_total{outcome="mismatch"}[1m])) / sum(increase(penguin_results_total[1m]))`: {0.249, 0.251},
		`histogram_quantile(0.5, sum by (le) (rate(penguin_duration_seconds_bucket{side="candidate"}[1m])))`:      {1, 3},
	} {
		if got, ok := server.Query(t, query); !ok || math.IsNaN(got) || got < want[0] || got > want[1] {
			t.Errorf("%s = %v, want within %v", query, got, want)
		}
	}
}
