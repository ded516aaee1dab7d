// Package ledger lets an experiment run on code that writes.
//
// Wrap each boundary, such as a queue, a mailer or a store, in [Read] or
// [Write], and give the experiment the sandbox [Ordered] or [Unordered]. The
// control's calls happen and are recorded. The candidate's are answered from
// that record, its writes never happen, and the two lists are compared: equal
// results can hide a second commit, or one query that became a thousand.
//
// [Now], [Rand] and [Generate] give both sides the same time, random numbers
// and ids. Package ledgerhttp does for an http.Client what Read and Write do.
//
// Everything here finds its side in the context. Under a sandbox, a write with
// some other context is still noticed on the side's own goroutine: the run is
// inconclusive, and a candidate's is withheld. From any other goroutine it is
// taken for production, and happens.
//
// # Arguments
//
// Two calls are the same if operation and arguments are: every field,
// unexported ones too, whatever the addresses and the order of maps. Leave out
// what differs on every run with the struct tag ledger:"volatile" or with
// [Volatile].
//
// # Differences
//
// They are found at (calls).operation[n], where n is the call's place in its
// side's list, and rules apply to them as to any other. Their kinds are
// [FanOut], [FanIn], [Repeated], and compare's Missing, Extra and Reordered.
// Other arguments are reported at the path inside them that differs.
package ledger
