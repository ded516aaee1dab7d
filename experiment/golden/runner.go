package golden

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/penguin/penguin/internal/render"
)

// maxHangs keeps code that hangs on every case from holding up a test for hours.
const maxHangs = 3

// A runner runs the user's code on goroutines that can be given up on.
type runner struct {
	budget time.Duration
	hangs  int
}

// alone is the next of a trial that no other follows.
func alone(Result) *trial { return nil }

// A shift is one goroutine that runs trials, one after another, until there are no
// more or one of them does not return. Handing each trial over would take longer
// than most trials do.
type shift struct {
	*runner
	next func(Result) *trial // is given each result that a trial returns
	done chan Result

	mu      sync.Mutex // the goroutine holds it between trials
	current *trial     // nil: the shift is over
	began   time.Time
}

// do runs first, and then whatever next returns, unless that is nil. It
// returns the result of the last trial, after which next is not called again.
func (r *runner) do(ctx context.Context, first *trial, next func(Result) *trial) Result {
	s := &shift{runner: r, next: next, done: make(chan Result, 1), current: first, began: time.Now()}
	go s.work(first)
	timer := time.NewTimer(r.budget)
	defer timer.Stop()
	for {
		select {
		case result := <-s.done:
			return result
		case <-timer.C:
			timer.Reset(s.enforceBudget())
		case <-ctx.Done():
			s.giveUp(Result{Err: context.Cause(ctx)})
			return <-s.done
		}
	}
}

func (s *shift) work(t *trial) {
	running := false
	defer func() {
		if running {
			s.giveUp(Result{Outcome: Panic, Err: crash(recover())})
		}
	}()
	for t != nil {
		running = true
		result := t.perform()
		running = false
		t = s.advance(result)
	}
}

// advance ends the current trial, and returns the next one or nil.
func (s *shift) advance(result Result) *trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return nil
	}
	result = s.current.end(result)
	if s.current, s.began = s.next(result), time.Now(); s.current == nil {
		s.done <- result
	}
	return s.current
}

// enforceBudget gives up on a trial that is over budget, and says when to look again.
func (s *shift) enforceBudget() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if left := s.budget - time.Since(s.began); left > 0 {
		return left
	}
	if s.current != nil {
		s.hangs++
		s.endLocked(Result{Outcome: OverBudget, Err: fmt.Errorf("the code did not return within %v: see golden.WithBudget", s.budget)})
	}
	return s.budget
}

func (s *shift) giveUp(result Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.endLocked(result)
	}
}

func (s *shift) endLocked(result Result) {
	s.done <- s.current.end(result)
	s.current = nil
}

// crash describes a panic while it unwinds, down to the subject.
func crash(recovered any) error {
	var text strings.Builder
	switch recovered.(type) {
	case nil:
		text.WriteString("runtime.Goexit was called")
	case string, error:
		fmt.Fprint(&text, recovered)
	default:
		text.WriteString(render.Value(recovered))
	}
	var pcs [48]uintptr
	const ownDepth = 3 // Callers, crash and the deferred function
	frames := runtime.CallersFrames(pcs[:runtime.Callers(ownDepth, pcs[:])])
	for frame, more := frames.Next(); more && !strings.Contains(frame.Function, "/experiment/golden.(*"); frame, more = frames.Next() {
		if !strings.HasPrefix(frame.Function, "runtime.") {
			fmt.Fprintf(&text, "\n%s\n\t%s:%d", frame.Function, frame.File, frame.Line)
		}
	}
	return errors.New(text.String())
}
