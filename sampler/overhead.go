package sampler

import (
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

const (
	// maxIdleCredit is how much unused time an overhead cap remembers. Without a
	// bound, a quiet night would pay for an uncapped morning.
	maxIdleCredit = time.Second

	// forever is past any process's life, and small enough to add twice.
	forever = 100 * 365 * 24 * time.Hour
)

// Overhead admits every call until sampled calls have added allowance to the
// run. From then on they may add at most fraction (0.1 is 10%) to the rest of
// the wall-clock time: a call that added 1 s is followed by 10 s with no
// sampling. The allowance is granted once. Costs come from [Charge], which
// experiments call, so calls in flight are not counted until they end.
func Overhead(fraction float64, allowance time.Duration) Sampler {
	switch {
	case !(fraction >= 0 && fraction <= 1):
		return invalid{SkipOverhead, fmt.Errorf("sampler: overhead %v is not from 0 to 1; 10%% is 0.1", fraction)}
	case allowance < 0:
		return invalid{SkipOverhead, fmt.Errorf("sampler: overhead allowance %v is negative; use 0 for none", allowance)}
	}
	return &overheadCap{stretch: 1 + 1/math.Abs(fraction), allowance: min(allowance, forever), start: time.Now()}
}

type overheadCap struct {
	stretch   float64 // wall-clock time that pays for one unit of cost, that unit included
	allowance time.Duration
	start     time.Time
	spent     atomic.Int64 // of the allowance; no longer written once that is gone
	paidAt    atomic.Int64 // when, after start, all costs so far are paid back
}

func (o *overheadCap) Sample(Call) Decision {
	if time.Duration(o.spent.Load()) < o.allowance {
		return Decision{}
	}
	return admitIf(!math.IsInf(o.stretch, 1) && time.Since(o.start) >= time.Duration(o.paidAt.Load()), SkipOverhead)
}

func (o *overheadCap) Charge(cost time.Duration) {
	cost = min(cost, forever)
	if cost > 0 && time.Duration(o.spent.Load()) < o.allowance {
		cost = min(cost, time.Duration(o.spent.Add(int64(cost)))-o.allowance)
	}
	if cost <= 0 {
		return
	}
	earliest := time.Since(o.start) - cost - maxIdleCredit
	payback := time.Duration(min(float64(cost)*o.stretch, float64(forever)))
	for {
		old := o.paidAt.Load()
		paidAt := min(max(time.Duration(old), earliest)+payback, forever)
		if o.paidAt.CompareAndSwap(old, int64(paidAt)) {
			return
		}
	}
}
