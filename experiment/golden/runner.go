package golden

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/render"
)

// maxTimeouts keeps code that hangs on every case from holding up a test for hours.
const maxTimeouts = 3

// A runner runs the user's code on a goroutine that can be given up on. It keeps
// that goroutine, and its grown stack, from one case to the next.
type runner struct {
	work     chan func() Result // nil: there is no goroutine
	results  chan Result
	timeouts int
}

func (r *runner) do(ctx context.Context, limit time.Duration, f func() Result) Result {
	if r.timeouts >= maxTimeouts {
		return Result{Err: fmt.Errorf("it was not run, because %d cases were over budget", maxTimeouts)}
	}
	if r.work == nil {
		r.work, r.results = make(chan func() Result, 1), make(chan Result, 1)
		go serve(r.work, r.results)
	}
	r.work <- f
	timer := time.NewTimer(limit)
	defer timer.Stop()
	var result Result
	select {
	case result = <-r.results:
		if result.Outcome != Panic {
			return result
		}
	case <-timer.C:
		r.timeouts++
		result = Result{Outcome: OverBudget, Err: fmt.Errorf("the code did not return within %v: see golden.WithBudget", limit)}
	case <-ctx.Done():
		result.Err = context.Cause(ctx)
	}
	r.stop()
	return result
}

func (r *runner) stop() {
	if r.work != nil {
		close(r.work)
		r.work = nil
	}
}

func serve(work <-chan func() Result, results chan<- Result) {
	running := false
	defer func() {
		if running {
			results <- Result{Outcome: Panic, Err: crash(recover())}
		}
	}()
	for f := range work {
		running = true
		results <- f()
		running = false
	}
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
