package experiment

import (
	"context"
	"errors"
	"maps"

	"github.com/penguin/penguin/internal/killswitch"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// A ticket is the right to run one sampled call. It holds the call's slots
// among the candidates in flight.
type ticket struct {
	experiment  *Experiment
	slots       int
	key, window string
	labels      map[string]string
}

// skipsCall is skipsByChance for a call with options.
func (e *Experiment) skipsCall(opts []CallOption) bool {
	if lastOption(opts, declineOption) == nil {
		return e.skipsByChance()
	}
	e.skip(publisher.SkipCondition)
	return true
}

// skipsByChance settles the commonest call, one that a plain probability turns
// away, with none of the care that the user's code needs. After false, admit
// must follow.
func (e *Experiment) skipsByChance() bool {
	if e.onlyGate == nil || e.closed.Load() || e.onlyGate.Sample(sampler.Call{}).Skip == sampler.Sampled {
		return false
	}
	e.skip(publisher.SkipProbability)
	return true
}

// admit fills in the ticket or counts one skip reason.
func admit[In any](ctx context.Context, e *Experiment, h *hooks[In], in In, opts []CallOption, slots int, t *ticket) bool {
	var reason publisher.SkipReason
	switch {
	case e.disabled:
		reason = publisher.SkipDisabled
	case e.closed.Load():
		reason = publisher.SkipClosed
	default:
		var ok bool
		if reason, ok = choose(ctx, e, h, in, opts, t); ok {
			if reason, ok = e.takeSlots(slots); ok {
				t.experiment, t.slots = e, slots
				return true
			}
		}
	}
	e.skip(reason)
	return false
}

// choose holds every step of admission that runs the user's code. The sampler
// comes before the checks that cost a context lookup or a clock read.
func choose[In any](ctx context.Context, e *Experiment, h *hooks[In], in In, opts []CallOption, t *ticket) (reason publisher.SkipReason, ok bool) {
	const returned = label.NumFaults
	blame := publisher.FaultHook
	defer func() {
		if blame != returned {
			reason, ok = publisher.SkipFault, false
			e.fault(blame, panicError(recover()), in)
		}
	}()

	if h.condition != nil && !h.condition(ctx, in) {
		blame = returned
		return publisher.SkipCondition, false
	}
	if opt := lastOption(opts, keyOption); opt != nil {
		t.key = opt.value
	} else if h.key != nil {
		t.key = h.key(ctx, in)
	}
	blame = publisher.FaultSampler
	var decision sampler.Decision
	if e.onlyGate == nil {
		decision = e.sampler.Sample(sampler.Call{Key: t.key})
	}
	if decision.Skip != sampler.Sampled {
		blame = returned
		return e.samplerRefusal(decision.Skip), false
	}
	blame = publisher.FaultHook
	if reason, ok = e.available(ctx); ok {
		t.window = decision.Window
		if h.labels != nil {
			t.labels = maps.Clone(h.labels(ctx, in))
		}
		t.addLabels(opts)
	}
	blame = returned
	return reason, ok
}

func (e *Experiment) samplerRefusal(reason sampler.SkipReason) publisher.SkipReason {
	switch reason {
	case sampler.SkipProbability:
		return publisher.SkipProbability
	case sampler.SkipWindow:
		return publisher.SkipWindow
	case sampler.SkipRate:
		return publisher.SkipRate
	case sampler.SkipOverhead:
		if e.defaultSampler {
			e.noticeThrottling()
		}
		return publisher.SkipOverhead
	}
	return publisher.SkipSampler
}

func (e *Experiment) available(ctx context.Context) (publisher.SkipReason, bool) {
	switch {
	case ctx == nil:
		e.fault(publisher.FaultSetup, errors.New("the context is nil; pass context.Background()"))
		return publisher.SkipFault, false
	case IsCandidate(ctx):
		return publisher.SkipNested, false
	case e.pause.active():
		return publisher.SkipPaused, false
	case killswitch.Disabled(e.name): // again, since programs load their environment after package variables are made
		return publisher.SkipDisabled, false
	}
	return 0, true
}

func (e *Experiment) takeSlots(slots int) (publisher.SkipReason, bool) {
	n := int64(slots)
	e.undecided.Add(1)
	if e.closed.Load() { // read after the count, so that Close sees this call or this call sees Close
		e.undecided.Add(-1)
		return publisher.SkipClosed, false
	}
	for {
		taken := e.inFlight.Load()
		if taken+n > max(e.maxInFlight, n) {
			e.undecided.Add(-1)
			return publisher.SkipAtCapacity, false
		}
		if e.inFlight.CompareAndSwap(taken, taken+n) {
			return 0, true
		}
	}
}

func (t *ticket) addLabels(opts []CallOption) {
	for i := range opts {
		if opts[i].kind == labelOption {
			if t.labels == nil {
				t.labels = map[string]string{}
			}
			t.labels[opts[i].name] = opts[i].value
		}
	}
}
