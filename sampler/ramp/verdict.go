package ramp

import (
	"fmt"
	"strings"

	"github.com/penguin/penguin/internal/figure"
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
func (r Runs) Rate() float64 { return float64(r.Penguins()) / float64(max(r.Judged(), 1)) }

// Criteria say what "ready" takes.
type Criteria struct {
	Limit           float64      `json:"limit"`             // of penguins among judged runs; default 0.001
	MaxUnjudgedRate float64      `json:"max_unjudged_rate"` // share of all runs; default 0.05
	MaxPanics       uint64       `json:"max_panics"`        // in a version for a verdict, and in a step for the ramp
	Windows         []WindowNeed `json:"windows,omitempty"`
}

// A WindowNeed asks for evidence from a named window, such as "night".
type WindowNeed struct {
	Name string `json:"name"`
	Days int    `json:"days"` // default 1
	Runs uint64 `json:"runs"` // judged; default 100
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
		return fmt.Sprintf("ready: the penguin rate is below %s after %s (limit %s)", figure.Percent(v.UpperBound), figure.Count(v.Runs.Judged(), "judged run"), figure.Percent(v.Limit))
	case NotReady:
		return "not ready: " + strings.Join(v.Against, "; ")
	}
	return "not enough evidence: needs " + strings.Join(v.Missing, "; ")
}
