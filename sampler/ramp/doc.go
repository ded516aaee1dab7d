// Package ramp raises an experiment's probability step by step, and says when
// the candidate is ready.
//
// A [Plan] lists the steps and the [Criteria] for "ready". A [State] is the
// step in force, which a [Sampler] follows. A person changes it with a [Move];
// [Plan.Steer] changes it on the evidence. Everything here is arithmetic with
// the time as an argument. Package store shares the state between processes,
// and is how most programs use a ramp.
package ramp
