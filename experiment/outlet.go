package experiment

import (
	"fmt"
	"sync"
	"time"

	"github.com/penguin/penguin/publisher"
)

const (
	maxDirect = 64   // calls of one publisher at a time
	maxQueued = 1024 // results behind a stalled publisher
)

// An outlet stands before one publisher. While the publisher keeps up, results
// go straight to it. Once it stalls they queue, so that callers stop paying
// for it, and past the queue's end they are dropped and counted. The queue is
// drained by as many goroutines as could have published directly: with fewer,
// one stall under steady load would never be caught up with.
type outlet struct {
	experiment *Experiment
	publisher  publisher.Publisher

	mu       sync.Mutex
	direct   int
	progress time.Duration // when the publisher last began work or finished some
	queue    []parcel
	draining int
}

type parcel struct {
	ctx    detachedContext
	result publisher.Result
}

// publish hands r to every publisher, and ends the attempt's task.
func (c *callState) publish(ctx *detachedContext, r *publisher.Result, now time.Duration) {
	e := c.experiment
	now += c.start.Sub(e.epoch)
	for _, o := range e.outlets[1:] {
		c.tasks.Add(1)
		e.publishing.Add(1)
		go c.deliverCopy(ctx, o, *r, now)
	}
	c.deliver(ctx, e.outlets[0], r, now)
}

func (c *callState) deliverCopy(ctx *detachedContext, o *outlet, r publisher.Result, now time.Duration) {
	c.deliver(ctx, o, &r, now)
}

func (c *callState) deliver(ctx *detachedContext, o *outlet, r *publisher.Result, now time.Duration) {
	defer c.endTask()
	defer c.experiment.publishing.Add(-1)
	direct, dropped := o.enter(ctx, r, now)
	if direct {
		defer o.exit()
		o.send(ctx, r)
	} else if dropped {
		c.experiment.dropped.Add(1)
		c.experiment.notice(topicDropped, fmt.Sprintf("publisher %T is stalled, so results are dropped", o.publisher))
	}
}

func (o *outlet) enter(ctx *detachedContext, r *publisher.Result, now time.Duration) (direct, dropped bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.direct == 0 {
		o.progress = now
	}
	switch {
	case o.draining == 0 && o.direct < maxDirect && now-o.progress < publishGrace:
		o.direct++
		return true, false
	case len(o.queue) >= maxQueued:
		return false, true
	}
	o.queue = append(o.queue, parcel{*ctx, *r})
	if o.draining == 0 || o.direct+o.draining < maxDirect {
		o.draining++
		o.experiment.publishing.Add(1)
		go o.drain()
	}
	return false, false
}

func (o *outlet) exit() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.direct--; o.direct > 0 {
		o.progress = time.Since(o.experiment.epoch)
	}
}

// drain sends one queued result and starts again for the next, so that a
// publisher's Goexit strands nothing.
func (o *outlet) drain() {
	o.mu.Lock()
	if len(o.queue) == 0 {
		o.queue = nil
		o.draining--
		o.mu.Unlock()
		o.experiment.publishing.Add(-1)
		return
	}
	next := o.queue[0]
	o.queue[0], o.queue = parcel{}, o.queue[1:]
	o.mu.Unlock()
	defer func() { go o.drain() }()
	o.send(&next.ctx, &next.result)
}

func (o *outlet) send(ctx *detachedContext, r *publisher.Result) {
	var err error
	returned := false
	defer func() {
		if !returned {
			err = panicError(recover())
		}
		if err != nil {
			o.experiment.fault(publisher.FaultPublisher, fmt.Errorf("%T: %w", o.publisher, err))
		}
	}()
	err = o.publisher.Publish(ctx, *r)
	returned = true
}
