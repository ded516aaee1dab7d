package experiment

import (
	"sync"
	"sync/atomic"
	"time"
)

// A waiter wakes the goroutine that supervises a call. A wake-up is only a
// hint to look again, so waiters are reused with their timers still running,
// and most calls touch no timer at all.
type waiter struct {
	woken chan struct{}
	timer *time.Timer
	epoch time.Time
	due   atomic.Int64 // when the timer fires, since epoch; zero once it has
}

func (w *waiter) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// sleep returns at start+until or sooner, and reports whether done is closed.
func (w *waiter) sleep(start time.Time, now, until time.Duration, done <-chan struct{}) bool {
	at := int64(start.Sub(w.epoch) + until)
	if due := w.due.Load(); due == 0 || due > at {
		w.due.Store(at)
		if w.timer == nil {
			w.timer = time.AfterFunc(until-now, func() { w.due.Store(0); w.wake() })
		} else {
			w.timer.Reset(until - now)
		}
	}
	if done == nil {
		<-w.woken
		return false
	}
	select {
	case <-w.woken:
		return false
	case <-done:
		return true
	}
}

type waiterPool struct{ pool sync.Pool }

func (p *waiterPool) get(now time.Time) *waiter {
	if !inFakeTime(now) {
		if w, ok := p.pool.Get().(*waiter); ok {
			return w
		}
	}
	return &waiter{woken: make(chan struct{}, 1), epoch: now}
}

func (p *waiterPool) put(w *waiter) {
	if !inFakeTime(w.epoch) {
		p.pool.Put(w)
	} else if w.timer != nil {
		w.timer.Stop()
	}
}

// inFakeTime tells a testing/synctest bubble by its clock, which has no
// monotonic reading. A channel that crosses a bubble's edge is a fatal error.
func inFakeTime(now time.Time) bool {
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the reading
}
