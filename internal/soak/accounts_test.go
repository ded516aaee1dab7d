package soak

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

// An account is what one publisher says of one lane.
type account struct {
	outcomes outcomes
	counters *publisher.Stats // skips, faults and drops, if it keeps them
}

func total[K comparable](counts map[K]uint64) (n uint64) {
	for _, count := range counts {
		n += count
	}
	return n
}

func (s *soak) checkAccounts(l *lane, stored *store.Store) {
	t, stats, calls := s.t, l.experiment.Stats(), l.calls.Load()
	t.Logf("%-17s %8d calls: %v, %d skipped, %d dropped", l.name, calls, stats.Outcomes, stats.Skipped(), stats.Dropped)
	if controls := l.controls.Load(); controls != calls {
		t.Errorf("%s: %d calls ran %d controls", l.name, calls, controls)
	}
	if stats.Sampled() != (calls-stats.Skipped())*uint64(l.candidates) || stats.InFlight != 0 {
		t.Errorf("%s: %d calls with %d candidates each, but Stats has %+v", l.name, calls, l.candidates, stats)
	}
	// A sandbox that is slow to open on a busy machine is a fault, and a skip.
	failures, slow := l.unreliable.failures.Load(), min(stats.Faults[publisher.FaultSandbox], stats.Skips[publisher.SkipSandbox])
	if stats.Faults[publisher.FaultPublisher] != failures || total(stats.Faults) != failures+slow {
		t.Errorf("%s: a publisher failed %d times, but the faults are %v", l.name, failures, stats.Faults)
	}

	accounts := map[string]account{"the summary": s.summaryAccount(l), "Prometheus": s.prometheusAccount(l), "the store": s.storeAccount(l, stored)}
	for name, counted := range l.counted {
		accounts[name] = account{outcomes: counted.outcomes()}
	}
	missed := map[string]uint64{}
	for name, a := range accounts {
		for outcome, n := range a.outcomes {
			if n > stats.Outcomes[outcome] {
				t.Errorf("%s: %s has %d of %v, but there were %d", l.name, name, n, outcome, stats.Outcomes[outcome])
			}
		}
		missed[name] = stats.Sampled() - total(a.outcomes)
		if c := a.counters; c != nil && (!maps.Equal(c.Skips, stats.Skips) || !maps.Equal(c.Faults, stats.Faults) || c.Dropped != stats.Dropped) {
			t.Errorf("%s: %s has %+v, but Stats has %+v", l.name, name, *c, stats)
		}
	}
	if total(missed) != stats.Dropped {
		t.Errorf("%s: %d results are counted as dropped, but the publishers missed %v", l.name, stats.Dropped, missed)
	}
}

func (s *soak) summaryAccount(l *lane) account {
	var sum publisher.Stats
	for _, r := range s.summary.Reports() {
		if r.Experiment == l.name {
			sum = sum.Plus(publisher.Stats{Outcomes: r.Outcomes})
		}
	}
	return account{outcomes: sum.Outcomes}
}

func (s *soak) prometheusAccount(l *lane) account {
	families, err := s.registry.Gather()
	must(s.t, err)
	sums := map[string]uint64{} // by metric, and by metric and label
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			if labels["experiment"] == l.name {
				sums[family.GetName()+" "+labels["outcome"]+labels["reason"]+labels["part"]] += uint64(metric.GetCounter().GetValue())
			}
		}
	}
	return account{series(sums, "penguin_results_total", publisher.Outcomes()), &publisher.Stats{
		Skips:   series(sums, "penguin_skips_total", publisher.SkipReasons()),
		Faults:  series(sums, "penguin_faults_total", publisher.Faults()),
		Dropped: sums["penguin_dropped_total "],
	}}
}

func series[K interface {
	comparable
	String() string
}](sums map[string]uint64, metric string, keys []K) map[K]uint64 {
	counts := map[K]uint64{}
	for _, key := range keys {
		counts[key] = sums[metric+" "+key.String()]
	}
	return counts
}

func (s *soak) storeAccount(l *lane, stored *store.Store) (a account) {
	candidates := []string{""}
	if l.candidates > 1 {
		candidates = []string{"faulty", faithful}
	}
	var sum publisher.Stats
	for _, candidate := range candidates {
		r, err := stored.Report(s.t.Context(), store.Query{Experiment: l.name, Candidate: candidate})
		if errors.Is(err, store.ErrNotFound) { // then it has no results, which the sums show
			continue
		}
		must(s.t, err)
		sum = sum.Plus(publisher.Stats{Outcomes: r.Outcomes})
		a.counters = &publisher.Stats{Skips: r.Skips, Faults: r.Faults, Dropped: r.Dropped}
	}
	a.outcomes = sum.Outcomes
	return a
}

// reopen reads a store as another process would.
func (s *soak) reopen(location string) *store.Store {
	stored, err := store.Open(location, store.ReadOnly())
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, stored.Close(context.Background())) })
	return stored
}

// checkDoomedStore closes a store that is still locked.
func (s *soak) checkDoomedStore() {
	ctx, cancel := context.WithTimeout(s.t.Context(), 100*time.Millisecond)
	defer cancel()
	if s.doomed.Close(ctx) == nil {
		s.t.Error("a locked store was closed without an error")
	}
	remains := s.reopen(s.doomedPath)
	var given, stored uint64
	for _, l := range s.lanes {
		given += total(l.counted["the doomed store"].outcomes())
		stored += total(s.storeAccount(l, remains).outcomes)
	}
	if dropped := s.doomed.Dropped(); stored+dropped != given || stored == 0 || dropped == 0 {
		s.t.Errorf("the doomed store was given %d results, stored %d and dropped %d", given, stored, dropped)
	}
}

func (s *soak) checkGolden() {
	t := s.t
	must(t, s.captured.Close(t.Context()))
	must(t, s.mismatches.Close(t.Context()))
	g := s.captured.Stats()
	if drawn := int(s.drawnForCapture.Load()); g.Saved+g.Duplicates+g.Dropped+g.Full != drawn || g.Saved == 0 {
		t.Errorf("%d calls were drawn for capture, but Stats has %+v", drawn, g)
	}
	if m := s.mismatches.Stats(); m.Saved == 0 || m.Pending+m.Unstorable+m.Failed > 0 {
		t.Errorf("of the mismatches, Stats has %+v", m)
	}
	report, err := golden.Replay(t.Context(), s.goldenDir+"/captured", price, golden.WithRules(compare.Ignore(compare.At("Trace"))))
	if must(t, err); !report.OK() {
		t.Errorf("the control fails its own cases: %v", report)
	}
	folder := os.DirFS(s.goldenDir)
	must(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		if bytes.Contains(data, []byte(private)) {
			t.Errorf("an address is not masked in %s", path)
		}
		return err
	}))
}
