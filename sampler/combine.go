package sampler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// AllOf admits a call that every member admits. Members are asked in order and
// the first refusal is the reason, so put a low probability first. A [Rate]
// spends its turn only if the whole call is admitted, wherever it stands.
func AllOf(members ...Sampler) Sampler { return newGroup("AllOf", true, members) }

// AnyOf admits a call that some member admits. Members are asked in order and
// the first to admit the call gives it its window name.
func AnyOf(members ...Sampler) Sampler { return newGroup("AnyOf", false, members) }

type group struct {
	name    string
	all     bool
	members []Sampler
}

func newGroup(name string, all bool, members []Sampler) Sampler {
	g := &group{name, all, slices.Clone(members)}
	if len(members) == 0 {
		return invalid{SkipSampler, fmt.Errorf("sampler: %s has no members; give it at least one", name)}
	}
	if slices.ContainsFunc(members, isNil) {
		return invalid{SkipSampler, g.Validate()}
	}
	return g
}

func (g *group) Sample(c Call) Decision {
	var room [4]*rateCap
	d, caps := g.consider(c, room[:0])
	if d.Skip != Sampled {
		return d
	}
	for _, r := range caps {
		if !r.take() { // another goroutine was quicker
			return Decision{Skip: SkipRate}
		}
	}
	return d
}

// consider decides without spending anything, and appends to caps those that
// an admitted call has to pay.
func (g *group) consider(c Call, caps []*rateCap) (Decision, []*rateCap) {
	window, refusal := "", SkipWindow
	for _, member := range g.members {
		var d Decision
		owed := caps
		switch m := member.(type) {
		case *group:
			d, owed = m.consider(c, caps)
		case *rateCap:
			if d = admitIf(m.ready(), SkipRate); d.Skip == Sampled && !slices.Contains(caps, m) {
				owed = append(caps, m)
			}
		default:
			d = m.Sample(c)
		}
		switch admitted := d.Skip == Sampled; {
		case admitted != g.all:
			return d, owed
		case admitted:
			window, caps = cmp.Or(window, d.Window), owed
		case d.Skip != SkipWindow && refusal <= SkipWindow: // a cap says more than chance, and chance more than a shut window
			refusal = d.Skip
		}
	}
	if g.all {
		return Decision{Window: window}, caps
	}
	return Decision{Skip: refusal}, caps
}

func (g *group) Validate() error {
	var errs []error
	for i, m := range g.members {
		if err := Validate(m); err != nil {
			errs = append(errs, fmt.Errorf("%w (member %d of %s)", err, i+1, g.name))
		}
	}
	return errors.Join(errs...)
}

func (g *group) Charge(cost time.Duration) {
	for _, m := range g.members {
		Charge(m, cost)
	}
}

func (g *group) Probability() float64 {
	every, some := 1.0, 0.0
	for _, m := range g.members {
		p := CurrentProbability(m)
		every *= p
		some += (1 - some) * p
	}
	if g.all {
		return every
	}
	return some
}

func (g *group) WindowNames() []string {
	var names []string
	for _, m := range g.members {
		names = append(names, WindowNames(m)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
