package alert_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/alert"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type results map[publisher.Outcome]int

// publish sends matches first, so that no early part of them is worse than the whole.
func (rs results) publish(t *testing.T, p publisher.Publisher, like publisher.Result) {
	t.Helper()
	for _, like.Outcome = range []publisher.Outcome{publisher.Match, publisher.Phantom, publisher.Inconclusive, publisher.Mismatch, publisher.OverBudget, publisher.Panic} {
		for range rs[like.Outcome] {
			if err := p.Publish(t.Context(), like); err != nil {
				t.Error(err)
			}
		}
	}
}

var allocate = publisher.Result{Experiment: "allocate"}

type inbox struct {
	mu     sync.Mutex
	alerts []alert.Alert
}

func newNotifier(t *testing.T, limits alert.Limits) (*alert.Notifier, *inbox) {
	in := new(inbox)
	n, err := alert.New(limits, func(_ context.Context, a alert.Alert) error {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.alerts = append(in.alerts, a)
		return nil
	})
	must(t, err)
	return n, in
}

func expect(t *testing.T, alerts []alert.Alert, want ...alert.Kind) {
	t.Helper()
	var got []alert.Kind
	for _, a := range alerts {
		got = append(got, a.Kind)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", alerts, want)
	}
}

func open(t *testing.T, location string) *store.Store {
	s, err := store.Open(location, store.WithStartTimeout(time.Minute), store.WithInterval(1000*time.Hour))
	must(t, err)
	t.Cleanup(func() { must(t, s.Close(context.Background())) })
	return s
}

func newStore(t *testing.T) *store.Store { return open(t, filepath.Join(t.TempDir(), "penguin.db")) }

func check(t *testing.T, s *store.Store, limits alert.Limits, names ...string) []alert.Alert {
	t.Helper()
	alerts, err := alert.Check(t.Context(), s, limits, names...)
	must(t, err)
	return alerts
}

func TestANotifierAndAStoreApplyTheSameLimits(t *testing.T) {
	const match, mismatch = publisher.Match, publisher.Mismatch
	for name, c := range map[string]struct {
		limits  alert.Limits
		results results
		want    []alert.Kind
	}{
		"too few to tell":              {results: results{mismatch: 9}},
		"just enough":                  {results: results{mismatch: 10}, want: []alert.Kind{alert.MismatchRate}},
		"at the limit":                 {results: results{match: 990, mismatch: 10}},
		"just above it":                {results: results{match: 989, mismatch: 10}, want: []alert.Kind{alert.MismatchRate}},
		"inconclusive dilutes nothing": {results: results{publisher.Inconclusive: 5000, mismatch: 10}, want: []alert.Kind{alert.MismatchRate}},
		"phantoms are judged":          {results: results{publisher.Phantom: 990, mismatch: 10}},
		"one panic":                    {results: results{match: 5000, publisher.Panic: 1}, want: []alert.Kind{alert.Panics}},
		"panics allowed":               {limits: alert.Limits{MaxPanics: 2}, results: results{publisher.Panic: 2}},
		"overruns":                     {results: results{match: 100, publisher.OverBudget: 10}, want: []alert.Kind{alert.Overruns}},
		"overruns allowed":             {limits: alert.Limits{MaxOverrunRate: 0.1}, results: results{match: 100, publisher.OverBudget: 10}},
		"strict":                       {limits: alert.Limits{MaxMismatchRate: 1e-4, MinCount: 1}, results: results{match: 999, mismatch: 1}, want: []alert.Kind{alert.MismatchRate}},
		"ignored":                      {limits: alert.Limits{Ignore: []alert.Kind{alert.Panics}}, results: results{publisher.Panic: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			n, in := newNotifier(t, c.limits)
			s := newStore(t)
			c.results.publish(t, n, allocate)
			c.results.publish(t, s, allocate)
			expect(t, in.alerts, c.want...)
			if got := check(t, s, c.limits); !slices.Equal(got, in.alerts) {
				t.Errorf("the store says %v, the notifier %v", got, in.alerts)
			}
		})
	}
}

func TestEveryBadLimitIsReported(t *testing.T) {
	bad := alert.Limits{Period: time.Second, MaxMismatchRate: 5, MaxOverrunRate: math.NaN(), Silence: -1, Ignore: []alert.Kind{"panic"}}
	_, err := alert.New(bad, nil)
	for _, want := range []string{"period", "mismatch rate is 5", "overrun rate is NaN", "silence", `"panic"`, "nil"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in %v", want, err)
		}
	}
	if _, err := alert.Check(t.Context(), newStore(t), bad); err == nil || !strings.Contains(err.Error(), "period") {
		t.Error(err)
	}
}

func TestANotifierRepeatsOnceAPeriodAndForgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, in := newNotifier(t, alert.Limits{})
		for range 150 { // minutes
			results{publisher.Mismatch: 10}.publish(t, n, allocate)
			time.Sleep(time.Minute)
		}
		expect(t, in.alerts, alert.MismatchRate, alert.MismatchRate, alert.MismatchRate)
		time.Sleep(time.Hour)
		for range 300 { // never ten in an hour
			results{publisher.Mismatch: 1}.publish(t, n, allocate)
			time.Sleep(7 * time.Minute)
		}
		if len(in.alerts) != 3 {
			t.Errorf("old mismatches still count: %v", in.alerts[3:])
		}
	})
}

func TestAFailedAlertIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down, tries := errors.New("the pager is down"), 0
		n, err := alert.New(alert.Limits{}, func(context.Context, alert.Alert) error {
			if tries++; tries == 1 {
				return down
			}
			return nil
		})
		must(t, err)
		if err := n.Publish(t.Context(), publisher.Result{Experiment: "allocate", Outcome: publisher.Panic}); !errors.Is(err, down) {
			t.Errorf("got %v", err)
		}
		for second := 1; second <= 200; second++ {
			time.Sleep(time.Second)
			results{publisher.Match: 1}.publish(t, n, allocate)
			if want := min(1+second/60, 2); tries != want {
				t.Fatalf("%d tries after %ds, want %d", tries, second, want)
			}
		}
	})
}

func TestConcurrentResultsSendOneAlertForEachCandidate(t *testing.T) {
	n, in := newNotifier(t, alert.Limits{})
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			results{publisher.Mismatch: 200}.publish(t, n, publisher.Result{Experiment: "allocate", Candidate: fmt.Sprint(i % 2)})
		})
	}
	wg.Wait()
	expect(t, in.alerts, alert.MismatchRate, alert.MismatchRate)
}

func TestAPanickingCallbackNeverReachesTheCaller(t *testing.T) {
	n, err := alert.New(alert.Limits{MinCount: 1}, func(context.Context, alert.Alert) error { panic("no pager") })
	must(t, err)
	e, err := experiment.New("allocate", experiment.WithPublisher(n), experiment.WithLogger(zap.NewNop()), experiment.WithBudget(time.Minute))
	must(t, err)
	got, err := experiment.Run(t.Context(), func(context.Context) (int, error) { return 1, nil }, func(context.Context) (int, error) { return 2, nil }, experiment.Using(e))
	_ = e.Close(t.Context()) // it reports the callback's second panic, over the fault of the first
	if got != 1 || err != nil || e.Stats().Faults[publisher.FaultPublisher] == 0 {
		t.Errorf("got %v, %v, %+v", got, err, e.Stats())
	}
}

func TestFaultsAndLostRunsAlertForOnePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, in := newNotifier(t, alert.Limits{})
		s := newStore(t)
		stats := publisher.Stats{Skips: map[publisher.SkipReason]uint64{publisher.SkipProbability: 999}}
		source := publisher.Source{Experiment: "allocate", Stats: func() publisher.Stats { return stats }}
		must(t, errors.Join(n.Watch(source), s.Watch(source), n.Flush(t.Context())))
		expect(t, append(check(t, s, alert.Limits{}), in.alerts...))

		stats = publisher.Stats{Faults: map[publisher.Fault]uint64{publisher.FaultCompare: 1}, Skips: map[publisher.SkipReason]uint64{publisher.SkipUncopyable: 1}}
		must(t, n.Flush(t.Context()))
		expect(t, in.alerts, alert.Faults, alert.LostRuns)
		expect(t, check(t, s, alert.Limits{}), alert.Faults, alert.LostRuns)

		time.Sleep(61 * time.Minute)
		results{publisher.Match: 1}.publish(t, n, allocate)
		expect(t, in.alerts, alert.Faults, alert.LostRuns)
		expect(t, check(t, s, alert.Limits{}), alert.Silent)
		expect(t, check(t, s, alert.Limits{Silence: 25 * time.Hour}))
	})
}

func TestCheckAddsUpShortRunsWithinThePeriod(t *testing.T) {
	for name, location := range map[string]func(testing.TB) string{
		"SQLite":     func(t testing.TB) string { return filepath.Join(t.TempDir(), "penguin.db") },
		"PostgreSQL": testdb.Postgres,
	} {
		t.Run(name, func(t *testing.T) {
			location := location(t)
			run := func(age time.Duration) {
				s := open(t, location)
				results{publisher.Match: 96, publisher.Mismatch: 4}.publish(t, s, publisher.Result{Experiment: "allocate", Time: time.Now().Add(-age)})
				results{publisher.Match: 100}.publish(t, s, publisher.Result{Experiment: "clean"})
				must(t, s.Close(t.Context()))
			}
			for _, age := range []time.Duration{40 * time.Hour, 2 * time.Hour, 30 * time.Minute, 0} {
				run(age)
			}
			s := open(t, location)
			expect(t, check(t, s, alert.Limits{}))
			for period, want := range map[time.Duration]uint64{3 * time.Hour: 12, 48 * time.Hour: 16} {
				if got := check(t, s, alert.Limits{Period: period}); len(got) != 1 || got[0].Count != want || got[0].Judged != 25*want {
					t.Errorf("in %v: %v", period, got)
				}
			}
			expect(t, check(t, s, alert.Limits{Period: 48 * time.Hour}, "clean"))
			if _, err := alert.Check(t.Context(), s, alert.Limits{}, "alocate"); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("a typo gave %v", err)
			}
		})
	}
}

func TestALoweredRampAlertsUntilAPersonMovesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t)
		m := s.Migration(ramp.Plan{Steps: []ramp.Step{{Probability: 1}}})
		e, err := experiment.New("allocate", experiment.WithSampler(m), experiment.WithPublisher(m), experiment.WithRules(compare.PhantomsFrom(m)))
		must(t, err)
		_, _ = experiment.Run(t.Context(), func(context.Context) (int, error) { return 1, nil }, func(context.Context) (int, error) { panic("oops") }, experiment.Using(e))
		must(t, e.Close(t.Context()))
		expect(t, check(t, s, alert.Limits{}), alert.Panics, alert.RampLowered)
		time.Sleep(2 * time.Hour)
		expect(t, check(t, s, alert.Limits{}), alert.RampLowered)
		_, err = s.MoveRamp(t.Context(), "allocate", ramp.Off(), "given up")
		must(t, err)
		expect(t, check(t, s, alert.Limits{})) // nor is a ramp that is off silent
		_, err = s.MoveRamp(t.Context(), "allocate", ramp.Up(), "fixed")
		must(t, err)
		expect(t, check(t, s, alert.Limits{}), alert.Silent)
	})
}

func TestAnAlertStaysOnOneLine(t *testing.T) {
	if got := (alert.Alert{Experiment: "a\nb", Candidate: "\x1b[2J", Message: "m"}).String(); got != `a\nb/\x1b[2J: m` {
		t.Error(got)
	}
}
