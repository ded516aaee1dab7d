// Package soak holds one long test. It drives every feature through the public
// API while candidates, publishers and the store fail at random, and checks that
// no caller can tell, that memory stays flat and that every call is accounted for.
//
// A plain go test makes a short run. The full one is
//
//	go test ./internal/soak -v -calls 3000000
//
// -seed picks other calls and faults. It does not fix how goroutines interleave.
package soak
