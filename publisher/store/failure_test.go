package store_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestUnusableStoreLeavesTheRampOffAndCountsDrops(t *testing.T) {
	t.Parallel()
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	garbage, foreign := tempFile(t), strings.TrimSuffix(tempFile(t), " 100% #1.db")
	ok(os.WriteFile(garbage, []byte(strings.Repeat("not a database", 100)), 0o600))
	testdb.Exec(t, "sqlite", foreign, "CREATE TABLE orders (id INTEGER)")
	for _, location := range []string{
		"postgres://u:secret@" + silent.Addr().String() + "/p", "postgres://u:secret@" + silent.Addr().String() + "/p?sslmode=wrong",
		garbage, foreign, tempFile(t) + "/no/such/directory.db",
	} {
		s := open(t, location, store.WithStartTimeout(20*time.Millisecond))
		e := migrate(t, s, always)
		got, err := experiment.Wrap(e, double, shift)(t.Context(), 21)
		if got != 42 || err != nil || e.Stats().Sampled() != 0 {
			t.Errorf("%s: got %d, %v, with %+v", s, got, err, e.Stats())
		}
		publish(s, 3, result("v1", time.Now()))
		if err := s.Close(briefly(t)); err == nil || !strings.Contains(err.Error(), "3 results were not written") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", s, err)
		}
		equal(t, "dropped", s.Dropped(), 3)
	}
}

func TestLockedStoreKeepsTheRampAndLosesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		other := open(t, location)
		migrate(t, other, always)
		ok(other.Flush(t.Context()))
		lock := must(other.Pool().Begin())
		must(lock.Exec(`UPDATE penguin_experiments SET control = control`))

		s := open(t, location, store.WithInterval(10*time.Millisecond))
		call := experiment.Wrap(migrate(t, s, always), double, shift)
		for range 2 {
			for n := range 50 {
				must(call(t.Context(), n))
			}
			if s.Flush(briefly(t)) == nil {
				t.Error("flushed through the lock")
			}
		}
		ok(lock.Rollback())
		testenv.Eventually(t, "the results arrive", func() bool { return total(t, other) == 100 })
	})
}

func TestFullStoreCatchesUpOnceThereIsRoom(t *testing.T) {
	s := open(t, tempFile(t))
	s.Pool().SetMaxOpenConns(1)
	publish(s, 1, result("v1", time.Now()))
	ok(s.Flush(t.Context()))
	must(s.Pool().Exec(`PRAGMA max_page_count = 1`))
	for i := range 100 {
		publish(s, 1, result("v1", time.Now(), fmt.Sprint("Field", i)))
	}
	if err := s.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), "full") {
		t.Fatal(err)
	}
	equal(t, "total while full", total(t, s), 1)
	must(s.Pool().Exec(`PRAGMA max_page_count = 100000`))
	equal(t, "mismatches", report(t, s, store.Query{}).Outcomes[publisher.Mismatch], 100)
}

func TestCloseWritesThoughItsContextHasEnded(t *testing.T) {
	path := tempFile(t)
	s := open(t, path)
	publish(s, 2, result("v1", time.Now()))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	ok(s.Close(ctx))
	equal(t, "total", total(t, open(t, path)), 2)
}

func TestNewerSchemaIsRefusedByName(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		running := open(t, location)
		publish(running, 1, result("v1", time.Now()))
		ok(running.Flush(t.Context()))
		must(running.Pool().Exec(`UPDATE penguin_schema SET version = 99`))
		for _, s := range []*store.Store{running, open(t, location)} {
			publish(s, 1, result("v1", time.Now()))
			for _, err := range []error{s.Flush(t.Context()), s.Ping(t.Context())} {
				equal(t, fmt.Sprint(err), errors.Is(err, store.ErrNewerSchema) && strings.Contains(err.Error(), "version 99"), true)
			}
		}
		must(running.Pool().Exec(`UPDATE penguin_schema SET version = 1`))
		must(running.Pool().Exec(`UPDATE penguin_records SET data = replace(data, '{"format":1', '{"format":2')`))
		_, err := running.Totals(t.Context())
		equal(t, fmt.Sprint(err), errors.Is(err, store.ErrNewerSchema), true)
	})
}

func TestVersion1StoreIsReadAndWritten(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s := open(t, location)
		if !strings.HasPrefix(location, "postgres") {
			ok(os.WriteFile(location, nil, 0o600))
		}
		must(s.Pool().Exec(string(must(os.ReadFile("testdata/version1.sql")))))
		r := report(t, s, store.Query{})
		got := fmt.Sprintln(r.Version, r.Outcomes[publisher.Match], r.Clusters[0].Count, r.Clusters[0].Examples[0].Differences[0], r.SlowKeys[0].Key,
			r.Ramp.State.Step, r.Ramp.Changes[1].Reason, r.Phantoms[0].Reason, r.Verdict.Runs.Judged(), r.Windows[len(r.Windows)-1].Days,
			r.CandidateLatency.Max, r.Trend.Sum().Causes)
		equal(t, "report", got, "v1 40 3 🐧 Price: 1 → 2 tenant-7 1/500 a quiet week rounding 43 1 9ms map[value:3]\n")
		migrate(t, s, ramp.Plan{})
		publish(s, 1, result("v1", time.Now(), "Price"))
		equal(t, "cluster", report(t, s, store.Query{Version: "v1"}).Clusters[0].Count, 4)
		equal(t, "total", total(t, s), 44)
	})
}
