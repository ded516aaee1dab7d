package sampler

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// Rate admits on average at most n calls per period. Unused turns are saved,
// up to n. If n is 0 it admits nothing.
//
// It starts with no turns saved, and the first comes at a random moment within
// period/n. So the average also holds for a job that is started again and
// again, however short each run.
func Rate(n int, period time.Duration) Sampler {
	switch {
	case n < 0 || period <= 0:
		return invalid{SkipRate, fmt.Errorf("sampler: rate of %d per %v needs a count of 0 or more and a positive period, such as Rate(10, time.Second)", n, period)}
	case n == 0:
		return invalid{skip: SkipRate}
	}
	r := &rateCap{
		limiter:  rate.NewLimiter(rate.Limit(float64(n)/period.Seconds()), n),
		interval: float64(min(period, forever)) / float64(n),
		start:    time.Now(),
	}
	r.spend(r.start.Add(-time.Duration(rand.Float64()*r.interval)), n)
	return r
}

type rateCap struct {
	interval float64 // nanoseconds per token
	start    time.Time
	nextAt   atomic.Int64 // when, after start, there is a token: refusing takes no lock

	// mu makes times reach the limiter in order; one that ran backwards would earn tokens twice.
	mu      sync.Mutex
	limiter *rate.Limiter
}

func (r *rateCap) Sample(Call) Decision { return admitIf(r.ready() && r.take(), SkipRate) }

func (r *rateCap) ready() bool { return time.Since(r.start) >= time.Duration(r.nextAt.Load()) }

func (r *rateCap) take() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.spend(time.Now(), 1)
}

func (r *rateCap) spend(now time.Time, tokens int) bool {
	ok := r.limiter.AllowN(now, tokens)
	wait := time.Duration(max(0, 1-r.limiter.TokensAt(now)) * r.interval)
	r.nextAt.Store(int64(now.Sub(r.start) + wait))
	return ok
}
