// Package compare finds the differences between two values, as data.
//
// [Values] and [JSON] return a [Diff]. Each [Difference] in it has a [Path], a
// [Kind], both values, a [Cause] and a fingerprint that is the same wherever
// the same bug shows. What could not be compared is an [Obstacle], and never
// counts as equal. Nothing here panics, whatever the values and rules.
//
// # Defaults
//
// Nothing is tolerated unless asked for. Unexported fields and the order of
// slices count, nil differs from empty, and times differ if their instants or
// UTC offsets do. NaN equals NaN, errors are equal if their messages are, locks
// are left out, and streams and other live objects are never read.
//
// # Rules
//
// A [Rule] takes its own arguments first and then any number of selectors,
// which say where it applies: [At] a path, in every value of a [Type], or at a
// [Field] of one. Rules only ever relax the defaults: they are not asked about
// values that are already equal. Bundle them once with [Rules], which keeps
// their compiled form and counts their hits.
//
// # Causes and phantoms
//
// [Explain] puts differences down to a cause of your own. [Phantom] and
// [PhantomFingerprint] accept them, with a reason. A Diff is a phantom only if
// every one of its differences is.
package compare
