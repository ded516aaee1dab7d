package experiment

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/penguin/penguin/internal/adapter"
)

const (
	sweepEvery  = 100 * time.Millisecond
	slowControl = time.Second
	maxControl  = time.Minute

	errCrowded = ownError("the control was still running after a second, and slow controls held half of the slots")
)

// A runningControl is that of a trial which has no outcome yet.
type runningControl struct {
	call  *trialCall
	began time.Duration
}

// end leaves all that it can to the background.
func (r runningControl) end(obstacle error) {
	c := r.call
	c.controlTook, c.obstacle = c.elapsed()-r.began, obstacle
	c.experiment.crew.start((*sequel)(c), c.start)
}

// A sequel is what follows a trial's control.
type sequel trialCall

func (s *sequel) run() {
	c := (*trialCall)(s)
	c.addAttempts()
	c.attempts[0].function = func(ctx context.Context, t adapter.Trial) (struct{}, error) { return struct{}{}, t.Candidate(ctx) }
	c.enlist()
	c.supervise(c.obstacle, c.elapsed())
}

// runningControls finds the controls that are not worth waiting for. Whoever
// takes one off the list ends it. One sweep costs callers less than a timer each.
type runningControls struct {
	mu       sync.Mutex
	list     []runningControl // oldest first
	sweepDue bool
}

func (s *runningControls) add(r runningControl) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(s.list, r)
	s.sweepLater()
}

func (s *runningControls) remove(r runningControl) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, listed := range slices.Backward(s.list) {
		if listed == r {
			s.list = slices.Delete(s.list, i, i+1)
			return true
		}
	}
	return false
}

func (s *runningControls) sweepLater() {
	if !s.sweepDue && len(s.list) > 0 {
		s.sweepDue = true
		time.AfterFunc(sweepEvery, s.sweep)
	}
}

// sweep spares the oldest of the slow: otherwise, under steady load, none would ever finish.
func (s *runningControls) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var slow int64
	s.list = slices.DeleteFunc(s.list, func(r runningControl) bool {
		c, e := r.call, r.call.experiment
		obstacle := contain(c.trial.Obstacle)
		switch took, limit := c.elapsed()-r.began, max(maxControl, e.budget); {
		case obstacle != nil || took < slowControl:
		case took >= limit:
			obstacle = ownError(fmt.Sprintf("the control was still running after %v", limit))
		case 2*slow >= e.maxInFlight:
			obstacle = errCrowded
		default:
			slow++
		}
		if obstacle != nil {
			c.controlLeft = true
			r.end(obstacle)
		}
		return obstacle != nil
	})
	s.sweepDue = false
	s.sweepLater()
}
