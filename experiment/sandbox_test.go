package experiment_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
)

// scripted is a sandbox that notes each step and misbehaves at one of them.
type scripted struct {
	at    string
	act   func() error
	extra bool

	mu    sync.Mutex
	steps []string
}

func (s *scripted) step(name string) error {
	s.mu.Lock()
	s.steps = append(s.steps, name)
	s.mu.Unlock()
	if name == s.at {
		return s.act()
	}
	return nil
}

func (s *scripted) Open(context.Context) (experiment.Session, error) { return s, s.step("open") }

func (s *scripted) Control(ctx context.Context) context.Context {
	_ = s.step("control")
	ctx, cancel := context.WithCancel(context.WithValue(ctx, contextKey("side"), "control"))
	cancel()
	return ctx
}

func (s *scripted) Candidate(ctx context.Context) context.Context {
	_ = s.step("candidate")
	return context.WithValue(ctx, contextKey("side"), "candidate")
}

func (s *scripted) Check(_ context.Context, c *compare.Comparison) error {
	if s.extra {
		c.Add(compare.Difference{Path: compare.Part("calls"), Kind: compare.Extra, Candidate: "commit", Cause: compare.CallsCause})
	}
	return s.step("check")
}

func (s *scripted) Confirm(context.Context) error { return s.step("confirm") }
func (s *scripted) Keep(in, out any, err error)   { _ = s.step(fmt.Sprint("keep ", in, out, err)) }
func (s *scripted) Close()                        { _ = s.step("close") }
func (s *scripted) NeedsControlFirst() bool       { return true }

func TestASandboxSurroundsBothSidesAndCannotCancelTheControl(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		sandbox := &scripted{extra: true}
		r := f.rig(t, experiment.WithSandbox(sandbox))
		expecting := func(side string) function {
			return func(ctx context.Context, n int) (stock, error) {
				wantEqual[any](t, "side", ctx.Value(contextKey("side")), side)
				return stock{"SKU-1": n}, ctx.Err()
			}
		}
		r.call(t.Context(), expecting("control"), expecting("candidate"))
		wantEqual(t, "cause", r.only(publisher.Mismatch).Cause, compare.CallsCause)
		wantEqual(t, "steps", strings.Join(sandbox.steps, ", "), "open, control, candidate, check, confirm, keep 7 map[SKU-1:7] <nil>, close")
	})
}

var misbehaviours = map[string]func() error{
	"panics": func() error { panic("no") },
	"Goexit": func() error { runtime.Goexit(); return nil },
	"hangs":  func() error { time.Sleep(5 * time.Second); return nil },
	"fails":  func() error { return errors.New("no snapshot") },
}

func TestASandboxThatCannotOpenOnlySkipsAndTheOthersAreClosed(t *testing.T) {
	for name, act := range misbehaviours {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				first := &scripted{}
				r := f.rig(t, experiment.WithSandbox(first, &scripted{at: "open", act: act}))
				if took := r.call(t.Context(), legacy, explode); took > 250*ms {
					t.Errorf("the caller waited %v", took)
				}
				r.close()
				r.wantSkips(publisher.SkipSandbox, 1)
				r.wantFault(publisher.FaultSandbox)
				wantEqual(t, "steps", strings.Join(first.steps, ", "), "open, control, close")
			})
		})
	}
}

func TestASandboxThatFailsLaterMakesTheRunInconclusive(t *testing.T) {
	for _, at := range []string{"check", "confirm"} {
		for name, act := range misbehaviours {
			t.Run(at+" "+name, func(t *testing.T) {
				eachForm(t, func(t *testing.T, f form) {
					sandbox := &scripted{at: at, act: act}
					r := f.rig(t, experiment.WithSandbox(sandbox))
					if took := r.call(t.Context(), legacy, offByOne); took > 300*ms {
						t.Errorf("the caller waited %v", took)
					}
					r.only(publisher.Inconclusive)
					wantEqual(t, "closes", strings.Count(strings.Join(sandbox.steps, " "), "close"), 1)
				})
			})
		}
	}
}

func TestASandboxThatCannotCloseDelaysNoResult(t *testing.T) {
	for name, act := range misbehaviours {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t, experiment.WithSandbox(&scripted{at: "close", act: act}))
				if took := r.call(t.Context(), legacy, legacy); took > 50*ms {
					t.Errorf("the caller waited %v", took)
				}
				r.only(publisher.Match)
			})
		})
	}
}

func TestASandboxIsClosedWhileAnAbandonedCandidateStillRuns(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		start := time.Now()
		var closedAfter time.Duration
		r := f.rig(t, experiment.WithSandbox(&scripted{at: "close", act: func() error { closedAfter = time.Since(start); return nil }}))
		r.call(t.Context(), legacy, taking(5*time.Second, legacy))
		r.only(publisher.OverBudget)
		wantEqual(t, "closed after", closedAfter, 250*ms)
	})
}
