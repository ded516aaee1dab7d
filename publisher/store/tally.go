package store

import (
	"maps"
	"slices"
	"time"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/steering"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler/ramp"
)

const (
	maxAccepted = 1024
	// dayGap separates one day's (or night's) runs from the next. Dates would
	// count a night twice.
	dayGap = 20 * time.Hour
)

// A versionRecord holds one version's counts. Its clusters are records of their own.
type versionRecord struct {
	Stats      publisher.Stats   `json:"stats"`
	Candidates map[string]*tally `json:"candidates"`
}

// A tally holds the counts of one version of one candidate.
type tally struct {
	Span
	Windows   map[string]*windowTally `json:"windows"`
	Control   histogram               `json:"control"`
	Candidate histogram               `json:"candidate"`
	// Accepted is the phantom runs in the evidence, by the expiring fingerprints that they rely on.
	Accepted map[string]*accepted `json:"accepted,omitempty"`
	Epoch    int64                `json:"epoch"` // see control.Epoch
	Progress steering.Progress    `json:"progress"`
}

type windowTally struct {
	All      ramp.Runs               `json:"all"`
	Evidence steering.WindowEvidence `json:"evidence"`
	DayBegan time.Time               `json:"day_began,omitzero"`

	hours map[int64]uint64 // in a batch: those with judged runs
}

type accepted struct {
	Runs  uint64    `json:"runs"`
	Until time.Time `json:"until"`
}

func runsOf(o publisher.Outcome) (r ramp.Runs) {
	switch o {
	case publisher.Match:
		r.Matches = 1
	case publisher.Phantom:
		r.Phantoms = 1
	case publisher.Mismatch:
		r.Mismatches = 1
	case publisher.Panic:
		r.Panics = 1
	case publisher.OverBudget:
		r.Overruns = 1
	default:
		r.Inconclusive = 1
	}
	return r
}

func (t *tally) outcomes() map[publisher.Outcome]uint64 {
	var r ramp.Runs
	for _, w := range t.Windows {
		r.Add(w.All)
	}
	return map[publisher.Outcome]uint64{
		publisher.Match: r.Matches, publisher.Phantom: r.Phantoms, publisher.Mismatch: r.Mismatches,
		publisher.Panic: r.Panics, publisher.OverBudget: r.Overruns, publisher.Inconclusive: r.Inconclusive,
	}
}

func (t *tally) window(name string) *windowTally {
	return at(&t.Windows, label.Bounded(t.Windows, name, label.MaxWindows))
}

func (t *tally) add(r *publisher.Result) {
	t.include(Span{r.Time, r.Time})
	w := t.window(r.Window)
	w.All.Add(runsOf(r.Outcome))
	if r.Outcome != publisher.Inconclusive {
		count(&w.hours, r.Time.Unix()/3600, 1)
	}
	// Both or neither, so that the two describe the same calls.
	if r.CandidateDuration > 0 {
		t.Control.observe(r.ControlDuration)
		t.Candidate.observe(r.CandidateDuration)
	}
	if r.Outcome == publisher.Phantom {
		for _, f := range r.Findings {
			if !f.Cause.Expires.IsZero() {
				t.accept(f.Fingerprint, accepted{1, label.Time(f.Cause.Expires)})
			}
		}
	}
}

func (t *tally) accept(fingerprint string, more accepted) {
	a := at(&t.Accepted, label.Bounded(t.Accepted, fingerprint, maxAccepted))
	a.Runs, a.Until = a.Runs+more.Runs, more.Until
}

// merge adds a batch's tally, and returns its runs.
func (t *tally) merge(batch *tally) (runs ramp.Runs) {
	t.include(batch.Span)
	t.Control.merge(&batch.Control)
	t.Candidate.merge(&batch.Candidate)
	for fingerprint, a := range batch.Accepted {
		t.accept(fingerprint, *a)
	}
	for name, from := range batch.Windows {
		w := t.window(name)
		runs.Add(from.All)
		w.All.Add(from.All)
		w.Evidence.Runs.Add(from.All)
		for _, hour := range slices.Sorted(maps.Keys(from.hours)) {
			if began := time.Unix(hour*3600, 0).UTC(); began.Sub(w.DayBegan) >= dayGap {
				w.DayBegan = began
				w.Evidence.Days++
			}
		}
	}
	return runs
}

// catchUp starts the evidence afresh if a phantom has been added since, for
// nobody can tell which of the earlier mismatches it would have accepted.
// Panics are not forgotten.
func (t *tally) catchUp(epoch int64) {
	if t.Epoch == epoch {
		return
	}
	t.Epoch = epoch
	// The usual rate may fall now, and a rise must be measured from there.
	t.Progress.Earlier, t.Progress.Baseline = t.Progress.Next().Earlier, ramp.Runs{}
	if t.Progress.Step.Mismatches > 0 {
		t.Progress.Step = ramp.Runs{Panics: t.Progress.Step.Panics}
	}
	var mismatches uint64
	for _, w := range t.Windows {
		mismatches += w.Evidence.Runs.Mismatches
	}
	if mismatches == 0 {
		return
	}
	t.Accepted = nil
	for _, w := range t.Windows {
		w.Evidence, w.DayBegan = steering.WindowEvidence{Runs: ramp.Runs{Panics: w.All.Panics}}, time.Time{}
	}
}

// evidence counts as mismatches the phantoms that are no longer accepted.
func (t *tally) evidence(c *control, lost uint64, now time.Time) steering.Evidence {
	t.catchUp(c.Epoch)
	e := steering.Evidence{Runs: ramp.Runs{Lost: lost}, Windows: map[string]steering.WindowEvidence{}}
	if t.Progress.Revision == c.State.Revision {
		e.Step = t.Progress.Step
	}
	for name, w := range t.Windows {
		e.Runs.Add(w.Evidence.Runs)
		e.Windows[name] = w.Evidence
	}
	for fingerprint, a := range t.Accepted {
		until := a.Until
		if p, ok := c.Phantoms[fingerprint]; ok {
			until = p.Expires
		}
		if !until.After(now) {
			lapsed := min(a.Runs, e.Runs.Phantoms)
			e.Runs.Phantoms -= lapsed
			e.Runs.Mismatches += lapsed
		}
	}
	return e
}
