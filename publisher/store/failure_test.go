package store_test

import (
	"context"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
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
	call := experiment.Wrap(migrate(t, s, always), double, triple)
	ok(s.Flush(t.Context()))
	overflow := func(prefix string) {
		must(s.Pool().Exec(`PRAGMA max_page_count = 1`))
		for i := range 100 {
			publish(s, 1, result("", time.Now(), fmt.Sprint(prefix, i)))
		}
		if err := s.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), "full") {
			t.Fatal(err)
		}
		equal(t, "the caller's result", must(call(t.Context(), 21)), 42)
	}
	overflow("A")
	equal(t, "total while full", total(t, s), 0)
	must(s.Pool().Exec(`PRAGMA max_page_count = 100000`))
	awaitTotal(t, s, 101)

	overflow("B")
	if err := s.Close(t.Context()); err == nil {
		t.Error("closed a full store without an error")
	}
	testenv.Eventually(t, "every drop is counted", func() bool { return s.Dropped() == 101 })
}

// awaitTotal allows for a call that returned before its result was published.
func awaitTotal(t *testing.T, s *store.Store, want uint64) {
	t.Helper()
	testenv.Eventually(t, "the results", func() bool { return s.Flush(t.Context()) == nil && total(t, s) >= want })
	equal(t, "total", total(t, s), want)
}

func TestOutageKeepsTheRampWhereItWasAndLosesNothing(t *testing.T) {
	t.Parallel()
	location := testdb.Postgres(t)
	network := newRelay(t, location)
	job, desk := open(t, network.location, store.WithInterval(10*time.Millisecond)), open(t, location)
	e := migrate(t, job, always)
	ok(job.Flush(t.Context()))

	network.down.Store(true)
	must(desk.MoveRamp(t.Context(), "", ramp.Off(), "unheard for now"))
	call := experiment.Wrap(e, double, shift)
	for n := range 50 {
		equal(t, "the caller's result", must(call(t.Context(), n)), 2*n)
		if n%25 == 24 && job.Ping(t.Context()) == nil {
			t.Error("the store is not down")
		}
	}
	equal(t, "probability while down", e.Stats().Probability, 1)

	network.down.Store(false)
	awaitTotal(t, job, 50)
	testenv.Eventually(t, "the move", func() bool { return e.Stats().Probability == 0 })
	equal(t, "dropped", job.Dropped(), 0)
}

func TestCommitWhoseAnswerIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	location := testdb.Postgres(t)
	network := newRelay(t, location)
	s := open(t, network.location)
	publish(s, 1, result("v1", time.Now()))
	ok(s.Flush(t.Context()))

	network.loseCommit.Store(true)
	publish(s, 5, result("v1", time.Now()))
	if s.Flush(t.Context()) == nil {
		t.Fatal("the answer was not lost")
	}
	equal(t, "total before the retry", total(t, open(t, location)), 6)
	publish(s, 2, result("v1", time.Now()))
	awaitTotal(t, s, 8)
}

func TestDeletedOrReplacedFileIsNotWrittenTo(t *testing.T) {
	for _, replaced := range []bool{false, true} {
		path := tempFile(t)
		s, other := open(t, path), open(t, path)
		publish(s, 100, result("v1", time.Now()))
		ok(s.Flush(t.Context()))
		for _, file := range must(filepath.Glob(path + "*")) {
			ok(os.Remove(file))
		}
		if replaced {
			ok(other.Watch(publisher.Source{Experiment: "allocate"}))
			ok(other.Flush(t.Context()))
		}
		publish(s, 2, result("v1", time.Now()))
		ok(s.Close(t.Context()))
		equal(t, "total", total(t, other), 2)
	}
}

func TestWhatJSONCannotHoldStopsNoWrite(t *testing.T) {
	s := open(t, tempFile(t))
	ok(s.Watch(publisher.Source{Experiment: "allocate", Version: "v1", Stats: func() publisher.Stats { return publisher.Stats{Probability: math.NaN()} }}))
	never := time.Unix(1<<40, 0)
	r := result("v1", never, "Price")
	r.Outcome, r.Findings[0].Cause.Reason, r.Findings[0].Cause.Expires = publisher.Phantom, "for ever", never
	r.Differences[0].Cause = r.Findings[0].Cause
	publish(s, 1, r)
	equal(t, "phantoms", report(t, s, store.Query{}).Verdict.Runs.Phantoms, 1)
}

func TestCloseWritesThoughItsContextHasEnded(t *testing.T) {
	path := tempFile(t)
	synctest.Test(t, func(t *testing.T) { // a slow machine must not use up the one second
		s := open(t, path)
		publish(s, 2, result("v1", time.Now()))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		ok(s.Close(ctx))
	})
	equal(t, "total", total(t, open(t, path)), 2)
}

func TestClosingGivesUpOnAServerThatNeverAnswers(t *testing.T) {
	t.Parallel()
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	s := open(t, "postgres://u@"+silent.Addr().String()+"/p", store.WithStartTimeout(20*time.Millisecond))
	e := migrate(t, s, always)
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	for _, err := range []error{e.Close(ctx), s.Close(ctx)} {
		if err == nil || !strings.Contains(err.Error(), "does not answer") {
			t.Errorf("got %v", err)
		}
	}
}
