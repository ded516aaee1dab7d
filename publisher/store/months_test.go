package store_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

const day = 24 * time.Hour

// cronJob opens the store, publishes n results and closes it, as one run of a job does.
func cronJob(t *testing.T, path string, plan ramp.Plan, n int, r publisher.Result, opts ...store.Option) {
	s := open(t, path, opts...)
	m := s.Migration(plan)
	ok(m.Watch(publisher.Source{Experiment: r.Experiment, Version: r.Version}))
	publish(m, n, r)
	ok(s.Close(t.Context()))
}

func TestSizeStopsGrowingOnceRetentionIsReached(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		path := tempFile(t)
		s := open(t, path)
		var records, pages []int
		for i := range 120 { // two jobs and a release a day
			cronJob(t, path, ramp.Plan{}, 5, result(fmt.Sprint("v", 100+i/2), time.Now(), "Price"), store.WithRetention(7*day))
			if i%40 == 39 {
				records = append(records, number(s, `SELECT count(*) FROM penguin_records`))
				pages = append(pages, number(s, `PRAGMA page_count`))
			}
			time.Sleep(day / 2)
		}
		if records[2] != records[0] || pages[2] > pages[0]*5/4 {
			t.Errorf("after 20, 40 and 60 days: %v records in %v pages", records, pages)
		}
		equal(t, "versions", len(report(t, s, store.Query{}).Versions), 7)
		equal(t, "total", total(t, s), 600)
	})
}

func TestCronJobClimbsToReadyByItself(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		path, plan := tempFile(t), ramp.Plan{RaiseAfter: day}
		for range 32 {
			cronJob(t, path, plan, 250, result("v1", time.Now()))
			time.Sleep(day / 2)
		}
		r := report(t, open(t, path), store.Query{})
		var steps []string
		for i, c := range r.Ramp.Changes {
			if steps = append(steps, c.To.String()); i > 0 && c.Time.Sub(r.Ramp.Changes[i-1].Time) < day {
				t.Errorf("too soon: %+v", c)
			}
		}
		equal(t, "steps", fmt.Sprint(steps), "[1/1000 1/500 1/100 1/10 1/5 1/3 1/2 100%]")
		equal(t, "reason", r.Ramp.Changes[1].Reason, "750 judged runs in 24h0m0s, with 0 penguins")
		equal(t, "verdict", r.Verdict.Status, ramp.Ready)
	})
}

func TestRolledBackVersionIsCurrentAgainAfterAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := tempFile(t)
		for _, c := range []struct{ runs, current string }{{"v1", "v1"}, {"v2", "v2"}, {"v1", "v2"}, {"v1", "v1"}} {
			cronJob(t, path, ramp.Plan{}, 1, result(c.runs, time.Now()))
			equal(t, "current version", report(t, open(t, path), store.Query{}).Version, c.current)
			time.Sleep(40 * time.Minute)
		}
	})
}

func TestBatchOfUnknownFateIsDroppedBeforeTheStoreForgetsItsWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, tempFile(t), store.WithInterval(365*day))
		publish(s, 5, result("v1", time.Now()))
		ok(s.FlushAndForget(t.Context(), "allocate"))
		time.Sleep(2 * day)
		r := report(t, s, store.Query{})
		equal(t, "runs", r.Verdict.Runs, ramp.Runs{Matches: 5, Lost: 5})
		equal(t, "dropped", s.Dropped(), 5)
	})
}

func TestHistoryDatesTheStartAndTheLastTroubles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := open(t, tempFile(t), store.WithInterval(day)), time.Now().UTC()
		stats := publisher.Stats{Faults: map[publisher.Fault]uint64{publisher.FaultHook: 0}}
		ok(s.Watch(publisher.Source{Experiment: "allocate", Stats: func() publisher.Stats { return stats }}))
		for _, happen := range []func(){func() {}, func() { stats.Faults[publisher.FaultHook]++ }, func() { stats.Dropped++ }, func() {}} {
			happen()
			publish(s, 1, result("", time.Now()))
			ok(s.Flush(t.Context()))
			time.Sleep(time.Hour)
		}
		e := must(s.Experiments(t.Context()))[0]
		equal(t, "history", [...]time.Time{e.Created, e.LastFault, e.LastLost}, [...]time.Time{began, began.Add(time.Hour), began.Add(2 * time.Hour)})
	})
}

func TestCloseWaitsForALockUntilItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := tempFile(t)
		cronJob(t, path, ramp.Plan{}, 1, result("v1", time.Now()))
		other, s := open(t, path), open(t, path)
		s.Pool().SetMaxOpenConns(1)
		must(s.Pool().Exec(`PRAGMA busy_timeout = 0`)) // SQLite would wait in real time
		lock := must(other.Pool().Begin())
		must(lock.Exec(`UPDATE penguin_experiments SET control = control`))
		time.AfterFunc(6*time.Second, func() { ok(lock.Rollback()) })

		publish(s, 2, result("v1", time.Now()))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		ok(s.Close(ctx))
		equal(t, "total", total(t, other), 3)
	})
}

func TestResultsReviveARetiredExperimentOnlyAfterAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, tempFile(t))
		retired := func() bool {
			publish(s, 1, result("v1", time.Now()))
			return !report(t, s, store.Query{}).Retired.IsZero()
		}
		equal(t, "at first", retired(), false)
		ok(s.Retire(t.Context(), "allocate"))
		time.Sleep(59 * time.Minute)
		equal(t, "as the last jobs end", retired(), true)
		time.Sleep(2 * time.Minute)
		equal(t, "once it runs on", retired(), false)
	})
}
