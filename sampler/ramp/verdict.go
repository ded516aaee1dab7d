package ramp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Runs counts the calls that were drawn for a candidate.
type Runs struct {
	Matches      uint64 `json:"matches"`
	Phantoms     uint64 `json:"phantoms"`
	Mismatches   uint64 `json:"mismatches"`
	Panics       uint64 `json:"panics"`
	Overruns     uint64 `json:"overruns"`
	Inconclusive uint64 `json:"inconclusive"`
	// Lost runs have no result: it was dropped, or the candidate could not be started.
	Lost uint64 `json:"lost"`
}

// Add adds other to r.
func (r *Runs) Add(other Runs) {
	r.Matches += other.Matches
	r.Phantoms += other.Phantoms
	r.Mismatches += other.Mismatches
	r.Panics += other.Panics
	r.Overruns += other.Overruns
	r.Inconclusive += other.Inconclusive
	r.Lost += other.Lost
}

// Penguins counts the runs that speak against the candidate.
func (r Runs) Penguins() uint64 { return r.Mismatches + r.Panics + r.Overruns }

// Judged counts matches, phantoms and penguins.
func (r Runs) Judged() uint64 { return r.Matches + r.Phantoms + r.Penguins() }

// Unjudged counts the runs that are no evidence either way.
func (r Runs) Unjudged() uint64 { return r.Inconclusive + r.Lost }

// Rate is the share of penguins among judged runs, or 0 without any.
func (r Runs) Rate() float64 { return share(r.Penguins(), r.Judged()) }

func (r Runs) provenAbove(limit float64) bool {
	return provenAbove(r.Penguins(), r.Judged(), limit, verdictOdds)
}

// Evidence is what a verdict rests on.
type Evidence struct {
	Runs    Runs                      `json:"runs"`
	Windows map[string]WindowEvidence `json:"windows,omitempty"`
	// Step is the runs made at the ramp's present step. Only a sticky plan asks for them.
	Step Runs `json:"step,omitzero"`
}

// WindowEvidence is the part of the evidence from one named window.
type WindowEvidence struct {
	Runs Runs `json:"runs"`
	Days int  `json:"days"` // separate days (or nights) with judged runs
}

// Criteria say what "ready" takes.
type Criteria struct {
	Limit       float64      `json:"limit"`        // of penguins among judged runs; default 0.001
	MaxUnjudged float64      `json:"max_unjudged"` // share of all runs; default 0.05
	MaxPanics   uint64       `json:"max_panics"`   // in a version for a verdict, and in a step for the ramp
	Windows     []WindowNeed `json:"windows,omitempty"`
}

// A WindowNeed asks for evidence from a named window, such as "night".
type WindowNeed struct {
	Name string `json:"name"`
	Days int    `json:"days"` // default 1
	Runs uint64 `json:"runs"` // judged; default 100
}

func (c Criteria) withDefaults() Criteria {
	c.Limit, c.MaxUnjudged = cmp.Or(c.Limit, 0.001), cmp.Or(c.MaxUnjudged, 0.05)
	return c
}

// Validate reports every bad setting.
func (c Criteria) Validate() error {
	c = c.withDefaults()
	return errors.Join(checkShare("Limit", c.Limit), checkShare("MaxUnjudged", c.MaxUnjudged))
}

// A Status is the short form of a Verdict.
type Status string

// The statuses.
const (
	Ready             Status = "ready"
	NotReady          Status = "not_ready"           // the evidence is against the candidate
	NotEnoughEvidence Status = "not_enough_evidence" // more runs may still make it ready
)

// A Verdict says whether the candidate can replace the control.
type Verdict struct {
	Status Status  `json:"status"`
	Runs   Runs    `json:"runs"`
	Rate   float64 `json:"rate"` // of penguins among judged runs
	// UpperBound is what the true rate is below, with 99.5% confidence however
	// often it is looked at, if runs are independent.
	UpperBound float64 `json:"upper_bound"`
	Limit      float64 `json:"limit"`
	Unjudged   float64 `json:"unjudged"`  // share of all runs
	MoreRuns   uint64  `json:"more_runs"` // clean runs that would bring the bound below the limit
	// Against is why the candidate is not ready, and Missing what else "ready" waits for.
	Against []string `json:"against,omitempty"`
	Missing []string `json:"missing,omitempty"`
}

// String returns the verdict and its grounds in one line.
func (v Verdict) String() string {
	switch v.Status {
	case Ready:
		return fmt.Sprintf("ready: the penguin rate is below %s after %s (limit %s)", percent(v.UpperBound), some(v.Runs.Judged(), "judged run"), percent(v.Limit))
	case NotReady:
		return "not ready: " + strings.Join(v.Against, "; ")
	}
	return "not enough evidence: needs " + strings.Join(v.Missing, "; ")
}

func (v *Verdict) against(format string, args ...any) {
	v.Status, v.Against = NotReady, append(v.Against, fmt.Sprintf(format, args...))
}

func (v *Verdict) missing(format string, args ...any) {
	if v.Missing = append(v.Missing, fmt.Sprintf(format, args...)); v.Status == Ready {
		v.Status = NotEnoughEvidence
	}
}

// Judge gives the verdict on the evidence. The criteria must be valid.
func (c Criteria) Judge(e Evidence) Verdict {
	c = c.withDefaults()
	penguins, judged, unjudged := e.Runs.Penguins(), e.Runs.Judged(), e.Runs.Unjudged()
	v := Verdict{
		Status: Ready, Runs: e.Runs, Rate: e.Runs.Rate(), UpperBound: upperBound(penguins, judged), Limit: c.Limit,
		Unjudged: share(unjudged, judged+unjudged), MoreRuns: cleanRunsNeeded(penguins, judged, c.Limit),
	}
	if e.Runs.provenAbove(c.Limit) {
		v.against("%s in %s (%s) is above the limit of %s", some(penguins, "penguin"), some(judged, "judged run"), percent(v.Rate), percent(c.Limit))
	} else if v.MoreRuns > 0 {
		v.missing("%s without a penguin", some(v.MoreRuns, "more run"))
	}
	if e.Runs.Panics > c.MaxPanics {
		v.against("the candidate panicked in %s", some(e.Runs.Panics, "run"))
	}
	if v.Unjudged >= c.MaxUnjudged {
		v.missing("under %s of runs unjudged, now %s (%s inconclusive, %s lost)", percent(c.MaxUnjudged), percent(v.Unjudged), grouped(e.Runs.Inconclusive), grouped(e.Runs.Lost))
	}
	for _, need := range c.Windows {
		v.require(need, e.Windows[need.Name])
	}
	// Busy clean days must not outvote bad nights.
	for _, name := range slices.Sorted(maps.Keys(e.Windows)) {
		if runs := e.Windows[name].Runs; name != "" && v.Rate <= c.Limit && runs.provenAbove(c.Limit) {
			v.against("the rate in the window %q is %s, above the limit", name, percent(runs.Rate()))
		}
	}
	return v
}

func (v *Verdict) require(need WindowNeed, e WindowEvidence) {
	if days := cmp.Or(need.Days, 1); e.Days < days {
		v.missing("runs in the window %q on %s", need.Name, some(uint64(days-e.Days), "more day"))
	}
	if runs := cmp.Or(need.Runs, 100); e.Runs.Judged() < runs {
		v.missing("%s in the window %q", some(runs-e.Runs.Judged(), "more judged run"), need.Name)
	}
	if e.Runs.Rate() >= v.Limit {
		v.missing("a rate below the limit in the window %q, now %s", need.Name, percent(e.Runs.Rate()))
	}
}

// Judge is [Criteria.Judge] for a version under a ramp. It is not ready while
// a guard's alarm stands against it, nor before it has run in the hours (and,
// if sticky, for the keys) of the last step.
func (p Plan) Judge(s State, version string, e Evidence) Verdict {
	p = p.WithDefaults()
	last, reached := p.last(), p.step(max(s.Number, 1))
	// A plan that opens the nights last has not been followed until they have had runs.
	if len(p.Ready.Windows) == 0 && !p.step(1).always() && last.always() {
		for _, w := range p.Windows {
			p.Ready.Windows = append(slices.Clip(p.Ready.Windows), WindowNeed{Name: w.Name()})
		}
	}
	v := p.Ready.Judge(e)
	if s.Alarm != "" && s.Suspect == version {
		v.against("the ramp was lowered because %s", s.Alarm)
	}
	if reached.Window.String() != last.Window.String() && !reached.always() {
		v.missing("runs outside %v: raise the ramp", reached.Window)
	}
	if p.Sticky {
		if s.Step.Probability < last.Probability {
			v.missing("runs for the keys that a sticky ramp leaves out until %v", last)
		} else if more := cleanRunsNeeded(e.Step.Penguins(), e.Step.Judged(), v.Limit); more > v.MoreRuns {
			v.missing("%s without a penguin at the last step, which has every key", some(more, "more run"))
		}
	}
	return v
}
