package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
)

// A fault is what is planted in one call.
type fault string

const (
	none            fault = "nothing"
	bothFail        fault = "an error on both sides"
	controlPanics   fault = "a panic in the control"
	callerLeaves    fault = "a caller that cancels"
	noisy           fault = "a noisy control"
	panics          fault = "a panic"
	exits           fault = "a Goexit"
	hangs           fault = "a hang"
	wrongValue      fault = "a wrong value"
	fails           fault = "an error"
	editsInput      fault = "an edited input"
	phantom         fault = "a phantom"
	storedPhantom   fault = "a stored phantom"
	leaksRows       fault = "leaked Rows"
	extraWrite      fault = "an extra write"
	chargesTwice    fault = "a repeated request"
	losesItsContext fault = "a write without the context"
)

// verdicts lists the outcomes that a fault may have. The first must be seen.
var verdicts = map[fault][]publisher.Outcome{
	none:            {publisher.Match},
	bothFail:        {publisher.Match},
	controlPanics:   {publisher.Inconclusive},
	callerLeaves:    {publisher.Inconclusive},
	noisy:           {publisher.Inconclusive, publisher.Mismatch}, // if the second run of the control is late
	panics:          {publisher.Panic},
	exits:           {publisher.Panic},
	hangs:           {publisher.OverBudget},
	wrongValue:      {publisher.Mismatch},
	fails:           {publisher.Mismatch},
	editsInput:      {publisher.Mismatch},
	phantom:         {publisher.Phantom},
	storedPhantom:   {publisher.Phantom, publisher.Mismatch},
	leaksRows:       {publisher.Match},
	extraWrite:      {publisher.Mismatch},
	chargesTwice:    {publisher.Mismatch},
	losesItsContext: {publisher.Inconclusive},
}

// A call travels in the context to both sides and to the publishers.
type call struct {
	id       int64
	lane     *lane
	fault    fault
	luck     uint32             // decides what the unreliable publisher does
	returned chan struct{}      // for a hang: closed once the caller has its answer
	cancel   context.CancelFunc // for callerLeaves

	controls atomic.Int32
	results  [2]atomic.Int32 // of the faulty candidate and of the faithful one
}

func (c *call) String() string { return fmt.Sprintf("%s call %d with %s", c.lane.name, c.id, c.fault) }

type callKey struct{}

func callIn(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// control counts the runs of serve as the old code.
func control(serve service) service {
	return func(ctx context.Context, o *order) (bill, error) {
		c := callIn(ctx)
		if !c.lane.repeatsControl || !experiment.IsCandidate(ctx) {
			c.controls.Add(1)
			c.lane.controls.Add(1)
		}
		if c.fault == controlPanics {
			panic(c)
		}
		b, err := serve(ctx, o)
		if c.fault == noisy {
			b.Serial = rand.Uint64()
		}
		return b, err
	}
}

// faulty is serve with the call's fault. Those of the ledger are the warehouse's.
func faulty(serve service) service {
	return func(ctx context.Context, o *order) (bill, error) {
		b, err := serve(ctx, o)
		switch c := callIn(ctx); c.fault {
		case callerLeaves:
			c.cancel()
			<-ctx.Done()
			return bill{}, ctx.Err()
		case panics:
			panic("no price for " + o.Email)
		case exits:
			runtime.Goexit()
		case hangs: // a caller that waited for this would never return
			<-ctx.Done()
			<-c.returned
			time.Sleep(budget)
		case wrongValue:
			b.Total++
			b.Email += ".jp"
		case fails:
			return bill{}, fmt.Errorf("cannot bill %s for order %d", o.Email, o.ID)
		case editsInput:
			o.scribble()
		case phantom:
			b.Rounding++
		case storedPhantom:
			b.Discount++
		}
		return b, err
	}
}
