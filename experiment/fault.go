package experiment

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
)

// A topic is what log lines are limited by, so that one flood hides no other.
type topic uint8

// Each fault is a topic too.
const (
	topicSetup            = topic(publisher.FaultSetup)
	topicUncopyable topic = topic(label.NumFaults) + iota
	topicPause
	topicDropped
	topicThrottled
	numTopics
)

const (
	noticeEvery   = time.Minute
	noticeBurst   = 3
	maxStuckLines = 4
)

type notices struct {
	limits    [numTopics]atomic.Pointer[rate.Limiter]
	writing   atomic.Int32
	throttled atomic.Bool
}

func (n *notices) allow(t topic) bool {
	if n.limits[t].Load() == nil {
		n.limits[t].CompareAndSwap(nil, rate.NewLimiter(rate.Every(noticeEvery), noticeBurst))
	}
	return n.writing.Load() < maxStuckLines && n.limits[t].Load().Allow()
}

// fault counts and logs err. given are the raw values that the failed code was
// handed, so that they are masked where its message repeats them.
func (e *Experiment) fault(kind publisher.Fault, err error, given ...any) {
	count := e.faults[kind].Add(1)
	if e.notices.allow(topic(kind)) {
		e.write("contained a fault", []zap.Field{zap.Stringer("in", kind), zap.Uint64("count", count), e.errorField(err, given...)})
	}
}

func (e *Experiment) errorField(err error, given ...any) zap.Field {
	if e.masker == nil {
		return zap.String("error", "the masker could not be made; check PENGUIN_KEY")
	}
	return zap.String("error", maskedError(e.masker.Knowing(slices.Clone(given)...), err))
}

func (e *Experiment) notice(t topic, message string, fields ...zap.Field) {
	if e.notices.allow(t) {
		e.write(message, fields)
	}
}

func (e *Experiment) noticeThrottling() {
	if !e.notices.throttled.Load() && !e.notices.throttled.Swap(true) {
		e.notice(topicThrottled, "candidates have cost 5 s, so from now on they may add 10% to the run; experiment.WithSampler changes that")
	}
}

// write logs on another goroutine, since a log can block or panic too. It
// waits a little so that a program about to end still shows the line.
func (e *Experiment) write(message string, fields []zap.Field) {
	written := make(chan struct{})
	stuck := e.notices.writing.Add(1) > 1
	go func() {
		defer close(written)
		defer e.notices.writing.Add(-1)
		defer func() { _ = recover() }()
		e.log.Warn("penguin: "+message, append(fields, zap.String("experiment", e.name))...)
	}()
	if !stuck {
		select {
		case <-written:
		case <-time.After(publishGrace / 2):
		}
	}
}

// ownError is text that the library wrote and that holds no user data.
type ownError string

func (e ownError) Error() string { return string(e) }

func maskedError(m *mask.Masker, err error) string {
	if own, ok := err.(ownError); ok { //nolint:errorlint // what wraps it may hold user data
		return string(own)
	}
	return m.Message(fmt.Sprint(err)) // fmt survives an Error method that panics
}

// freeze reads err's message now, so that no later step runs its Error method.
// If that panics, it returns err as it is, and false.
func freeze(err error) (frozen error, ok bool) {
	if v := reflect.ValueOf(err); err == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return err, true // compare never calls a method on either
	}
	frozen = err
	ok = contain(func() error { frozen = &deep.FrozenError{Message: err.Error(), Err: err}; return nil }) == nil
	return frozen, ok
}

// thaw returns the error that freeze was given.
func thaw(err error) error {
	if frozen, ok := err.(*deep.FrozenError); ok { //nolint:errorlint // only our own wrapper
		return frozen.Err
	}
	return err
}

// guard runs the user's code and turns its panic into a fault.
func (e *Experiment) guard(kind publisher.Fault, f func(), given ...any) (ok bool) {
	err := contain(func() error { f(); return nil })
	if err != nil {
		e.fault(kind, err, given...)
	}
	return err == nil
}

// contain turns a panic into an error.
func contain(f func() error) (err error) {
	returned := false
	defer func() {
		if !returned {
			err = panicError(recover())
		}
	}()
	err = f()
	returned = true
	return err
}

// panicError words what recover returned. Values other than text and errors
// are shown by type alone, since they could hold anything.
func panicError(recovered any) error {
	switch v := recovered.(type) {
	case nil:
		return errors.New("runtime.Goexit was called")
	case string, error:
		return fmt.Errorf("panic: %v", v)
	}
	return fmt.Errorf("panic with a value of type %T", recovered)
}
