// Package ramp describes how an experiment's probability rises step by step,
// and when its candidate is ready.
//
// A [Plan] lists the steps and the [Criteria] for "ready". Give it to a store's
// Migration, which follows it in every process. The store then reports the
// ramp's [State], each [Change] and the [Verdict], and takes a person's [Move].
package ramp
