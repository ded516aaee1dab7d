package sampler

import (
	"errors"
	"reflect"
	"time"
)

// A Sampler decides whether a call takes part. It must be safe for concurrent
// use, and quick: it is asked on every call.
//
// A Sampler may also have the methods that [Validate], [Charge],
// [CurrentProbability] and [WindowNames] look for. One that wraps another
// should have them all and pass them on.
type Sampler interface {
	Sample(Call) Decision
}

// Func is a function used as a Sampler. It returns true to admit the call.
type Func func(Call) bool

// Sample implements [Sampler].
func (f Func) Sample(c Call) Decision { return admitIf(f(c), SkipSampler) }

// Call is what a Sampler knows about a call.
type Call struct {
	Key string // a tenant, say; empty if the call has none
}

// Decision is a Sampler's answer. The zero Decision admits the call.
type Decision struct {
	Skip   SkipReason
	Window string // the name of the named window that admitted the call
}

// A SkipReason says why a sampler skipped a call. Stats count it under the same name.
type SkipReason uint8

// The reasons for skipping a call.
const (
	Sampled SkipReason = iota // not skipped
	SkipProbability
	SkipWindow
	SkipRate
	SkipOverhead
	SkipSampler // by a sampler from outside this package
)

// String returns "sampled", "probability", "window", "rate", "overhead" or "sampler".
func (r SkipReason) String() string {
	return [...]string{"sampled", "probability", "window", "rate", "overhead", "sampler"}[min(r, SkipSampler)]
}

func admitIf(ok bool, otherwise SkipReason) Decision {
	if ok {
		return Decision{}
	}
	return Decision{Skip: otherwise}
}

// Validate reports every bad setting in s. It calls the method
// Validate() error if s has one.
func Validate(s Sampler) error {
	if isNil(s) {
		return errors.New("sampler: the sampler is nil; use Probability(1) for every call or Probability(0) for none")
	}
	if v, ok := s.(interface{ Validate() error }); ok {
		return v.Validate()
	}
	return nil
}

func isNil(s Sampler) bool {
	v := reflect.ValueOf(s)
	return s == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// Charge tells every [Overhead] cap in s how much time a sampled call added.
// It calls the method Charge(time.Duration) if s has one.
func Charge(s Sampler, cost time.Duration) {
	if c, ok := s.(interface{ Charge(time.Duration) }); ok {
		c.Charge(cost)
	}
}

// CurrentProbability returns the share of calls that s would admit now, before
// caps. It calls the method Probability() float64 if s has one, and otherwise
// returns 1. Members of [AllOf] and [AnyOf] are taken to be independent.
func CurrentProbability(s Sampler) float64 {
	if p, ok := s.(interface{ Probability() float64 }); ok {
		return p.Probability()
	}
	return 1
}

// WindowNames returns the names that s can put in [Decision.Window]. It calls
// the method WindowNames() []string if s has one.
func WindowNames(s Sampler) []string {
	if w, ok := s.(interface{ WindowNames() []string }); ok {
		return w.WindowNames()
	}
	return nil
}

// invalid stands in for a sampler whose settings were wrong.
type invalid struct {
	skip SkipReason
	err  error
}

func (s invalid) Sample(Call) Decision { return Decision{Skip: s.skip} }
func (s invalid) Validate() error      { return s.err }
func (s invalid) Probability() float64 { return 0 }
