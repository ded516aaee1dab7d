package steering

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/sampler/ramp"
)

// Evidence is what a verdict rests on.
type Evidence struct {
	Runs    ramp.Runs                 `json:"runs"`
	Windows map[string]WindowEvidence `json:"windows,omitempty"`
	// Step is the runs made at the ramp's present step. Only a sticky plan asks for them.
	Step ramp.Runs `json:"step,omitzero"`
}

// WindowEvidence is the part of the evidence from one named window.
type WindowEvidence struct {
	Runs ramp.Runs `json:"runs"`
	Days int       `json:"days"` // separate days (or nights) with judged runs
}

func withDefaults(c ramp.Criteria) ramp.Criteria {
	c.Limit, c.MaxUnjudgedRate = cmp.Or(c.Limit, 0.001), cmp.Or(c.MaxUnjudgedRate, 0.05)
	return c
}

// ValidateCriteria reports every bad setting.
func ValidateCriteria(c ramp.Criteria) error {
	c = withDefaults(c)
	return errors.Join(checkShare("Limit", c.Limit), checkShare("MaxUnjudgedRate", c.MaxUnjudgedRate))
}

func tooManyPenguins(r ramp.Runs, limit float64) bool {
	return provenAbove(r.Penguins(), r.Judged(), limit, verdictOdds)
}

// A judgement is a verdict in the making.
type judgement struct{ ramp.Verdict }

func (v *judgement) against(format string, args ...any) {
	v.Status, v.Against = ramp.NotReady, append(v.Against, fmt.Sprintf(format, args...))
}

func (v *judgement) missing(format string, args ...any) {
	if v.Missing = append(v.Missing, fmt.Sprintf(format, args...)); v.Status == ramp.Ready {
		v.Status = ramp.NotEnoughEvidence
	}
}

// judge gives the verdict on the evidence. The criteria must be valid.
func judge(c ramp.Criteria, e Evidence) judgement {
	c = withDefaults(c)
	penguins, judged, unjudged := e.Runs.Penguins(), e.Runs.Judged(), e.Runs.Unjudged()
	v := judgement{ramp.Verdict{
		Status: ramp.Ready, Runs: e.Runs, Rate: e.Runs.Rate(), UpperBound: upperBound(penguins, judged), Limit: c.Limit,
		Unjudged: share(unjudged, judged+unjudged), MoreRuns: cleanRunsNeeded(penguins, judged, c.Limit),
	}}
	if tooManyPenguins(e.Runs, c.Limit) {
		v.against("%s in %s (%s) is above the limit of %s", figure.Count(penguins, "penguin"), figure.Count(judged, "judged run"), figure.Percent(v.Rate), figure.Percent(c.Limit))
	} else if v.MoreRuns > 0 {
		v.missing("%s without a penguin", figure.Count(v.MoreRuns, "more run"))
	}
	if e.Runs.Panics > c.MaxPanics {
		v.against("the candidate panicked in %s", figure.Count(e.Runs.Panics, "run"))
	}
	if v.Unjudged >= c.MaxUnjudgedRate {
		v.missing("under %s of runs unjudged, now %s (%s inconclusive, %s lost)", figure.Percent(c.MaxUnjudgedRate), figure.Percent(v.Unjudged), figure.Grouped(e.Runs.Inconclusive), figure.Grouped(e.Runs.Lost))
	}
	for _, need := range c.Windows {
		v.require(need, e.Windows[need.Name])
	}
	// Busy clean days must not outvote bad nights.
	for _, name := range slices.Sorted(maps.Keys(e.Windows)) {
		if runs := e.Windows[name].Runs; name != "" && v.Rate <= c.Limit && tooManyPenguins(runs, c.Limit) {
			v.against("the rate in the window %q is %s, above the limit", name, figure.Percent(runs.Rate()))
		}
	}
	return v
}

func (v *judgement) require(need ramp.WindowNeed, e WindowEvidence) {
	if days := cmp.Or(need.Days, 1); e.Days < days {
		v.missing("runs in the window %q on %s", need.Name, figure.Count(uint64(days-e.Days), "more day"))
	}
	if runs := cmp.Or(need.Runs, 100); e.Runs.Judged() < runs {
		v.missing("%s in the window %q", figure.Count(runs-e.Runs.Judged(), "more judged run"), need.Name)
	}
	if e.Runs.Rate() >= v.Limit {
		v.missing("a rate below the limit in the window %q, now %s", need.Name, figure.Percent(e.Runs.Rate()))
	}
}

// Judge gives the verdict on a version under a ramp. It is not ready while
// a guard's alarm stands against it, nor before it has run in the hours (and,
// if sticky, for the keys) of the last step.
func (p Plan) Judge(s State, version string, e Evidence) ramp.Verdict {
	p = p.WithDefaults()
	last, reached := p.last(), p.step(max(s.Number, 1))
	// A plan that opens the nights last has not been followed until they have had runs.
	if len(p.Ready.Windows) == 0 && !always(p.step(1)) && always(last) {
		for _, w := range p.Windows {
			p.Ready.Windows = append(slices.Clip(p.Ready.Windows), ramp.WindowNeed{Name: w.Name()})
		}
	}
	v := judge(p.Ready, e)
	if s.Alarm != "" && s.Suspect == version {
		v.against("the ramp was lowered because %s", s.Alarm)
	}
	if reached.Window.String() != last.Window.String() && !always(reached) {
		v.missing("runs outside %v: raise the ramp", reached.Window)
	}
	if p.Sticky {
		if s.Step.Probability < last.Probability {
			v.missing("runs for the keys that a sticky ramp leaves out until %v", last)
		} else if more := cleanRunsNeeded(e.Step.Penguins(), e.Step.Judged(), v.Limit); more > v.MoreRuns {
			v.missing("%s without a penguin at the last step, which has every key", figure.Count(more, "more run"))
		}
	}
	return v.Verdict
}
