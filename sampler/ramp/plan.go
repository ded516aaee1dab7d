package ramp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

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
	// MaxOverruns is the share of runs that may be over budget before the ramp
	// steps down. The default is 0.01.
	MaxOverruns float64 `json:"max_overruns"`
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

func (s Step) always() bool { return reflect.ValueOf(s.Window).IsZero() }

// Equal reports whether two steps have the same probability and window.
func (s Step) Equal(other Step) bool {
	return s.Probability == other.Probability && s.Window.String() == other.Window.String()
}

// String returns text such as "1/500 Mon-Fri 09:00-17:00", "30%" or "off".
func (s Step) String() string {
	if s.Probability == 0 {
		return "off"
	}
	text := percent(s.Probability)
	if n := 1 / s.Probability; n > 1.5 && math.Abs(n-math.Round(n)) < 1e-6 {
		text = fmt.Sprintf("1/%.0f", n)
	}
	if !s.always() {
		text += " " + s.Window.String()
	}
	return text
}

func percent(share float64) string { return fmt.Sprintf("%.3g%%", 100*share) }

// some returns "1 run" or "1,400 runs".
func some(n uint64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

func grouped(n uint64) string { return humanize.Comma(int64(min(n, math.MaxInt64))) }

// WithDefaults returns p with every unset field filled in.
func (p Plan) WithDefaults() Plan {
	if len(p.Steps) == 0 {
		p.Steps = DefaultSteps()
	}
	if len(p.Windows) == 0 {
		day, _ := sampler.ParseWindow("day=06:00-22:00")
		night, _ := sampler.ParseWindow("night=22:00-06:00")
		p.Windows = []sampler.Window{day, night}
	}
	p.RaiseRuns = cmp.Or(p.RaiseRuns, 20)
	p.MaxOverruns = cmp.Or(p.MaxOverruns, 0.01)
	p.Ready = p.Ready.withDefaults()
	return p
}

// Validate reports every bad setting.
func (p Plan) Validate() error {
	p = p.WithDefaults()
	errs := []error{p.Ready.Validate(), checkShare("MaxOverruns", p.MaxOverruns)}
	fail := func(format string, args ...any) { errs = append(errs, fmt.Errorf("ramp: "+format, args...)) }
	for i, s := range p.Steps {
		if !(s.Probability > 0 && s.Probability <= 1) {
			fail("step %d has probability %v; want above 0 and at most 1 (in Go 1/1000 is 0: write 1.0/1000)", i+1, s.Probability)
		} else if i > 0 && s.Probability < p.Steps[i-1].Probability {
			fail("step %d (%v) is below step %d (%v); list the steps from low to high", i+1, s, i, p.Steps[i-1])
		} else if j := slices.IndexFunc(p.Steps[:i], s.Equal); j >= 0 {
			fail("steps %d and %d are both %v; leave one out", j+1, i+1, s)
		}
	}
	if p.RaiseAfter < 0 {
		fail("RaiseAfter is %v; want more than zero, or zero to raise by hand", p.RaiseAfter)
	}
	for _, w := range p.Windows {
		if w.Name() == "" {
			fail("the window %q in Windows has no name; write it as in night=22:00-06:00", w)
		}
	}
	for _, need := range p.Ready.Windows {
		if names := p.windowNames(); !slices.Contains(names, need.Name) {
			fail("Ready.Windows needs runs in %q, but the plan's windows are %q", need.Name, names)
		}
	}
	return errors.Join(errs...)
}

func checkShare(name string, share float64) error {
	if share > 0 && share < 1 {
		return nil
	}
	return fmt.Errorf("ramp: %s is %v; want a share between 0 and 1, such as 0.001 for 0.1%%", name, share)
}

func (p Plan) last() Step { return p.Steps[len(p.Steps)-1] }

func (p Plan) windowNames() []string {
	var names []string
	for _, w := range p.Windows {
		names = append(names, w.WindowNames()...)
	}
	for _, s := range p.Steps {
		names = append(names, s.Window.WindowNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
