package sampler

import (
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestRateHoldsUnderConcurrentLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := AllOf(Rate(50, time.Second), Probability(1))
		var total atomic.Int64
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				for range 10_000 {
					time.Sleep(time.Millisecond)
					total.Add(int64(admitted(s, 2)))
				}
			})
		}
		if callers.Wait(); total.Load() < 499 || total.Load() > 501 {
			t.Errorf("%d calls in 10 s; want 500", total.Load())
		}
	})
}

func TestRateSavesNoMoreThanItsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, n := range []int{0, 1, 5} {
			s := Rate(n, time.Minute)
			time.Sleep(24 * time.Hour)
			if got := admitted(s, 100); got != n || Validate(s) != nil || s.Sample(Call{}).Skip != SkipRate {
				t.Errorf("Rate(%d) admitted %d", n, got)
			}
		}
	})
}

func TestRateHoldsAcrossShortRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		total := 0
		for range 6000 { // a job of one minute, started anew each time
			s := Rate(6, time.Hour)
			time.Sleep(time.Minute)
			total += admitted(s, 10)
		}
		checkShare(t, "runs with a sampled call", total, 6000, 0.1)
	})
}

func TestRateSpendsNothingOnACallThatAnotherMemberRefuses(t *testing.T) {
	keyed := Func(func(c Call) bool { return c.Key != "" })
	for name, build := range map[string]func(r Sampler) Sampler{
		"first":        func(r Sampler) Sampler { return AllOf(r, keyed) },
		"nested":       func(r Sampler) Sampler { return AllOf(AnyOf(Probability(0), AllOf(r)), keyed) },
		"twice":        func(r Sampler) Sampler { return AllOf(r, r, keyed) },
		"other branch": func(r Sampler) Sampler { return AnyOf(AllOf(r, keyed), Probability(0)) },
		"another cap":  func(r Sampler) Sampler { return AnyOf(AllOf(r, Rate(1, forever)), AllOf(keyed, r)) },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := build(Rate(1, time.Second))
			time.Sleep(time.Second)
			if admitted(s, 10) != 0 || s.Sample(Call{Key: "a"}).Skip != Sampled || s.Sample(Call{Key: "a"}).Skip != SkipRate {
				t.Errorf("%s: the one turn did not go to the one admitted call", name)
			}
		})
	}
}

// work does calls of 10 ms each, and returns what the sampled ones added.
func work(s Sampler, calls int, cost time.Duration) (added time.Duration) {
	for range calls {
		time.Sleep(10 * time.Millisecond)
		if s.Sample(Call{}).Skip == Sampled {
			time.Sleep(cost)
			Charge(s, cost)
			added += cost
		}
	}
	return added
}

func TestOverheadAdmitsAllUntilTheAllowanceIsSpentAndThenItsFraction(t *testing.T) {
	for _, cost := range []time.Duration{2 * time.Millisecond, 50 * time.Millisecond, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := AnyOf(AllOf(Overhead(0.1, 5*time.Second)))
			if added := work(s, int(5*time.Second/cost), cost); added != 5*time.Second {
				t.Errorf("cost %v: only %v of the allowance was used", cost, added)
			}
			time.Sleep(24 * time.Hour) // earns next to nothing
			if added := work(s, 10_000, cost); added < 9900*time.Millisecond || added > 10100*time.Millisecond+cost {
				t.Errorf("cost %v: %v was added to 100 s", cost, added)
			}
		})
	}
}

func TestOverheadPaysBackLongAndOverlappingCandidates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Overhead(0.1, 0)
		time.Sleep(time.Minute)
		Charge(s, time.Minute)
		Charge(s, time.Minute)
		time.Sleep(21*time.Minute - time.Second) // 2 minutes are 10% of 20, and 22 in all
		before := s.Sample(Call{})
		time.Sleep(time.Second)
		if after := s.Sample(Call{}); before.Skip != SkipOverhead || after.Skip != Sampled {
			t.Errorf("before: %v, after: %v", before, after)
		}
	})
}

func TestOverheadSurvivesExtremes(t *testing.T) {
	for _, fraction := range []float64{0, 1e-300, 1} {
		s := Overhead(fraction, time.Second)
		Charge(s, -time.Hour)
		first := admitted(s, 1)
		for range 5 {
			Charge(s, math.MaxInt64)
		}
		if first != 1 || admitted(s, 1) != 0 {
			t.Errorf("fraction %v: wrong decision", fraction)
		}
	}
}

func TestBadSettingsAreReportedAndAdmitNothing(t *testing.T) {
	for want, s := range map[string]Sampler{
		"NaN": Probability(math.NaN()), "5% is 0.05": Sticky(5), "-1": Probability(-1), "10% is 0.1": Overhead(10, 0),
		"negative": Overhead(0.1, -1), "positive period": Rate(1, 0), "no members": AnyOf(),
		"member 2 of AllOf": AllOf(Probability(1), nil), "nil": AnyOf((*Dial)(nil)), "member 1 of AnyOf": AllOf(AnyOf(Rate(-1, 1))),
	} {
		if err := Validate(s); err == nil || !strings.Contains(err.Error(), want) || admitted(s, 100) != 0 || CurrentProbability(s) != 0 {
			t.Errorf("want an error with %q and no calls; got %v", want, err)
		}
	}
	if Validate(nil) == nil || Validate(Func(nil)) == nil {
		t.Error("nil is valid")
	}
}

func TestCombinedProbabilityIsWhatIsAdmitted(t *testing.T) {
	s := AnyOf(AllOf(Probability(0.5), Probability(0.5)), Probability(0.5))
	checkShare(t, "combined", admitted(s, 100_000), 100_000, CurrentProbability(s))
}

func TestSamplingAllocatesNothing(t *testing.T) {
	s := AllOf(Sticky(1), Rate(1e9, time.Second), AnyOf(Probability(0), mustWindow(t, "a=daily Asia/Tokyo except 2020-01-01")), Overhead(1, 0))
	if n := testing.AllocsPerRun(100, func() { s.Sample(Call{Key: "a"}); Charge(s, 1) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
