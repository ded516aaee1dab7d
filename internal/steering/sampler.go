package steering

import (
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

// A Sampler admits calls as the step that it last followed says. It starts off.
type Sampler struct {
	plan Plan
	gate atomic.Pointer[gate]
}

// gate is replaced whole, so no call sees one step's probability with another's window.
type gate struct {
	dial   sampler.Dial
	window *sampler.Window
}

// NewSampler returns a Sampler for the plan's windows and stickiness.
func NewSampler(p Plan) *Sampler {
	s := &Sampler{plan: p.WithDefaults()}
	s.Follow(ramp.Step{})
	return s
}

// Follow puts step in force. It may be called while the Sampler is in use.
func (s *Sampler) Follow(step ramp.Step) {
	g := new(gate)
	_ = g.dial.Set(step.Probability) // a bad one leaves the dial at zero
	if !always(step) {
		g.window = &step.Window
	}
	s.gate.Store(g)
}

// Sample implements [sampler.Sampler]. It reads the clock only for calls that were drawn.
func (s *Sampler) Sample(c sampler.Call) (d sampler.Decision) {
	g := s.gate.Load()
	if s.plan.Sticky {
		d = g.dial.Sticky().Sample(c)
	} else {
		d = g.dial.Sample(c)
	}
	if d.Skip != sampler.Sampled {
		return d
	}
	return s.place(g, time.Now())
}

func (s *Sampler) place(g *gate, now time.Time) sampler.Decision {
	if g.window != nil {
		if !g.window.Contains(now) {
			return sampler.Decision{Skip: sampler.SkipWindow}
		}
		if name := g.window.Name(); name != "" {
			return sampler.Decision{Window: name}
		}
	}
	for _, w := range s.plan.Windows {
		if w.Contains(now) {
			return sampler.Decision{Window: w.Name()}
		}
	}
	return sampler.Decision{}
}

// Probability returns the step's probability, or 0 outside its window.
func (s *Sampler) Probability() float64 {
	g := s.gate.Load()
	if g.window != nil {
		return g.dial.Probability() * g.window.Probability()
	}
	return g.dial.Probability()
}

// WindowNames returns the names of the plan's windows.
func (s *Sampler) WindowNames() []string { return s.plan.windowNames() }

// Validate reports every bad setting in the plan.
func (s *Sampler) Validate() error { return s.plan.Validate() }
