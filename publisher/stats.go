package publisher

import (
	"maps"
	"slices"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/label"
)

// A SkipReason says why a call ran only its control.
type SkipReason uint8

// The reasons for a skip.
const (
	SkipProbability SkipReason = iota // not drawn
	SkipWindow                        // outside the time window
	SkipRate                          // over the rate cap
	SkipOverhead                      // over the overhead cap
	SkipSampler                       // refused by a sampler of the user's own
	SkipCondition                     // the call's condition was false
	SkipDisabled                      // turned off by PENGUIN_DISABLE
	SkipClosed                        // the experiment was closed
	SkipNested                        // called from inside a candidate
	SkipPaused                        // paused after repeated overruns
	SkipAtCapacity                    // too many candidates in flight
	SkipUncopyable                    // the input could not be copied
	SkipSandbox                       // a sandbox did not open
	SkipFault                         // a sampler or hook panicked
)

var skipReasons = enum[SkipReason]{"skip reason", []string{
	"probability", "window", "rate", "overhead", "sampler", "condition", "disabled",
	"closed", "nested", "paused", "at_capacity", "uncopyable", "sandbox", "fault",
}}

// SkipReasons lists every SkipReason.
func SkipReasons() []SkipReason { return skipReasons.all() }

func (r SkipReason) String() string { return skipReasons.name(r) }

// MarshalText returns the reason's name.
func (r SkipReason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a reason's name.
func (r *SkipReason) UnmarshalText(text []byte) error { return skipReasons.parse(text, r) }

// A Fault names the part of an experiment, other than the candidate, that
// failed and was kept from the caller.
type Fault uint8

// The parts that can fail.
const (
	FaultSampler   Fault = iota // a sampler
	FaultHook                   // a key, label, condition or release function
	FaultCompare                // a rule, or an Equal or Error method
	FaultMask                   // the masker
	FaultSandbox                // a sandbox
	FaultPublisher              // a publisher
	FaultSetup                  // a setting that proved wrong only at a call
)

var faults = enum[Fault]{"fault", []string{"sampler", "hook", "compare", "mask", "sandbox", "publisher", "setup"}}

// Faults lists every Fault.
func Faults() []Fault { return faults.all() }

func (f Fault) String() string { return faults.name(f) }

// MarshalText returns the fault's name.
func (f Fault) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText reads a fault's name.
func (f *Fault) UnmarshalText(text []byte) error { return faults.parse(text, f) }

// Stats are an experiment's counters since it was created. Its maps hold every key.
type Stats struct {
	Outcomes    map[Outcome]uint64    `json:"outcomes"`
	Skips       map[SkipReason]uint64 `json:"skips"`
	Faults      map[Fault]uint64      `json:"faults"`
	Dropped     uint64                `json:"dropped"` // results that a stalled publisher had no room for
	InFlight    int                   `json:"in_flight"`
	Probability float64               `json:"probability"`
	Rules       []compare.Usage       `json:"rules,omitempty"`
}

// Sampled is the sum of Outcomes.
func (s Stats) Sampled() uint64 { return sum(s.Outcomes) }

// Skipped is the sum of Skips.
func (s Stats) Skipped() uint64 { return sum(s.Skips) }

// Lost counts the calls that were drawn but left no result.
func (s Stats) Lost() uint64 {
	return s.Dropped + s.Skips[SkipPaused] + s.Skips[SkipAtCapacity] + s.Skips[SkipUncopyable] + s.Skips[SkipSandbox]
}

func sum[K comparable](counts map[K]uint64) (total uint64) {
	for _, n := range counts {
		total += n
	}
	return total
}

// Plus adds up the counters of two experiments of one name, and changes
// neither. The probability is that of the newer one.
func (s Stats) Plus(newer Stats) Stats {
	merged := Stats{
		Outcomes:    added(s.Outcomes, newer.Outcomes),
		Skips:       added(s.Skips, newer.Skips),
		Faults:      added(s.Faults, newer.Faults),
		Dropped:     s.Dropped + newer.Dropped,
		InFlight:    s.InFlight + newer.InFlight,
		Probability: newer.Probability,
	}
	index := map[string]int{}
	for _, usage := range slices.Concat(s.Rules, newer.Rules) {
		rule := label.Bounded(index, usage.Rule, label.MaxRules)
		if _, ok := index[rule]; !ok {
			index[rule] = len(merged.Rules)
			merged.Rules = append(merged.Rules, compare.Usage{Rule: rule})
		}
		merged.Rules[index[rule]].Hits += usage.Hits
	}
	return merged
}

func added[K comparable](a, b map[K]uint64) map[K]uint64 {
	sum := map[K]uint64{}
	maps.Copy(sum, a)
	for key, n := range b {
		sum[key] += n
	}
	return sum
}
