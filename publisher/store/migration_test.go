package store_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

func triple(_ context.Context, n int) (int, error) { return 3 * n, nil }

func TestMovesAndPhantomsReachARunningJob(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		job, desk := open(t, location, store.WithInterval(20*time.Millisecond)), open(t, location)
		e := migrate(t, job, ramp.Plan{})
		equal(t, "at the start", e.Stats().Probability, 0.001)
		ok(job.Flush(t.Context()))
		must(desk.MoveRamp(t.Context(), "", ramp.ToProbability(1), "go"))
		call := experiment.Wrap(e, double, triple)
		until := func(o publisher.Outcome) {
			before := e.Stats().Outcomes[o]
			testenv.Eventually(t, o.String(), func() bool { must(call(t.Context(), 1)); return e.Stats().Outcomes[o] > before })
		}
		until(publisher.Mismatch)
		fingerprint := compare.Values(2, 3).Findings[0].Fingerprint
		ok(desk.AddPhantom(t.Context(), "allocate", store.Phantom{Fingerprint: " " + strings.ToUpper(fingerprint), Reason: "agreed", Expires: time.Now().Add(time.Hour)}))
		equal(t, "listed", must(desk.Phantoms(t.Context(), ""))[0].Fingerprint, fingerprint)
		until(publisher.Phantom)
		ok(desk.RemovePhantom(t.Context(), "", fingerprint))
		equal(t, "phantoms", len(must(desk.Phantoms(t.Context(), ""))), 0)
		until(publisher.Mismatch)
		equal(t, "after a restart", migrate(t, open(t, location), ramp.Plan{}).Stats().Probability, 1)
	})
}

func TestShortRunsRaiseTheRampAndAPanicLowersIt(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		plan := ramp.Plan{Steps: ramp.Steps(sampler.Window{}, 0.5, 0.75, 1), RaiseAfter: time.Nanosecond}
		run := func(version string, candidate func(context.Context, int) (int, error)) *store.Report {
			s := open(t, location)
			e := migrate(t, s, plan, experiment.WithVersion(version))
			call := experiment.Wrap(e, double, candidate)
			for n := range 200 {
				must(call(t.Context(), n))
			}
			ok(e.Close(t.Context()))
			defer s.Close(t.Context())
			return report(t, s, store.Query{})
		}
		for range 3 {
			run("v1", shift)
		}
		r := run("v1", shift)
		equal(t, "step", r.Ramp.State.Number, 3)
		equal(t, "calls", r.Outcomes[publisher.Match]+r.Skips[publisher.SkipProbability], 800)
		r = run("v2", func(context.Context, int) (int, error) { panic("boom") })
		equal(t, "step", r.Ramp.State.Number, 2)
		equal(t, "by", r.Ramp.Changes[3].By, ramp.ByGuard)
		equal(t, "reason", r.Ramp.Changes[3].Reason, "the candidate panicked in 200 of 200 runs")
		equal(t, "evidence", r.Verdict.Runs, ramp.Runs{Panics: 200})
		r = run("v1", shift) // a machine that has not been updated
		equal(t, "current version", r.Version, "v2")
		equal(t, "held", r.Ramp.State.Held, ramp.ByGuard)
		equal(t, "held after a fix", run("v3", shift).Ramp.State.Held, "")
	})
}

func TestHalfWiredMigrationIsNeverSilent(t *testing.T) {
	core, logs := observer.New(zap.ErrorLevel)
	s := open(t, tempFile(t), store.WithLogger(zap.New(core)))
	m := s.Migration(always)
	refused := func(want, name string, opts ...experiment.Option) {
		t.Helper()
		if _, err := experiment.New(name, opts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	sample, publish, accept := experiment.WithSampler(m), experiment.WithPublisher(m), experiment.WithRules(compare.PhantomsFrom(m))
	refused("all three", "a", publish, accept)
	refused("all three", "a", publish, sample)
	unpublished := must(experiment.New("a", sample))
	must(experiment.Wrap(unpublished, double, shift)(t.Context(), 1))
	ok(unpublished.Close(t.Context()))
	equal(t, "errors logged", logs.Len(), 1)
	ok(must(experiment.New("a", sample, publish, accept)).Close(t.Context()))
	refused(`belongs to "a"`, "b", sample, publish, accept)
	equal(t, "experiments", len(must(s.Experiments(t.Context()))), 1)
	equal(t, "allocations", testing.AllocsPerRun(100, func() { m.Sample(sampler.Call{}) }), 0)
}

func TestPhantomsCountOnlyWhileTheyAreAccepted(t *testing.T) {
	s := open(t, tempFile(t))
	r := result("v1", time.Now(), "Price")
	status := func() ramp.Status { return report(t, s, store.Query{}).Verdict.Status }
	publish(s, 1000, r)
	equal(t, "with mismatches", status(), ramp.NotReady)
	p := store.Phantom{Fingerprint: r.Findings[0].Fingerprint, Reason: "rounding", Expires: time.Now().Add(time.Hour)}
	ok(s.AddPhantom(t.Context(), "", p))
	equal(t, "just accepted", status(), ramp.NotEnoughEvidence)
	r.Outcome, r.Findings[0].Cause = publisher.Phantom, compare.Cause{Name: "phantom", Reason: p.Reason, Expires: p.Expires}
	publish(s, 7000, r)
	equal(t, "with phantoms", status(), ramp.Ready)
	ok(s.AddPhantom(t.Context(), "", p))
	equal(t, "renewed", status(), ramp.Ready)
	ok(s.RemovePhantom(t.Context(), "", p.Fingerprint))
	equal(t, "removed", status(), ramp.NotReady)

	r.Version, r.Findings[0].Fingerprint, r.Findings[0].Cause.Expires = "v2", "0123456789ab", time.Now().Add(-time.Second)
	publish(s, 7000, r)
	equal(t, "expired", status(), ramp.NotReady)

	for _, bad := range []store.Phantom{{Fingerprint: "xyz", Reason: "r", Expires: p.Expires}, {Fingerprint: p.Fingerprint, Expires: p.Expires}, {Fingerprint: p.Fingerprint, Reason: "r", Expires: time.Unix(1, 0)}} {
		if s.AddPhantom(t.Context(), "", bad) == nil {
			t.Errorf("added %+v", bad)
		}
	}
}

func TestLostRunsAndMissingNightsWithholdReady(t *testing.T) {
	s := open(t, tempFile(t))
	var stats publisher.Stats
	ok(s.Watch(publisher.Source{Experiment: "allocate", Version: "v1", Stats: func() publisher.Stats { return stats }}))
	twoNights := store.Query{Ready: &ramp.Criteria{Windows: []ramp.WindowNeed{{Name: "night", Days: 2}}}}
	midnight := time.Now().Truncate(24 * time.Hour).Add(-48 * time.Hour)
	for _, c := range []struct {
		hour time.Duration
		want ramp.Status
	}{{-2, ramp.NotEnoughEvidence}, {5, ramp.NotEnoughEvidence}, {22, ramp.Ready}} {
		r := result("v1", midnight.Add(c.hour*time.Hour))
		r.Window = "night"
		publish(s, 7000, r)
		equal(t, "status", report(t, s, twoNights).Verdict.Status, c.want)
	}
	stats = publisher.Stats{Dropped: 1000, Skips: map[publisher.SkipReason]uint64{publisher.SkipUncopyable: 500, publisher.SkipProbability: 1e6}}
	for range 2 {
		v := report(t, s, twoNights).Verdict
		equal(t, "lost", v.Runs.Lost, 1500)
		equal(t, "status", v.Status, ramp.NotEnoughEvidence)
	}
}

func TestProcessesThatAllEarnedAStepTakeItOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		var jobs []*store.Store
		for range 8 {
			s := open(t, location)
			m := s.Migration(ramp.Plan{RaiseAfter: time.Nanosecond})
			ok(m.Watch(publisher.Source{Experiment: "allocate", Version: "v1"}))
			publish(m, 100, result("v1", time.Now()))
			jobs = append(jobs, s)
		}
		var flushes sync.WaitGroup
		for _, s := range jobs {
			flushes.Go(func() { testenv.Eventually(t, "a flush", func() bool { return s.Flush(t.Context()) == nil }) })
		}
		flushes.Wait()
		r := report(t, jobs[0], store.Query{})
		equal(t, "step", r.Ramp.State.Number, 2)
		equal(t, "changes", len(r.Ramp.Changes), 2)
		equal(t, "matches", r.Outcomes[publisher.Match], 800)
	})
}

func TestReleaseThatMismatchesMoreLowersTheRamp(t *testing.T) {
	s := open(t, tempFile(t))
	m := s.Migration(ramp.Plan{})
	ok(m.Watch(publisher.Source{Experiment: "allocate", Version: "v1"}))
	ok(s.Flush(t.Context()))
	must(s.MoveRamp(t.Context(), "", ramp.ToStep(8), "go"))
	for _, n := range []int{1, 10_000} { // the first write brings the move back
		publish(m, n, result("v1", time.Now()))
		ok(s.Flush(t.Context()))
	}
	publish(m, 90, result("v2", time.Now()))
	publish(m, 10, result("v2", time.Now(), "Price"))
	r := report(t, s, store.Query{})
	equal(t, "state", r.Ramp.State.Step.String()+": "+r.Ramp.State.Alarm, "1/2: mismatches rose from 0% to 10% (10 in 100 runs)")
	equal(t, "judged", r.Verdict.Runs.Judged(), 100)
}

func TestProbabilitySetAboveThePlanStaysUntilThePlanChanges(t *testing.T) {
	path := tempFile(t)
	run := func(last float64) float64 {
		s := open(t, path)
		migrate(t, s, ramp.Plan{Steps: ramp.Steps(sampler.Window{}, 0.1, last)})
		return report(t, s, store.Query{}).Ramp.State.Step.Probability
	}
	run(0.5)
	must(open(t, path).MoveRamp(t.Context(), "", ramp.ToProbability(1), "one full run"))
	equal(t, "with the same plan", run(0.5), 1)
	equal(t, "with an edited plan", run(0.2), 0.2)
}
