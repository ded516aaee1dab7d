package ramp

import (
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/sampler"
)

// A Plan describes a migration. The zero Plan has the default steps, is raised
// by hand, and calls a candidate ready below one penguin in 1,000 runs.
type Plan struct {
	// Steps must not fall in probability. The default is [DefaultSteps].
	Steps []Step `json:"steps"`
	// RaiseAfter, if set, lets the ramp rise by itself once a step has lasted
	// this long, with RaiseRuns judged runs and no evidence against the candidate.
	RaiseAfter time.Duration `json:"raise_after_ns,omitempty"`
	RaiseRuns  uint64        `json:"raise_runs"` // default 20
	// MaxOverrunRate is the share of runs that may be over budget before the ramp
	// steps down. The default is 0.01.
	MaxOverrunRate float64 `json:"max_overrun_rate"`
	// Sticky picks keys instead of calls, as [sampler.Sticky] does.
	Sticky bool `json:"sticky,omitempty"`
	// Windows name the time of each run, unless its step's window has a name.
	// They admit nothing. The default is day=06:00-22:00 and night=22:00-06:00,
	// local time.
	Windows []sampler.Window `json:"windows"`
	Ready   Criteria         `json:"ready"`
}

// A Step is a probability, and perhaps the only hours in which it applies.
type Step struct {
	Probability float64        `json:"probability"`
	Window      sampler.Window `json:"window,omitzero"` // zero: round the clock
}

// DefaultSteps returns 1/1000, 1/500, 1/100, 1/10, 1/5, 1/3, 1/2 and 1, round the clock.
func DefaultSteps() []Step {
	return Steps(sampler.Window{}, 1./1000, 1./500, 1./100, 1./10, 1./5, 1./3, 1./2, 1)
}

// Steps returns a step in window for each probability.
func Steps(window sampler.Window, probabilities ...float64) []Step {
	steps := make([]Step, len(probabilities))
	for i, p := range probabilities {
		steps[i] = Step{p, window}
	}
	return steps
}

// Equal reports whether two steps have the same probability and window.
func (s Step) Equal(other Step) bool {
	return s.Probability == other.Probability && s.Window.String() == other.Window.String()
}

// String returns text such as "1/500 Mon-Fri 09:00-17:00", "30%" or "off".
func (s Step) String() string {
	if s.Probability == 0 {
		return "off"
	}
	text := figure.Percent(s.Probability)
	if n := 1 / s.Probability; n > 1.5 && math.Abs(n-math.Round(n)) < 1e-6 {
		text = fmt.Sprintf("1/%.0f", n)
	}
	if !reflect.ValueOf(s.Window).IsZero() {
		text += " " + s.Window.String()
	}
	return text
}
