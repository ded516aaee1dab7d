// Package goldentest replays golden cases and checks ledger snapshots in Go
// tests. It is apart from package golden so that production programs do not link
// package testing.
//
// Two variables ask for files to be rewritten. Both are refused when CI is set.
//
//	PENGUIN_BASELINE=1 go test                  # Baseline and BaselineHandler
//	PENGUIN_APPROVE=all go test                 # or names and fingerprints, with commas
package goldentest
