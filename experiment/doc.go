// Package experiment runs new code beside the old code that it will replace,
// returns the old code's result, and publishes where the two differ.
//
// The old code is the control, the new code the candidate, and a difference
// between them a penguin.
//
// # Running
//
// [Run] needs no set-up. [New] makes an [Experiment] with its own sampler,
// budget, rules and publishers, and [Wrap] puts it around a function. Wrap is
// the faster form and the safer one, because it hands the candidate a deep
// copy of the input. Call [Experiment.Close] before the program ends.
//
// # The caller cannot tell
//
// The control runs exactly once, on the caller's goroutine, and its value,
// error, panic or Goexit reaches the caller unchanged. The candidate runs on
// another goroutine. Its panic, Goexit or hang becomes a result, and the
// caller waits for it no longer than the budget. A panic in a sampler, hook,
// rule, masker, sandbox or publisher is counted and logged. Every call ends
// in one skip reason or in one outcome for each candidate: see
// [Experiment.Stats].
//
// The guarantees and their limits are set out in docs/guarantees.md.
//
// # Extending
//
// A [Sandbox] surrounds both sides of a call; the call ledger is one.
package experiment
