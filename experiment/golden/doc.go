// Package golden saves real calls to files, with nothing personal in them, and
// replays them in tests.
//
// # Capturing
//
// A [Recorder] owns one folder, for the cases of one function or handler.
// [Capture] and [CaptureHandler] save a sample of calls, and [Mismatches] those
// on which a live experiment disagrees. A case holds the input, the output or
// error, and what went through the ledger: clock, random values, SQL and HTTP.
// It is masked before any byte is written, behind the caller.
//
// # Replaying
//
// [Replay] and [ReplayHandler] run code on each case and answer its outside
// calls from the file. They need no key. Package goldentest makes that one line
// in a Go test.
//
// # Baseline and approval
//
// Masking can change the right answer, so run the old code on new cases once,
// offline, with [AsBaseline]. After that a case changes only through [Approve].
// Neither works when the variable CI is set.
package golden
