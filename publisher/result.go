package publisher

import (
	"time"

	"github.com/penguin/penguin/compare"
)

// An Outcome is the verdict on one sampled call.
type Outcome uint8

// The zero Outcome is Inconclusive, so that a result nobody judged is never a match.
const (
	Inconclusive Outcome = iota // the two sides could not be compared
	Match                       // no difference
	Mismatch                    // at least one difference that nobody has accepted
	Phantom                     // only accepted differences
	Panic                       // the candidate panicked or called runtime.Goexit
	OverBudget                  // the candidate did not return in time
)

var outcomes = enum[Outcome]{"outcome", []string{"inconclusive", "match", "mismatch", "phantom", "panic", "over_budget"}}

// Outcomes lists every Outcome.
func Outcomes() []Outcome { return outcomes.all() }

func (o Outcome) String() string { return outcomes.name(o) }

// MarshalText returns the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads an outcome's name.
func (o *Outcome) UnmarshalText(text []byte) error { return outcomes.parse(text, o) }

// Penguin reports whether the outcome is evidence against the candidate: a
// mismatch, a panic or an overrun.
func (o Outcome) Penguin() bool { return o == Mismatch || o == Panic || o == OverBudget }

// A Result is what one sampled call showed about one candidate. It holds only
// masked text, shares no memory with the call's values, and survives a round
// trip through JSON.
type Result struct {
	Experiment string            `json:"experiment"`
	Candidate  string            `json:"candidate,omitempty"` // empty unless the experiment has named candidates
	Version    string            `json:"version,omitempty"`   // of the candidate
	Time       time.Time         `json:"time"`
	Key        string            `json:"key,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
	Window     string            `json:"window,omitempty"`
	Outcome    Outcome           `json:"outcome"`
	Cause      compare.Cause     `json:"cause,omitzero"` // the leading one; zero for a match

	ControlDuration time.Duration `json:"control_ns"`
	// CandidateDuration is 0 if the candidate never ran, and the time waited if it was abandoned.
	CandidateDuration time.Duration `json:"candidate_ns"`

	// The rest is empty for a match.

	Fingerprint  string       `json:"fingerprint,omitempty"` // the leading one
	Reason       string       `json:"reason,omitempty"`      // why inconclusive or over budget
	Input        string       `json:"input,omitempty"`
	Findings     []Finding    `json:"findings,omitempty"`      // the leading one first; panics, overruns and inconclusive results have one too
	MoreFindings int          `json:"more_findings,omitempty"` // findings left out by the cap
	Differences  []Difference `json:"differences,omitempty"`   // capped
	Total        int          `json:"total,omitempty"`         // differences before the cap
	Stack        string       `json:"stack,omitempty"`         // of a panic, whose value is the Difference of kind "panic"
	Masked       bool         `json:"masked,omitempty"`        // something was hidden
}

// A Finding stands for all of a result's differences with one fingerprint and cause.
type Finding struct {
	Fingerprint string        `json:"fingerprint"`
	Pattern     string        `json:"pattern,omitempty"` // the path less indices and ids; empty for the result itself
	Kind        compare.Kind  `json:"kind"`
	Class       string        `json:"class,omitempty"` // error types, a panic's top function, a ledger operation
	Cause       compare.Cause `json:"cause"`
	Count       int           `json:"count"`
	// Noise is set if the control disagreed with itself here. It is the rule that would ignore the path.
	Noise string `json:"noise,omitempty"`
}

// A Difference is one place where the two sides part, with both values masked.
type Difference struct {
	Path        string        `json:"path,omitempty"`
	Kind        compare.Kind  `json:"kind"`
	Control     string        `json:"control"`
	Candidate   string        `json:"candidate"`
	Note        string        `json:"note,omitempty"`
	Cause       compare.Cause `json:"cause"`
	Fingerprint string        `json:"fingerprint"`
	Masked      bool          `json:"masked,omitempty"`
}
