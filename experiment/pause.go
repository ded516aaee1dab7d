package experiment

import (
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// callsPerOverrun is how many calls in time forgive one overrun. A run of
// overruns is not required, or a candidate that hangs on every other call
// would never pause.
const callsPerOverrun = 10

type pause struct {
	debt  atomic.Int64
	until atomic.Pointer[time.Time]
}

func (p *pause) active() bool {
	until := p.until.Load()
	if until == nil {
		return false
	}
	if time.Now().Before(*until) {
		return true
	}
	p.until.CompareAndSwap(until, nil)
	return false
}

func (p *pause) forgive() {
	if debt := p.debt.Load(); debt > 0 {
		p.debt.CompareAndSwap(debt, debt-1)
	}
}

func (e *Experiment) noteOverrun() {
	limit := e.pauseAfter * callsPerOverrun
	if e.pause.debt.Add(callsPerOverrun) < limit {
		return
	}
	e.pause.debt.Store(limit - callsPerOverrun) // an overrun right after the pause starts the next
	until := time.Now().Add(e.pauseFor)
	e.pause.until.Store(&until)
	e.notice(topicPause, "paused after repeated overruns; see experiment.WithBudget and WithPause", zap.Duration("for", e.pauseFor))
}
