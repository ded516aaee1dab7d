// Package comparing lends package experiment the parts of package compare that
// no user needs, so that they stay out of the public API.
package comparing

import "reflect"

// Extras takes the types of package compare, which imports this one.
type Extras[Rule, Comparison, Difference, Cause any] struct {
	// Concurrent says that other goroutines may be running, so that a pointer to
	// a struct that holds a lock is not followed unless declared with AsData. It
	// does not apply in (input) and (calls), which are compared on copies.
	Concurrent func() Rule
	// IsData returns a test of whether a type, or what it points to, was declared with AsData.
	IsData func(Rule) func(reflect.Type) bool
	// Causes returns the causes declared with Explain.
	Causes func(Rule) []Cause
	// Classify sets a function that is asked for each difference's cause before
	// the rules are. Call it before anything is added.
	Classify func(*Comparison, func(Difference) (Cause, bool))
}

// Lent holds the Extras. Package compare sets it as it is initialised.
var Lent any
