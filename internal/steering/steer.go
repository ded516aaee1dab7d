package steering

import (
	"cmp"
	"fmt"
	"time"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/sampler/ramp"
)

// guardOdds is the evidence that lowers a ramp. It is far above a verdict's,
// since guards look at every batch for months.
const guardOdds = 100_000

// Progress is what one version of one candidate has shown, for steering.
type Progress struct {
	Revision int64     `json:"revision"` // of the State that Step belongs to
	Since    time.Time `json:"since"`    // when this version was first seen at this step
	Step     ramp.Runs `json:"step"`
	// Baseline is the version's runs that showed no rise. Rising and Slow are
	// the runs since mismatches and overruns last looked normal, so that months
	// of good runs cannot hide a bad hour.
	Baseline ramp.Runs `json:"baseline"`
	Rising   ramp.Runs `json:"rising"`
	Slow     ramp.Runs `json:"slow"`
	// Earlier is the baseline of what came before, so that a release which is
	// worse from its first run counts as a rise too.
	Earlier ramp.Runs `json:"earlier,omitzero"`
}

// Next returns the Progress that the candidate's next version starts with. It
// holds no evidence for that version, only the rate to measure a rise against.
func (g *Progress) Next() Progress {
	if mismatchBound(g.Earlier) < mismatchBound(g.Baseline) {
		return Progress{Earlier: g.Earlier}
	}
	return Progress{Earlier: g.Baseline}
}

func mismatchBound(r ramp.Runs) float64 { return upperBound(r.Mismatches, r.Judged()) }

// Observe adds runs that were sampled at the given revision of the state.
func (p Plan) Observe(to *Progress, s State, revision int64, runs ramp.Runs, now time.Time) {
	p = p.WithDefaults()
	if to.Revision != s.Revision {
		if to.Revision < s.Fresh {
			// What was seen has been acted on: a rate that stays high is the new normal.
			if s.Alarm != "" && to.Rising.Judged() > 0 {
				to.Baseline, to.Earlier = to.Rising, ramp.Runs{}
			}
			to.Rising, to.Slow = ramp.Runs{}, ramp.Runs{}
		}
		to.Revision, to.Since, to.Step = s.Revision, now, ramp.Runs{}
	}
	if revision < s.Fresh {
		return
	}
	if revision >= s.Revision {
		to.Step.Add(runs)
	} else { // from a step that another process has left: they may stop the next rise, but not earn it
		to.Step.Add(ramp.Runs{Mismatches: runs.Mismatches, Panics: runs.Panics, Overruns: runs.Overruns})
	}
	to.Rising.Add(runs)
	to.Slow.Add(runs)
	if to.Rising.Mismatches == 0 || share(to.Rising.Mismatches, to.Rising.Judged()) <= p.risen(to) {
		to.Baseline.Add(to.Rising)
		to.Rising = ramp.Runs{}
	}
	if share(to.Slow.Overruns, to.Slow.Judged()) <= p.MaxOverrunRate {
		to.Slow = ramp.Runs{}
	}
}

// risen is the mismatch rate that counts as a rise: twice the most that the
// earlier one may have been. A rate that was always high is no reason to sample less.
func (p Plan) risen(g *Progress) float64 {
	return 2 * max(p.Ready.Limit, min(mismatchBound(g.Baseline), mismatchBound(g.Earlier)))
}

// Steer lowers or raises s by at most one step, on the progress of each
// candidate of one version. It returns nil if nothing changed. Only the
// current version may raise the ramp; any may lower it.
func (p Plan) Steer(s *State, version string, current bool, candidates []*Progress, now time.Time) *ramp.Change {
	p = p.WithDefaults()
	if len(candidates) > 0 && s.Number > 0 {
		for _, g := range candidates {
			if alarm := p.alarm(g); alarm != "" && g.Revision == s.Revision {
				return p.lower(s, alarm, version, current, now)
			}
		}
	}
	if !current {
		return nil
	}
	if s.Held == ramp.ByGuard && version != s.Suspect {
		reason := fmt.Sprintf("version %q replaced %q, which had lowered the ramp", version, s.Suspect)
		if s.Number > 0 {
			return s.change(s.Number, s.Step, ramp.ByPlan, reason, now)
		}
		if p.RaiseAfter > 0 {
			return s.change(1, p.step(1), ramp.ByPlan, reason, now)
		}
	}
	if p.Waiting(*s, candidates, now) != "" {
		return nil
	}
	g, number := candidates[0], p.above(*s)
	reason := fmt.Sprintf("%s in %v, with %s", figure.Count(g.Step.Judged(), "judged run"), now.Sub(g.Since).Round(time.Second), figure.Count(g.Step.Penguins(), "penguin"))
	return s.change(number, p.step(number), ramp.ByPlan, reason, now)
}

func (p Plan) lower(s *State, alarm, version string, current bool, now time.Time) *ramp.Change {
	before, number := *s, p.below(*s)
	c := s.change(number, p.step(number), ramp.ByGuard, alarm, now)
	s.Held, s.Alarm, s.Suspect = cmp.Or(before.Held, ramp.ByGuard), alarm, version
	if !current && before.Alarm != "" { // an old version must not clear the current one
		s.Alarm, s.Suspect = before.Alarm, before.Suspect
	}
	return c
}

func (p Plan) alarm(g *Progress) string {
	switch {
	case g.Step.Panics > p.Ready.MaxPanics:
		return fmt.Sprintf("the candidate panicked in %s of %s", figure.Grouped(g.Step.Panics), figure.Count(g.Step.Judged(), "run"))
	case provenAbove(g.Slow.Overruns, g.Slow.Judged(), p.MaxOverrunRate, guardOdds):
		return fmt.Sprintf("the candidate was over budget in %s of %s", figure.Grouped(g.Slow.Overruns), figure.Count(g.Slow.Judged(), "run"))
	case g.Rising.Mismatches > 0 && provenAbove(g.Rising.Mismatches, g.Rising.Judged(), p.risen(g), guardOdds):
		usual := g.Next().Earlier
		return fmt.Sprintf("mismatches rose from %s to %s (%s in %s)",
			figure.Percent(share(usual.Mismatches, usual.Judged())), figure.Percent(share(g.Rising.Mismatches, g.Rising.Judged())),
			figure.Grouped(g.Rising.Mismatches), figure.Count(g.Rising.Judged(), "run"))
	}
	return ""
}

// Waiting says why the ramp does not rise by itself now, or returns "" if it would.
func (p Plan) Waiting(s State, candidates []*Progress, now time.Time) string {
	p = p.WithDefaults()
	switch {
	case s.Number == 0:
		return "it is off"
	case p.above(s) > len(p.Steps):
		return "it is at the last step"
	case p.RaiseAfter == 0:
		return "it is raised by hand"
	case s.Held != "":
		return "it is held since it was lowered by " + string(s.Held)
	case len(candidates) == 0:
		return "no runs at this step yet"
	}
	for _, g := range candidates {
		runs := g.Step
		switch left := p.RaiseAfter - now.Sub(g.Since); {
		case g.Revision != s.Revision:
			return "no runs at this step yet"
		case runs.Panics > p.Ready.MaxPanics || runs.Rate() > p.Ready.Limit:
			return fmt.Sprintf("%s in %s at this step", figure.Count(runs.Penguins(), "penguin"), figure.Count(runs.Judged(), "run"))
		case runs.Judged() < p.RaiseRuns:
			return figure.Count(p.RaiseRuns-runs.Judged(), "more judged run") + " at this step"
		case left > 0:
			return fmt.Sprintf("%v more at this step", left.Round(time.Second))
		}
	}
	return ""
}
