package experiment

import (
	"context"
	"time"

	"github.com/penguin/penguin/internal/adapter"
	"github.com/penguin/penguin/publisher"
)

// A conductor is an experiment with the methods that only package shadow needs.
type conductor Experiment

func init() {
	adapter.ConductorOf = func(e any) adapter.Conductor { return (*conductor)(e.(*Experiment)) }
}

func (x *conductor) Admit(ctx context.Context, condition bool, input any) (adapter.Ticket, bool) {
	e := (*Experiment)(x)
	if e == nil {
		reportNilExperiment()
		return adapter.Ticket{}, false
	}
	if !condition {
		e.skip(publisher.SkipCondition)
		return adapter.Ticket{}, false
	}
	var t ticket
	ok := !e.skipsByChance() && admit(ctx, e, &e.runHooks, input, nil, 1, &t)
	return adapter.Ticket{Key: t.key, Window: t.window, Labels: t.labels}, ok
}

// A trialCall is a call whose input is the Trial, and whose result is in there too.
type trialCall = call[adapter.Trial, struct{}]

func (x *conductor) Conduct(ctx context.Context, admitted adapter.Ticket, trial adapter.Trial) {
	t := &ticket{experiment: (*Experiment)(x), slots: 1, key: admitted.Key, window: admitted.Window, labels: admitted.Labels}
	c := callWithoutAttempts[adapter.Trial, struct{}](ctx, t, immutable)
	c.trial, c.original, c.background, c.candidateFirst, c.start = trial, trial, true, false, time.Now()
	c.control.function = func(ctx context.Context, t adapter.Trial) (struct{}, error) { return struct{}{}, t.Control(ctx) }
	sandboxed, ok := c.openSandboxes()
	if !ok {
		_, _ = c.withdraw(publisher.SkipSandbox, trial) // nothing is compared
		return
	}
	running, invoke := runningControl{call: c}, c.control.invoke
	if len(c.sessions) > 0 {
		running.began, invoke = c.elapsed(), c.invokeMarked
	}
	c.experiment.controls.add(running)
	var obstacle error
	returned := false
	defer func() {
		if c.experiment.controls.remove(running) {
			running.end(whyNotCompared(ctx, trial, returned, obstacle))
		}
	}()
	_, obstacle = invoke(sandboxed, trial)
	returned = true
}

// whyNotCompared looks behind a panic, since that is also how a handler aborts.
func whyNotCompared(ctx context.Context, trial adapter.Trial, returned bool, err error) error {
	switch {
	case ctx.Err() != nil:
		return errCallerGone
	case returned:
		return err
	}
	if err := contain(trial.Obstacle); err != nil {
		return err
	}
	return errControlPanicked
}
