// Package httpdiff sends a list of requests to two sides, and reports how the
// responses differ and what was not verified.
package httpdiff

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/requestlist"
	"github.com/penguin/penguin/internal/route"
)

// A Run compares two sides.
type Run struct {
	Control, Candidate Side
	Rules              compare.Rule
	Parallel           int        // requests in flight on each side
	Routes             *route.Set // for a request that matches none, one is guessed

	// Save, if set, is given the control's whole responses, and there is no Candidate.
	Save func(index int, request *exchange.Request, response *exchange.Response) error

	done, different atomic.Int64
}

// Progress may be called while Do runs.
func (r *Run) Progress() (done, different int) { return int(r.done.Load()), int(r.different.Load()) }

// Do sends the items that are not held. Safe ones go side by side; any other
// goes alone, after all before it, so that a read sees the writes above it. If
// ctx ends, the rest is reported as trouble.
func (r *Run) Do(ctx context.Context, items []requestlist.Item) *Report {
	control, candidate := &watched{Side: r.Control, name: "control"}, &watched{Side: r.Candidate, name: "candidate"}
	results := newTally(items, r.Routes)
	try := func(i int) {
		result := r.try(ctx, control, candidate, i, &items[i])
		results.add(i, result)
		if r.done.Add(1); result.diff.Total > 0 {
			r.different.Add(1)
		}
	}
	var workers, inFlight sync.WaitGroup
	queue := make(chan int)
	for range min(max(r.Parallel, 1), len(items)) {
		workers.Go(func() {
			for i := range queue {
				try(i)
				inFlight.Done()
			}
		})
	}
	for i := range items {
		switch item := &items[i]; {
		case item.Held != "":
			results.hold(i)
			r.done.Add(1)
		case item.Safe():
			inFlight.Add(1)
			queue <- i
		default:
			inFlight.Wait()
			try(i)
		}
	}
	close(queue)
	workers.Wait()
	return results.report()
}

// A result is what became of one request.
type result struct {
	status  int // the control's
	diff    compare.Diff
	trouble []string
	saved   bool
}

func (r *Run) try(ctx context.Context, control, candidate *watched, i int, item *requestlist.Item) (res result) {
	if item.Trouble != "" {
		return result{trouble: []string{item.Trouble}}
	}
	for _, side := range []*watched{control, candidate} {
		if side.dead() {
			return result{trouble: []string{fmt.Sprintf("not sent, since the %s failed %d requests and answered none", side.name, patience)}}
		}
	}
	var a, b *exchange.Response
	var errA, errB error
	if r.Save != nil {
		a, errA = control.Answer(ctx, i, &item.Request)
	} else if item.Safe() {
		var other sync.WaitGroup
		other.Go(func() { b, errB = candidate.Answer(ctx, i, &item.Request) })
		a, errA = control.Answer(ctx, i, &item.Request)
		other.Wait()
	} else if a, errA = control.Answer(ctx, i, &item.Request); errA == nil { // or only the candidate would be changed
		b, errB = candidate.Answer(ctx, i, &item.Request)
	}
	for _, err := range []error{errA, errB} {
		if err != nil && ctx.Err() != nil {
			return result{trouble: []string{"interrupted"}}
		} else if err != nil {
			res.trouble = append(res.trouble, err.Error())
		}
	}
	if res.trouble != nil {
		return res
	} else if r.Save != nil {
		return r.save(i, item, a)
	}
	c := compare.Begin(r.Rules)
	exchange.Compare(&c, a, b)
	res = result{status: a.Status, diff: c.Diff()}
	for _, obstacle := range res.diff.Obstacles {
		if a.TooLarge || b.TooLarge {
			obstacle.Reason += " (see --max-body)"
		}
		res.trouble = append(res.trouble, obstacle.Reason)
	}
	return res
}

func (r *Run) save(i int, item *requestlist.Item, response *exchange.Response) result {
	var err error
	switch {
	case response.TooLarge:
		err = errors.New("the body is larger than the limit (see --max-body)")
	case response.CutOff:
		err = errors.New("the response was cut off")
	default:
		err = r.Save(i, &item.Request, response)
	}
	if err != nil {
		return result{trouble: []string{"not recorded: " + err.Error()}}
	}
	return result{status: response.Status, saved: true}
}

// patience keeps a side that is down from costing a timeout for every request.
const patience = 20

type watched struct {
	Side
	name     string
	answered atomic.Bool
	failures atomic.Int64
}

func (w *watched) Answer(ctx context.Context, index int, r *exchange.Request) (*exchange.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	response, err := w.Side.Answer(ctx, index, r)
	if err == nil {
		w.answered.Store(true)
		return response, nil
	}
	if ctx.Err() == nil {
		w.failures.Add(1)
	}
	return nil, fmt.Errorf("%s: %w", w.name, err)
}

func (w *watched) dead() bool { return w.failures.Load() >= patience && !w.answered.Load() }
