package experiment

import (
	"sync/atomic"
	"time"
)

// crewLinger is how long a goroutine may stay idle for the next job.
const crewLinger = 10 * time.Millisecond

type job interface{ run() }

// A crew reuses goroutines between calls that follow each other closely. A new
// goroutine must grow its stack, which costs more than the rest of a call.
type crew struct {
	jobs    chan job // nil for an experiment made in fake time
	idle    atomic.Int64
	reaping atomic.Bool
}

func (c *crew) start(j job, now time.Time) {
	if c.jobs == nil || inFakeTime(now) {
		go j.run()
		return
	}
	select {
	case c.jobs <- j:
	default:
		go c.work(j)
	}
}

func (c *crew) work(j job) {
	for ; j != nil; j = c.next() {
		j.run()
	}
}

func (c *crew) next() job {
	c.idle.Add(1)
	defer c.idle.Add(-1)
	c.reapLater()
	return <-c.jobs
}

func (c *crew) reapLater() {
	if !c.reaping.Load() && !c.reaping.Swap(true) {
		time.AfterFunc(crewLinger, func() {
			c.dismiss()
			c.reaping.Store(false)
			if c.idle.Load() > 0 {
				c.reapLater()
			}
		})
	}
}

// dismiss ends the goroutines that are idle now.
func (c *crew) dismiss() {
	for {
		select {
		case c.jobs <- nil:
		default:
			return
		}
	}
}
