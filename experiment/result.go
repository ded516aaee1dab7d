package experiment

import (
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
)

// settle publishes the outcome that the candidate's goroutine reached.
func (a *attempt[In, Out]) settle(r *publisher.Result) {
	now := a.call.elapsed()
	a.call.lastSettled.Store(int64(now))
	a.state.Store(settled)
	a.leave()
	a.publish(r, now)
}

// report publishes, behind the supervisor, an attempt that was never judged.
func (a *attempt[In, Out]) report(now time.Duration, reason error) {
	if a.reported {
		return
	}
	a.reported = true
	a.call.lastSettled.Store(int64(now))
	outcome := publisher.Inconclusive
	if a.state.Load() == overBudget {
		if a.took.Load() == 0 {
			outcome = publisher.OverBudget
		} else {
			reason = ownError("the candidate returned, but the checks after it did not within the budget")
		}
	}
	go func() {
		var r publisher.Result
		defer a.publish(&r, now)
		a.describeCutShort(&r, outcome, reason)
	}()
}

// describeCutShort lets a mismatch stand if only the search for noise failed.
func (a *attempt[In, Out]) describeCutShort(r *publisher.Result, outcome publisher.Outcome, reason error) {
	if fallback := a.fallback.Load(); fallback != nil {
		*r = *fallback
	} else {
		a.call.describeUnjudged(r, outcome, reason)
	}
}

// publish completes r from what the call owns, so the caller may have left.
func (a *attempt[In, Out]) publish(r *publisher.Result, now time.Duration) {
	c, e := a.call, a.call.experiment
	defer a.account(r, now) // even if a masking function calls runtime.Goexit
	r.Experiment, r.Version, r.Candidate = e.name, e.version, a.name
	r.Time, r.Window = c.start, c.window
	r.ControlDuration = c.controlTook
	if took := a.took.Load(); took > 0 {
		r.CandidateDuration = time.Duration(took - 1)
	} else if a.state.Load() > settled {
		r.CandidateDuration = a.waited
	}
	if c.key != "" {
		r.Key = e.masker.Label("key", c.key)
	}
	if len(c.labels) > 0 {
		r.Labels = make(map[string]string, len(c.labels))
		for name, value := range c.labels {
			r.Labels[e.masker.Label("label", name)] = e.masker.Label(name, value)
		}
	}
	if c.trial != nil {
		*r = c.describeTrial(*r)
	} else if r.Outcome != publisher.Match {
		c.describeInput(r)
	}
}

func (a *attempt[In, Out]) account(r *publisher.Result, now time.Duration) {
	c := a.call
	c.experiment.outcomes[r.Outcome].Add(1)
	if c.unsettled.Add(-1) == 0 {
		c.endSandboxes()
	}
	c.publish(&a.ctx.values, r, now)
}

// describeTrial takes and returns a value so that results stay off the heap elsewhere.
func (c *callState) describeTrial(r publisher.Result) publisher.Result {
	outcome := r.Outcome
	c.experiment.guard(publisher.FaultHook, func() { c.trial.Describe(&r, c.experiment.masker) })
	r.Outcome = outcome
	return r
}

func (c *call[In, Out]) describeInput(r *publisher.Result) {
	if input := c.shownInput(); input != nil {
		var masked bool
		r.Input, masked = c.experiment.masker.Show(inputPart, input)
		r.Masked = r.Masked || masked
	}
}

func (c *call[In, Out]) shownInput() any {
	if c.trial != nil {
		return nil
	}
	return c.original
}

// describeUnjudged gives an outcome without differences its one finding, so
// that it can be counted and clustered like the others. results are those of
// the two sides, if they may be read.
func (c *call[In, Out]) describeUnjudged(r *publisher.Result, outcome publisher.Outcome, reason error, results ...any) {
	*r = publisher.Result{Outcome: outcome, Cause: compare.InconclusiveCause}
	r.Reason = maskedError(c.experiment.masker.Knowing(append(results, c.shownInput())...), reason)
	finding := publisher.Finding{Kind: compare.Kind(outcome.String()), Count: 1}
	if outcome == publisher.OverBudget {
		r.Cause = compare.OverBudgetCause
	} else {
		finding.Class = kindOfReason(r.Reason)
	}
	r.Fingerprint = compare.Fingerprint(finding.Kind, "", finding.Class)
	finding.Fingerprint, finding.Cause = r.Fingerprint, r.Cause
	r.Findings = []publisher.Finding{finding}
}
