package steering

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

// A Plan is a [ramp.Plan] at work.
type Plan ramp.Plan

// WithDefaults returns p with every unset field filled in.
func (p Plan) WithDefaults() Plan {
	if len(p.Steps) == 0 {
		p.Steps = ramp.DefaultSteps()
	}
	if len(p.Windows) == 0 {
		day, _ := sampler.ParseWindow("day=06:00-22:00")
		night, _ := sampler.ParseWindow("night=22:00-06:00")
		p.Windows = []sampler.Window{day, night}
	}
	p.RaiseRuns = cmp.Or(p.RaiseRuns, 20)
	p.MaxOverrunRate = cmp.Or(p.MaxOverrunRate, 0.01)
	p.Ready = withDefaults(p.Ready)
	return p
}

// Validate reports every bad setting.
func (p Plan) Validate() error {
	p = p.WithDefaults()
	errs := []error{ValidateCriteria(p.Ready), checkShare("MaxOverrunRate", p.MaxOverrunRate)}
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

func (p Plan) last() ramp.Step { return p.Steps[len(p.Steps)-1] }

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

func always(s ramp.Step) bool { return reflect.ValueOf(s.Window).IsZero() }
