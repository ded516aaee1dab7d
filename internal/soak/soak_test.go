package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler"
)

var (
	calls = flag.Int("calls", 10_000, "the least number of calls on each database")
	seed  = flag.Uint64("seed", 1, "picks the calls and their faults")
)

const (
	callers   = 16
	maxGrowth = 2 << 20 // bytes of live heap: in the full run, about one for each call between the readings
	patience  = 2 * time.Minute
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSoakOnSQLite(t *testing.T)   { newSoak(t, onSQLite(t)).run() }
func TestSoakOnPostgres(t *testing.T) { newSoak(t, onPostgres(t)).run() }

type soak struct {
	t *testing.T
	databases
	lanes     []*lane
	warehouse *warehouse

	log        *zap.Logger
	summary    *publisher.Summary
	registry   *prometheus.Registry
	metrics    *prom.Publisher
	store      *store.Store
	doomed     *store.Store // is locked early on, for good
	doomedPath string

	goldenDir            string
	captured, mismatches *golden.Recorder

	stall      atomic.Pointer[chan struct{}] // holds up the unreliable publishers until it is closed
	acceptable atomic.Value                  // the fingerprint of storedPhantom, once it is known

	lastID, problems, logged, failedFlushes, drawnForCapture atomic.Int64
}

func newSoak(t *testing.T, d databases) *soak {
	t.Setenv("PENGUIN_KEY", "the key of the soak test")
	s := &soak{
		t: t, databases: d, warehouse: newWarehouse(t, d.shop), summary: publisher.NewSummary(), registry: prometheus.NewRegistry(),
		doomedPath: filepath.Join(t.TempDir(), "doomed.db"), goldenDir: t.TempDir(),
	}
	s.log = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(logCheck{s}), zap.InfoLevel))
	var errs [5]error
	s.metrics, errs[0] = prom.New(s.registry)
	s.store, errs[1] = store.Open(d.location, store.WithLogger(s.log), store.WithInterval(250*time.Millisecond), store.WithStartTimeout(patience))
	// Its first failed write would set a batch aside and start a second: a step in the heap, at no fixed time.
	s.doomed, errs[2] = store.Open(s.doomedPath, store.WithLogger(s.log), store.WithInterval(time.Hour))
	draw := sampler.Func(func(sampler.Call) bool { return rand.IntN(20) == 0 && s.drawnForCapture.Add(1) > 0 })
	s.captured, errs[3] = golden.NewRecorder(s.goldenDir+"/captured", golden.WithSampler(draw), golden.WithMaxCases(1+*calls/10_000), golden.WithLogger(s.log))
	s.mismatches, errs[4] = golden.NewRecorder(s.goldenDir+"/mismatches", golden.WithMaxCases(1+*calls/10_000), golden.WithLogger(s.log))
	must(t, errors.Join(errs[:]...))
	s.addLanes()
	return s
}

func (s *soak) run() {
	t := s.t
	s.flush(s.store)
	s.until("every lane has judged each of its faults", s.unseen, func() { s.drive(400, s.stormy) })
	s.flush(s.doomed)
	unlock, err := lockSQLite(s.doomedPath)
	must(t, err)
	defer unlock() //nolint:errcheck // the file is about to be removed

	s.season(*calls / 3)
	early := s.liveHeap()
	s.season(*calls - *calls/3)
	s.until("a write to the store fails", s.noFlushFailed, func() { s.drive(1000, s.everyday) })
	late := s.liveHeap()
	t.Logf("%d calls; live heap %d KiB early and %d KiB late; %d flushes failed; %d log lines", s.lastID.Load(), early>>10, late>>10, s.failedFlushes.Load(), s.logged.Load())
	if late > early+maxGrowth {
		t.Errorf("the live heap grew from %d to %d bytes", early, late)
	}

	for _, l := range s.lanes {
		must(t, l.experiment.Close(t.Context()))
	}
	must(t, s.store.Close(t.Context()))
	stored := s.reopen(s.location)
	for _, l := range s.lanes {
		s.checkAccounts(l, stored)
	}
	s.checkDoomedStore()
	s.checkGolden()
	s.warehouse.checkEffects(t)
}

// season makes at least n everyday calls, some of them behind a stalled publisher.
func (s *soak) season(n int) {
	stall := make(chan struct{})
	s.stall.Store(&stall)
	s.drive(n/8, s.everyday)
	oneLane := func(*rand.Rand) (*lane, fault) { return s.lanes[0], none }
	s.until("a stalled publisher loses results", s.noneDropped, func() { s.drive(2000, oneLane) })
	s.stall.Store(nil)
	close(stall)
	s.drive(n-n/8, s.everyday)
}

// A mix picks a call's lane and fault.
type mix func(*rand.Rand) (*lane, fault)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// stormy has every lane and fault equally often.
func (s *soak) stormy(r *rand.Rand) (*lane, fault) {
	l := pick(r, s.lanes)
	return l, pick(r, l.faults)
}

// everyday has a fault in about one call in ten. Hangs are rarer, since each costs a budget.
func (s *soak) everyday(r *rand.Rand) (*lane, fault) {
	n := r.IntN(1000)
	l := s.lanes[slices.IndexFunc(s.lanes, func(l *lane) bool { n -= l.share; return n < 0 })]
	if f := pick(r, l.faults); r.IntN(8) == 0 && (f != hangs || r.IntN(20) == 0) {
		return l, f
	}
	return l, none
}

// drive makes n calls while the store comes and goes.
func (s *soak) drive(n int, choose mix) {
	first := s.lastID.Add(int64(n)) - int64(n)
	ctx, stop := context.WithCancel(s.t.Context())
	var trouble, traffic sync.WaitGroup
	trouble.Go(func() { s.troubleStore(ctx, rand.New(rand.NewPCG(^*seed, uint64(first)))) })
	var made atomic.Int64
	for range callers {
		traffic.Go(func() {
			for i := made.Add(1); i <= int64(n); i = made.Add(1) {
				s.makeCall(first+i, choose)
			}
		})
	}
	traffic.Wait()
	stop()
	trouble.Wait()
}

// makeCall checks that one caller cannot tell.
func (s *soak) makeCall(id int64, choose mix) {
	r := rand.New(rand.NewPCG(*seed, uint64(id)*0x9e3779b97f4a7c15))
	c, o := &call{id: id, luck: r.Uint32()}, newOrder(id, r)
	ctx := context.WithValue(context.Background(), callKey{}, c)
	switch c.lane, c.fault = choose(r); c.fault {
	case bothFail:
		o.Lines = nil
	case callerLeaves:
		ctx, c.cancel = context.WithCancel(ctx)
		defer c.cancel()
	case hangs:
		c.returned = make(chan struct{})
		defer close(c.returned)
	}
	c.lane.calls.Add(1)
	before := o.clone()
	want, wantErr := price(ctx, before)

	returned := false
	defer func() {
		if p := recover(); c.fault == controlPanics && p != c || c.fault != controlPanics && !returned {
			s.errorf("%v: returned is %t, and the panic %v", c, returned, p)
		}
		if n := c.controls.Load(); n != 1 || !o.equal(before) {
			s.errorf("%v: the control ran %d times, and the input went from %+v to %+v", c, n, before, o)
		}
		o.scribble() // the caller's again, so no candidate or comparison may see this
	}()
	got, err := c.lane.serve(ctx, o)
	if returned = true; !got.equal(want) || err != wantErr { //nolint:errorlint // the very same error
		s.errorf("%v: got %+v, %v; want %+v, %v", c, got, err, want, wantErr)
	}
	clear(got.Amounts)
}

// until repeats step while something is missing, so that a busy machine makes the run longer and no weaker.
func (s *soak) until(goal string, missing func() error, step func()) {
	for start := time.Now(); ; step() {
		err := missing()
		if err == nil || s.t.Failed() {
			return
		}
		if time.Since(start) > patience {
			s.t.Errorf("gave up waiting until %s: %v", goal, err)
			return
		}
	}
}

func (s *soak) unseen() (err error) {
	for _, l := range s.lanes {
		if faults := l.unseen(); len(faults) > 0 {
			err = errors.Join(err, fmt.Errorf("%s lacks %q", l.name, faults))
		}
	}
	return err
}

func (s *soak) noneDropped() error {
	if slices.ContainsFunc(s.lanes, func(l *lane) bool { return l.experiment.Stats().Dropped > 0 }) {
		return nil
	}
	return errors.New("none was dropped")
}

func (s *soak) noFlushFailed() error {
	if s.failedFlushes.Load() > 0 {
		return nil
	}
	return errors.New("no outage was noticed")
}

func (s *soak) inFlight() error {
	for _, l := range s.lanes {
		if n := l.experiment.Stats().InFlight; n > 0 {
			return fmt.Errorf("%s has %d in flight", l.name, n)
		}
	}
	return nil
}

func pause() { time.Sleep(10 * time.Millisecond) }

func (s *soak) flush(to *store.Store) {
	s.until("the store works", func() error { return to.Flush(s.t.Context()) }, pause)
}

// liveHeap measures at rest. The least of several readings leaves out what the store's own writes hold.
func (s *soak) liveHeap() uint64 {
	s.until("the candidates have ended", s.inFlight, pause)
	s.flush(s.store)
	var readings []uint64
	for range 5 {
		var m runtime.MemStats
		pause()
		runtime.GC()
		runtime.ReadMemStats(&m)
		readings = append(readings, m.HeapAlloc)
	}
	return slices.Min(readings)
}

// errorf reports the first few problems: one fault in the library would be a million lines.
func (s *soak) errorf(format string, args ...any) {
	if s.problems.Add(1) <= 10 {
		s.t.Errorf(format, args...)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
